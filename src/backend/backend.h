/* What a backend provides. It works on plain arrays, and never sees a handle or a state flag. */
#pragma once

#include "backend/jobs.h"

#include <spry/gpu.h>
#include <stddef.h>

typedef struct spry_backend spry_backend;

/* An open backend. A context has one for each side. */
typedef struct {
  const spry_backend *backend;
  void *state;    /* the backend's own */
  void *verifier; /* NULL without verify=1 */
  void *stream;
  bool borrows_stream; /* whether the caller chose it, before the backend was opened */
  char name[256], details[256];
  const spry_options *options;
  spry_counters *counters;
  spry_memory_use *memory; /* this side's part of the counters */
  int64_t *calls;          /* where this side counts the calls of Spry's own kernels */
  int64_t memory_limit;    /* 0 for none */
  double blocked_seconds;  /* for which the host has waited on this side */
} spry_device;

/* A copy between the sides that the host does not wait for. */
typedef struct {
  spry_side to;
  const void *source;
  void *target;
  size_t bytes;
  bool detached; /* later work touches neither array, and need not wait for the copy */
  bool is_ready; /* earlier work has done with them too, so a detached copy starts at once */
  void *state;   /* the backend's own */
} spry_async_copy;

#define SPRY_KERNEL_SLOT(job) spry_status (*job)(spry_device *, const spry_##job##_args *);
typedef struct {
  SPRY_JOBS(SPRY_KERNEL_SLOT)
} spry_kernels;

/* Everything may run asynchronously, in order, until the next wait. Sizes are never zero, except
 * those of vectors and of asynchronous copies. */
struct spry_backend {
  const char *name;
  spry_status (*open)(spry_device *);
  void (*close)(spry_device *);
  spry_status (*wait)(spry_device *);
  /* Optional: opens a range on a profiler's timeline, or with NULL closes the latest. */
  void (*mark)(const char *name);

  spry_kernels kernels;

  struct {
    spry_status (*allocate)(spry_device *, size_t bytes, void **data);
    void (*release)(spry_device *, void *data, size_t bytes);
    spry_status (*zero)(spry_device *, void *data, size_t bytes);
    spry_status (*duplicate)(spry_device *, const void *source, size_t bytes, void *target);
    /* Optional: device memory that MPI can hand to other processes, which a pool's is not. */
    spry_status (*expose)(spry_device *, size_t bytes, void **data);
    void (*withdraw)(spry_device *, void *data);
    /* Optional: whether the caller's array is in the side's kind of memory. */
    spry_status (*check_array)(spry_device *, spry_side, const void *data);
    /* Optional: overwrites memory of either side that must not be read again. */
    void (*poison)(spry_device *, void *data, size_t bytes);
  } memory;

  /* Between the sides, and so only on a device. A wait does not cover a detached copy. */
  struct {
    spry_status (*copy)(spry_device *, spry_side to, const void *source, size_t bytes,
                        void *target);
    spry_status (*start_copy)(spry_device *, spry_async_copy *);
    spry_status (*finish_copy)(spry_device *, spry_async_copy *);
    /* Host memory for asynchronous copies, and whether an array is not pinned. */
    spry_status (*pin)(spry_device *, size_t bytes, void **data);
    void (*unpin)(spry_device *, void *data);
    bool (*is_pageable)(spry_device *, const void *data);
    /* Optional: completes the deferred copies, because arrays are about to be used. */
    void (*catch_up)(spry_device *);
    /* Optional: a copy between any two memories of the process, which waits for itself alone. It
     * goes straight from a peer that `reach` could open, and else through the host. */
    spry_status (*copy_peer)(spry_device *, const void *source, size_t bytes, void *target);
    void (*reach)(spry_device *, int peer);
  } transfers;

  /* Only on a device. A frugal plan keeps no copy of the entries; a backend with no such plan
   * builds none.
   */
  struct {
    spry_status (*build)(spry_device *, const spry_sparse *, spry_task, bool frugal, spry_plan **);
    spry_status (*refresh)(spry_device *, const spry_sparse *, spry_plan *);
    void (*drop)(spry_device *, spry_plan *);
    /* Optional: has a plan that can round do so, now and at each refresh. It may keep fewer bits
     * still, if only the constant among the smooth vectors needs its image kept. */
    spry_status (*round)(spry_device *, const spry_sparse *, bool keeps_only_constants,
                         spry_plan *);
    /* Optional: whether the task should get a CSR copy of the matrix. */
    bool (*wants_csr)(const spry_device *, const spry_sparse *, spry_task, int64_t columns);
  } plans;

  /* Only on a device. */
  struct {
    /* Captures, without running it, the work that `issue` asks for. The graph is NULL if it cannot
     * hold that work. */
    spry_status (*capture)(spry_device *, spry_status (*issue)(void *), void *data, void **graph);
    spry_status (*replay)(spry_device *, void *graph);
    void (*drop)(spry_device *, void *graph);
    /* Whether we or the caller are capturing, so that no work may be awaited. */
    bool (*is_capturing)(spry_device *);
  } graphs;
};

/* Calls a kernel of the table, given the fields of its arguments. */
#define SPRY_JOB(device, job, ...) \
  (device)->backend->kernels.job(device, &(spry_##job##_args){__VA_ARGS__})

static inline bool spry_is_capturing(spry_device *device) {
  return device->backend->graphs.is_capturing && device->backend->graphs.is_capturing(device);
}

/* Set-up that is captured instead of run would mark a cache as fresh, and leave it stale. */
SPRY_INTERNAL spry_status spry_allow_set_up(spry_device *device);

SPRY_INTERNAL const spry_backend spry_host_backend, spry_checked_backend, spry_cuda_backend;

/* With no GPU to be had, the count is SPRY_ERR_NO_DEVICE. */
SPRY_INTERNAL spry_status spry_cuda_count(int *count);
SPRY_INTERNAL spry_status spry_cuda_describe(int ordinal, spry_gpu *gpu);

/* A hash of a visible GPU's UUID, which is the same to every process and differs between the MIG
 * slices of one card. Asking costs no memory on the GPU, unlike making it the thread's current one.
 */
enum { SPRY_GPU_IDENTITIES = 1 << 30 };
SPRY_FOR_MPI spry_status spry_gpu_identify(int ordinal, int *identity);
SPRY_FOR_MPI spry_status spry_gpu_make_current(int ordinal);

/* Pins host memory that exists already, if it can, for any GPU. */
SPRY_INTERNAL bool spry_gpu_pin(void *data, size_t bytes);
SPRY_INTERNAL void spry_gpu_unpin(void *data);

static inline spry_status spry_lack_cuda(void) {
  return SPRY_FAIL(SPRY_ERR_NO_CUDA, "this Spry was built without CUDA");
}

/* Counted memory of one side. Zero bytes give an empty buffer, and freeing leaves one. */
SPRY_INTERNAL spry_status spry_allocate(spry_device *device, int64_t bytes, spry_buffer *buffer);
SPRY_INTERNAL void spry_free(spry_device *device, spry_buffer *buffer);

/* Zeroed host memory for a handle, which free() takes back. */
SPRY_FOR_MPI void *spry_new(size_t bytes);
#define SPRY_NEW(pointer)                              \
  do {                                                 \
    (pointer) = spry_new(sizeof *(pointer));           \
    if (!(pointer)) return SPRY_PASS(SPRY_ERR_MEMORY); \
  } while (0)
