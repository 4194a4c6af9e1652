/* Convergence curves, as the table and the picture take them. */
#pragma once

#include "core/status.h"

#include <inttypes.h>

typedef struct {
  int64_t columns, longest;
  const int64_t *counts;
  const double *const *residuals;
} spry_curves;

static inline spry_status spry_gather_curves(int64_t columns, const int64_t *counts,
                                             const double *const *residuals, spry_curves *c) {
  SPRY_REQUIRE(columns > 0, "there are %" PRId64 " columns, and must be at least one", columns);
  SPRY_NOT_NULL(counts);
  SPRY_NOT_NULL(residuals);
  *c = (spry_curves){columns, 0, counts, residuals};
  for (int64_t j = 0; j < columns; j++) {
    SPRY_REQUIRE(counts[j] >= 0, "counts[%" PRId64 "] is negative", j);
    SPRY_REQUIRE(residuals[j] || counts[j] == 0, "residuals[%" PRId64 "] is NULL", j);
    if (counts[j] > c->longest) c->longest = counts[j];
  }
  return SPRY_OK;
}
