/* The passes of matrix/select.c. An origin is a place in another array of values, counted from 1.
 */

typedef struct {
  spry_row row;
  int32_t begin, end;
} stretch;

ON_THIS_SIDE stretch in_window(const spry_pass *p, int64_t window_row) {
  const spry_window *w = &p->window;
  const int64_t i = w->first_row + window_row, past_cols = (int64_t)w->first_col + w->cols;
  const int64_t first = i + w->lowest > w->first_col ? i + w->lowest : w->first_col;
  const int64_t past = i + w->highest < past_cols ? i + w->highest + 1 : past_cols;
  stretch s = {spry_row_at(&p->A, (int32_t)i), 0, 0};
  if (first >= past) return s;
  s.begin = first > 0 ? spry_first_place(&p->A, s.row, first) : 0;
  s.end = past < p->A.cols ? spry_first_place(&p->A, s.row, past) : s.row.length;
  return s;
}

PASS(count_window) {
  enum { COUNTS };
  const stretch s = in_window(p, w.i);
  indices(p, COUNTS)[w.i] = spry_entries_in(&p->A, s.row, s.begin, s.end);
}

PASS(list_window) {
  enum { PERMUTATION };
  const stretch s = in_window(p, w.i);
  int64_t entry = (int64_t)p->C.offsets[w.i] + w.lane;
  for (int64_t k = (int64_t)s.begin + w.lane; k < s.end; k += w.lanes) {
    const int32_t j = spry_column(&p->A, s.row, (int32_t)k);
    if (j == SPRY_PADDING) continue;
    p->C.columns[entry] = j - p->window.first_col;
    if (p->C.lists_rows) p->C.row_of[entry] = (int32_t)w.i;
    indices(p, PERMUTATION)[entry] = spry_slot(&p->A, s.row, (int32_t)k) + 1;
    entry += w.lanes;
  }
}

/* C is A's transpose, and its origins start as the order of A's entries by column. */
PASS(follow_order) {
  enum { A_PERMUTATION, C_PERMUTATION };
  const int32_t entry = indices(p, C_PERMUTATION)[w.i];
  p->C.columns[w.i] = p->A.row_of[entry];
  indices(p, C_PERMUTATION)[w.i] = indices(p, A_PERMUTATION)[entry];
}

/* The n-th slot, if one wide slice is taken 32 rows at a time. Sources tend to be in row order. */
ON_THIS_SIDE int64_t slot_by_rows(const spry_sparse *A, int64_t n) {
  if (n >= A->sliced_slots || A->width == 0) return n;
  const int32_t run = (int32_t)n / SPRY_SLICE;
  return run % A->width * A->pitch + (int64_t)(run / A->width) * SPRY_SLICE + n % SPRY_SLICE;
}

/* spry_value_map describes the origins and the repeats. Given a MISFIT, a value that C's type
 * cannot hold leaves its origin there, and one that underflows to zero leaves a 1 after that. */
PASS(gather) {
  enum { SOURCE, PERMUTATION, REPEATS, MISFIT };
  const spry_array *source = &p->arrays[SOURCE];
  const int64_t slot = slot_by_rows(&p->C, w.i);
  const int32_t origin = indices(p, PERMUTATION)[slot];
  spry_scalar value = spry_real(0);
  if (origin > 0) value = spry_load(source->type, source->data, origin - 1);
  if (origin < 0) {
    const int32_t *list = indices(p, REPEATS) + (-origin - 1);
    value = spry_load(source->type, source->data, *list - 1);
    while (*++list)
      value = spry_add(source->type, value, spry_load(source->type, source->data, *list - 1));
  }
  int32_t *misfit = indices(p, MISFIT);
  if (misfit && !spry_fits(p->C.type, value)) {
    raise_to(misfit, origin);
    return;
  }
  spry_store(p->C.type, p->C.values, slot, p->conjugates ? spry_conj(value) : value);
  if (misfit && !spry_is_zero(value) && spry_is_zero(spry_load(p->C.type, p->C.values, slot)))
    raise_to(misfit + 1, 1);
}
