/* Aggregation. The items are nodes of `node_size` rows, and A's entries are their links. No kernel
 * reads what another item writes, so the order of the items does not matter. */
#pragma once

#include "backend/kernels/setup/reordered.h"
#include "backend/kernels/setup/strength.h"
#include "core/random.h"

/* A node's key is one of the first two, or between them while it is undecided. Its label is one of
 * the others, or the number of its aggregate's root. */
enum { NO_ROOT = 0, ROOT = INT32_MAX, UNCLAIMED = -1, LEFT_OUT = -2 };

#define FOR_EACH_LINK(slot, node)                                \
  for (int32_t slot = p->A.offsets[(node)*p->node_size],         \
               end_ = p->A.offsets[((node) + 1) * p->node_size]; \
       slot < end_; slot++)

/* The node of column j. For one on another rank, it is this node itself. */
ON_THIS_SIDE int32_t linked_node(const spry_sparse *A, int32_t node_size, int64_t node, int32_t j) {
  return j >= A->rows ? (int32_t)node : node_size == 1 ? j : j / node_size;
}

/* The search for a distance-2 independent set. `nearby` has the largest key within one link, and a
 * node that is still undecided stores the round's number in `undecided`. */
SETUP_ARGUMENTS(independent_set, MATRICES(A), ARRAYS(ratings, keys, nearby, labels, undecided),
                FIELDS(int32_t node_size, round));

ON_THIS_SIDE int32_t largest_around(const spry_independent_set_args *p, worker w,
                                    const int32_t *keys) {
  const int32_t begin = p->A.offsets[w.i * p->node_size];
  const int32_t own = share_of(w, p->A.offsets[(w.i + 1) * p->node_size] - begin);
  int32_t largest = keys[w.i];
  UNROLLED_BY_4
  for (int32_t k = 0; k < own; k++) {
    const int32_t j = p->A.columns[begin + k * w.lanes + w.lane];
    const int32_t key = keys[linked_node(&p->A, p->node_size, w.i, j)];
    if (key > largest) largest = key;
  }
  return (int32_t)max_of_lanes(w.lanes, largest);
}

/* Only a node with a strong link can be a root. */
SETUP_KERNEL_ON(seed_node, independent_set) {
  const int32_t first = (int32_t)(w.i * p->node_size);
  bool is_linked = false, needs_help = false;
  FOR_EACH_LINK(slot, w.i) is_linked |= !is_in_node(p->node_size, first, p->A.columns[slot]);
  for (int32_t k = 0; k < p->node_size; k++) needs_help |= reals(p->ratings)[first + k] > 0;
  indices(p->keys)[w.i] =
      is_linked ? 1 + (int32_t)(0x1p30 * spry_random(0, (uint64_t)w.i)) : NO_ROOT;
  indices(p->nearby)[w.i] = 1;
  indices(p->labels)[w.i] = needs_help ? UNCLAIMED : LEFT_OUT;
}

SETUP_KERNEL_ON(spread_key, independent_set) {
  int32_t *nearby = indices(p->nearby) + w.i;
  if (*nearby != ROOT && *nearby != NO_ROOT) *nearby = largest_around(p, w, indices(p->keys));
}

SETUP_KERNEL_ON(decide_node, independent_set) {
  int32_t *key = indices(p->keys) + w.i;
  if (*key == ROOT || *key == NO_ROOT) return;
  const int32_t rival = largest_around(p, w, indices(p->nearby));
  if (w.lane > 0) return;
  if (rival == *key) {
    *key = ROOT;
    indices(p->labels)[w.i] = (int32_t)w.i;
  } else if (rival == ROOT) {
    *key = NO_ROOT;
  } else {
    raise_to(indices(p->undecided), p->round);
  }
}

/* An unclaimed node takes the label at the end of its largest link to a claimed one. */
SETUP_KERNEL(join_neighbour, MATRICES(A), ARRAYS(before, after), FIELDS(int32_t node_size)) {
  const int32_t *labels = indices(p->before);
  int32_t label = labels[w.i];
  double largest = 0;
  if (label == UNCLAIMED) FOR_EACH_LINK(slot, w.i) {
      const int32_t offered = labels[linked_node(&p->A, p->node_size, w.i, p->A.columns[slot])];
      if (offered < 0 || magnitude(value_at(&p->A, slot)) <= largest) continue;
      largest = magnitude(value_at(&p->A, slot));
      label = offered;
    }
  indices(p->after)[w.i] = label;
}

/* Aggregates are numbered by the places of their roots' first rows. */
SETUP_ARGUMENTS(roots, NO_MATRICES, ARRAYS(labels, places, counts), FIELDS(int32_t node_size));

ON_THIS_SIDE int32_t *count_of_node(const spry_roots_args *p, int64_t node) {
  return indices(p->counts) + mapped(p->places, node * p->node_size);
}

/* The counts start as zeros. A node that nobody has claimed becomes an aggregate of its own. */
SETUP_KERNEL_ON(count_root, roots) {
  int32_t *label = indices(p->labels) + w.i;
  if (*label == UNCLAIMED) *label = (int32_t)w.i;
  if (*label == w.i) *count_of_node(p, w.i) = 1;
}

/* Turns labels into the aggregates' numbers, once the counts are offsets. Nodes that are left out
 * get the one past the last. */
SETUP_KERNEL_ON(number_node, roots) {
  int32_t *label = indices(p->labels) + w.i;
  *label = *label == LEFT_OUT ? indices(p->counts)[p->counts.count - 1] : *count_of_node(p, *label);
}
