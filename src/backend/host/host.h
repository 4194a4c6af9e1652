/* The host backend's parts, which the checked backend reuses. */
#pragma once

#include "backend/backend.h"

spry_status spry_host_allocate(spry_device *device, size_t bytes, void **data);
void spry_host_release(spry_device *device, void *data, size_t bytes);

/* Threads share out chunks of work, whose number does not depend on the threads. */
enum { MAX_CHUNKS = 256, LEAST_CHUNK_WORK = 16384 };

static inline int chunks_for(int64_t work) {
  const int64_t chunks = work / LEAST_CHUNK_WORK + 1;
  return chunks < MAX_CHUNKS ? (int)chunks : MAX_CHUNKS;
}

#define THREADS(device, chunks) ((chunks) > 1 ? (int)(device)->options->threads : 1)

#define SPRY_DECLARE_HOST(job) \
  spry_status spry_host_##job(spry_device *, const spry_##job##_args *);
SPRY_JOBS(SPRY_DECLARE_HOST)

/* y = A x on two vectors. */
static inline spry_multiply_args spry_plain_spmv(spry_sparse A, spry_plan *plan, void *x, void *y) {
  return (spry_multiply_args){
      A, plan, .on = {spry_real(1), spry_real(0), 1, {x, 1, A.cols}, {y, 1, A.rows}}};
}

/* Runs CG with three calls of these kernels for each iteration. */
spry_status spry_cg_by_steps(spry_device *device, const spry_kernels *kernels,
                             const spry_cg_args *cg);
