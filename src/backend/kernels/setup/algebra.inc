/* The passes of src/algebra. */

/* In place, so A is the pattern and the values are an array. Either set of factors may be absent.
 */
PASS(scale_row) {
  enum { VALUES, ROW_FACTORS, COLUMN_FACTORS };
  const spry_type type = p->A.type;
  void *values = p->arrays[VALUES].data;
  const void *of_rows = p->arrays[ROW_FACTORS].data, *of_columns = p->arrays[COLUMN_FACTORS].data;
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  for (int64_t k = w.lane; k < row.length; k += w.lanes) {
    const int32_t slot = spry_slot(&p->A, row, (int32_t)k), j = spry_column(&p->A, row, (int32_t)k);
    if (j == SPRY_PADDING) continue;
    const spry_scalar factor =
        of_rows ? spry_load(type, of_rows, w.i) : spry_load(type, of_columns, j);
    spry_store(type, values, slot, spry_multiply(type, factor, spry_load(type, values, slot)));
  }
}

ON_THIS_SIDE spry_scalar diagonal_entry(const spry_sparse *A, int64_t i) {
  const int32_t slot = spry_find_slot(A, (int32_t)i, (int32_t)i);
  return slot < 0 ? spry_real(0) : value_at(A, slot);
}

ON_THIS_SIDE void put_result(const spry_pass *p, int64_t i, spry_scalar value) {
  spry_store(p->arrays[0].type, p->arrays[0].data, i, value);
}

PASS(diagonal) { put_result(p, w.i, diagonal_entry(&p->A, w.i)); }

/* Leaves the number of rows from the first zero on. */
PASS(find_zero_diagonal) {
  if (spry_is_zero(diagonal_entry(&p->A, w.i))) raise_to(indices(p, 0), p->A.rows - (int32_t)w.i);
}

/* A hole gives zero. */
ON_THIS_SIDE spry_scalar place_value(const spry_sparse *A, spry_row row, int32_t k) {
  const int32_t slot = spry_slot(A, row, k);
  return spry_is_hole(A, slot) ? spry_real(0) : value_at(A, slot);
}

PASS(sum_row) {
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  spry_scalar sum = spry_real(0);
  for (int32_t k = 0; k < row.length; k++)
    sum = spry_add(p->A.type, sum, place_value(&p->A, row, k));
  put_result(p, w.i, sum);
}

PASS(row_norm1) {
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  double sum = 0;
  for (int32_t k = 0; k < row.length; k++) {
    const spry_scalar z = place_value(&p->A, row, k);
    sum += z.im == 0 || isnan(z.re) || isnan(z.im) ? fabs(z.re + z.im) : spry_abs(z);
  }
  put_result(p, w.i, spry_real(sum));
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

PASS(row_norm2) {
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  double squares = 0;
  for (int64_t k = w.lane; k < row.length; k += w.lanes)
    squares += spry_squared(place_value(&p->A, row, (int32_t)k));
  squares = sum_of_lanes(w.lanes, squares);
  if (w.lane > 0) return;
  const bool is_in_range = squares > 0x1p-900 && squares < 0x1p+900;
  put_result(p, w.i, spry_real(is_in_range ? sqrt(squares) : careful_row_norm(&p->A, row)));
}

/* The rest work on CSR. Given COUNTS they count the entries of a row of C, and else they fill it.
 */
enum { COUNTS_OF_C };

ON_THIS_SIDE void put_entry(const spry_pass *p, int64_t i, int32_t k, int32_t j,
                            spry_scalar value) {
  if (indices(p, COUNTS_OF_C)) return;
  p->C.columns[p->C.offsets[i] + k] = j;
  spry_store(p->C.type, p->C.values, p->C.offsets[i] + k, value);
}

PASS(add_rows) {
  const spry_sparse *A = &p->A, *B = &p->B;
  int32_t a = A->offsets[w.i], b = B->offsets[w.i], found = 0;
  for (; a < A->offsets[w.i + 1] || b < B->offsets[w.i + 1]; found++) {
    const int32_t in_a = a < A->offsets[w.i + 1] ? A->columns[a] : INT32_MAX;
    const int32_t in_b = b < B->offsets[w.i + 1] ? B->columns[b] : INT32_MAX;
    spry_scalar sum = in_a <= in_b ? value_at(A, a++) : spry_real(0);
    if (in_b <= in_a && !spry_is_zero(p->alpha))
      sum = spry_add(A->type, sum, spry_multiply(A->type, p->alpha, value_at(B, b)));
    b += in_b <= in_a;
    put_entry(p, w.i, found, in_a < in_b ? in_a : in_b, sum);
  }
  if (indices(p, COUNTS_OF_C)) indices(p, COUNTS_OF_C)[w.i] = found;
}

/* A row of A B is at least as long as each row of B that goes into it. */
PASS(bound_product) {
  int32_t longest = 0;
  for (int32_t a = p->A.offsets[w.i]; a < p->A.offsets[w.i + 1]; a++) {
    const int32_t *offsets = p->B.offsets + p->A.columns[a];
    if (offsets[1] - offsets[0] > longest) longest = offsets[1] - offsets[0];
  }
  indices(p, COUNTS_OF_C)[w.i] = longest;
}
