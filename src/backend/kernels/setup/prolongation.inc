/* The passes that make the transfers between two levels. */

/* Row u of C times the adjoint of row v, by their first slots. Both have the same columns. */
ON_THIS_SIDE spry_scalar overlap(const spry_sparse *C, worker w, int32_t u, int32_t v,
                                 int32_t length) {
  spry_scalar sum = spry_real(0);
  for (int32_t k = w.lane; k < length; k += w.lanes)
    sum = plus_product(sum, value_at(C, u + k), spry_conj(value_at(C, v + k)));
  return total(w, sum);
}

/* Gram-Schmidt, twice, against the rows from slot `first` on. A row that depends on those becomes
 * zero: two nodes, say, cannot tell a rotation about their own axis from rest. */
ON_THIS_SIDE void orthonormalise(const spry_sparse *C, worker w, int32_t first, int32_t u,
                                 int32_t length) {
  const double before = overlap(C, w, u, u, length).re,
               dependent = spry_is_single(C->type) ? 1e-9 : 1e-20;
  for (int run = 0; run < 2; run++)
    for (int32_t v = first; v < u; v += length) {
      const spry_scalar share = negated(overlap(C, w, u, v, length));
      for (int32_t k = w.lane; k < length; k += w.lanes)
        spry_store(C->type, C->values, u + k,
                   plus_product(value_at(C, u + k), share, value_at(C, v + k)));
    }
  const double after = u == first ? before : overlap(C, w, u, u, length).re;
  const spry_scalar scale = spry_real(after > dependent * before ? 1 / sqrt(after) : 0);
  for (int32_t k = w.lane; k < length; k += w.lanes)
    spry_store(C->type, C->values, u + k, plus_product(spry_real(0), scale, value_at(C, u + k)));
}

/* The items are aggregates, with their nodes in MEMBERS from STARTS on. The steps are the rows at
 * each node and the number of modes. C, the restriction, gets a row for each mode: an orthonormal
 * basis of the modes on the aggregate. The COARSE modes are C times the FINE ones, both row-major.
 */
enum { STARTS, MEMBERS, FINE, COARSE };

/* Without modes, each of a node's unknowns has a constant one. */
ON_THIS_SIDE spry_scalar mode_at(const spry_pass *p, int32_t row, int32_t mode) {
  if (p->arrays[FINE].data) return element(p, FINE, row * p->steps[1] + mode);
  return spry_real(row % (int32_t)p->steps[0] == mode);
}

PASS(fit_modes) {
  const spry_sparse *C = &p->C;
  const int32_t size = (int32_t)p->steps[0], modes = (int32_t)p->steps[1];
  const int32_t *starts = indices(p, STARTS) + w.i, *members = indices(p, MEMBERS) + starts[0];
  const int32_t length = (starts[1] - starts[0]) * size, first = starts[0] * size * modes;
  if (w.i == 0) C->offsets[0] = 0;
  for (int32_t mode = 0, u = first; mode < modes; mode++, u += length) {
    const int64_t row = w.i * modes + mode;
    C->offsets[row + 1] = u + length;
    for (int32_t k = w.lane; k < length; k += w.lanes) {
      C->columns[u + k] = members[k / size] * size + k % size;
      spry_store(C->type, C->values, u + k, spry_conj(mode_at(p, C->columns[u + k], mode)));
    }
    orthonormalise(C, w, first, u, length);
    for (int32_t other = 0; other < modes; other++) {
      spry_scalar sum = spry_real(0);
      for (int32_t k = w.lane; k < length; k += w.lanes)
        sum = plus_product(sum, value_at(C, u + k), mode_at(p, C->columns[u + k], other));
      sum = total(w, sum);
      if (w.lane == 0)
        spry_store(p->arrays[COARSE].type, p->arrays[COARSE].data, row * modes + other, sum);
    }
  }
}

/* The diagonal of A S A^H, for the restriction A and the sizes S of weigh_row. */
PASS(coarsen_size) {
  double size = 0;
  for (int64_t slot = (int64_t)p->A.offsets[w.i] + w.lane; slot < p->A.offsets[w.i + 1];
       slot += w.lanes)
    size += spry_squared(value_at(&p->A, (int32_t)slot)) * reals(p, 0)[p->A.columns[slot]];
  size = sum_of_lanes(w.lanes, size);
  if (w.lane == 0) reals(p, 1)[w.i] = size;
}

/* C = B + alpha W C, or with a first step of 1, B + alpha C W. The array is the diagonal of W, and
 * C's pattern covers B's. */
PASS(smooth_row) {
  const spry_sparse *B = &p->B, *C = &p->C;
  const int32_t first = B->offsets[w.i], length = B->offsets[w.i + 1] - first;
  for (int64_t slot = (int64_t)C->offsets[w.i] + w.lane; slot < C->offsets[w.i + 1];
       slot += w.lanes) {
    const int32_t j = C->columns[slot],
                  place = first + spry_place_among(B->columns + first, length, j);
    const spry_scalar weight = spry_times(p->alpha, element(p, 0, p->steps[0] ? j : w.i));
    const spry_scalar plain =
        length > 0 && B->columns[place] == j ? value_at(B, place) : spry_real(0);
    spry_store(C->type, C->values, slot, plus_product(plain, weight, value_at(C, (int32_t)slot)));
  }
}
