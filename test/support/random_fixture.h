/* Property tests, which draw everything from a seed. A failure prints its seed, and
 * SPRY_TEST_SEEDS=N runs that one alone; FIRST-LAST runs a range. */
#pragma once

#include "fixture.h"

typedef struct {
  long seed, last;
  const owned *bottom;
} seed_turn;

/* Each turn has a variant drawn from the axes, and a context with a layout of its own. */
bool next_seed(int axes, long count, seed_turn *turn);
#define FOR_EACH_SEED(axes, count) for (seed_turn turn_ = {0}; next_seed(axes, count, &turn_);)

spry_format any_format(void);
spry_side any_side(void);
spry_op any_op(void);

/* From 0 to MOST_SIZE, and often near 0 or near the end of a warp. */
enum { MOST_SIZE = 70 };
int64_t any_size(void);

/* An integer near 0, or a pair of them, so that every type computes exactly. */
number small_value(void);
number *small_values(int64_t count);

/* Scattered, banded, or with a few full rows and columns; in row order, with stored zeros. */
entries any_entries(int64_t rows, int64_t cols);
