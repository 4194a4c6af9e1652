/* One step of an incomplete LU factorisation in CSR, for the host and the device. */
#pragma once

#include "backend/sparse.h"
#include "core/element.h"

/* Consecutive entries of a row, of a floating-point type. */
typedef struct {
  spry_type type;
  int32_t length;
  int32_t *columns;
  void *values;
} spry_span;

SPRY_SHARED spry_span spry_span_from(spry_span span, int32_t first) {
  const int64_t size = (spry_is_single(span.type) ? INT64_C(4) : 8) << spry_is_complex(span.type);
  const spry_span rest = {span.type, span.length - first, span.columns + first,
                          (char *)span.values + first * size};
  return rest;
}

/* Slots `begin` up to `end`. */
SPRY_SHARED spry_span spry_span_of(const spry_sparse *A, int32_t begin, int32_t end) {
  const spry_span all = {A->type, end, A->columns, A->values};
  return spry_span_from(all, begin);
}

SPRY_SHARED spry_scalar spry_span_value(spry_span span, int64_t place) {
  return spry_load(span.type, span.values, place);
}

/* The place of column j, or -1. */
SPRY_SHARED int32_t spry_span_find(spry_span span, int32_t j) {
  for (int32_t low = 0, high = span.length; low < high;) {
    const int32_t middle = low + (high - low) / 2, column = span.columns[middle];
    if (column == j) return middle;
    if (column < j)
      low = middle + 1;
    else
      high = middle;
  }
  return -1;
}

/* own -= multiple * above in the columns that both have, or one lane's share of that. It walks the
 * shorter span and searches the longer, so that a dense row or column costs no quadratic time. */
SPRY_SHARED void spry_span_subtract(spry_scalar multiple, spry_span above, spry_span own,
                                    uint32_t lane, uint32_t lanes) {
  const bool walks_own = own.length < above.length;
  const spry_span walked = walks_own ? own : above, searched = walks_own ? above : own;
  const spry_scalar minus = spry_negated(multiple);
  for (uint32_t n = lane; n < (uint32_t)walked.length; n += lanes) {
    const int32_t found = spry_span_find(searched, walked.columns[n]);
    if (found < 0) continue;
    const int32_t source = walks_own ? found : (int32_t)n, target = walks_own ? (int32_t)n : found;
    const spry_scalar term = spry_multiply(own.type, minus, spry_span_value(above, source));
    spry_store(own.type, own.values, target, spry_plus(spry_span_value(own, target), term));
  }
}

/* Both spans start in the column of `above`'s pivot. This updates the rest of `own`, and returns
 * what its first entry is to become once every lane has read it. */
SPRY_SHARED spry_scalar spry_eliminate(spry_span above, spry_span own, uint32_t lane,
                                       uint32_t lanes) {
  const spry_scalar multiple = spry_over(spry_span_value(own, 0), spry_span_value(above, 0));
  spry_span_subtract(multiple, spry_span_from(above, 1), spry_span_from(own, 1), lane, lanes);
  return multiple;
}

/* Modified ILU: after spry_eliminate on the same spans, adds `relax` times the terms for which row
 * i had no place to its diagonal entry. One lane does it all. */
SPRY_SHARED void spry_compensate(double relax, spry_scalar multiple, spry_span above, spry_span own,
                                 int32_t i) {
  const int32_t diagonal = relax == 0 ? -1 : spry_span_find(own, i);
  if (diagonal < 0) return;
  spry_scalar dropped = spry_real(0);
  for (int32_t n = 1; n < above.length; n++)
    if (spry_span_find(own, above.columns[n]) < 0)
      dropped = spry_plus(dropped, spry_span_value(above, n));
  const spry_scalar factor = spry_complex(-relax * multiple.re, -relax * multiple.im);
  spry_store(own.type, own.values, diagonal,
             spry_plus(spry_span_value(own, diagonal), spry_multiply(own.type, factor, dropped)));
}
