/* The connected components of a matrix's graph, by hooking and pointer jumping, and whether they
 * float. No kernel reads what another item writes. */
#pragma once

#include "backend/kernels/lookup.h"
#include "backend/kernels/setup/common.h"

/* A row's label is a later row of its component, and in the end the last. It is stored as the
 * distance to that row, so that zeros put each row by itself. */
ON_THIS_SIDE int32_t label_of(spry_array labels, int64_t i) {
  return (int32_t)i + indices(labels)[i];
}

/* A kernel that leaves more to do stores the round's number in `unsettled`. */
SETUP_ARGUMENTS(components, MATRICES(A), ARRAYS(labels, next, unsettled), FIELDS(int32_t round));

/* Where an entry joins two labels, the lesser gets the greater for its own. `next` starts as a copy
 * of the labels, each of which is its own label. */
SETUP_KERNEL_ON(hook_row, components) {
  const int32_t own = label_of(p->labels, w.i);
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  int32_t largest = own;
  for (int32_t k = w.lane; k < row.length; k += w.lanes) {
    const int32_t j = spry_column(&p->A, row, k);
    const int32_t other = j == SPRY_PADDING ? own : label_of(p->labels, j);
    if (other == own || spry_is_zero(place_value(&p->A, row, k))) continue;
    if (other > largest) largest = other;
    if (other < own) raise_to(indices(p->next) + other, own - other);
    raise_to(indices(p->unsettled), p->round);
  }
  if (largest > own) raise_to(indices(p->next) + own, largest - own);
}

SETUP_KERNEL_ON(jump_label, components) {
  enum { MOST_JUMPS = 16 };
  int32_t label = label_of(p->labels, w.i);
  for (int k = 0; k < MOST_JUMPS && indices(p->labels)[label]; k++)
    label = label_of(p->labels, label);
  if (indices(p->labels)[label]) raise_to(indices(p->unsettled), p->round);
  indices(p->next)[w.i] = label - (int32_t)w.i;
}

/* A row's defect is its element of A v, over the size of the terms, counted in bits above the
 * type's rounding. Each label has two, which start as zeros: the largest among its positive
 * elements, and among its negative ones. With no labels, all rows have the first. */
SETUP_ARGUMENTS(defects, NO_MATRICES, ARRAYS(sums, sizes, labels, defects, found),
                FIELDS(double epsilon) FIELDS(bool takes_one_sign));

SETUP_KERNEL_ON(anchor_row, defects) {
  enum { NOT_FINITE = 1 << 12 };
  const spry_scalar sum = get(p->sums, w.i);
  if (spry_is_zero(sum)) return;
  const double share = taxicab(sum) / get(p->sizes, w.i).re / p->epsilon;
  const bool is_negative = (fabs(sum.re) >= fabs(sum.im) ? sum.re : sum.im) < 0;
  const int64_t label = p->labels.data ? label_of(p->labels, w.i) : 0;
  raise_to(indices(p->defects) + 2 * label + is_negative,
           isfinite(share) ? ilogb(fmax(share, 1.0)) : NOT_FINITE);
}

/* Rounding is within so many bits of the type's, and has both signs within as many of each other.
 * A small mass term or a weak boundary has one sign, and makes the matrix regular. */
enum { SPRY_ROUNDING_BITS = 4 };

/* Entries that were printed with six digits leave no more than this. */
#define SPRY_MOST_DEFECT 1e-5

ON_THIS_SIDE bool floats(const spry_defects_args *p, const int32_t *defects) {
  const int32_t worst = defects[0] > defects[1] ? defects[0] : defects[1];
  return worst <= ilogb(SPRY_MOST_DEFECT / p->epsilon) &&
         (p->takes_one_sign || 2 * worst - defects[0] - defects[1] <= SPRY_ROUNDING_BITS);
}

SETUP_KERNEL_ON(find_floating, defects) {
  if (!indices(p->labels)[w.i] && floats(p, indices(p->defects) + 2 * w.i))
    raise_to(indices(p->found), 1);
}
