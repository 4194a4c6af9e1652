/* How the ranks of a node share out its GPUs and its cores. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for the affinity mask */
#include "mpi/link.h"

#include <sched.h>
#include <stdlib.h>

/* The GPUs that a rank may use. The checked backend imitates as many as the options speak of. */
static spry_status count_gpus(const spry_options *options, int64_t *count) {
  *count = 0;
  if (options->backend == SPRY_BACKEND_HOST) return SPRY_OK;
  if (options->backend != SPRY_BACKEND_CHECKED) return spry_gpu_count(count);
  const int64_t last = options->device > options->last_gpu ? options->device : options->last_gpu;
  *count = last < 0 ? 1 : last + 1;
  return SPRY_OK;
}

static spry_status take_turn(int turn, int visible, spry_options *options) {
  const int first = (int)options->first_gpu;
  const int last = options->last_gpu < 0 ? visible - 1 : (int)options->last_gpu;
  SPRY_REQUIRE(last < visible, "last_gpu=%d, but the visible GPUs are 0 to %d", last, visible - 1);
  SPRY_REQUIRE(first <= last, "first_gpu=%d is beyond the last GPU, which is %d", first, last);
  options->device = first + turn % (last - first + 1);
  return SPRY_OK;
}

/* Ranks may number the GPUs differently, so only the address tells who shares one. */
static spry_status find_address(const spry_options *options, int visible, int *address) {
  SPRY_REQUIRE(options->device < visible, "device=%d, but the visible GPUs are 0 to %d",
               (int)options->device, visible - 1);
  if (options->backend != SPRY_BACKEND_CHECKED)
    return spry_gpu_address((int)options->device, address);
  *address = SPRY_GPU_ADDRESSES + (int)options->device;
  return SPRY_OK;
}

/* The ranks at the same address that come before this one, in the order of their keys. */
static spry_status count_ahead(MPI_Comm node, int address, int key, int *ahead) {
  MPI_Comm queue;
  *ahead = 0;
  SPRY_MPI(MPI_Comm_split, node, address, key, &queue);
  if (queue == MPI_COMM_NULL) return SPRY_OK;
  SPRY_MPI(MPI_Comm_rank, queue, ahead);
  SPRY_MPI(MPI_Comm_free, &queue);
  return SPRY_OK;
}

static spry_status share_gpus(spry_link *link, MPI_Comm node, spry_options *options) {
  int64_t visible;
  SPRY_TRY(count_gpus(options, &visible));
  const bool takes_turn = visible > 0 && options->device < 0;
  int turn, ahead, address = MPI_UNDEFINED;
  SPRY_TRY(spry_meet(&link->table));
  SPRY_TRY(count_ahead(node, takes_turn ? 0 : MPI_UNDEFINED, 0, &turn));
  if (takes_turn) SPRY_TRY(take_turn(turn, (int)visible, options));
  if (visible > 0) SPRY_TRY(find_address(options, (int)visible, &address));

  SPRY_TRY(spry_meet(&link->table));
  SPRY_TRY(count_ahead(node, address, takes_turn, &ahead)); /* those that named it go first */
  if (takes_turn && options->ranks_per_gpu > 0 && ahead >= options->ranks_per_gpu) {
    SPRY_REQUIRE(
        options->backend != SPRY_BACKEND_CUDA,
        "ranks_per_gpu=%d leaves no GPU for this rank; with backend=auto it takes the host",
        (int)options->ranks_per_gpu);
    options->backend = SPRY_BACKEND_HOST;
    address = MPI_UNDEFINED;
  }

  SPRY_TRY(spry_meet(&link->table));
  SPRY_MPI(MPI_Comm_split, node, address, 0, &link->gpu);
  return SPRY_OK;
}

/* Each core is divided among the ranks that may run on it, however the launcher bound them. */
static spry_status share_cores(MPI_Comm node, spry_options *options) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) CPU_ZERO(&allowed);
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

spry_status spry_share_node(spry_link *link, spry_options *options) {
  MPI_Comm node;
  SPRY_TRY(spry_meet(&link->table));
  SPRY_MPI(MPI_Comm_split_type, link->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  spry_status status = share_cores(node, options);
  if (status == SPRY_OK) status = share_gpus(link, node, options);
  MPI_Comm_free(&node);
  return status;
}
