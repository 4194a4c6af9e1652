/* A hash table that finds an index's place in a list. The list itself is the caller's. */
#pragma once

#include "context/arena.h"

typedef struct {
  int32_t *slots; /* each a place, or -1; at most half are taken */
  uint64_t mask;  /* their number less one */
} spry_table;

/* Enters the first `count` of the list, and leaves room for `room` in all. */
spry_status spry_table_make(spry_arena *arena, int64_t room, int64_t count, const int64_t *list,
                            spry_table *table);

/* The slot that has the index, or where it would go. A run of 16 indices starts in neighbouring
 * slots, for the cache's sake, and a step takes it past any one run that is in the way. */
static inline int32_t *spry_table_slot(const spry_table *table, const int64_t *list,
                                       int64_t index) {
  const uint64_t run = ((uint64_t)index >> 4) * UINT64_C(0x9e3779b97f4a7c15);
  for (uint64_t at = (run >> 32) + (uint64_t)index;; at += 17) {
    int32_t *slot = &table->slots[at & table->mask];
    if (*slot < 0 || list[*slot] == index) return slot;
  }
}

/* -1 if the list lacks the index. */
static inline int32_t spry_table_find(const spry_table *table, const int64_t *list, int64_t index) {
  return *spry_table_slot(table, list, index);
}
