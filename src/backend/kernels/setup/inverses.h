/* The approximate inverses of block Jacobi and FSAI. */
#pragma once

#include "backend/kernels/setup/dense.h"

/* The pattern of a block diagonal C. */
SETUP_KERNEL(pattern_of_blocks, MATRICES(C), NO_ARRAYS, FIELDS(int32_t block_size)) {
  const int32_t i = (int32_t)w.i, full = p->block_size, first = i - i % full;
  const int32_t size = p->C.rows - first < full ? p->C.rows - first : full;
  const int32_t offset = first * full + (i - first) * size;
  p->C.offsets[i] = offset;
  if (i == p->C.rows - 1) p->C.offsets[i + 1] = offset + size;
  for (int32_t k = 0; k < size; k++) p->C.columns[offset + k] = first + k;
}

/* Works on the transpose, so that a dependent column there names a dependent row here. */
SETUP_KERNEL_ON(invert_block, dense_systems) {
  const spry_sparse *C = &p->C;
  const int32_t first = (p->first + (int32_t)w.i) * p->rows;
  dense_system s = system_of(p, w, first);
  s.sides = s.size;
  if (!load_system(p, &s, true)) {
    fill_with_nan(&s, C->type, C->values, C->offsets[first], s.size * s.size);
    return;
  }
  const int32_t independent = eliminate(&s);
  if (independent < s.size) {
    report_bad_pivot(p, first + independent);
    return;
  }
  for (int32_t r = 0; r < s.size; r++)
    FOR_SHARE (c, &s, 0, s.size)
      if (!store_finite(C->type, C->values, C->offsets[first + r] + c, cell(&s, c, s.size + r)))
        report_bad_pivot(p, first + r);
}

/* The least distance beyond `past`, from column i in a direction of 1 or -1, at which the row has
 * an entry; INT32_MAX if there is none. */
ON_THIS_SIDE int32_t next_distance(const spry_sparse *A, int32_t row, int32_t i, int direction,
                                   int32_t past) {
  const spry_row entries = spry_row_at(A, row);
  const int32_t k = direction > 0 ? spry_first_place(A, entries, i + past + 1)
                                  : spry_first_place(A, entries, i - past) - 1;
  return k >= 0 && k < entries.length ? direction * (spry_column(A, entries, k) - i) : INT32_MAX;
}

/* C has the pattern of A + A B, where A has its diagonal. On each side of that, new entries come in
 * nearest first, until there are `most`. It counts or fills, as put_entry says. */
SETUP_ARGUMENTS(widen_row, MATRICES(A, B, C), ARRAYS(counts), FIELDS(int32_t most));

/* Lists one side of row i of C from the diagonal outwards, after `found` entries. It searches B's
 * rows and never walks them, so that a long one costs little. */
ON_THIS_SIDE int32_t widen_side(const spry_widen_row_args *p, int32_t i, int direction,
                                int32_t found) {
  const spry_sparse *A = &p->A;
  const spry_half_row half = spry_half_of(A, spry_row_at(A, i), direction > 0);
  int32_t room = p->most - (half.end - half.begin);
  for (int32_t distance = 0;; found++) {
    const int32_t kept = next_distance(A, i, i, direction, distance);
    int32_t nearest = kept;
    for (int32_t a = A->offsets[i]; room > 0 && a < A->offsets[i + 1]; a++) {
      const int32_t reached = next_distance(&p->B, A->columns[a], i, direction, distance);
      if (reached < nearest) nearest = reached;
    }
    if (nearest == INT32_MAX) return found;
    room -= nearest != kept;
    distance = nearest;
    put_entry(p->counts, &p->C, i, found, i + direction * distance, spry_real(0));
  }
}

SETUP_KERNEL_ON(widen_row, widen_row) {
  const int32_t i = (int32_t)w.i, left = widen_side(p, i, -1, 0);
  put_entry(p->counts, &p->C, i, left, i, spry_real(0));
  const int32_t length = widen_side(p, i, 1, left + 1);
  if (indices(p->counts)) {
    indices(p->counts)[i] = length;
    return;
  }
  int32_t *columns = p->C.columns + p->C.offsets[i];
  for (int32_t low = 0, high = left - 1; low < high; low++, high--) {
    const int32_t displaced = columns[low];
    columns[low] = columns[high];
    columns[high] = displaced;
  }
}

/* Row i of the lower factor C picks a submatrix of A that ends in (i, i). The last column of its
 * inverse is column i of the upper factor, and goes into `upper` at C's slots. The last row, over
 * the corner that they share, is row i of C. `is_definite` asks for positive corners.
 *
 * If the submatrix is Hermitian, that row is the column's conjugate, and the corners' mean is real.
 */
SETUP_KERNEL_ON(invert_locally, dense_systems) {
  const spry_sparse *C = &p->C;
  void *upper = p->upper.data;
  const int32_t i = p->first + (int32_t)w.i, first = C->offsets[i];
  const dense_system s = system_of(p, w, i);
  if (!load_system(p, &s, false)) {
    fill_with_nan(&s, C->type, C->values, first, s.size);
    fill_with_nan(&s, C->type, upper, first, s.size);
    return;
  }
  const bool is_hermitian = is_own_adjoint(&s);
  meet_lanes(s.lanes);
  bool is_sound = eliminate(&s) == s.size;
  const spry_scalar corner = cell(&s, s.size - 1, s.size);
  const bool flips = p->is_definite && corner.re < 0;
  FOR_SHARE (k, &s, 0, s.size) {
    const spry_scalar value = cell(&s, k, s.size);
    is_sound &= store_finite(C->type, upper, first + k, flips ? spry_negated(value) : value);
  }

  if (is_hermitian) {
    meet_lanes(s.lanes);
    FOR_SHARE (k, &s, 0, s.size) set_cell(&s, k, s.size, spry_conj(cell(&s, k, s.size)));
    meet_lanes(s.lanes);
  } else {
    load_system(p, &s, true);
    is_sound &= eliminate(&s) == s.size;
  }
  const spry_scalar half = spry_real(0.5);
  const spry_scalar mean =
      plus_product(plus_product(spry_real(0), half, corner), half, cell(&s, s.size - 1, s.size));
  FOR_SHARE (k, &s, 0, s.size)
    is_sound &= store_finite(C->type, C->values, first + k, quotient(cell(&s, k, s.size), mean));
  if (!is_sound) report_bad_pivot(p, i);
}
