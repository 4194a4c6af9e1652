/* Liu's elimination tree, and the column counts of Gilbert, Ng and Peyton. The tree's nodes are
 * places in the order, and one more stands above its roots. */
#include "ordering/elimination.h"

#include <string.h>

enum { NONE = -1 };

typedef struct {
  const spry_graph *g;
  int32_t *order, *places, *parents;
  int32_t *ancestors; /* shortcuts up the tree; a node that has none is its own */
  int32_t *work[2];
} tree;

static int32_t top_of(const tree *t, int32_t j) {
  while (t->ancestors[j] != j) j = t->ancestors[j] = t->ancestors[t->ancestors[j]];
  return j;
}

static void find_parents(const tree *t) {
  const spry_graph *g = t->g;
  for (int32_t j = 0; j < g->nodes; j++) t->places[t->order[j]] = j;
  for (int32_t j = 0; j < g->nodes; j++) {
    t->parents[j] = g->nodes;
    t->ancestors[j] = j;
    for (int32_t k = g->offsets[t->order[j]]; k < g->offsets[t->order[j] + 1]; k++) {
      const int32_t i = t->places[g->neighbours[k]], top = i < j ? top_of(t, i) : j;
      if (top != j) t->parents[top] = t->ancestors[top] = j;
    }
  }
}

/* Each subtree takes the last places that are still free below its parent. */
static void put_in_postorder(const tree *t) {
  const int32_t n = t->g->nodes;
  int32_t *sizes = t->work[0], *ends = t->work[1], *sorted = t->places;
  for (int32_t j = 0; j <= n; j++) sizes[j] = 1;
  for (int32_t j = 0; j < n; j++) sizes[t->parents[j]] += sizes[j];
  ends[n] = n;
  for (int32_t j = n - 1; j >= 0; j--) {
    ends[j] = ends[t->parents[j]] - 1;
    ends[t->parents[j]] -= sizes[j];
    sorted[ends[j]] = t->order[j];
  }
  memcpy(t->order, sorted, (size_t)n * sizeof *sorted);
}

/* A row of the factor is the union of the paths from the matrix's entries up to the diagonal. Each
 * path adds 1 where it starts and takes 1 off where it meets the one before, so a column's length
 * is the sum over its subtree. */
static spry_fill_counts count_columns(const tree *t) {
  const spry_graph *g = t->g;
  int32_t *lengths = t->work[0], *latest = t->work[1];
  spry_fill_counts fill = {0};
  for (int32_t j = 0; j <= g->nodes; j++) lengths[j] = 0, latest[j] = NONE, t->ancestors[j] = j;
  for (int32_t j = 0; j < g->nodes; j++) {
    lengths[j] += latest[j] == NONE;
    for (int32_t k = g->offsets[t->order[j]]; k < g->offsets[t->order[j] + 1]; k++) {
      const int32_t i = t->places[g->neighbours[k]];
      if (i < j) continue;
      lengths[j]++;
      if (latest[i] != NONE) lengths[top_of(t, latest[i])]--;
      latest[i] = j;
    }
    fill.entries += lengths[j];
    fill.products += (double)lengths[j] * lengths[j];
    lengths[t->parents[j]] += lengths[j] - 1;
    t->ancestors[j] = t->parents[j];
  }
  return fill;
}

spry_status spry_count_fill(spry_context *ctx, const spry_graph *g, int32_t *order,
                            spry_fill_counts *fill) {
  SPRY_ARENA(scratch, ctx);
  tree t = {.g = g, .order = order};
  int32_t **arrays[] = {&t.places, &t.parents, &t.ancestors, &t.work[0], &t.work[1], NULL};
  for (int k = 0; arrays[k]; k++) SPRY_TAKE(&scratch, g->nodes + INT64_C(1), *arrays[k]);
  find_parents(&t);
  put_in_postorder(&t);
  find_parents(&t);
  *fill = count_columns(&t);
  return SPRY_OK;
}
