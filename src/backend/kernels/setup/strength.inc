/* The passes that size up a level's entries. Its matrix is in CSR, with the ghosts' columns last,
 * and the first step is the number of rows at each node. Arrays by column cover the ghosts. */

/* Unlike hypot, it rounds alike on both sides, which then break ties alike. */
ON_THIS_SIDE double magnitude(spry_scalar z) {
  if (z.im == 0) return fabs(z.re);
  const double size = taxicab(z), re = z.re / size, im = z.im / size;
  return size * sqrt(fma(re, re, im * im));
}

ON_THIS_SIDE spry_scalar element(const spry_pass *p, int which, int64_t i) {
  return spry_load(p->arrays[which].type, p->arrays[which].data, i);
}

ON_THIS_SIDE double *reals(const spry_pass *p, int which) {
  return (double *)p->arrays[which].data;
}

ON_THIS_SIDE spry_scalar total(worker w, spry_scalar term) {
  return spry_complex(sum_of_lanes(w.lanes, term.re), sum_of_lanes(w.lanes, term.im));
}

/* Whether column j is in the node that starts at row `first`. */
ON_THIS_SIDE bool is_in_node(const spry_pass *p, int32_t first, int32_t j) {
  return j >= first && j - first < p->steps[0];
}

ON_THIS_SIDE int32_t node_start(const spry_pass *p, int64_t i) {
  return (int32_t)i - (int32_t)i % (int32_t)p->steps[0];
}

/* Copies a row of A, in any format, into C. With TARGETS, it goes to the end of the row that they
 * name, and into the window's columns. Counts or fills as add_rows, but adds to the counts. */
PASS(splice_row) {
  enum { TARGETS = COUNTS_OF_C + 1 };
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  const int32_t length = spry_entries_in(&p->A, row, 0, row.length), *targets = indices(p, TARGETS);
  const int64_t i = targets ? targets[w.i] : w.i;
  if (indices(p, COUNTS_OF_C)) {
    indices(p, COUNTS_OF_C)[i] += length;
    return;
  }
  int32_t place = targets ? p->C.offsets[i + 1] - p->C.offsets[i] - length : 0;
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t j = spry_column(&p->A, row, k);
    if (j != SPRY_PADDING)
      put_entry(p, i, place++, p->window.first_col + j, value_at(&p->A, spry_slot(&p->A, row, k)));
  }
}

/* The smoother's weight is the inverse of the diagonal entry, or with a second step of 1, of the
 * row's 1-norm with that entry's sign. SIZES are those of the finest diagonal entries that went
 * into each row; an entry below the share alpha of that is rounding error, and its weight is zero.
 */
PASS(weigh_row) {
  enum { WEIGHTS, SIZES, FINDINGS };
  int32_t *findings = indices(p, FINDINGS);
  spry_scalar diagonal = spry_real(0), weight = spry_real(0);
  double norm = 0;
  for (int32_t slot = p->A.offsets[w.i]; slot < p->A.offsets[w.i + 1]; slot++) {
    norm += magnitude(value_at(&p->A, slot));
    if (p->A.columns[slot] == w.i) diagonal = value_at(&p->A, slot);
  }
  const double size = magnitude(diagonal);
  if (size > p->alpha.re * reals(p, SIZES)[w.i]) {
    const double spread = norm / size, divisor = p->steps[1] ? spread : 1;
    weight = quotient(spry_real(1 / divisor), diagonal);
    raise_to(findings + SPRY_WIDEST_DISC,
             (int32_t)fmin(ceil(spread / divisor * SPRY_DISC_UNIT), (double)INT32_MAX));
  } else {
    raise_to(findings + SPRY_ZERO_ROW, p->A.rows - (int32_t)w.i);
  }
  if (!store_finite(p->A.type, p->arrays[WEIGHTS].data, w.i, weight) || !isfinite(norm))
    raise_to(findings + SPRY_NON_FINITE_ROW, p->A.rows - (int32_t)w.i);
  reals(p, SIZES)[w.i] = fmax(reals(p, SIZES)[w.i], size);
}

/* An entry times the ratings of its row and its column is its strength: its size in the matrix
 * scaled to a unit diagonal, over the geometric mean of the largest there in that row and that
 * column. A row that the smoother solves unaided is rated zero. */
PASS(rate_row) {
  enum { WEIGHTS, RATINGS };
  const int32_t first = node_start(p, w.i);
  const double weight = magnitude(element(p, WEIGHTS, w.i)), negligible = 0.2;
  double diagonal = 0, outside = 0, largest_square = 0;
  for (int32_t slot = p->A.offsets[w.i]; slot < p->A.offsets[w.i + 1]; slot++) {
    const int32_t j = p->A.columns[slot];
    const double size = magnitude(value_at(&p->A, slot));
    if (j == w.i) diagonal = size;
    if (is_in_node(p, first, j)) continue;
    outside += size;
    largest_square =
        fmax(largest_square, size * weight * (size * magnitude(element(p, WEIGHTS, j))));
  }
  const bool needs_help = largest_square > 0 && outside > negligible * diagonal;
  reals(p, RATINGS)[w.i] = needs_help ? sqrt(weight) / sqrt(sqrt(largest_square)) : 0;
}

/* C's pattern: the entries within a node, and those with a strength above alpha. */
PASS(filter_row) {
  enum { RATINGS = COUNTS_OF_C + 1 };
  const double *ratings = reals(p, RATINGS);
  const int32_t first = node_start(p, w.i);
  int32_t *counts = indices(p, COUNTS_OF_C), found = 0;
  for (int32_t slot = p->A.offsets[w.i]; slot < p->A.offsets[w.i + 1]; slot++) {
    const int32_t j = p->A.columns[slot];
    const double strength = magnitude(value_at(&p->A, slot)) * (ratings[w.i] * ratings[j]);
    if (!is_in_node(p, first, j) && strength <= p->alpha.re) continue;
    if (!counts) p->C.columns[p->C.offsets[w.i] + found] = j;
    found++;
  }
  if (counts) counts[w.i] = found;
}

/* C's values. The diagonal takes up the entries that C lacks, so that C does to the MODE, or to
 * ones, what A does. It takes only a real part, which keeps a Hermitian matrix so. */
PASS(lump_row) {
  enum { MODE };
  const spry_sparse *A = &p->A, *C = &p->C;
  const bool has_mode = p->arrays[MODE].data;
  const int32_t first = C->offsets[w.i], length = C->offsets[w.i + 1] - first;
  const spry_scalar own = has_mode ? element(p, MODE, w.i) : spry_real(1);
  spry_scalar lacking = spry_real(0);
  int32_t diagonal = -1;
  for (int64_t slot = (int64_t)A->offsets[w.i] + w.lane; slot < A->offsets[w.i + 1];
       slot += w.lanes) {
    const int32_t j = A->columns[slot],
                  place = first + spry_place_among(C->columns + first, length, j);
    const spry_scalar entry = value_at(A, (int32_t)slot);
    if (j == w.i) diagonal = place;
    if (length > 0 && C->columns[place] == j)
      spry_store(C->type, C->values, place, entry);
    else
      lacking = plus_product(lacking, entry, has_mode ? element(p, MODE, j) : spry_real(1));
  }
  lacking = total(w, lacking);
  if (diagonal >= 0 && !spry_is_zero(own))
    spry_store(C->type, C->values, diagonal,
               spry_plus(value_at(C, diagonal), spry_real(quotient(lacking, own).re)));
}
