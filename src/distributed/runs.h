/* Entries on the host, with global indices, seen as runs: stretches that lie in one row. They stay
 * where they are, since fresh memory costs a host more than its loops do. */
#pragma once

#include "matrix/assembly/unsorted.h"

#include <string.h>

typedef struct {
  spry_entries entries;
  int64_t count;
  int32_t *offsets; /* of each run, and then the end */
  int32_t *places;  /* of each run's row, or -1; NULL if the runs are the rank's rows in turn */
  int64_t strays;   /* the entries that are in none of the rank's rows */
} spry_runs;

/* It checks any offsets, but no index. */
spry_status spry_find_runs(const spry_mat *A, const spry_entries *e, spry_arena *arena,
                           spry_runs *r);

/* The same for a list, whose values in a pattern are positions, as spry_entries has them. */
spry_status spry_runs_of_list(const spry_mat *A, const spry_global_entries *list, bool is_pattern,
                              spry_arena *arena, spry_runs *r);

spry_status spry_list_strays(const spry_runs *r, spry_arena *arena, spry_global_entries *strays);

static inline int64_t spry_row_of_run(const spry_runs *r, int64_t run) {
  return r->places ? r->places[run] : run;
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
