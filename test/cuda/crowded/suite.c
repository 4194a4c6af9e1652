/* Usage: suite [[-]PART_OF_A_NAME...], with nothing else on the GPU. */
#include "rival.h"
#include "support/harness.h"

int main(int argc, char **argv) {
  if (argc == 2 && strcmp(argv[1], RIVAL_FLAG) == 0) return be_rival();
  return run_tests(&(test_runner){.create_context = spry_context_create}, argc, argv);
}
