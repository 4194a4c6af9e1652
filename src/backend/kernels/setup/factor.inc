/* The passes of src/precond/factor, on square CSR matrices. Those that find something leave the
 * number of rows from the first find on. */

ON_THIS_SIDE void find_row(const spry_pass *p, worker w) {
  raise_to(indices(p, 0), p->A.rows - (int32_t)w.i);
}

/* A missing diagonal entry or, if the pass conjugates, an entry with no mirror image. */
PASS(find_gap) {
  const spry_sparse *A = &p->A;
  const int32_t i = (int32_t)w.i;
  if (w.lane == 0 && spry_find_slot(A, i, i) < 0) find_row(p, w);
  if (!p->conjugates) return;
  for (int64_t slot = (int64_t)A->offsets[i] + w.lane; slot < A->offsets[i + 1]; slot += w.lanes)
    if (spry_find_slot(A, A->columns[slot], i) < 0) find_row(p, w);
}

/* The pattern is symmetric. Terms may have cancelled in an entry, so its two diagonal entries also
 * count towards the size of which alpha is the share that rounding excuses. */
PASS(find_non_hermitian) {
  const spry_sparse *A = &p->A;
  const int32_t i = (int32_t)w.i;
  for (int64_t slot = (int64_t)A->offsets[i] + w.lane; slot < A->offsets[i + 1]; slot += w.lanes) {
    const int32_t j = A->columns[slot];
    if (j < i) continue;
    const spry_scalar own = value_at(A, (int32_t)slot),
                      image = value_at(A, spry_find_slot(A, j, i));
    const spry_scalar gap = spry_complex(own.re - image.re, own.im + image.im);
    if (spry_is_zero(gap)) continue;
    const double size =
        spry_abs(own) + sqrt(spry_abs(diagonal_entry(A, i))) * sqrt(spry_abs(diagonal_entry(A, j)));
    if (spry_abs(gap) > p->alpha.re * size) find_row(p, w);
  }
}

PASS(find_non_finite) {
  const spry_sparse *A = &p->A;
  for (int64_t slot = (int64_t)A->offsets[w.i] + w.lane; slot < A->offsets[w.i + 1];
       slot += w.lanes)
    if (!spry_is_finite(value_at(A, (int32_t)slot))) find_row(p, w);
}

PASS(find_non_positive) {
  if (diagonal_entry(&p->A, w.i).re <= 0) find_row(p, w);
}

/* C is A, and has a whole diagonal. */
PASS(shift_in_place) {
  const int32_t i = (int32_t)w.i;
  spry_store(p->C.type, p->C.values, spry_find_slot(&p->C, i, i), shifted_diagonal(p, i));
}
