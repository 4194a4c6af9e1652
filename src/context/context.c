#include "context/context.h"
#include "backend/verify/verify.h"
#include "config.h"
#include "context/profile.h"
#include "context/transfer.h"

#include <stdlib.h>
#include <time.h>
#ifdef _OPENMP
#include <omp.h>
#endif

static spry_status open_side(spry_context *ctx, spry_side side, const spry_backend *backend,
                             void *const *stream) {
  const bool host = side == SPRY_ON_HOST;
  spry_counters *counters = &ctx->counters;
  spry_device *device = &ctx->on[side];
  *device = (spry_device){.backend = backend,
                          .stream = stream ? *stream : NULL,
                          .borrows_stream = stream != NULL,
                          .options = &ctx->options,
                          .counters = counters,
                          .memory = host ? &counters->host : &counters->device,
                          .calls = host ? &counters->host_calls : &counters->native_calls,
                          .memory_limit = host ? 0 : ctx->options.memory_limit};
  const spry_status status = backend->open(device);
  if (status != SPRY_OK) {
    backend->close(device);
    device->backend = NULL;
  }
  return status;
}

static spry_status open_backends(spry_context *ctx, void *const *stream) {
  SPRY_TRY(open_side(ctx, SPRY_ON_HOST, &spry_host_backend, NULL));
  const int64_t backend = ctx->options.backend;
  if (backend == SPRY_BACKEND_HOST) return SPRY_OK;
  if (backend == SPRY_BACKEND_CHECKED)
    return open_side(ctx, SPRY_ON_DEVICE, &spry_checked_backend, NULL);
#ifdef SPRY_HAVE_CUDA
  const spry_status status = open_side(ctx, SPRY_ON_DEVICE, &spry_cuda_backend, stream);
#else
  const spry_status status = ((void)stream, spry_lack_cuda());
#endif
  /* A GPU that is there but fails is an error: falling back would hide it. */
  const bool is_absent = status == SPRY_ERR_NO_DEVICE || status == SPRY_ERR_NO_CUDA;
  return backend == SPRY_AUTO && is_absent ? SPRY_OK : status;
}

spry_status spry_read_context_options(const char *text, spry_options *options) {
  spry_options_reset(options);
  if (spry_options_parse(options, SPRY_FOR_CONTEXT, getenv("SPRY_OPTIONS")) != SPRY_OK)
    return SPRY_FAIL(SPRY_ERR_ARGUMENT, "in SPRY_OPTIONS: %s", spry_cause());
  return spry_options_parse(options, SPRY_FOR_CONTEXT, text);
}

static void settle_defaults(spry_options *options) {
  if (options->device < 0) options->device = 0;
#ifdef _OPENMP
  if (options->threads == 0) options->threads = omp_get_max_threads();
#else
  options->threads = 1;
#endif
}

spry_status spry_open_context(const spry_options *options, void *const *stream,
                              spry_context **ctx) {
  spry_context *created;
  SPRY_NEW(created);
  created->references = 1;
  created->options = *options;
  settle_defaults(&created->options);
  spry_options_reset(&created->defaults);
  spry_status status = open_backends(created, stream);
  if (status == SPRY_OK && created->options.profile) status = spry_start_profile(created);
  if (status == SPRY_OK && created->options.verify && spry_has_device(created))
    status = spry_start_verifying(&created->on[SPRY_ON_DEVICE], spry_host(created));
  if (status == SPRY_OK)
    *ctx = created;
  else
    spry_context_destroy(created);
  return status;
}

static spry_status create(const char *text, void *const *stream, spry_context **ctx) {
  SPRY_NOT_NULL(ctx);
  *ctx = NULL;
  spry_options options;
  SPRY_TRY(spry_read_context_options(text, &options));
  return spry_open_context(&options, stream, ctx);
}

spry_status spry_context_create(const char *options, spry_context **ctx) {
  return SPRY_PASS(create(options, NULL, ctx));
}

spry_status spry_context_create_on_stream(const char *options, void *stream, spry_context **ctx) {
  return SPRY_PASS(create(options, &stream, ctx));
}

spry_context *spry_context_keep(spry_context *ctx) {
  ctx->references++;
  return ctx;
}

void spry_context_destroy(spry_context *ctx) {
  if (!ctx || --ctx->references > 0) return;
  spry_wait_for_transfers(ctx, ctx->tickets);
  spry_drop_staging(ctx);
  for (spry_device *device = ctx->on; device < ctx->on + 2; device++)
    if (device->backend) device->backend->close(device);
  if (ctx->comm) ctx->release_comm(ctx->comm);
  free(ctx->on[SPRY_ON_DEVICE].verifier);
  free(ctx->profile);
  free(ctx);
}

const char *spry_context_backend(const spry_context *ctx) {
  return ctx->on[spry_main_side(ctx)].backend->name;
}

const char *spry_context_device(const spry_context *ctx) {
  return ctx->on[spry_main_side(ctx)].name;
}
const char *spry_context_details(const spry_context *ctx) {
  return ctx->on[spry_main_side(ctx)].details;
}
void *spry_context_stream(const spry_context *ctx) { return ctx->on[spry_main_side(ctx)].stream; }

spry_status spry_context_wait(spry_context *ctx) {
  SPRY_NOT_NULL(ctx);
  spry_device *device = &ctx->on[spry_main_side(ctx)];
  SPRY_TRY(device->backend->wait(device));
  return SPRY_PASS(spry_wait_for_transfers(ctx, ctx->tickets));
}

spry_status spry_context_counters(const spry_context *ctx, spry_counters *counters) {
  SPRY_NOT_NULL(ctx);
  SPRY_NOT_NULL(counters);
  *counters = ctx->counters;
  counters->holders = ctx->references - 1;
  return SPRY_OK;
}

double spry_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
