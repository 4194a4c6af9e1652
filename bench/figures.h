/* What the benchmarks of both programs use. */
#pragma once

#include "cli/cli.h"

static inline spry_counters counters_of(const spry_context *ctx) {
  spry_counters counters;
  check(spry_context_counters(ctx, &counters));
  return counters;
}

static inline int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the samples. Of two in the middle, it takes the lesser. */
static inline double median_of(double *samples, int count) {
  qsort(samples, (size_t)count, sizeof *samples, ascending);
  return samples[(count - 1) / 2];
}
