/* Measuring operations, under profile=1. */
#pragma once

#include "context/context.h"

/* Measures the rest of the enclosing scope as one call of the operation that the literal `name`
 * names. `bytes` is the least memory traffic that it needs. An operation inside another is only
 * marked on the timeline, so that the rows' times add up. */
#define SPRY_OPERATION(ctx, name, bytes)                                                   \
  __attribute__((cleanup(spry_end_of_operation), unused)) spry_context *const operation_ = \
      (ctx)->profile ? spry_enter_operation(ctx, name, bytes) : NULL

/* Gives the context its profile, which free() takes back. */
spry_status spry_start_profile(spry_context *ctx);

spry_context *spry_enter_operation(spry_context *ctx, const char *name, int64_t bytes);
void spry_leave_operation(spry_context *ctx);

static inline void spry_end_of_operation(spry_context *const *ctx) {
  if (*ctx) spry_leave_operation(*ctx);
}
