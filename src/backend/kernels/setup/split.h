/* Parts the entries that a rank gives into inner ones, whose row and column are both its own, and
 * outer ones. */
#pragma once

#include "backend/kernels/probe.h"
#include "backend/kernels/setup/assembly.h"

/* Gives each entry its row. */
SETUP_KERNEL(expand_offsets, NO_MATRICES, ARRAYS(offsets, rows), FIELDS(int64_t base)) {
  const int64_t end = index_at(p->offsets, w.i + 1) - p->base;
  for (int64_t k = index_at(p->offsets, w.i) - p->base; k < end; k++)
    indices(p->rows)[k] = (int32_t)w.i;
}

/* The rank's indices are a list with its table's slots, or else `count` from `first` on. Any other
 * index has the place -1. */
SETUP_KERNEL(place_index, NO_MATRICES, ARRAYS(given, list, slots, places),
             FIELDS(int64_t base, first, count)) {
  const int64_t given = index_at(p->given, w.i), index = given < p->base ? -1 : given - p->base;
  int32_t *place = indices(p->places) + w.i;
  if (p->slots.data)
    *place = *spry_probe(indices(p->slots), (uint64_t)p->slots.count - 1,
                         (const int64_t *)p->list.data, index);
  else
    *place = index >= p->first && index - p->first < p->count ? (int32_t)(index - p->first) : -1;
}

SETUP_KERNEL(mark_outer, NO_MATRICES, ARRAYS(row_places, col_places, marks)) {
  indices(p->marks)[w.i] = indices(p->row_places)[w.i] < 0 || indices(p->col_places)[w.i] < 0;
}

ON_THIS_SIDE void put_index(spry_array x, int64_t k, int64_t index) {
  if (x.type == SPRY_I32)
    indices(x)[k] = (int32_t)index;
  else
    ((int64_t *)x.data)[k] = index;
}

/* Copies the outer entries, or else the inner ones, in their order. Those of a pattern get their
 * positions as values. */
SETUP_KERNEL(pick_entry, NO_MATRICES,
             ARRAYS(rows, columns, values, outer_before, to_rows, to_columns, to_values),
             FIELDS(bool picks_outer)) {
  const int32_t before = indices(p->outer_before)[w.i];
  if ((indices(p->outer_before)[w.i + 1] > before) != p->picks_outer) return;
  const int64_t at = p->picks_outer ? before : w.i - before;
  put_index(p->to_rows, at, index_at(p->rows, w.i));
  put_index(p->to_columns, at, index_at(p->columns, w.i));
  put(p->to_values, at, given_value(p->values, true, w.i));
}
