/* The orderings run on the host, in time linear in the entries. */
#include "ordering/ordering.h"

spry_status spry_graph_of(spry_mat *A, spry_mat **graph) {
  if (A->format == SPRY_CSR) return spry_mat_add(SPRY_OP_N, A, 1, SPRY_OP_T, A, graph);
  /* A sum would take A's format, which might pad it without end. */
  SPRY_LOCAL_MAT *copy = NULL;
  const spry_selection all = spry_all_of(A, (spry_transposition){0});
  SPRY_TRY(spry_mat_select(A, spry_mat_side(A), &all, &copy));
  SPRY_TRY(spry_mat_place(copy, spry_mat_placement(A)));
  return spry_mat_add(SPRY_OP_N, copy, 1, SPRY_OP_T, copy, graph);
}

static int32_t degree(const spry_graph *g, int32_t node) {
  return g->offsets[node + 1] - g->offsets[node];
}

static bool is_dense(const spry_graph *g, int32_t node) {
  return spry_is_dense(degree(g, node), g->nodes, g->offsets[g->nodes]);
}

spry_status spry_set_dense_aside(spry_arena *arena, const spry_graph *g, spry_graph *rest,
                                 int32_t **names) {
  int32_t *numbers, *offsets, *neighbours, dense = 0, edges = 0;
  SPRY_TAKE(arena, g->nodes, *names);
  SPRY_TAKE(arena, g->nodes, numbers);
  for (int32_t i = 0; i < g->nodes; i++) dense += is_dense(g, i);
  *rest = (spry_graph){g->nodes - dense, g->offsets, g->neighbours};
  for (int32_t i = 0, next[] = {0, rest->nodes}; i < g->nodes; i++)
    (*names)[numbers[i] = next[is_dense(g, i)]++] = i;
  if (dense == 0) return SPRY_OK;
  SPRY_TAKE(arena, rest->nodes + INT64_C(1), offsets);
  SPRY_TAKE(arena, g->offsets[g->nodes], neighbours);
  offsets[0] = 0;
  for (int32_t i = 0; i < rest->nodes; offsets[++i] = edges)
    for (int32_t k = g->offsets[(*names)[i]]; k < g->offsets[(*names)[i] + 1]; k++)
      if (numbers[g->neighbours[k]] < rest->nodes) neighbours[edges++] = numbers[g->neighbours[k]];
  *rest = (spry_graph){rest->nodes, offsets, neighbours};
  return SPRY_OK;
}

void spry_put_dense_last(const spry_graph *g, const spry_graph *rest, const int32_t *names,
                         int32_t *order) {
  for (int32_t k = 0; k < g->nodes; k++) order[k] = names[k < rest->nodes ? order[k] : k];
}

/* A stable sort of the nodes by keys from 0 to `largest`. */
static spry_status sort_nodes(spry_workspace *w, const spry_graph *g, const int32_t *keys,
                              int32_t largest, int32_t *sorted) {
  int32_t *offsets;
  SPRY_TRY(spry_scratch_indices(w, largest + INT64_C(2), &offsets));
  return SPRY_JOB(w->device, sort, keys, g->nodes, largest + 1, offsets, sorted);
}

/* Each node in turn takes the first colour that no neighbour has. */
static spry_status multicolour(spry_workspace *w, const spry_graph *g, int32_t *order,
                               int32_t *colours) {
  int32_t *colour, *barred_for, used = 0;
  SPRY_TRY(spry_scratch_indices(w, g->nodes, &colour));
  SPRY_TRY(spry_scratch_indices(w, g->nodes, &barred_for));
  for (int32_t i = 0; i < g->nodes; i++) {
    for (int32_t k = g->offsets[i]; k < g->offsets[i + 1] && g->neighbours[k] < i; k++)
      barred_for[colour[g->neighbours[k]]] = i;
    colour[i] = 0;
    while (colour[i] < used && barred_for[colour[i]] == i) colour[i]++;
    if (colour[i] == used) barred_for[used++] = i;
  }
  *colours = used;
  return sort_nodes(w, g, colour, used - 1, order);
}

/* Lists the nodes by degree, and each one's neighbours too. The graph is its own transpose, so
 * transposing it in that order sorts them all at once. */
static spry_status sort_by_degree(spry_workspace *w, spry_graph *g, int32_t *nodes) {
  int32_t *degrees, *neighbours, largest = 0;
  SPRY_TRY(spry_scratch_indices(w, g->nodes, &degrees));
  SPRY_TRY(spry_scratch_indices(w, g->offsets[g->nodes], &neighbours));
  for (int32_t i = 0; i < g->nodes; i++) {
    degrees[i] = degree(g, i);
    if (degrees[i] > largest) largest = degrees[i];
  }
  SPRY_TRY(sort_nodes(w, g, degrees, largest, nodes));
  for (const int32_t *node = nodes; node < nodes + g->nodes; node++)
    for (int32_t k = g->offsets[*node]; k < g->offsets[*node + 1]; k++) {
      const int32_t j = g->neighbours[k];
      neighbours[g->offsets[j + 1] - degrees[j]--] = *node;
    }
  g->neighbours = neighbours;
  return SPRY_OK;
}

typedef struct {
  int32_t size, depth;
  int32_t farthest; /* of least degree in the last level */
} component;

/* Lists the root's component breadth first, and gives its nodes levels from 1 in place of 0. */
static component search_from(const spry_graph *g, int32_t root, int32_t *level, int32_t *list) {
  component found = {1, 1, root};
  list[0] = root;
  level[root] = 1;
  for (int32_t next = 0; next < found.size; next++) {
    const int32_t i = list[next];
    if (level[i] > found.depth || degree(g, i) < degree(g, found.farthest)) found.farthest = i;
    found.depth = level[i];
    for (int32_t k = g->offsets[i]; k < g->offsets[i + 1]; k++) {
      const int32_t j = g->neighbours[k];
      if (level[j] > 0) continue;
      level[j] = level[i] + 1;
      list[found.size++] = j;
    }
  }
  return found;
}

/* George and Liu's way to a pseudo-peripheral root: start again from the far end while that makes
 * the search deeper. Returns the component's size. */
static int32_t search_from_periphery(const spry_graph *g, int32_t start, int32_t *level,
                                     int32_t *list) {
  enum { MOST_RESTARTS = 8 };
  component found = search_from(g, start, level, list);
  for (int32_t restarts = 0, before = 0; restarts < MOST_RESTARTS && found.depth > before;
       restarts++) {
    before = found.depth;
    for (int32_t k = 0; k < found.size; k++) level[list[k]] = 0;
    found = search_from(g, found.farthest, level, list);
  }
  return found.size;
}

static spry_status reverse_cuthill_mckee(spry_workspace *w, spry_graph g, int32_t *order) {
  int32_t *by_degree, *level, *forwards;
  SPRY_TRY(spry_scratch_indices(w, g.nodes, &by_degree));
  SPRY_TRY(spry_scratch_indices(w, g.nodes, &level));
  SPRY_TRY(spry_scratch_indices(w, g.nodes, &forwards));
  SPRY_TRY(spry_clear(w, spry_i32_array(level, g.nodes)));
  SPRY_TRY(sort_by_degree(w, &g, by_degree));
  for (int32_t k = 0, listed = 0; listed < g.nodes; k++)
    if (level[by_degree[k]] == 0)
      listed += search_from_periphery(&g, by_degree[k], level, forwards + listed);
  for (int32_t k = 0; k < g.nodes; k++) order[k] = forwards[g.nodes - 1 - k];
  return SPRY_OK;
}

spry_status spry_order_rows(spry_mat *A, int64_t ordering, int32_t *order, int32_t *colours) {
  SPRY_WORKSPACE(w, spry_mat_context(A), SPRY_ON_HOST);
  SPRY_ARENA(scratch, w.ctx);
  SPRY_LOCAL_MAT *sum = NULL;
  spry_pattern pattern;
  spry_graph rest;
  int32_t *names, used = 0;
  SPRY_TRY(spry_graph_of(A, &sum));
  SPRY_TRY(spry_mat_pattern(sum, SPRY_ON_HOST, &pattern));
  const spry_graph g = {sum->shape.rows, pattern.offsets, pattern.columns};
  SPRY_TRY(spry_set_dense_aside(&scratch, &g, &rest, &names));
  if (ordering == SPRY_NATURAL_ORDER || rest.nodes == 0)
    for (int32_t k = 0; k < rest.nodes; k++) order[k] = k;
  else
    SPRY_TRY(ordering == SPRY_RCM_ORDER ? reverse_cuthill_mckee(&w, rest, order)
                                        : multicolour(&w, &rest, order, &used));
  if (ordering == SPRY_MULTICOLOUR_ORDER) *colours = used + (g.nodes - rest.nodes);
  spry_put_dense_last(&g, &rest, names, order);
  return SPRY_OK;
}
