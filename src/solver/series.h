/* A list of numbers on the host that grows as a solve goes on. */
#pragma once

#include "context/context.h"

typedef struct {
  spry_buffer buffer; /* which the owner frees */
  int64_t count;
} spry_series;

static inline double *spry_values_in(const spry_series *series) { return series->buffer.data; }

/* Empties it, and leaves room for at least so many. */
spry_status spry_series_restart(spry_context *ctx, spry_series *series, int64_t room);
spry_status spry_series_add(spry_context *ctx, spry_series *series, double value);
