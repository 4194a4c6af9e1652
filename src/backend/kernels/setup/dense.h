/* Small dense systems, one to an item, in double precision; precond/simple/dense.c runs them.
 *
 * Every multiply-add is an explicit fma, so that no compiler has a choice. The host and the device
 * then round alike, choose the same pivots, and agree on what is singular. */
#pragma once

#include "backend/kernels/setup/common.h"

/* The items are the systems from number `first` on. Each has room for `rows` times `columns`
 * elements in `systems`. `diagonal`, if it is there, stands in for A's, and `bad_pivot` gets A's
 * rows less the index of the first bad row. Only invert_locally takes `upper` and `is_definite`.
 * On a GPU, a warp works on each system if `is_shared`. */
SETUP_ARGUMENTS(dense_systems, MATRICES(A, C), ARRAYS(systems, diagonal, bad_pivot, upper),
                FIELDS(int32_t first, rows, columns) FIELDS(int64_t system_step, cell_step)
                    FIELDS(bool is_shared, is_definite));

/* A difference that is only rounding error becomes zero, or a singular system would get a pivot. */
ON_THIS_SIDE spry_scalar reduced(spry_scalar from, spry_scalar a, spry_scalar b) {
  const spry_scalar rest = plus_product(from, spry_negated(a), b);
  return taxicab(rest) < 0x1p-47 * taxicab(from) ? spry_real(0) : rest;
}

/* A square matrix, with its right-hand sides as further columns. */
typedef struct {
  spry_array cells;
  int64_t first_cell, row_step, column_step;
  const int32_t *members; /* the rows and columns of A that it takes */
  int32_t size, sides;
  int lane, lanes;
} dense_system;

/* Over this lane's share of the rows or columns from `begin` up to `end`. */
#define FOR_SHARE(k, s, begin, end) \
  for (int32_t k = (begin) + (s)->lane; k < (end); k += (s)->lanes)

ON_THIS_SIDE bool holds_for_all(const dense_system *s, bool flag) {
  int before;
  return count_of_lanes(s->lanes, !flag, &before) == 0;
}

/* The item's system, whose members are the columns in a row of C. It lies by columns. */
ON_THIS_SIDE dense_system system_of(const spry_dense_systems_args *p, worker w, int32_t row) {
  const dense_system s = {p->systems,
                          w.i * p->system_step,
                          p->cell_step,
                          p->rows * p->cell_step,
                          p->C.columns + p->C.offsets[row],
                          p->C.offsets[row + 1] - p->C.offsets[row],
                          p->columns - p->rows,
                          w.lane,
                          w.lanes};
  return s;
}

ON_THIS_SIDE spry_scalar cell(const dense_system *s, int32_t r, int32_t c) {
  return get(s->cells, s->first_cell + r * s->row_step + c * s->column_step);
}

ON_THIS_SIDE void set_cell(const dense_system *s, int32_t r, int32_t c, spry_scalar value) {
  put(s->cells, s->first_cell + r * s->row_step + c * s->column_step, value);
}

/* The right-hand sides are the identity's last columns. Returns whether all entries are finite. */
ON_THIS_SIDE bool load_system(const spry_dense_systems_args *p, const dense_system *s,
                              bool transposed) {
  bool is_finite = true;
  meet_lanes(s->lanes);
  for (int32_t r = 0; r < s->size; r++) {
    FOR_SHARE (c, s, 0, s->size) {
      const int32_t i = s->members[r], j = s->members[c];
      const spry_scalar entry =
          i == j && p->diagonal.data ? get(p->diagonal, i) : entry_at(&p->A, i, j);
      is_finite &= spry_is_finite(entry);
      set_cell(s, transposed ? c : r, transposed ? r : c, entry);
    }
    FOR_SHARE (side, s, 0, s->sides)
      set_cell(s, r, s->size + side, spry_real(s->size - r == s->sides - side));
  }
  meet_lanes(s->lanes);
  return holds_for_all(s, is_finite);
}

ON_THIS_SIDE bool is_own_adjoint(const dense_system *s) {
  bool is_same = true;
  FOR_SHARE (r, s, 0, s->size)
    for (int32_t c = 0; c <= r && is_same; c++)
      is_same = spry_is_zero(spry_minus(cell(s, r, c), spry_conj(cell(s, c, r))));
  return holds_for_all(s, is_same);
}

/* The first row from k on whose entry in column k is the largest. */
ON_THIS_SIDE int32_t pivot_row(const dense_system *s, int32_t k) {
  int32_t largest = k;
  double size = taxicab(cell(s, k, k));
  FOR_SHARE (r, s, k + 1, s->size)
    if (taxicab(cell(s, r, k)) > size) largest = r, size = taxicab(cell(s, r, k));
  const bool is_beaten = size < max_of_lanes(s->lanes, size);
  return (int32_t)-max_of_lanes(s->lanes, -(is_beaten ? s->size : largest));
}

ON_THIS_SIDE void raise_row(const dense_system *s, int32_t r, int32_t k) {
  if (r == k) return;
  meet_lanes(s->lanes);
  FOR_SHARE (c, s, k, s->size + s->sides) {
    const spry_scalar displaced = cell(s, k, c);
    set_cell(s, k, c, cell(s, r, c));
    set_cell(s, r, c, displaced);
  }
  meet_lanes(s->lanes);
}

/* Takes a multiple of row k from row r, from column `first` on. */
ON_THIS_SIDE void reduce_row(const dense_system *s, int32_t r, int32_t k, int32_t first,
                             spry_scalar multiple) {
  if (spry_is_zero(multiple)) return;
  for (int32_t c = first; c < s->size + s->sides; c++)
    set_cell(s, r, c, reduced(cell(s, r, c), multiple, cell(s, k, c)));
}

/* Gaussian elimination with partial pivoting, which leaves the solutions in place of the right-hand
 * sides. Returns the first column that depends on those before it, or else the size. */
ON_THIS_SIDE int32_t eliminate(const dense_system *s) {
  for (int32_t k = 0; k < s->size; k++) {
    raise_row(s, pivot_row(s, k), k);
    const spry_scalar pivot = cell(s, k, k);
    if (spry_is_zero(pivot)) return k;
    FOR_SHARE (r, s, k + 1, s->size) reduce_row(s, r, k, k + 1, quotient(cell(s, r, k), pivot));
    meet_lanes(s->lanes);
  }
  for (int32_t k = s->size - 1; k >= 0; k--) {
    FOR_SHARE (c, s, s->size, s->size + s->sides)
      set_cell(s, k, c, quotient(cell(s, k, c), cell(s, k, k)));
    meet_lanes(s->lanes);
    FOR_SHARE (r, s, 0, k) reduce_row(s, r, k, s->size, cell(s, r, k));
    meet_lanes(s->lanes);
  }
  return s->size;
}

ON_THIS_SIDE void report_bad_pivot(const spry_dense_systems_args *p, int32_t row) {
  raise_to(indices(p->bad_pivot), p->A.rows - row);
}

/* A system that is not finite has no pivot to blame, and its results are NaN. */
ON_THIS_SIDE void fill_with_nan(const dense_system *s, spry_type type, void *array, int32_t first,
                                int32_t count) {
  FOR_SHARE (k, s, 0, count) spry_store(type, array, first + k, spry_real(NAN));
}

/* The diagonal entry, moved away from zero by a share of the largest entry in its row. */
ON_THIS_SIDE spry_scalar shifted_diagonal(const spry_sparse *A, int64_t i, double shift) {
  const spry_row row = spry_row_at(A, (int32_t)i);
  double largest = 0;
  for (int32_t k = 0; k < row.length; k++)
    largest = fmax(largest, spry_abs(place_value(A, row, k)));
  const spry_scalar entry = diagonal_entry(A, i);
  const spry_scalar direction =
      spry_is_zero(entry) ? spry_real(1) : quotient(entry, spry_real(spry_abs(entry)));
  return plus_product(entry, direction, spry_real(shift * largest));
}

SETUP_KERNEL(shift_diagonal, MATRICES(A), ARRAYS(results), FIELDS(double shift)) {
  put(p->results, w.i, shifted_diagonal(&p->A, w.i, p->shift));
}

/* A has a whole diagonal. */
SETUP_KERNEL(shift_in_place, MATRICES(A), NO_ARRAYS, FIELDS(double shift)) {
  const int32_t i = (int32_t)w.i;
  spry_store(p->A.type, p->A.values, spry_find_slot(&p->A, i, i),
             shifted_diagonal(&p->A, i, p->shift));
}
