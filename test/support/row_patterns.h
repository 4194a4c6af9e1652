/* The parts of a row_pattern that the tests of SpMV and SpMM share. */
#pragma once

#include "fixture.h"

/* The length of row i. */
static inline int64_t seven(int64_t i) { return (void)i, 7; }
static inline int64_t seventy(int64_t i) { return (void)i, 70; }
static inline int64_t up_to_forty(int64_t i) { return (void)i, random_below(41); }
static inline int64_t one_in_nine(int64_t i) { return i % 9 ? i % 3 : 9 + random_below(120); }

/* The column of its k-th entry. */
static inline int64_t stencil(int64_t i, int64_t k) { return i + (k - 3) * (k - 3) * (k - 3) * 5; }
static inline int64_t holed_band(int64_t i, int64_t k) {
  return random_below(10) ? i + k - 35 : -1;
}
static inline int64_t in_a_run(int64_t i, int64_t k) { return i + k; }
