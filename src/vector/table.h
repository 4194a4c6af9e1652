/* A hash table that finds an index's place in a list. The list itself is the caller's. */
#pragma once

#include "backend/kernels/probe.h"
#include "context/arena.h"

typedef struct {
  int32_t *slots; /* each a place, or -1; at most half are taken */
  uint64_t mask;  /* their number less one */
} spry_table;

/* Enters the first `count` of the list, and leaves room for `room` in all. */
spry_status spry_table_make(spry_arena *arena, int64_t room, int64_t count, const int64_t *list,
                            spry_table *table);

/* The slot that has the index, or where it would go. */
static inline int32_t *spry_table_slot(const spry_table *table, const int64_t *list,
                                       int64_t index) {
  return spry_probe(table->slots, table->mask, list, index);
}

/* -1 if the list lacks the index. */
static inline int32_t spry_table_find(const spry_table *table, const int64_t *list, int64_t index) {
  return *spry_table_slot(table, list, index);
}
