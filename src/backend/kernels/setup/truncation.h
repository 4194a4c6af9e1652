/* The smoothed prolongation of a lone mode, truncated to the largest entries of each row. */
#pragma once

#include "backend/kernels/setup/strength.h"

enum { SPRY_KEPT_IN_ROW = 4, CANDIDATES = 8 };

/* The column of each row's entry in a tentative prolongation, or SPRY_PADDING if it has none. */
SETUP_KERNEL(list_aggregate, MATRICES(T), ARRAYS(aggregates)) {
  const int32_t slot = p->T.offsets[w.i];
  indices(p->aggregates)[w.i] = p->T.offsets[w.i + 1] > slot ? p->T.columns[slot] : SPRY_PADDING;
}

/* Every loop over the candidates is whole, so that a GPU keeps them in registers. */
#define FOR_EACH_CANDIDATE(k) UNROLLED for (int k = 0; k < CANDIDATES; k++)

/* A row as it is summed, whose empty places have SPRY_PADDING. The terms that find no room add up
 * in `dropped`. */
typedef struct {
  int32_t count, room, columns[CANDIDATES];
  spry_scalar dropped, values[CANDIDATES];
} candidates;

ON_THIS_SIDE void add_candidate(candidates *row, int32_t column, spry_scalar term) {
  if (column == SPRY_PADDING) return;
  bool is_there = false;
  FOR_EACH_CANDIDATE(k) is_there |= row->columns[k] == column;
  const bool joins = !is_there && row->count < row->room;
  FOR_EACH_CANDIDATE(k) {
    if (joins && k == row->count) row->columns[k] = column;
    if (row->columns[k] == column) row->values[k] = spry_plus(row->values[k], term);
  }
  row->count += joins;
  if (!is_there && !joins) row->dropped = spry_plus(row->dropped, term);
}

ON_THIS_SIDE void drop_least(candidates *row) {
  int least = 0;
  double size = HUGE_VAL;
  FOR_EACH_CANDIDATE(k)
  if (row->columns[k] != SPRY_PADDING && !(taxicab(row->values[k]) > size))
    least = k, size = taxicab(row->values[k]);
  FOR_EACH_CANDIDATE(k)
  if (k == least) {
    row->dropped = spry_plus(row->dropped, row->values[k]);
    row->columns[k] = SPRY_PADDING, row->values[k] = spry_real(0);
  }
  row->count--;
}

/* P = (I + alpha W S) T, where T has the mode, or ones, in the column of each row's aggregate. The
 * entries that stay share what is dropped by their sizes, which keeps the row's sum and so the
 * mode. It counts or fills, as put_entry says. If it `keeps_columns`, those that P has are the ones
 * to stay. */
SETUP_KERNEL(smooth_and_truncate, MATRICES(S, P), ARRAYS(counts, aggregates, mode, weights),
             FIELDS(double alpha) FIELDS(bool keeps_columns)) {
  const spry_type type = p->S.type;
  const int32_t *aggregates = indices(p->aggregates), end = p->S.offsets[w.i + 1];
  const spry_scalar zero = spry_real(0), one = spry_real(1);
  candidates row;
  row.count = 0, row.room = p->counts.data ? SPRY_KEPT_IN_ROW : CANDIDATES, row.dropped = zero;
  FOR_EACH_CANDIDATE(k) row.columns[k] = SPRY_PADDING, row.values[k] = zero;
  if (p->counts.data) {
    add_candidate(&row, aggregates[w.i], zero);
    UNROLLED_BY_4
    for (int32_t slot = p->S.offsets[w.i]; slot < end; slot++)
      add_candidate(&row, aggregates[p->S.columns[slot]], zero);
    indices(p->counts)[w.i] = row.count;
    return;
  }
  const int32_t first = p->P.offsets[w.i];
  if (p->keeps_columns) row.room = p->P.offsets[w.i + 1] - first;
  for (int32_t k = 0; p->keeps_columns && k < row.room; k++)
    add_candidate(&row, p->P.columns[first + k], zero);
  const spry_scalar weight =
      plus_product(zero, spry_real(p->alpha), spry_load(type, p->weights.data, w.i));
  add_candidate(&row, aggregates[w.i], p->mode.data ? spry_load(type, p->mode.data, w.i) : one);
  UNROLLED_BY_4
  for (int32_t slot = p->S.offsets[w.i]; slot < end; slot++) {
    const int32_t j = p->S.columns[slot];
    const spry_scalar term = plus_product(zero, weight, value_at(&p->S, slot));
    add_candidate(&row, aggregates[j],
                  p->mode.data ? plus_product(zero, term, spry_load(type, p->mode.data, j)) : term);
  }
  while (row.count > SPRY_KEPT_IN_ROW) drop_least(&row);
  double sizes = 0;
  FOR_EACH_CANDIDATE(k) sizes += taxicab(row.values[k]);
  FOR_EACH_CANDIDATE(k) {
    if (row.columns[k] == SPRY_PADDING) continue;
    int32_t slot = first;
    FOR_EACH_CANDIDATE(other) slot += (uint32_t)row.columns[other] < (uint32_t)row.columns[k];
    const double share = sizes > 0 ? taxicab(row.values[k]) / sizes : 1.0 / row.count;
    p->P.columns[slot] = row.columns[k];
    spry_store(type, p->P.values, slot, plus_product(row.values[k], spry_real(share), row.dropped));
  }
}
