#ifndef SPRY_BASE_CONTEXT_H
#define SPRY_BASE_CONTEXT_H

#include "base/backend.h"

struct spry_context {
  spry_device on[2]; /* by spry_side; under backend=host only the first is open */
  spry_options options;
  spry_counters counters;
  int64_t references;
};

static inline bool spry_has_device(const spry_context *ctx) {
  return ctx->on[SPRY_ON_DEVICE].backend != NULL;
}

static inline spry_device *spry_host(spry_context *ctx) { return &ctx->on[SPRY_ON_HOST]; }

/* The threads for a loop over rows or entries. A short loop is done before others would wake. */
static inline int spry_threads(const spry_context *ctx, int64_t items) {
  return items < 4096 ? 1 : (int)ctx->options.threads;
}

/* Takes a reference, which spry_context_destroy gives back. */
spry_context *spry_context_keep(spry_context *ctx);

/* A monotonic clock, in seconds. */
double spry_now(void);

#endif
