/* The sizes and the strengths of a multigrid level's entries. Its matrix is in CSR, with the
 * ghosts' columns last. Arrays by column cover the ghosts. */
#pragma once

#include "backend/kernels/lookup.h"
#include "backend/kernels/setup/common.h"

/* Unlike hypot, it rounds alike on both sides, which then break ties alike. */
ON_THIS_SIDE double magnitude(spry_scalar z) {
  if (z.im == 0) return fabs(z.re);
  const double size = taxicab(z), re = z.re / size, im = z.im / size;
  return size * sqrt(fma(re, re, im * im));
}

ON_THIS_SIDE spry_scalar total(worker w, spry_scalar term) {
  return spry_complex(sum_of_lanes(w.lanes, term.re), sum_of_lanes(w.lanes, term.im));
}

/* Whether column j is in the node that starts at row `first`. */
ON_THIS_SIDE bool is_in_node(int32_t node_size, int32_t first, int32_t j) {
  return j >= first && j - first < node_size;
}

ON_THIS_SIDE int32_t node_start(int32_t node_size, int64_t i) {
  return (int32_t)i - (int32_t)i % node_size;
}

/* Copies a row of A, in any format, into C. With targets, it goes to the end of the row that they
 * name. It counts or fills, as put_entry says, but adds to the counts. */
SETUP_KERNEL(splice_row, MATRICES(A, C), ARRAYS(counts, targets), FIELDS(int32_t first_column)) {
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  const int32_t length = spry_entries_in(&p->A, row, 0, row.length), *targets = indices(p->targets);
  const int64_t i = targets ? targets[w.i] : w.i;
  if (indices(p->counts)) {
    indices(p->counts)[i] += length;
    return;
  }
  int32_t place = targets ? p->C.offsets[i + 1] - p->C.offsets[i] - length : 0;
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t j = spry_column(&p->A, row, k);
    if (j != SPRY_PADDING)
      put_entry(p->counts, &p->C, i, place++, p->first_column + j,
                value_at(&p->A, spry_slot(&p->A, row, k)));
  }
}

/* What weigh_row finds: the reach of the Gershgorin discs of the weighted matrix, in parts of the
 * unit, and the number of rows from the first of each faulty kind on. */
enum {
  SPRY_WIDEST_DISC,
  SPRY_ZERO_ROW,
  SPRY_NON_FINITE_ROW,
  SPRY_DELICATE_ROW,
  SPRY_NULL_ROW,
  SPRY_FINDINGS
};
enum { SPRY_DISC_UNIT = 1024 };

/* A row is too delicate for a cycle in single precision if its scale is beyond this range, or if
 * cancellation has left its diagonal entry below this share of its size. */
#define SPRY_SINGLE_RANGE 1e15
#define SPRY_SINGLE_SHARE 1e-7

/* The smoother's weight is the inverse of the diagonal entry, or of the row's 1-norm with that
 * entry's sign. The sizes are those of the finest diagonal entries that went into each row; an
 * entry below the share `noise` of that is rounding error, and its weight is zero. So is that of an
 * empty row, which is no fault. */
SETUP_KERNEL(weigh_row, MATRICES(A), ARRAYS(weights, sizes, findings),
             FIELDS(double noise) FIELDS(bool uses_l1) FIELDS(spry_type cycle_type)) {
  int32_t *findings = indices(p->findings);
  spry_scalar diagonal = spry_real(0), weight = spry_real(0);
  double norm = 0;
  UNROLLED_BY_4
  for (int32_t slot = p->A.offsets[w.i], end = p->A.offsets[w.i + 1]; slot < end; slot++) {
    norm += magnitude(value_at(&p->A, slot));
    if (p->A.columns[slot] == w.i) diagonal = value_at(&p->A, slot);
  }
  const double size = magnitude(diagonal);
  if (size > p->noise * reals(p->sizes)[w.i]) {
    const double spread = norm / size, divisor = p->uses_l1 ? spread : 1;
    weight = quotient(spry_real(1 / divisor), diagonal);
    raise_to(findings + SPRY_WIDEST_DISC,
             (int32_t)fmin(ceil(spread / divisor * SPRY_DISC_UNIT), (double)INT32_MAX));
    if (norm > SPRY_SINGLE_RANGE ||
        size < fmax(1 / SPRY_SINGLE_RANGE, SPRY_SINGLE_SHARE * reals(p->sizes)[w.i]))
      raise_to(findings + SPRY_DELICATE_ROW, p->A.rows - (int32_t)w.i);
  } else {
    raise_to(findings + (norm > 0 ? SPRY_ZERO_ROW : SPRY_NULL_ROW), p->A.rows - (int32_t)w.i);
  }
  if (!store_finite(p->A.type, p->weights.data, w.i, weight) || !isfinite(norm) ||
      !spry_fits(p->cycle_type, weight) || !spry_fits(p->cycle_type, spry_real(norm)))
    raise_to(findings + SPRY_NON_FINITE_ROW, p->A.rows - (int32_t)w.i);
  reals(p->sizes)[w.i] = fmax(reals(p->sizes)[w.i], size);
}

/* The smoother solves a row unaided if its links add up to less than this share of its diagonal. */
#define SPRY_NEGLIGIBLE 0.2

/* Whether an entry has the sign of the diagonal entry that has this weight. */
ON_THIS_SIDE bool is_positive(spry_scalar entry, spry_scalar weight) {
  return plus_product(spry_real(0), entry, weight).re > 0;
}

/* An entry times the ratings of its row and its column is its strength: its size in the matrix
 * scaled to a unit diagonal, over the geometric mean of the largest there in that row and that
 * column. A row that the smoother solves unaided is rated zero. If it `is_signed`, positive
 * entries have no strength. */
SETUP_KERNEL(rate_row, MATRICES(A), ARRAYS(weights, ratings),
             FIELDS(int32_t node_size) FIELDS(bool is_signed)) {
  const int32_t first = node_start(p->node_size, w.i);
  const spry_scalar signed_weight = get(p->weights, w.i);
  const double weight = magnitude(signed_weight);
  double diagonal = 0, outside = 0, largest_square = 0;
  const int32_t begin = p->A.offsets[w.i], length = p->A.offsets[w.i + 1] - begin;
  const int32_t own = share_of(w, length);
  UNROLLED_BY_4
  for (int32_t k = 0; k < own; k++) {
    const int32_t slot = begin + k * w.lanes + w.lane;
    const int32_t j = p->A.columns[slot];
    const double size = magnitude(value_at(&p->A, slot)),
                 other = magnitude(spry_load(p->A.type, p->weights.data, j));
    const bool is_link = !is_in_node(p->node_size, first, j) &&
                         !(p->is_signed && is_positive(value_at(&p->A, slot), signed_weight));
    const double link = is_link ? size : 0;
    if (j == w.i) diagonal = size;
    outside += link;
    largest_square = fmax(largest_square, link * weight * (link * other));
  }
  diagonal = max_of_lanes(w.lanes, diagonal), outside = sum_of_lanes(w.lanes, outside);
  largest_square = max_of_lanes(w.lanes, largest_square);
  const bool needs_help = largest_square > 0 && outside > SPRY_NEGLIGIBLE * diagonal;
  if (w.lane == 0)
    reals(p->ratings)[w.i] = needs_help ? sqrt(weight) / sqrt(sqrt(largest_square)) : 0;
}

/* C's pattern: the entries within a node, and those with a strength above the threshold. It
 * takes the weights only for a signed strength, and counts or fills, as put_entry says. */
SETUP_KERNEL(filter_row, MATRICES(A, C), ARRAYS(counts, ratings, weights),
             FIELDS(int32_t node_size) FIELDS(double threshold)) {
  const double *ratings = reals(p->ratings);
  const int32_t first = node_start(p->node_size, w.i);
  const spry_scalar weight = p->weights.data ? get(p->weights, w.i) : spry_real(0);
  enum { DEPTH = 4 }; /* entries that a lane loads at once */
  const uint32_t end = p->A.offsets[w.i + 1];
  int32_t *counts = indices(p->counts), found = 0;
  for (uint32_t start = p->A.offsets[w.i]; start < end; start += DEPTH * w.lanes) {
    int32_t columns[DEPTH];
    double strengths[DEPTH];
    UNROLLED
    for (int d = 0; d < DEPTH; d++) {
      const uint32_t wanted = start + d * w.lanes + w.lane, slot = wanted < end ? wanted : end - 1;
      columns[d] = p->A.columns[slot];
      const spry_scalar entry = value_at(&p->A, (int32_t)slot);
      strengths[d] = (is_positive(entry, weight) ? 0 : magnitude(entry)) *
                     (ratings[w.i] * ratings[columns[d]]);
    }
    UNROLLED
    for (int d = 0; d < DEPTH; d++) {
      const bool stays =
          start + d * w.lanes + w.lane < end &&
          (is_in_node(p->node_size, first, columns[d]) || !(strengths[d] <= p->threshold));
      int before;
      const int more = count_of_lanes(w.lanes, stays, &before);
      if (stays && !counts) p->C.columns[p->C.offsets[w.i] + found + before] = columns[d];
      found += more;
    }
  }
  if (counts) counts[w.i] = found;
}

/* C's values. The diagonal takes up the entries that C lacks, so that C does to the mode, or to
 * ones, what A does. It takes only a real part, which keeps a Hermitian matrix so. */
SETUP_KERNEL(lump_row, MATRICES(A, C), ARRAYS(mode)) {
  const spry_sparse *A = &p->A, *C = &p->C;
  const bool has_mode = p->mode.data;
  const int32_t first = C->offsets[w.i], length = C->offsets[w.i + 1] - first;
  const spry_scalar own = has_mode ? get(p->mode, w.i) : spry_real(1);
  spry_scalar lacking = spry_real(0);
  int32_t diagonal = -1;
  for (int64_t slot = (int64_t)A->offsets[w.i] + w.lane; slot < A->offsets[w.i + 1];
       slot += w.lanes) {
    const int32_t j = A->columns[slot],
                  place = first + spry_place_among(C->columns + first, length, j);
    const spry_scalar entry = value_at(A, (int32_t)slot);
    if (j == w.i) diagonal = place;
    if (length > 0 && C->columns[place] == j)
      spry_store(A->type, C->values, place, entry);
    else
      lacking = plus_product(lacking, entry, has_mode ? get(p->mode, j) : spry_real(1));
  }
  lacking = total(w, lacking);
  if (diagonal >= 0 && !spry_is_zero(own))
    spry_store(C->type, C->values, diagonal,
               spry_plus(value_at(C, diagonal), spry_real(quotient(lacking, own).re)));
}
