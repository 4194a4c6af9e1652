/* The tentative prolongation and restriction between two levels, and their smoothing. */
#pragma once

#include "backend/kernels/setup/strength.h"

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
      const spry_scalar share = spry_negated(overlap(C, w, u, v, length));
      for (int32_t k = w.lane; k < length; k += w.lanes)
        spry_store(C->type, C->values, u + k,
                   plus_product(value_at(C, u + k), share, value_at(C, v + k)));
    }
  const double after = u == first ? before : overlap(C, w, u, u, length).re;
  const spry_scalar scale = spry_real(after > dependent * before ? 1 / sqrt(after) : 0);
  for (int32_t k = w.lane; k < length; k += w.lanes)
    spry_store(C->type, C->values, u + k, plus_product(spry_real(0), scale, value_at(C, u + k)));
}

/* The items are aggregates, with their nodes in `members` from `starts` on. C, the restriction,
 * gets a row for each mode: an orthonormal basis of the modes on the aggregate. The coarse modes
 * are C times the fine ones, both row-major. A lone mode is taken as it is, so that the coarse one
 * is all ones and needs no array. */
SETUP_ARGUMENTS(fit_modes, MATRICES(C), ARRAYS(starts, members, fine, coarse),
                FIELDS(int32_t node_size, modes));

/* Without modes, each of a node's unknowns has a constant one. */
ON_THIS_SIDE spry_scalar mode_at(const spry_fit_modes_args *p, int32_t row, int32_t mode) {
  if (p->fine.data) return get(p->fine, (int64_t)row * p->modes + mode);
  return spry_real(row % p->node_size == mode);
}

SETUP_KERNEL_ON(fit_modes, fit_modes) {
  const spry_sparse *C = &p->C;
  const int32_t size = p->node_size, modes = p->modes;
  const int32_t *starts = indices(p->starts) + w.i, *members = indices(p->members) + starts[0];
  const int32_t length = (starts[1] - starts[0]) * size, first = starts[0] * size * modes;
  if (w.i == 0) C->offsets[0] = 0;
  for (int32_t mode = 0, u = first; mode < modes; mode++, u += length) {
    const int64_t row = w.i * modes + mode;
    C->offsets[row + 1] = u + length;
    for (int32_t k = w.lane; k < length; k += w.lanes) {
      C->columns[u + k] = members[k / size] * size + k % size;
      spry_store(C->type, C->values, u + k, spry_conj(mode_at(p, C->columns[u + k], mode)));
    }
    if (modes == 1) return;
    orthonormalise(C, w, first, u, length);
    for (int32_t other = 0; other < modes; other++) {
      spry_scalar sum = spry_real(0);
      for (int32_t k = w.lane; k < length; k += w.lanes)
        sum = plus_product(sum, value_at(C, u + k), mode_at(p, C->columns[u + k], other));
      sum = total(w, sum);
      if (w.lane == 0) put(p->coarse, row * modes + other, sum);
    }
  }
}

/* The values of a tentative prolongation for a lone mode, or for ones. */
SETUP_KERNEL(fill_tentative, MATRICES(T), ARRAYS(mode)) {
  const int32_t slot = p->T.offsets[w.i];
  if (p->T.offsets[w.i + 1] > slot)
    spry_store(p->T.type, p->T.values, slot, p->mode.data ? get(p->mode, w.i) : spry_real(1));
}

/* The diagonal of A S A^H, for the restriction A and the sizes S of weigh_row. */
SETUP_KERNEL(coarsen_size, MATRICES(A), ARRAYS(fine, coarse)) {
  double size = 0;
  for (int64_t slot = (int64_t)p->A.offsets[w.i] + w.lane; slot < p->A.offsets[w.i + 1];
       slot += w.lanes)
    size += spry_squared(value_at(&p->A, (int32_t)slot)) * reals(p->fine)[p->A.columns[slot]];
  size = sum_of_lanes(w.lanes, size);
  if (w.lane == 0) reals(p->coarse)[w.i] = size;
}

/* C = B + alpha W C, for the diagonal matrix W of the weights. C's pattern covers B's. */
SETUP_KERNEL(smooth_row, MATRICES(C, B), ARRAYS(weights), FIELDS(spry_scalar alpha)) {
  const spry_sparse *B = &p->B, *C = &p->C;
  const int32_t first = B->offsets[w.i], length = B->offsets[w.i + 1] - first;
  for (int64_t slot = (int64_t)C->offsets[w.i] + w.lane; slot < C->offsets[w.i + 1];
       slot += w.lanes) {
    const int32_t j = C->columns[slot],
                  place = first + spry_place_among(B->columns + first, length, j);
    const spry_scalar weight = spry_times(p->alpha, get(p->weights, w.i));
    const spry_scalar plain =
        length > 0 && B->columns[place] == j ? value_at(B, place) : spry_real(0);
    spry_store(C->type, C->values, slot, plus_product(plain, weight, value_at(C, (int32_t)slot)));
  }
}
