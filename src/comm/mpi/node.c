/* How the ranks of a node share out its GPUs and its cores. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for the affinity mask */
#include "comm/mpi/communicator.h"

#include <sched.h>
#include <stdlib.h>
#ifdef _OPENMP
#include <omp.h>
#endif

/* The GPUs that a rank may use. The checked backend imitates as many as the options speak of. */
static spry_status count_gpus(const spry_options *options, int64_t *count) {
  *count = 0;
  if (options->backend == SPRY_BACKEND_HOST) return SPRY_OK;
  if (options->backend != SPRY_BACKEND_CHECKED) return spry_gpu_count(count);
  const int64_t last = options->device > options->last_gpu ? options->device : options->last_gpu;
  *count = last < 0 ? 1 : last + 1;
  return SPRY_OK;
}

enum { MOST_GPUS = 1024 }; /* as the options have it */

/* Ranks may see different GPUs, and number them differently. */
static spry_status identify(const spry_options *options, int ordinal, int *identity) {
  if (options->backend != SPRY_BACKEND_CHECKED) return spry_gpu_identify(ordinal, identity);
  *identity = SPRY_GPU_IDENTITIES + ordinal;
  return SPRY_OK;
}

/* The GPUs among which a rank chooses. */
typedef struct {
  int first, count;
  int identities[MOST_GPUS];
} candidates;

static spry_status list_candidates(const spry_options *options, int visible, candidates *c) {
  const int device = (int)options->device, first = device >= 0 ? device : (int)options->first_gpu;
  const int last = device >= 0             ? device
                   : options->last_gpu < 0 ? visible - 1
                                           : (int)options->last_gpu;
  SPRY_REQUIRE(last < visible, "%s=%d, but the visible GPUs are 0 to %d",
               device >= 0 ? "device" : "last_gpu", last, visible - 1);
  SPRY_REQUIRE(first <= last, "first_gpu=%d is beyond the last GPU, which is %d", first, last);
  for (c->first = first; c->count <= last - first && c->count < MOST_GPUS; c->count++)
    SPRY_TRY(identify(options, first + c->count, &c->identities[c->count]));
  return SPRY_OK;
}

/* One after another, the ranks take the first of their candidates that the fewest have taken. */
static spry_status take_turns(MPI_Comm node, const candidates *c, bool takes_turn, int *chosen) {
  int takers[MOST_GPUS] = {0}, rank, ranks;
  SPRY_MPI(MPI_Comm_rank, node, &rank);
  SPRY_MPI(MPI_Comm_size, node, &ranks);
  *chosen = 0;
  for (int turn = 0; turn < ranks; turn++) {
    for (int k = 0; turn == rank && k < c->count; k++)
      if (takers[k] < takers[*chosen]) *chosen = k;
    int taken = takes_turn ? c->identities[*chosen] : MPI_UNDEFINED;
    SPRY_MPI(MPI_Bcast, &taken, 1, MPI_INT, turn, node);
    for (int k = 0; k < c->count; k++) takers[k] += c->identities[k] == taken;
  }
  return SPRY_OK;
}

/* The ranks on the same GPU that come before this one, in the order of their keys. */
static spry_status count_ahead(MPI_Comm node, int identity, int key, int *ahead) {
  MPI_Comm queue;
  *ahead = 0;
  SPRY_MPI(MPI_Comm_split, node, identity, key, &queue);
  if (queue == MPI_COMM_NULL) return SPRY_OK;
  SPRY_MPI(MPI_Comm_rank, queue, ahead);
  SPRY_MPI(MPI_Comm_free, &queue);
  return SPRY_OK;
}

static spry_status share_gpus(spry_mpi_comm *mpi, MPI_Comm node, spry_options *options) {
  int64_t visible;
  SPRY_TRY(count_gpus(options, &visible));
  const bool takes_turn = visible > 0 && options->device < 0;
  candidates c = {0};
  int chosen, ahead;
  if (visible > 0) SPRY_TRY(list_candidates(options, (int)visible, &c));
  SPRY_TRY(spry_meet(&mpi->table));
  SPRY_TRY(take_turns(node, &c, takes_turn, &chosen));
  int identity = visible > 0 ? c.identities[chosen] : MPI_UNDEFINED;
  if (takes_turn) options->device = c.first + chosen;

  SPRY_TRY(spry_meet(&mpi->table));
  SPRY_TRY(count_ahead(node, identity, takes_turn, &ahead)); /* those that named it go first */
  if (takes_turn && options->ranks_per_gpu > 0 && ahead >= options->ranks_per_gpu) {
    SPRY_REQUIRE(
        options->backend != SPRY_BACKEND_CUDA || options->consolidate == SPRY_ALWAYS,
        "ranks_per_gpu=%d leaves no GPU for this rank; with backend=auto it takes the host",
        (int)options->ranks_per_gpu);
    options->backend = SPRY_BACKEND_HOST;
    mpi->table.denied_gpu = identity + 1;
    identity = MPI_UNDEFINED;
  }

  SPRY_TRY(spry_meet(&mpi->table));
  SPRY_MPI(MPI_Comm_split, node, identity, 0, &mpi->gpu);
  return SPRY_OK;
}

/* Under OMP_PROC_BIND this thread is bound to one place, and the process has them all. */
static void find_cores(cpu_set_t *allowed) {
  if (sched_getaffinity(0, sizeof *allowed, allowed) != 0) CPU_ZERO(allowed);
#ifdef _OPENMP
  int cores[CPU_SETSIZE];
  for (int place = 0; place < omp_get_num_places(); place++) {
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, cores);
    for (int k = 0; k < count; k++) CPU_SET(cores[k], allowed);
  }
#endif
}

/* Each core is divided among the ranks that may run on it, however the launcher bound them. */
static spry_status share_cores(MPI_Comm node, spry_options *options) {
  cpu_set_t allowed;
  find_cores(&allowed);
  int ranks_on[CPU_SETSIZE];
  for (int core = 0; core < CPU_SETSIZE; core++) ranks_on[core] = CPU_ISSET(core, &allowed) != 0;
  SPRY_MPI(MPI_Allreduce, MPI_IN_PLACE, ranks_on, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  double share = 1e-6; /* so that thirds add up */
  for (int core = 0; core < CPU_SETSIZE; core++)
    if (CPU_ISSET(core, &allowed)) share += 1.0 / ranks_on[core];
  if (options->threads == 0 && !getenv("OMP_NUM_THREADS"))
    options->threads = share < 1 ? 1 : (int)share;
  return SPRY_OK;
}

spry_status spry_share_node(spry_mpi_comm *mpi, spry_options *options) {
  MPI_Comm node;
  SPRY_TRY(spry_meet(&mpi->table));
  SPRY_MPI(MPI_Comm_split_type, mpi->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  spry_status status = share_cores(node, options);
  if (status == SPRY_OK) status = share_gpus(mpi, node, options);
  MPI_Comm_free(&node);
  return status;
}
