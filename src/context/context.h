#pragma once

#include "backend/backend.h"

typedef struct spry_comm spry_comm;
typedef struct spry_pending spry_pending;
typedef struct spry_profile spry_profile;

struct spry_context {
  spry_device on[2]; /* by spry_side; under backend=host only the first is open */
  spry_options options, defaults;
  spry_counters counters;
  int64_t references;
  spry_pending *pending, *last_pending; /* the transfers that have yet to be waited for, in order */
  int64_t tickets;                      /* given out so far */
  void *staging;                        /* pinned, for large copies; NULL until the first */
  spry_profile *profile;                /* NULL without profile=1 */
  spry_comm *comm;                      /* its own; NULL unless it is one of several ranks' */
  void (*release_comm)(spry_comm *);
};

static inline bool spry_has_device(const spry_context *ctx) {
  return ctx->on[SPRY_ON_DEVICE].backend != NULL;
}

/* The device if there is one, else the host. */
static inline spry_side spry_main_side(const spry_context *ctx) {
  return spry_has_device(ctx) ? SPRY_ON_DEVICE : SPRY_ON_HOST;
}

static inline spry_device *spry_host(spry_context *ctx) { return &ctx->on[SPRY_ON_HOST]; }

/* This rank's share of the rows, relative to the other ranks'. */
static inline double spry_rank_weight(const spry_context *ctx) {
  return ctx->options.weight * (spry_has_device(ctx) ? 1 : ctx->options.host_weight);
}

/* The threads for a loop over rows or entries. A short loop is done before others would wake. */
static inline int spry_threads(const spry_context *ctx, int64_t items) {
  return items < 4096 ? 1 : (int)ctx->options.threads;
}

/* The two steps of creation, between which libspry_mpi settles a rank's options. `stream` points to
 * the caller's choice, if there is one. */
SPRY_FOR_MPI spry_status spry_read_context_options(const char *text, spry_options *options);
SPRY_FOR_MPI spry_status spry_open_context(const spry_options *options, void *const *stream,
                                           spry_context **ctx);

/* Takes a reference, which spry_context_destroy gives back. */
spry_context *spry_context_keep(spry_context *ctx);

/* A monotonic clock, in seconds. */
double spry_now(void);
