/* Gathering and scattering, as every backend sees them. */
#pragma once

#include "core/scalar.h"

/* A list of indices into an array of `range` elements. */
typedef struct {
  spry_type type; /* SPRY_I32 or SPRY_I64 */
  const void *data;
  int64_t count, base, range;
} spry_indices;

/* The element that place i names, counting from 0; -1 if there is none. */
SPRY_SHARED int64_t spry_element_named(const spry_indices *list, int64_t i) {
  const int64_t index =
      list->type == SPRY_I32 ? ((const int32_t *)list->data)[i] : ((const int64_t *)list->data)[i];
  return index >= list->base && index - list->base < list->range ? index - list->base : -1;
}

/* target[i] = source[index i], or if it scatters target[index i] = source[i]. A place that names no
 * element is passed over: indices can change behind a wrap, or between a graph's replays. */
typedef struct {
  spry_indices indices;
  bool scatters;
  spry_type type;
  const void *source;
  void *target;
} spry_move_args;
