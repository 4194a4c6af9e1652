/* What a backend provides. It works on plain arrays, and never sees a handle or a state flag. */
#ifndef SPRY_BASE_BACKEND_H
#define SPRY_BASE_BACKEND_H

#include "base/options.h"
#include "kernels/sweeps.h"

#include <spry/context.h>
#include <stddef.h>

typedef struct spry_backend spry_backend;
typedef struct spry_matrix_kernels spry_matrix_kernels;

/* An open backend. A context has one for each side. */
typedef struct {
  const spry_backend *backend;
  void *state; /* the backend's own */
  void *stream;
  char name[256], details[256];
  const spry_options *options;
  spry_counters *counters;
  spry_memory_use *memory; /* this side's part of the counters */
  int64_t *calls;          /* where this side counts the calls of Spry's own kernels */
  int64_t memory_limit;    /* 0 for none */
} spry_device;

typedef struct {
  void *data;
  int64_t bytes;
} spry_buffer;

/* Everything may run asynchronously, in order, until the next wait. Sizes are never zero, except
 * that of a sweep. */
struct spry_backend {
  const char *name;
  spry_status (*open)(spry_device *);
  void (*close)(spry_device *);
  spry_status (*wait)(spry_device *);

  spry_status (*allocate)(spry_device *, size_t bytes, void **data);
  void (*release)(spry_device *, void *data, size_t bytes);
  spry_status (*zero)(spry_device *, void *data, size_t bytes);
  spry_status (*copy)(spry_device *, spry_side to, const void *source, size_t bytes, void *target);
  /* Optional: spoils memory of either side that nothing may read any more. */
  void (*poison)(void *data, size_t bytes);

  spry_status (*sweep)(spry_device *, const spry_sweep *);
  const spry_matrix_kernels *matrix; /* see base/matrix_kernels.h */

  /* Optional: records, without running it, the device work that `issue` asks for. */
  spry_status (*record)(spry_device *, spry_status (*issue)(void *), void *data, void **recording);
  spry_status (*replay)(spry_device *, void *recording);
  void (*drop_recording)(spry_device *, void *recording);
};

SPRY_INTERNAL const spry_backend spry_host_backend, spry_checked_backend, spry_cuda_backend;
SPRY_INTERNAL const spry_matrix_kernels spry_host_kernels, spry_checked_kernels, spry_cuda_kernels;

/* Counted memory of one side. Zero bytes give an empty buffer, and freeing leaves one. */
SPRY_INTERNAL spry_status spry_allocate(spry_device *device, int64_t bytes, spry_buffer *buffer);
SPRY_INTERNAL void spry_free(spry_device *device, spry_buffer *buffer);

/* Zeroed host memory for a handle, which free() takes back. */
SPRY_INTERNAL void *spry_new(size_t bytes);
#define SPRY_NEW(pointer)                              \
  do {                                                 \
    (pointer) = spry_new(sizeof *(pointer));           \
    if (!(pointer)) return SPRY_PASS(SPRY_ERR_MEMORY); \
  } while (0)

#endif
