/** @file
 * Contexts, their options and their counters. */
#ifndef SPRY_CONTEXT_H
#define SPRY_CONTEXT_H

#include <spry/types.h>

/** A backend with its device, stream and memory pool. Contexts are independent of each other; one
 * context and its objects serve one thread at a time. */
typedef struct spry_context spry_context;

/** Creates a context. `options` is a list of name=value words, and may be NULL. It is read after
 * the environment variable SPRY_OPTIONS, so it wins where both name an option. */
SPRY_API spry_status spry_context_create(const char *options, spry_context **ctx);

/** Creates a context that puts its device work on the caller's cudaStream_t, where NULL is the
 * legacy default stream. The stream must be on the GPU that the option `device` names, and must
 * outlive the context and its objects. Backends other than cuda ignore it. */
SPRY_API spry_status spry_context_create_on_stream(const char *options, void *stream,
                                                   spry_context **ctx);

/** Gives up the handle. Objects keep their context alive, so the order of destruction is free. */
SPRY_API void spry_context_destroy(spry_context *ctx);

/** The backend that was chosen: "cuda", "host" or "checked". */
SPRY_API const char *spry_context_backend(const spry_context *ctx);

/** The device's name, such as "NVIDIA H100 80GB HBM3". */
SPRY_API const char *spry_context_device(const spry_context *ctx);

/** One line on the device's size and the versions of the software that drives it. */
SPRY_API const char *spry_context_details(const spry_context *ctx);

/** The cudaStream_t that orders the context's device work; NULL on other backends. A stream that
 * Spry made synchronises with the legacy default stream, so work issued on either sees its results.
 */
SPRY_API void *spry_context_stream(const spry_context *ctx);

/** Returns once the device has finished everything issued so far, asynchronous transfers too. */
SPRY_API spry_status spry_context_wait(spry_context *ctx);

/** The memory on one side: the allocations so far, the bytes now held, and the most ever held. */
typedef struct {
  int64_t allocations, bytes, peak_bytes;
  int64_t reserved[5];
} spry_memory_use;

/** Totals since the context was created. The result of a dot or a norm is not a transfer. */
typedef struct {
  int64_t uploads, upload_bytes;
  int64_t downloads, download_bytes;
  int64_t host_calls;     /**< Operations run on the host's copy. */
  int64_t native_calls;   /**< Operations run on the device by Spry's kernels. */
  int64_t cusparse_calls; /**< Operations run by cuSPARSE. */
  int64_t cublas_calls;   /**< Operations run by cuBLAS. */
  int64_t replays;        /**< CUDA graph launches of solver iterations, whose calls count once. */
  int64_t plans_built, plans_refreshed;
  double transfer_seconds, plan_seconds, solve_seconds;
  spry_memory_use host, device;
  int64_t holders; /**< The holds that objects now have on the context; 0 once all are gone. */
  int64_t reserved[33];
} spry_counters;

/** Copies the context's totals as they now stand. */
SPRY_API spry_status spry_context_counters(const spry_context *ctx, spry_counters *counters);

/** One row of the options table. */
typedef struct {
  const char *name, *default_value, *help;
  char accepts[256]; /**< The choices or the range, in words. */
  int64_t reserved[5];
} spry_option;

/** The rows of the options table. */
SPRY_API int64_t spry_option_count(void);

/** Gives row `index` of the options table, from 0. */
SPRY_API spry_status spry_option_describe(int64_t index, spry_option *option);

#endif
