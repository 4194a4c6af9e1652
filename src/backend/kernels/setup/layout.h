/* Laying a CSR matrix A out as C, for matrix/layout.c. */
#pragma once

#include "backend/kernels/setup/common.h"

ON_THIS_SIDE int32_t csr_length(const spry_sparse *A, int64_t i) {
  return A->offsets[i + 1] - A->offsets[i];
}

SETUP_KERNEL(widen_slice, MATRICES(A, C), ARRAYS(widths)) {
  raise_to(&indices(p->widths)[spry_slice_of(&p->C, (int32_t)w.i)], csr_length(&p->A, w.i));
}

SETUP_KERNEL(count_beyond, MATRICES(A), ARRAYS(counts), FIELDS(int32_t width)) {
  const int32_t beyond = csr_length(&p->A, w.i) - p->width;
  indices(p->counts)[w.i] = beyond > 0 ? beyond : 0;
}

/* Diagonal d has mark number d + rows. */
SETUP_KERNEL(mark_diagonals, MATRICES(A), ARRAYS(marks)) {
  for (int64_t k = (int64_t)p->A.offsets[w.i] + w.lane; k < p->A.offsets[w.i + 1]; k += w.lanes)
    raise_to(&indices(p->marks)[p->A.columns[k] - w.i + p->A.rows], 1);
}

SETUP_KERNEL(list_marked, MATRICES(C), ARRAYS(scanned_marks)) {
  const int32_t *before = indices(p->scanned_marks) + w.i;
  if (before[1] > before[0]) p->C.diagonals[before[0]] = (int32_t)(w.i - p->C.rows);
}

/* Counts one slice's diagonals or, given no widths, lists them. */
SETUP_KERNEL(merge_diagonals, MATRICES(A, C), ARRAYS(widths)) {
  const spry_sparse *A = &p->A;
  const int32_t first = (int32_t)w.i * SPRY_SLICE;
  const int32_t rows = A->rows - first < SPRY_SLICE ? A->rows - first : SPRY_SLICE;
  int32_t next[SPRY_SLICE], found = 0;
  for (int32_t r = 0; r < rows; r++) next[r] = A->offsets[first + r];
  for (int32_t latest = INT32_MIN;; found++) {
    int32_t lowest = INT32_MAX;
    for (int32_t r = 0; r < rows; r++) {
      const int32_t i = first + r, end = A->offsets[i + 1];
      next[r] += next[r] < end && A->columns[next[r]] - i == latest;
      if (next[r] < end && A->columns[next[r]] - i < lowest) lowest = A->columns[next[r]] - i;
    }
    if (lowest == INT32_MAX) break;
    if (!indices(p->widths)) p->C.diagonals[p->C.slices[w.i] / SPRY_SLICE + found] = lowest;
    latest = lowest;
  }
  if (indices(p->widths)) indices(p->widths)[w.i] = found;
}

SETUP_KERNEL(start_slice, MATRICES(C), ARRAYS(scanned_widths)) {
  p->C.slices[w.i] = (int32_t)(indices(p->scanned_widths)[w.i] * p->C.pitch);
}

/* C starts as all padding. */
SETUP_KERNEL(place_row, MATRICES(A, C), NO_ARRAYS) {
  const spry_sparse *A = &p->A, *C = &p->C;
  const spry_row row = spry_padded_row(C, (int32_t)w.i);
  for (int64_t k = w.lane; k < csr_length(A, w.i); k += w.lanes) {
    const int32_t from = A->offsets[w.i] + (int32_t)k, j = A->columns[from];
    const int32_t to =
        spry_slot(C, row, spry_has_mask(C) ? spry_first_place(C, row, j) : (int32_t)k);
    if (spry_has_mask(C))
      set_bit(&C->mask[to / 32], to % 32);
    else
      C->columns[to] = j;
    if (C->lists_rows) C->row_of[to] = row.index;
    spry_store(C->type, C->values, to, value_at(A, from));
  }
}
