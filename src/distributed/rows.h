/* A list of entries on the host, with global indices, grouped by this rank's rows. The entries stay
 * where they are, since fresh memory costs a host more than its loops do. */
#pragma once

#include "matrix/assembly/unsorted.h"

#include <string.h>

typedef struct {
  spry_entries entries;
  /* Of each row, and then of the strays, which are in none. NULL if there are no entries. */
  int32_t *offsets;
  int32_t *order; /* the entries by those groups, or NULL if they came so */
} spry_grouped;

/* Each group keeps the order given. It checks any offsets, but no index. */
spry_status spry_group_by_row(const spry_mat *A, const spry_entries *e, spry_arena *arena,
                              spry_grouped *g);

/* The same for a list, whose values in a pattern are positions, as spry_entries has them. */
spry_status spry_group_list(const spry_mat *A, const spry_global_entries *list, bool is_pattern,
                            spry_arena *arena, spry_grouped *g);

spry_status spry_list_strays(const spry_grouped *g, spry_arena *arena, spry_global_entries *strays);

static inline int32_t spry_grouped_entry(const spry_grouped *g, int32_t slot) {
  return g->order ? g->order[slot] : slot;
}

/* Counting from 0. */
static inline int64_t spry_index_in(const spry_entries *e, const void *array, int64_t k) {
  if (e->index_type == SPRY_I32) return (int64_t)((const int32_t *)array)[k] - e->base;
  const int64_t given = ((const int64_t *)array)[k];
  return given > INT64_MIN ? given - e->base : given;
}

/* A pattern with no values gives positions. A copy of constant size needs no call. */
static inline void spry_copy_value(const spry_entries *e, int64_t size, int64_t k, void *values,
                                   int64_t at) {
  if (!e->values)
    ((int32_t *)values)[at] = (int32_t)k + 1;
  else if (size == 8)
    memcpy((char *)values + 8 * at, (const char *)e->values + 8 * k, 8);
  else if (size == 4)
    memcpy((char *)values + 4 * at, (const char *)e->values + 4 * k, 4);
  else
    memcpy((char *)values + size * at, (const char *)e->values + size * k, (size_t)size);
}
