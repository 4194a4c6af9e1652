/* A matrix's graph, and the orders of its nodes. */
#include "ordering/ordering.h"
#include "backend/kernels/setup/reordered.h"

#include <string.h>

spry_status spry_graph_of(spry_mat *A, spry_mat **graph) {
  SPRY_LOCAL_MAT *csr = NULL;
  const spry_side side = spry_mat_side(A);
  int32_t row;
  if (A->format == SPRY_CSR) {
    csr = spry_mat_keep(A);
  } else { /* a sum would take A's format, which might pad it without end */
    const spry_selection all = spry_all_of(A, (spry_transposition){0});
    SPRY_TRY(spry_mat_select(A, side, &all, &csr));
    SPRY_TRY(spry_mat_place(csr, spry_mat_placement(A)));
  }
  SPRY_TRY(spry_mat_find_row(csr, side, SPRY_SETUP_find_unsymmetric_pattern, &row));
  if (row < csr->shape.rows) return spry_mat_add(SPRY_OP_N, csr, 1, SPRY_OP_T, csr, graph);
  *graph = spry_mat_take(&csr);
  return SPRY_OK;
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

/* Lists the nodes by degree. */
static spry_status sort_by_degree(spry_workspace *w, const spry_graph *g, int32_t *nodes) {
  int32_t *degrees, *starts, largest = 0;
  SPRY_TRY(spry_scratch_indices(w, g->nodes, &degrees));
  for (int32_t i = 0; i < g->nodes; i++) {
    degrees[i] = degree(g, i);
    if (degrees[i] > largest) largest = degrees[i];
  }
  SPRY_TRY(spry_scratch_indices(w, largest + INT64_C(2), &starts));
  return SPRY_JOB(w->device, sort, degrees, g->nodes, largest + 1, starts, nodes);
}

static int64_t key_of(const spry_graph *g, int32_t node) {
  return (int64_t)degree(g, node) << 32 | node;
}

/* Shell's sort by those keys, for lists that are mostly very short. */
static void sort_siblings(const spry_graph *g, int32_t *list, int32_t count) {
  for (int32_t gap = count; gap > 1;) {
    gap = gap / 3 + 1;
    for (int32_t next = gap; next < count; next++) {
      const int32_t node = list[next];
      int32_t k = next;
      for (; k >= gap && key_of(g, list[k - gap]) > key_of(g, node); k -= gap)
        list[k] = list[k - gap];
      list[k] = node;
    }
  }
}

typedef struct {
  int32_t size, depth;
  int32_t farthest; /* of least degree in the last level */
} component;

/* Lists the root's component breadth first, and marks its nodes as seen. The list tells which rows
 * are needed next, so their loads can start early. */
static component search_from(const spry_graph *g, int32_t root, bool *is_seen, int32_t *list) {
  enum { AHEAD = 8 };
  component found = {1, 1, root};
  list[0] = root;
  is_seen[root] = true;
  for (int32_t next = 0, level_end = 1; next < found.size; next++) {
    const int32_t i = list[next], first = found.size;
    if (found.size - next > AHEAD) {
      __builtin_prefetch(g->neighbours + g->offsets[list[next + AHEAD]]);
      __builtin_prefetch(g->neighbours + g->offsets[list[next + AHEAD] + 1] - 1);
    }
    if (next == level_end || degree(g, i) < degree(g, found.farthest)) found.farthest = i;
    if (next == level_end) found.depth++, level_end = found.size;
    for (int32_t k = g->offsets[i], end = g->offsets[i + 1]; k < end; k++) {
      const int32_t j = g->neighbours[k];
      if (!is_seen[j]) is_seen[j] = true, list[found.size++] = j;
    }
    sort_siblings(g, list + first, found.size - first);
  }
  return found;
}

/* George and Liu's way to a pseudo-peripheral root: start again from the far end while that makes
 * the search deeper. Returns the component's size. */
static int32_t search_from_periphery(const spry_graph *g, int32_t start, bool *is_seen,
                                     int32_t *list) {
  enum { MOST_RESTARTS = 8 };
  component found = search_from(g, start, is_seen, list);
  for (int32_t restarts = 0, before = 0; restarts < MOST_RESTARTS && found.depth > before;
       restarts++) {
    before = found.depth;
    for (int32_t k = 0; k < found.size; k++) is_seen[list[k]] = false;
    found = search_from(g, found.farthest, is_seen, list);
  }
  return found.size;
}

static spry_status reverse_cuthill_mckee(spry_workspace *w, spry_graph g, int32_t *order) {
  SPRY_ARENA(scratch, w->ctx);
  int32_t *by_degree, *forwards;
  bool *is_seen;
  SPRY_TRY(spry_scratch_indices(w, g.nodes, &by_degree));
  SPRY_TRY(spry_scratch_indices(w, g.nodes, &forwards));
  SPRY_TAKE(&scratch, g.nodes, is_seen);
  memset(is_seen, 0, (size_t)g.nodes * sizeof *is_seen);
  SPRY_TRY(sort_by_degree(w, &g, by_degree));
  for (int32_t k = 0, listed = 0; listed < g.nodes; k++)
    if (!is_seen[by_degree[k]])
      listed += search_from_periphery(&g, by_degree[k], is_seen, forwards + listed);
  for (int32_t k = 0; k < g.nodes; k++) order[k] = forwards[g.nodes - 1 - k];
  return SPRY_OK;
}

static spry_status order_by_search(spry_mat *graph, spry_vec *order) {
  SPRY_WORKSPACE(w, spry_mat_context(graph), SPRY_ON_HOST);
  SPRY_ARENA(scratch, w.ctx);
  spry_sparse pattern;
  spry_graph rest;
  int32_t *names, *list;
  SPRY_TRY(spry_mat_access_pattern(graph, w.side, SPRY_READ, &pattern));
  SPRY_TRY(spry_vec_access(order, w.side, SPRY_OVERWRITE, (void **)&list));
  const spry_graph g = {pattern.rows, pattern.offsets, pattern.columns};
  SPRY_TRY(spry_set_dense_aside(&scratch, &g, &rest, &names));
  SPRY_TRY(reverse_cuthill_mckee(&w, rest, list));
  spry_put_dense_last(&g, &rest, names, list);
  return SPRY_OK;
}

/* Sorts the nodes by their greedy colours, or with NULL `colours` as if they all had one. Each
 * dense node counts as a colour of its own. */
static spry_status order_by_colour(spry_mat *graph, spry_vec *order, int32_t *colours) {
  SPRY_WORKSPACE(w, spry_mat_context(graph), spry_mat_side(graph));
  const int32_t n = graph->shape.rows;
  spry_mark_dense_args p = {.sparse = colours ? SPRY_UNCOLOURED : 0, .dense = SPRY_SET_ASIDE};
  spry_array starts, list;
  spry_scalar first_dense;
  int32_t count = colours ? 0 : 1;
  SPRY_TRY(spry_mat_access_pattern(graph, w.side, SPRY_READ, &p.graph));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, n, &p.colours));
  SPRY_TRY(SPRY_RUN_ON(&w, mark_dense, n, &p));
  for (int32_t used = SPRY_PALETTE; colours && used == SPRY_PALETTE; count += used)
    SPRY_TRY(SPRY_JOB(w.device, colour, p.graph, count, p.colours.data, &used));
  SPRY_TRY(SPRY_RUN(&w, put_dense_last, n, .colours = p.colours, .last = count));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, count + INT64_C(2), &starts));
  SPRY_TRY(spry_array_of(order, w.side, SPRY_OVERWRITE, &list));
  SPRY_TRY(SPRY_JOB(w.device, sort, p.colours.data, n, count + 1, starts.data, list.data));
  SPRY_TRY(spry_peek(&w, starts, count, &first_dense));
  if (colours) *colours = count + n - (int32_t)first_dense.re;
  return SPRY_OK;
}

spry_status spry_find_order(spry_mat *A, int64_t ordering, spry_vec *order, int32_t *colours) {
  SPRY_LOCAL_MAT *graph = NULL;
  SPRY_TRY(spry_graph_of(A, &graph));
  if (ordering == SPRY_RCM_ORDER) return order_by_search(graph, order);
  return order_by_colour(graph, order, ordering == SPRY_MULTICOLOUR_ORDER ? colours : NULL);
}

spry_status spry_order_rows(spry_mat *A, int64_t ordering, int32_t *order, int32_t *colours) {
  SPRY_LOCAL_VEC *found = NULL;
  const int32_t n = A->shape.rows, *list;
  if (n == 0) {
    if (ordering == SPRY_MULTICOLOUR_ORDER) *colours = 0;
    return SPRY_OK;
  }
  SPRY_TRY(spry_mat_typed_vector(A, SPRY_I32, n, &found));
  SPRY_TRY(spry_find_order(A, ordering, found, colours));
  SPRY_TRY(spry_vec_access(found, SPRY_ON_HOST, SPRY_READ, (void **)&list));
  for (int32_t k = 0; k < n; k++) order[k] = list[k];
  return SPRY_OK;
}
