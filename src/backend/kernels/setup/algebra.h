/* Scaling, reductions along rows, and sums of matrices. */
#pragma once

#include "backend/kernels/norm.h"
#include "backend/kernels/setup/common.h"

/* In place, by the factors of the rows or else by those of the columns. */
SETUP_KERNEL(scale_row, MATRICES(A), ARRAYS(row_factors, column_factors)) {
  const spry_type type = p->A.type;
  void *values = p->A.values;
  const void *of_rows = p->row_factors.data, *of_columns = p->column_factors.data;
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  for (int64_t k = w.lane; k < row.length; k += w.lanes) {
    const int32_t slot = spry_slot(&p->A, row, (int32_t)k), j = spry_column(&p->A, row, (int32_t)k);
    if (j == SPRY_PADDING) continue;
    const spry_scalar factor =
        of_rows ? spry_load(type, of_rows, w.i) : spry_load(type, of_columns, j);
    spry_store(type, values, slot, spry_multiply(type, factor, spry_load(type, values, slot)));
  }
}

SETUP_ARGUMENTS(each_row, MATRICES(A), ARRAYS(results));

SETUP_KERNEL_ON(diagonal, each_row) { put(p->results, w.i, diagonal_entry(&p->A, w.i)); }

SETUP_KERNEL_ON(sum_row, each_row) {
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  spry_scalar sum = spry_real(0);
  for (int32_t k = 0; k < row.length; k++)
    sum = spry_add(p->A.type, sum, place_value(&p->A, row, k));
  put(p->results, w.i, sum);
}

/* Unlike hypot, it keeps NaN beside an infinity. */
ON_THIS_SIDE double magnitude_of(spry_scalar z) {
  return z.im == 0 || isnan(z.re) || isnan(z.im) ? fabs(z.re + z.im) : spry_abs(z);
}

SETUP_KERNEL_ON(row_norm1, each_row) {
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  double sum = 0;
  for (int32_t k = 0; k < row.length; k++) sum += magnitude_of(place_value(&p->A, row, k));
  put(p->results, w.i, spry_real(sum));
}

ON_THIS_SIDE double careful_row_norm(const spry_sparse *A, spry_row row) {
  spry_scalar squares[] = {spry_real(0), spry_real(0), spry_real(0)};
  for (int32_t k = 0; k < row.length; k++) {
    const spry_scalar z = place_value(A, row, k);
    for (int range = SPRY_SMALL; range <= SPRY_LARGE; range++)
      squares[range].re += spry_square_in(range, z.re) + spry_square_in(range, z.im);
  }
  return spry_norm_of_squares(squares);
}

SETUP_KERNEL_ON(row_norm2, each_row) {
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  double squares = 0;
  for (int64_t k = w.lane; k < row.length; k += w.lanes)
    squares += spry_squared(place_value(&p->A, row, (int32_t)k));
  squares = sum_of_lanes(w.lanes, squares);
  if (w.lane > 0) return;
  const bool is_in_range = squares > 0x1p-900 && squares < 0x1p+900;
  put(p->results, w.i, spry_real(is_in_range ? sqrt(squares) : careful_row_norm(&p->A, row)));
}

/* C = A + alpha B, in CSR. It counts or fills, as put_entry says. */
SETUP_KERNEL(add_rows, MATRICES(A, B, C), ARRAYS(counts), FIELDS(spry_scalar alpha)) {
  const spry_sparse *A = &p->A, *B = &p->B;
  int32_t a = A->offsets[w.i], b = B->offsets[w.i], found = 0;
  for (; a < A->offsets[w.i + 1] || b < B->offsets[w.i + 1]; found++) {
    const int32_t in_a = a < A->offsets[w.i + 1] ? A->columns[a] : INT32_MAX;
    const int32_t in_b = b < B->offsets[w.i + 1] ? B->columns[b] : INT32_MAX;
    spry_scalar sum = in_a <= in_b ? value_at(A, a++) : spry_real(0);
    if (in_b <= in_a && !spry_is_zero(p->alpha))
      sum = spry_add(A->type, sum, spry_multiply(A->type, p->alpha, value_at(B, b)));
    b += in_b <= in_a;
    put_entry(p->counts, &p->C, w.i, found, in_a < in_b ? in_a : in_b, sum);
  }
  if (indices(p->counts)) indices(p->counts)[w.i] = found;
}

/* A row of A B is at least as long as each row of B that goes into it. */
SETUP_KERNEL(bound_spgemm, MATRICES(A, B), ARRAYS(counts)) {
  int32_t longest = 0;
  for (int32_t a = p->A.offsets[w.i]; a < p->A.offsets[w.i + 1]; a++) {
    const int32_t *offsets = p->B.offsets + p->A.columns[a];
    if (offsets[1] - offsets[0] > longest) longest = offsets[1] - offsets[0];
  }
  indices(p->counts)[w.i] = longest;
}

/* Raises `found` unless the row is part of a pattern of aligned, dense blocks. A has no mask. */
SETUP_KERNEL(find_broken_block, MATRICES(A), ARRAYS(found), FIELDS(int32_t height, width)) {
  const int32_t i = (int32_t)w.i;
  const spry_row row = spry_row_at(&p->A, i), first = spry_row_at(&p->A, i - i % p->height);
  bool is_broken = p->A.rows % p->height || row.length != first.length || row.length % p->width;
  for (int32_t k = w.lane; k < row.length && !is_broken; k += w.lanes) {
    const int32_t within = k % p->width, start = spry_column(&p->A, first, k - within);
    is_broken = start % p->width || spry_column(&p->A, row, k) != start + within;
  }
  if (is_broken) raise_to(indices(p->found), 1);
}
