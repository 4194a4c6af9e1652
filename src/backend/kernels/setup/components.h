/* The connected components of a matrix's graph, by hooking and pointer jumping. A row's label is a
 * row of its component, and in the end the last one. No kernel reads what another item writes. */
#pragma once

#include "backend/kernels/lookup.h"
#include "backend/kernels/setup/common.h"

/* A kernel that leaves more to do stores the round's number in `unsettled`. */
SETUP_ARGUMENTS(components, MATRICES(A), ARRAYS(labels, next, unsettled), FIELDS(int32_t round));

/* Where an entry joins two labels, the lesser gets the greater for its own. `next` starts as a copy
 * of the labels, each of which is its own label. */
SETUP_KERNEL_ON(hook_row, components) {
  const int32_t *labels = indices(p->labels), own = labels[w.i];
  const spry_row row = spry_row_at(&p->A, (int32_t)w.i);
  int32_t largest = own;
  for (int32_t k = w.lane; k < row.length; k += w.lanes) {
    const int32_t j = spry_column(&p->A, row, k);
    if (j == SPRY_PADDING || labels[j] == own || spry_is_zero(place_value(&p->A, row, k))) continue;
    if (labels[j] > largest) largest = labels[j];
    if (labels[j] < own) raise_to(indices(p->next) + labels[j], own);
    raise_to(indices(p->unsettled), p->round);
  }
  if (largest > own) raise_to(indices(p->next) + own, largest);
}

SETUP_KERNEL_ON(jump_label, components) {
  enum { MOST_JUMPS = 16 };
  const int32_t *labels = indices(p->labels);
  int32_t label = labels[w.i];
  for (int k = 0; k < MOST_JUMPS && labels[label] != label; k++) label = labels[label];
  if (labels[label] != label) raise_to(indices(p->unsettled), p->round);
  indices(p->next)[w.i] = label;
}

/* A component floats if each of its rows sums to nearly zero, and is anchored otherwise. `sizes`
 * has the sums of magnitudes, and `anchored` starts as zeros. */
SETUP_ARGUMENTS(anchors, NO_MATRICES, ARRAYS(sums, sizes, labels, anchored, found),
                FIELDS(double share));

SETUP_KERNEL_ON(anchor_row, anchors) {
  if (!(taxicab(get(p->sums, w.i)) <= p->share * get(p->sizes, w.i).re))
    raise_to(indices(p->anchored) + indices(p->labels)[w.i], 1);
}

SETUP_KERNEL_ON(find_floating, anchors) {
  if (!indices(p->anchored)[indices(p->labels)[w.i]]) raise_to(indices(p->found), 1);
}
