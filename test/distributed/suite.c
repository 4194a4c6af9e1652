/* Usage: mpirun -np N suite [[-]PART_OF_A_NAME...]. Every rank runs every test. */
#include "rank_fixture.h"

#include <signal.h>
#include <unistd.h>

/* Open MPI leaks as it starts and stops. To tell those leaks by their stacks would make the suite
 * ten times slower, so the search covers only what lies between. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define WITH_LEAK_SEARCH(call) call
#else
#define WITH_LEAK_SEARCH(call) (void)0
#endif

enum { SECONDS_A_TEST = 120 };

static const char *running = "";

static spry_status create_context(const char *options, spry_context **made) {
  return spry_mpi_context_create(MPI_COMM_WORLD, options, made);
}

static void report_hang(int signal_number) {
  static const char heading[] = "\nFAIL, as it hangs: ";
  (void)signal_number;
  if (write(STDERR_FILENO, heading, strlen(heading)) > 0)
    (void)!write(STDERR_FILENO, running, strlen(running));
  _exit(EXIT_FAILURE);
}

static void start(const char *test) {
  running = test;
  layout = BLOCKS;
  seed(1);
  alarm(SECONDS_A_TEST);
}

/* The other ranks would wait for this one for ever. */
static void end_all_ranks(void) {
  printf("FAIL %s, on rank %d of %d, with %s\n", running, rank, ranks, layout_name());
  fflush(stdout);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

int main(int argc, char **argv) {
  WITH_LEAK_SEARCH(__lsan_disable());
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
  WITH_LEAK_SEARCH(__lsan_enable());
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_hang}, NULL);
  const test_runner runner = {create_context, start, end_all_ranks, .is_quiet = rank > 0};
  const int status = run_tests(&runner, argc, argv);
  WITH_LEAK_SEARCH(__lsan_do_leak_check());
  MPI_Finalize();
  return status;
}
