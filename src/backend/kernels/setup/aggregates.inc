/* The passes of precond/amg/aggregate.c. The items are nodes, and A's entries are their links. No
 * pass reads what another item writes, so the order of the items does not matter. */

/* A node's key is one of the first two, or between them while it is undecided. Its label is one of
 * the others, or the number of its aggregate's root. */
enum { NO_ROOT = 0, ROOT = INT32_MAX, UNCLAIMED = -1, LEFT_OUT = -2 };

#define FOR_EACH_LINK(slot, node)                               \
  for (int32_t slot = p->A.offsets[(node)*p->steps[0]],         \
               end_ = p->A.offsets[((node) + 1) * p->steps[0]]; \
       slot < end_; slot++)

/* The node at the link's other end. For one on another rank, it is this node itself. */
ON_THIS_SIDE int32_t linked_node(const spry_pass *p, int64_t node, int32_t slot) {
  const int32_t j = p->A.columns[slot];
  return j >= p->A.rows ? (int32_t)node : p->steps[0] == 1 ? j : j / (int32_t)p->steps[0];
}

ON_THIS_SIDE int32_t largest_around(const spry_pass *p, int64_t node, const int32_t *keys) {
  int32_t largest = keys[node];
  FOR_EACH_LINK(slot, node) {
    const int32_t key = keys[linked_node(p, node, slot)];
    if (key > largest) largest = key;
  }
  return largest;
}

/* NEARBY is the largest key within one link. */
enum { KEYS, NEARBY, LABELS };

/* Only a node with a strong link can be a root. */
PASS(seed_node) {
  enum { RATINGS = LABELS + 1 };
  const int32_t first = (int32_t)(w.i * p->steps[0]);
  bool is_linked = false, needs_help = false;
  FOR_EACH_LINK(slot, w.i) is_linked |= !is_in_node(p, first, p->A.columns[slot]);
  for (int32_t k = 0; k < p->steps[0]; k++) needs_help |= reals(p, RATINGS)[first + k] > 0;
  indices(p, KEYS)[w.i] =
      is_linked ? 1 + (int32_t)(0x1p30 * spry_random(0, (uint64_t)w.i)) : NO_ROOT;
  indices(p, NEARBY)[w.i] = 1;
  indices(p, LABELS)[w.i] = needs_help ? UNCLAIMED : LEFT_OUT;
}

PASS(spread_key) {
  int32_t *nearby = indices(p, NEARBY) + w.i;
  if (*nearby != ROOT && *nearby != NO_ROOT) *nearby = largest_around(p, w.i, indices(p, KEYS));
}

/* A node that is still undecided leaves the round, which is the second step, in UNDECIDED. */
PASS(elect_root) {
  enum { UNDECIDED = LABELS + 1 };
  int32_t *key = indices(p, KEYS) + w.i;
  if (*key == ROOT || *key == NO_ROOT) return;
  const int32_t rival = largest_around(p, w.i, indices(p, NEARBY));
  if (rival == *key) {
    *key = ROOT;
    indices(p, LABELS)[w.i] = (int32_t)w.i;
  } else if (rival == ROOT) {
    *key = NO_ROOT;
  } else {
    raise_to(indices(p, UNDECIDED), (int32_t)p->steps[1]);
  }
}

/* An unclaimed node takes the label at the end of its largest link to a claimed one. */
PASS(join_neighbour) {
  enum { BEFORE, AFTER };
  const int32_t *labels = indices(p, BEFORE);
  int32_t label = labels[w.i];
  double largest = 0;
  if (label == UNCLAIMED) FOR_EACH_LINK(slot, w.i) {
      const int32_t offered = labels[linked_node(p, w.i, slot)];
      if (offered < 0 || magnitude(value_at(&p->A, slot)) <= largest) continue;
      largest = magnitude(value_at(&p->A, slot));
      label = offered;
    }
  indices(p, AFTER)[w.i] = label;
}

/* A node that nobody has claimed becomes an aggregate of its own. */
PASS(count_root) {
  int32_t *label = indices(p, 0) + w.i;
  if (*label == UNCLAIMED) *label = (int32_t)w.i;
  indices(p, 1)[w.i] = *label == w.i;
}

/* Turns labels into the aggregates' numbers. Nodes that are left out get the one past the last. */
PASS(number_node) {
  int32_t *label = indices(p, 0) + w.i;
  *label = indices(p, 1)[*label == LEFT_OUT ? p->items : *label];
}
