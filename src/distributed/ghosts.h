/* Finds the distinct ones among many global columns, and numbers them in ascending order. Columns
 * that lie close together go into a bitmap, which is then no larger than a list of them. Any others
 * are sorted. */
#pragma once

#include "vector/partition.h"

typedef struct {
  int64_t count, least, words;
  int32_t *numbers;       /* for a bitmap, they start as the columns less the least */
  spry_listing *listings; /* or else these have the columns */
} spry_ghost_columns;

/* Makes room for `count` columns, from `least` to `most`, whose numbers will go to the array. */
spry_status spry_expect_columns(spry_arena *arena, int64_t count, int64_t least, int64_t most,
                                int32_t *numbers, spry_ghost_columns *c);

static inline void spry_put_column(const spry_ghost_columns *c, int32_t k, int64_t column) {
  if (c->listings)
    c->listings[k] = (spry_listing){column, k};
  else
    c->numbers[k] = (int32_t)(column - c->least);
}

/* Writes the numbers, and lists the column that each stands for. */
spry_status spry_number_columns(const spry_ghost_columns *c, spry_arena *arena, int64_t *count,
                                int64_t **ghosts);
