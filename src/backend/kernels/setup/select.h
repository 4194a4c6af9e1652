/* CSR copies of a part of a matrix. spry_value_map describes their permutations. */
#pragma once

#include "backend/kernels/setup/common.h"

typedef struct {
  spry_row row;
  int32_t begin, end;
} stretch;

ON_THIS_SIDE stretch in_window(const spry_sparse *A, const spry_window *w, int64_t window_row) {
  const int64_t i = w->first_row + window_row, past_cols = (int64_t)w->first_col + w->cols;
  const int64_t first = i + w->lowest > w->first_col ? i + w->lowest : w->first_col;
  const int64_t past = i + w->highest < past_cols ? i + w->highest + 1 : past_cols;
  stretch s = {spry_row_at(A, (int32_t)i), 0, 0};
  if (first >= past) return s;
  s.begin = first > 0 ? spry_first_place(A, s.row, first) : 0;
  s.end = past < A->cols ? spry_first_place(A, s.row, past) : s.row.length;
  return s;
}

SETUP_KERNEL(count_window, MATRICES(A), ARRAYS(counts), FIELDS(spry_window window)) {
  const stretch s = in_window(&p->A, &p->window, w.i);
  indices(p->counts)[w.i] = spry_entries_in(&p->A, s.row, s.begin, s.end);
}

/* With no permutation, C shares its columns with A, and gets only their rows. */
SETUP_KERNEL(list_window, MATRICES(A, C), ARRAYS(permutation), FIELDS(spry_window window)) {
  const stretch s = in_window(&p->A, &p->window, w.i);
  int64_t entry = (int64_t)p->C.offsets[w.i] + w.lane;
  for (int64_t k = (int64_t)s.begin + w.lane; k < s.end; k += w.lanes) {
    if (p->permutation.data || spry_has_mask(&p->A)) {
      const int32_t j = spry_column(&p->A, s.row, (int32_t)k);
      if (j == SPRY_PADDING) continue;
      p->C.columns[entry] = j - p->window.first_col;
      indices(p->permutation)[entry] = spry_slot(&p->A, s.row, (int32_t)k) + 1;
    }
    if (p->C.lists_rows) p->C.row_of[entry] = (int32_t)w.i;
    entry += w.lanes;
  }
}

/* C is A's transpose, and its permutation starts as the order of A's entries by column. */
SETUP_KERNEL(follow_order, MATRICES(A, C), ARRAYS(a_permutation, c_permutation)) {
  const int32_t entry = indices(p->c_permutation)[w.i];
  p->C.columns[w.i] = p->A.row_of[entry];
  indices(p->c_permutation)[w.i] =
      p->a_permutation.data ? indices(p->a_permutation)[entry] : entry + 1;
}

/* The n-th slot, if one wide slice is taken 32 rows at a time. Sources tend to be in row order. */
ON_THIS_SIDE int64_t slot_by_rows(const spry_sparse *A, int64_t n) {
  if (n >= A->sliced_slots || A->width == 0) return n;
  const int32_t run = (int32_t)n / SPRY_SLICE;
  return run % A->width * A->pitch + (int64_t)(run / A->width) * SPRY_SLICE + n % SPRY_SLICE;
}

/* Given `misfit`, a value that C's type cannot hold leaves its position there, and one that
 * underflows to zero leaves a 1 after that. */
SETUP_KERNEL(gather, MATRICES(C), ARRAYS(source, permutation, repeats, misfit),
             FIELDS(bool conjugates)) {
  const int64_t slot = slot_by_rows(&p->C, w.i);
  const int32_t position = indices(p->permutation)[slot];
  spry_scalar value = spry_real(0);
  if (position > 0) value = get(p->source, position - 1);
  if (position < 0) {
    const int32_t *list = indices(p->repeats) + (-position - 1);
    value = get(p->source, *list - 1);
    while (*++list) value = spry_add(p->source.type, value, get(p->source, *list - 1));
  }
  int32_t *misfit = indices(p->misfit);
  if (misfit && !spry_fits(p->C.type, value)) {
    raise_to(misfit, position);
    return;
  }
  spry_store(p->C.type, p->C.values, slot, p->conjugates ? spry_conj(value) : value);
  if (misfit && !spry_is_zero(value) && spry_is_zero(spry_load(p->C.type, p->C.values, slot)))
    raise_to(misfit + 1, 1);
}
