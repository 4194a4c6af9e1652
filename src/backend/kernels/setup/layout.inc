/* The passes of matrix/layout.c, which lay a CSR matrix A out as C. */

ON_THIS_SIDE int32_t csr_length(const spry_sparse *A, int64_t i) {
  return A->offsets[i + 1] - A->offsets[i];
}

PASS(widen_slice) {
  enum { WIDTHS };
  raise_to(&indices(p, WIDTHS)[spry_slice_of(&p->C, (int32_t)w.i)], csr_length(&p->A, w.i));
}

PASS(count_beyond) {
  enum { COUNTS };
  const int32_t beyond = csr_length(&p->A, w.i) - p->C.width;
  indices(p, COUNTS)[w.i] = beyond > 0 ? beyond : 0;
}

/* Diagonal d has mark number d + rows. */
PASS(mark_diagonals) {
  enum { MARKS };
  for (int64_t k = (int64_t)p->A.offsets[w.i] + w.lane; k < p->A.offsets[w.i + 1]; k += w.lanes)
    raise_to(&indices(p, MARKS)[p->A.columns[k] - w.i + p->A.rows], 1);
}

PASS(list_marked) {
  enum { SCANNED_MARKS };
  const int32_t *before = indices(p, SCANNED_MARKS) + w.i;
  if (before[1] > before[0]) p->C.diagonals[before[0]] = (int32_t)(w.i - p->C.rows);
}

/* Counts one slice's diagonals or, given no WIDTHS, lists them. */
PASS(merge_diagonals) {
  enum { WIDTHS };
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
    if (!indices(p, WIDTHS)) p->C.diagonals[p->C.slices[w.i] / SPRY_SLICE + found] = lowest;
    latest = lowest;
  }
  if (indices(p, WIDTHS)) indices(p, WIDTHS)[w.i] = found;
}

PASS(start_slice) {
  enum { SCANNED_WIDTHS };
  p->C.slices[w.i] = (int32_t)(indices(p, SCANNED_WIDTHS)[w.i] * p->C.pitch);
}

/* C starts as all padding. */
PASS(place_row) {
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

/* For the caller's own CSR arrays. Leaves the number of rows from the first bad one on. */
PASS(find_bad_row) {
  const spry_sparse *A = &p->A;
  const int32_t begin = A->offsets[w.i], end = A->offsets[w.i + 1];
  bool is_good = 0 <= begin && begin <= end && end <= A->nnz;
  for (int64_t k = (int64_t)begin + w.lane; is_good && k < end; k += w.lanes)
    is_good = A->columns[k] > (k > begin ? A->columns[k - 1] : -1) && A->columns[k] < A->cols;
  if (!is_good) raise_to(indices(p, 0), A->rows - (int32_t)w.i);
}
