/* From the user's arrays to a CSR matrix whose rows may be out of order and hold repeats, and from
 * that, once its rows are sorted, to one with no repeats. */
#pragma once

#include "backend/kernels/setup/common.h"

#include <spry/assembly.h>

/* Of 32 or 64 bits. */
ON_THIS_SIDE int64_t index_at(spry_array x, int64_t k) {
  return x.type == SPRY_I32 ? indices(x)[k] : ((const int64_t *)x.data)[k];
}

/* Without values, an entry has 1, or else its own position, counting from 1. */
ON_THIS_SIDE spry_scalar given_value(spry_array values, bool is_numbered, int64_t k) {
  return values.data ? get(values, k) : spry_real(is_numbered ? (double)(k + 1) : 1);
}

/* `found` starts as -1, and ends as the number of offsets after the first bad one. */
SETUP_KERNEL(find_bad_offset, NO_MATRICES, ARRAYS(offsets, found), FIELDS(int64_t first, last)) {
  const int64_t offset = index_at(p->offsets, w.i), rows = p->offsets.count - 1;
  const bool is_good = (w.i == 0 ? offset == p->first : offset >= index_at(p->offsets, w.i - 1)) &&
                       (w.i < rows || offset == p->last);
  if (!is_good) raise_to(indices(p->found), (int32_t)(rows - w.i));
}

SETUP_KERNEL(narrow_index, NO_MATRICES, ARRAYS(from, to), FIELDS(int64_t base)) {
  indices(p->to)[w.i] = (int32_t)(index_at(p->from, w.i) - p->base);
}

/* If `is_reordered`, to_columns starts as the positions of the entries to take. */
SETUP_KERNEL(take_entry, NO_MATRICES, ARRAYS(columns, values, to_columns, to_values),
             FIELDS(int64_t base) FIELDS(bool is_reordered, is_numbered)) {
  const int64_t k = p->is_reordered ? indices(p->to_columns)[w.i] : w.i;
  indices(p->to_columns)[w.i] = (int32_t)(index_at(p->columns, k) - p->base);
  put(p->to_values, w.i, given_value(p->values, p->is_numbered, k));
}

/* The counts hold only if no row is out of order, and so `falls` stays 0. */
SETUP_KERNEL(count_distinct, MATRICES(A), ARRAYS(counts, falls)) {
  const int32_t begin = p->A.offsets[w.i], end = p->A.offsets[w.i + 1], *columns = p->A.columns;
  int32_t count = begin < end, falls = 0;
  for (int64_t k = begin + INT64_C(1); k < end; k++)
    count += columns[k - 1] != columns[k], falls |= columns[k - 1] > columns[k];
  indices(p->counts)[w.i] = count;
  if (falls) raise_to(indices(p->falls), 1);
}

/* Where the repeats of the entry in slot k, which is in the sorted row i, end. */
ON_THIS_SIDE int32_t end_of_repeats(const spry_sparse *A, int64_t i, int32_t k) {
  int32_t end = k + 1;
  while (end < A->offsets[i + 1] && A->columns[end] == A->columns[k]) end++;
  return end;
}

/* Finds the value that the slots from `begin` up to `end` come to. Returns false if they are
 * refused, or if their sum does not fit. */
ON_THIS_SIDE bool combine_repeats(const spry_sparse *A, spry_repeats repeats, int32_t begin,
                                  int32_t end, spry_scalar *value) {
  *value = value_at(A, repeats == SPRY_REPEATS_ADD ? begin : end - 1);
  if (end - begin == 1 || repeats == SPRY_REPEATS_OVERWRITE) return true;
  if (repeats == SPRY_REPEATS_REFUSE) return false;
  bool has_finite_terms = spry_is_finite(*value);
  for (int32_t k = begin + 1; k < end; k++) {
    const spry_scalar term = value_at(A, k);
    has_finite_terms &= spry_is_finite(term);
    *value = spry_plus(*value, term);
  }
  return (spry_is_finite(*value) || !has_finite_terms) && spry_fits(A->type, *value);
}

/* `found` starts as 0, and ends as A's entries less the first slot whose repeats fail. */
SETUP_KERNEL(merge_repeats, MATRICES(A, C), ARRAYS(found), FIELDS(spry_repeats repeats)) {
  const spry_sparse *A = &p->A, *C = &p->C;
  for (int32_t k = A->offsets[w.i], end, slot = C->offsets[w.i]; k < A->offsets[w.i + 1];
       k = end, slot++) {
    spry_scalar value;
    end = end_of_repeats(A, w.i, k);
    C->columns[slot] = A->columns[k];
    if (combine_repeats(A, p->repeats, k, end, &value))
      spry_store(C->type, C->values, slot, value);
    else
      raise_to(indices(p->found), A->nnz - k);
  }
}

/* A's values are positions. This lists those of each entry that has several, as spry_value_map has
 * it, and makes the last of them refer to the list. With no `lists`, it only finds the length of
 * each row's, from which the `starts` are made. */
SETUP_KERNEL(list_repeats, MATRICES(A), ARRAYS(starts, lists)) {
  const spry_sparse *A = &p->A;
  int32_t *positions = (int32_t *)A->values, *lists = indices(p->lists);
  int64_t at = lists ? indices(p->starts)[w.i] : 0;
  for (int32_t k = A->offsets[w.i], end; k < A->offsets[w.i + 1]; k = end) {
    end = end_of_repeats(A, w.i, k);
    if (end - k == 1) continue;
    if (lists) {
      for (int32_t n = 0; n < end - k; n++) lists[at + n] = positions[k + n];
      lists[at + end - k] = 0;
      positions[end - 1] = (int32_t)(-at - 1);
    }
    at += end - k + INT64_C(1);
  }
  if (!lists) indices(p->starts)[w.i] = (int32_t)at;
}
