/* Opens a context with the options that are given, sends a vector to its device and back, and says
 * where that was. Built with MPI, it does so on each rank and prints the summary. */
#include <spry.h>
#include <stdio.h>
#ifdef WITH_MPI
#include <spry_mpi.h>
#endif

static spry_status use(spry_context *ctx) {
  spry_vec *x;
  double back = 0;
  spry_status status = spry_vec_create(ctx, SPRY_F64, 1, &x);
  if (status == SPRY_OK) status = spry_vec_load(&(double){7}, 0, 1, x);
  if (status == SPRY_OK) status = spry_vec_store(x, 0, 1, &back);
  if (status == SPRY_OK) printf("%g came back from %s\n", back, spry_context_device(ctx));
  spry_vec_destroy(x);
  return status;
}

int main(int argc, char **argv) {
  spry_context *ctx;
#ifdef WITH_MPI
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
  spry_status status = spry_mpi_context_create(MPI_COMM_WORLD, argv[argc - 1], &ctx);
  MPI_Comm sharers;
  int count;
  if (status == SPRY_OK) status = spry_mpi_gpu_comm(ctx, &sharers, &count);
  if (status == SPRY_OK) printf("%s has %d\n", spry_context_device(ctx), count);
  if (status == SPRY_OK) status = spry_mpi_print_summary(ctx, stdout);
  MPI_Finalize();
#else
  spry_status status = spry_context_create(argv[argc - 1], &ctx);
#endif
  if (status == SPRY_OK) status = use(ctx);
  if (status != SPRY_OK) puts(spry_last_error());
  spry_context_destroy(ctx);
  return status != SPRY_OK;
}
