/* Contexts on a communicator. */
#include "comm/mpi/communicator.h"
#include "config.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_MPI_EXT_H
#include <mpi-ext.h>
#endif

typedef enum { ABSENT, UNKNOWN, PRESENT } support;

/* Before version 5, Open MPI tells only how it was built, and not what is turned on. */
static support cuda_support(void) {
#ifdef HAVE_MPIX_QUERY_CUDA_SUPPORT
  static const char open_mpi[] = "Open MPI v";
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  if (!MPIX_Query_cuda_support()) return ABSENT;
  MPI_Get_library_version(version, &(int){0});
  const bool is_open_mpi = strncmp(version, open_mpi, strlen(open_mpi)) == 0;
  return is_open_mpi && strtol(version + strlen(open_mpi), NULL, 10) < 5 ? UNKNOWN : PRESENT;
#else
  return UNKNOWN;
#endif
}

static spry_status choose_halo_route(const spry_options *options, spry_mpi_comm *mpi) {
  if (mpi->gpu == MPI_COMM_NULL || options->halo == SPRY_HALO_HOST) return SPRY_OK;
  const bool is_forced = options->halo == SPRY_HALO_DEVICE;
  const support known = options->backend == SPRY_BACKEND_CHECKED ? UNKNOWN : cuda_support();
  SPRY_REQUIRE(known != ABSENT || !is_forced,
               "halo=device needs an MPI library with CUDA support, and this one reports none");
  mpi->table.takes_device_memory = is_forced || known == PRESENT;
  return SPRY_OK;
}

/* Everything that can fail on one rank alone. `home` is where the communicator will live. */
static spry_status prepare(spry_mpi_comm *mpi, const char *text, spry_context **ctx,
                           spry_mpi_comm **home) {
  SPRY_NOT_NULL(ctx);
  spry_options options;
  SPRY_TRY(spry_read_context_options(text, &options));
  SPRY_TRY(spry_share_node(mpi, &options));
  if (mpi->gpu != MPI_COMM_NULL && options.backend != SPRY_BACKEND_CHECKED)
    SPRY_TRY(spry_gpu_make_current((int)options.device));
  SPRY_TRY(choose_halo_route(&options, mpi));
  SPRY_TRY(spry_house_mpi_comm(mpi, home));
  return spry_open_context(&options, NULL, ctx);
}

spry_status spry_mpi_context_create(MPI_Comm comm, const char *options, spry_context **ctx) {
  if (ctx) *ctx = NULL;
  spry_mpi_comm mpi, *home = NULL;
  spry_context *created = NULL;
  spry_status status = spry_open_mpi_comm(comm, &mpi);
  if (status == SPRY_OK)
    status = SPRY_COLLECTIVELY(&mpi.table, prepare(&mpi, options, ctx ? &created : NULL, &home));
  if (status == SPRY_OK && created) {
    *home = mpi;
    spry_attach_comm(created, &home->table);
    *ctx = created;
    return SPRY_OK;
  }
  spry_context_destroy(created);
  spry_close_mpi_comm(&mpi);
  free(home);
  return SPRY_PASS(status);
}

static spry_status find_share(spry_mpi_comm *mpi, const char *text, int *device, int *threads) {
  SPRY_NOT_NULL(device);
  SPRY_NOT_NULL(threads);
  spry_options options;
  SPRY_TRY(spry_read_context_options(text, &options));
  /* A context that is made from the share finds its leader by the GPU that it has opened. */
  if (options.consolidate == SPRY_ALWAYS) options.ranks_per_gpu = 0;
  SPRY_TRY(spry_share_node(mpi, &options));
  *device = mpi->gpu != MPI_COMM_NULL ? (int)options.device : -1;
  *threads = (int)options.threads;
  if (*device >= 0 || options.backend != SPRY_BACKEND_CUDA) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_NO_DEVICE, "backend=cuda, but no GPU answers");
}

spry_status spry_mpi_node_share(MPI_Comm comm, const char *options, int *device, int *threads) {
  spry_mpi_comm mpi;
  spry_status status = spry_open_mpi_comm(comm, &mpi);
  if (status == SPRY_OK)
    status = SPRY_COLLECTIVELY(&mpi.table, find_share(&mpi, options, device, threads));
  spry_close_mpi_comm(&mpi);
  return SPRY_PASS(status);
}

spry_status spry_mpi_gpu_comm(const spry_context *ctx, MPI_Comm *comm, int *count) {
  spry_mpi_comm *mpi;
  SPRY_TRY(spry_find_mpi_comm(ctx, &mpi));
  SPRY_NOT_NULL(comm);
  SPRY_NOT_NULL(count);
  *comm = mpi->gpu;
  *count = 0;
  if (mpi->gpu != MPI_COMM_NULL) SPRY_MPI(MPI_Comm_size, mpi->gpu, count);
  return SPRY_OK;
}
