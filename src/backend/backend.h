/* What a backend provides. It works on plain arrays, and never sees a handle or a state flag. */
#ifndef SPRY_BACKEND_BACKEND_H
#define SPRY_BACKEND_BACKEND_H

#include "backend/kernels/basis.h"
#include "backend/kernels/fused.h"
#include "backend/kernels/indexed.h"
#include "core/options.h"

#include <spry/context.h>
#include <spry/gpu.h>
#include <stddef.h>

typedef struct spry_backend spry_backend;
typedef struct spry_matrix_kernels spry_matrix_kernels;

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

typedef struct {
  void *data;
  int64_t bytes;
} spry_buffer;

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

/* Everything may run asynchronously, in order, until the next wait. Sizes are never zero, except
 * those of sweeps, of a basis and of a flight. */
struct spry_backend {
  const char *name;
  spry_status (*open)(spry_device *);
  void (*close)(spry_device *);
  spry_status (*wait)(spry_device *);

  spry_status (*allocate)(spry_device *, size_t bytes, void **data);
  void (*release)(spry_device *, void *data, size_t bytes);
  spry_status (*zero)(spry_device *, void *data, size_t bytes);
  /* Copies within the side. */
  spry_status (*duplicate)(spry_device *, const void *source, size_t bytes, void *target);

  /* Copies between the sides, which only a device has. A flight ends with its landing; a wait does
   * not cover one that is detached. */
  spry_status (*copy)(spry_device *, spry_side to, const void *source, size_t bytes, void *target);
  spry_status (*start_copy)(spry_device *, spry_async_copy *);
  spry_status (*finish_copy)(spry_device *, spry_async_copy *);

  /* Optional: host memory for flights, in place of malloc's. */
  spry_status (*pin)(spry_device *, size_t bytes, void **data);
  void (*unpin)(spry_device *, void *data);
  /* Optional: whether host memory is of the ordinary kind, which copies slowly. */
  bool (*is_pageable)(spry_device *, const void *data);
  /* Optional: device memory that MPI can hand to other processes, which a pool's is not. */
  spry_status (*expose)(spry_device *, size_t bytes, void **data);
  void (*withdraw)(spry_device *, void *data);
  /* Optional: whether the caller's array is in the side's kind of memory. */
  spry_status (*check_array)(spry_device *, spry_side, const void *data);
  /* Optional: spoils memory of either side that nothing may read any more. */
  void (*poison)(spry_device *, void *data, size_t bytes);
  /* Optional: makes the copies that were put off, because arrays are about to be used. */
  void (*catch_up)(spry_device *);

  spry_status (*fused)(spry_device *, const spry_fused_args *);
  spry_status (*basis)(spry_device *, const spry_basis_args *);
  spry_status (*move)(spry_device *, const spry_move_args *);
  /* Finds the first place whose index is out of range, or -1. With `claims`, which is zeros for the
   * whole range, an index that came before is wrong too. */
  spry_status (*find_bad_index)(spry_device *, const spry_indices *, int32_t *claims,
                                int64_t *place);
  const spry_matrix_kernels *matrix; /* see backend/matrix_kernels.h */

  /* Optional: records, without running it, the device work that `issue` asks for. The recording
   * is NULL if that work cannot be recorded. */
  spry_status (*capture)(spry_device *, spry_status (*issue)(void *), void *data, void **graph);
  spry_status (*replay)(spry_device *, void *graph);
  void (*drop_graph)(spry_device *, void *graph);
  /* Optional: whether work is being recorded, by us or by the caller, so that none may be awaited.
   */
  bool (*is_capturing)(spry_device *);
  /* Optional: opens a range on a profiler's timeline, or with NULL closes the latest. */
  void (*mark)(const char *name);
};

static inline bool spry_is_capturing(spry_device *device) {
  return device->backend->is_capturing && device->backend->is_capturing(device);
}

SPRY_INTERNAL const spry_backend spry_host_backend, spry_checked_backend, spry_cuda_backend;
SPRY_INTERNAL const spry_matrix_kernels spry_host_kernels, spry_checked_kernels, spry_cuda_kernels;

/* With no GPU to be had, the count is SPRY_ERR_NO_DEVICE. */
SPRY_INTERNAL spry_status spry_cuda_count(int *count);
SPRY_INTERNAL spry_status spry_cuda_describe(int ordinal, spry_gpu *gpu);
SPRY_INTERNAL spry_status spry_cuda_identify(int ordinal, int *identity);
SPRY_INTERNAL spry_status spry_cuda_make_current(int ordinal);

/* A hash of a visible GPU's UUID, which is the same to every process and differs between the MIG
 * slices of one card. Asking costs no memory on the GPU, unlike making it the thread's current one.
 */
enum { SPRY_GPU_IDENTITIES = 1 << 30 };
SPRY_FOR_MPI spry_status spry_gpu_identify(int ordinal, int *identity);
SPRY_FOR_MPI spry_status spry_gpu_make_current(int ordinal);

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

#endif
