/* Usage: suite [[-]PART_OF_A_NAME...] */
#include "harness.h"

int main(int argc, char **argv) {
  return run_tests(&(test_runner){.create_context = spry_context_create}, argc, argv);
}
