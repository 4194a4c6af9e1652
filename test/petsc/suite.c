/* Usage: mpirun -np N suite [[-]PART_OF_A_NAME...], with -dll_append in PETSC_OPTIONS. */
#include "fixture.h"

/* Open MPI leaks as it starts and stops, so the search covers only what lies between. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define WITH_LEAK_SEARCH(call) call
#else
#define WITH_LEAK_SEARCH(call) (void)0
#endif

static PetscErrorCode keep_error(MPI_Comm where, int line, const char *function, const char *file,
                                 PetscErrorCode error, PetscErrorType type, const char *message,
                                 void *data) {
  (void)where, (void)line, (void)function, (void)file, (void)data;
  if (type == PETSC_ERROR_INITIAL) snprintf(latest_error, sizeof latest_error, "%s", message);
  return error;
}

static void start(const char *test) {
  (void)test;
  comm = PETSC_COMM_WORLD;
  has_empty_rank = false;
  DO(PetscOptionsClear(NULL));
}

/* The other ranks would wait for this one for ever. */
static void end_all_ranks(void) {
  fflush(stdout);
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

int main(int argc, char **argv) {
  int rank;
  WITH_LEAK_SEARCH(__lsan_disable());
  PetscCall(PetscInitializeNoArguments());
  WITH_LEAK_SEARCH(__lsan_enable());
  PetscCall(PetscPushErrorHandler(keep_error, NULL));
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  const test_runner runner = {spry_context_create, start, end_all_ranks, .is_quiet = rank > 0};
  const int status = run_tests(&runner, argc, argv);
  WITH_LEAK_SEARCH(__lsan_do_leak_check());
  PetscCall(PetscFinalize());
  return status;
}
