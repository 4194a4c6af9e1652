/* Checks on value types, values and counts. */
#pragma once

#include "core/element.h"

#include <float.h>
#include <inttypes.h>
#include <spry/assembly.h>

static inline double spry_epsilon_of(spry_type type) {
  return spry_is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

SPRY_INTERNAL spry_status spry_check_fits(spry_type type, spry_scalar value, const char *what);
SPRY_INTERNAL spry_status spry_check_type(spry_type type);
/* A GPU loads an element whole, so it needs more alignment than C gives to complex numbers. */
SPRY_INTERNAL spry_status spry_check_aligned(spry_type type, spry_side side, const void *array);
/* A number of rows, columns or slots must lie in [0, 2^31). */
SPRY_INTERNAL spry_status spry_check_count(int64_t count, const char *what);
SPRY_INTERNAL spry_status spry_check_room(int64_t count, int64_t most, const char *what);
SPRY_INTERNAL spry_status spry_check_index_form(spry_type type, int base);
SPRY_INTERNAL spry_status spry_repeats_check(spry_repeats repeats);
