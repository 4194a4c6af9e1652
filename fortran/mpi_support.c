/* The calls of spry_mpi.h that Fortran cannot make itself. */
#include <spry_mpi.h>
#include <stdbool.h>

#include "support.h"

/* Converting a handle while MPI is not running would abort, where Spry has an error for it. */
static bool is_running(void) {
  int has_begun, has_ended;
  MPI_Initialized(&has_begun);
  MPI_Finalized(&has_ended);
  return has_begun && !has_ended;
}

static MPI_Comm from_fortran(int comm) { return is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL; }

spry_status spry_fortran_mpi_context_create(int comm, const char *options, spry_context **ctx) {
  return spry_mpi_context_create(from_fortran(comm), options, ctx);
}

spry_status spry_fortran_mpi_node_share(int comm, const char *options, int *device, int *threads) {
  return spry_mpi_node_share(from_fortran(comm), options, device, threads);
}

spry_status spry_fortran_mpi_gpu_comm(const spry_context *ctx, int null, int *comm, int *count) {
  *count = 0;
  MPI_Comm sharers;
  const spry_status status = spry_mpi_gpu_comm(ctx, &sharers, count);
  *comm = status == SPRY_OK && is_running() ? MPI_Comm_c2f(sharers) : null;
  return status;
}

static spry_status capture(spry_status (*print)(spry_context *, FILE *), spry_context *ctx,
                           char **text) {
  size_t length;
  *text = NULL;
  FILE *stream = open_memstream(text, &length);
  const spry_status status = print(ctx, stream);
  if (stream) fclose(stream);
  return status;
}

spry_status spry_fortran_mpi_print_summary(spry_context *ctx, char **text) {
  return capture(spry_mpi_print_summary, ctx, text);
}

spry_status spry_fortran_mpi_print_profile(spry_context *ctx, char **text) {
  return capture(spry_mpi_print_profile, ctx, text);
}
