/* Searches for a row with some fault. All but the first two take a square CSR matrix. */
#pragma once

#include "backend/kernels/lookup.h"
#include "backend/kernels/setup/common.h"

/* `found` starts as 0, and ends as A's rows less the index of the first faulty row. */
SETUP_ARGUMENTS(search, MATRICES(A), ARRAYS(found));

ON_THIS_SIDE void find_row(const spry_search_args *p, worker w) {
  raise_to(indices(p->found), p->A.rows - (int32_t)w.i);
}

/* This one leaves the length instead. */
SETUP_KERNEL_ON(find_longest_row, search) {
  raise_to(indices(p->found), spry_row_at(&p->A, (int32_t)w.i).length);
}

SETUP_KERNEL_ON(find_zero_diagonal, search) {
  if (spry_is_zero(diagonal_entry(&p->A, w.i))) find_row(p, w);
}

SETUP_KERNEL_ON(find_missing_diagonal, search) {
  if (spry_find_slot(&p->A, (int32_t)w.i, (int32_t)w.i) < 0) find_row(p, w);
}

/* No branch of its bisection can be mispredicted, so a processor overlaps several of them. */
ON_THIS_SIDE bool has_entry(const spry_sparse *A, int32_t i, int32_t j) {
  const int32_t first = A->offsets[i], length = A->offsets[i + 1] - first;
  return length > 0 && A->columns[first + spry_place_among(A->columns + first, length, j)] == j;
}

/* A missing diagonal entry, or an entry with no mirror image. */
SETUP_KERNEL_ON(find_unsymmetric_pattern, search) {
  const spry_sparse *A = &p->A;
  const int32_t i = (int32_t)w.i;
  bool is_whole = w.lane > 0 || has_entry(A, i, i);
  for (int64_t slot = (int64_t)A->offsets[i] + w.lane; is_whole && slot < A->offsets[i + 1];
       slot += w.lanes)
    is_whole = has_entry(A, A->columns[slot], i);
  if (!is_whole) find_row(p, w);
}

/* The pattern is symmetric. Terms may have cancelled in an entry, so its two diagonal entries also
 * count towards the size of which rounding excuses a share. */
SETUP_KERNEL_ON(find_non_hermitian, search) {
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
    if (spry_abs(gap) > (spry_is_single(A->type) ? 1e-4 : 1e-8) * size) find_row(p, w);
  }
}

SETUP_KERNEL_ON(find_non_finite, search) {
  const spry_sparse *A = &p->A;
  for (int64_t slot = (int64_t)A->offsets[w.i] + w.lane; slot < A->offsets[w.i + 1];
       slot += w.lanes)
    if (!spry_is_finite(value_at(A, (int32_t)slot))) find_row(p, w);
}

SETUP_KERNEL_ON(find_non_positive, search) {
  if (diagonal_entry(&p->A, w.i).re <= 0) find_row(p, w);
}

/* A diagonal entry that is far from 1, or is dwarfed by another in its row. */
SETUP_KERNEL_ON(find_weak_diagonal, search) {
  const double size = taxicab(diagonal_entry(&p->A, w.i));
  bool is_strong = size > 0x1p-20 && size < 0x1p20;
  for (int32_t slot = p->A.offsets[w.i]; slot < p->A.offsets[w.i + 1]; slot++)
    is_strong &= taxicab(value_at(&p->A, slot)) <= 16 * size;
  if (!is_strong) find_row(p, w);
}

/* For the caller's own CSR arrays. */
SETUP_KERNEL_ON(find_bad_row, search) {
  const spry_sparse *A = &p->A;
  const int32_t begin = A->offsets[w.i], end = A->offsets[w.i + 1];
  bool is_good = 0 <= begin && begin <= end && end <= A->nnz;
  for (int64_t k = (int64_t)begin + w.lane; is_good && k < end; k += w.lanes)
    is_good = A->columns[k] > (k > begin ? A->columns[k - 1] : -1) && A->columns[k] < A->cols;
  if (!is_good) find_row(p, w);
}
