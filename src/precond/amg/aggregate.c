/* Groups nodes into aggregates. Their roots are a maximal distance-2 independent set of the strong
 * links, found in rounds by fixed random keys; the other nodes join a root that is near. */
#include "backend/kernels/setup/aggregates.h"
#include "precond/amg/hierarchy.h"

static spry_status rate(const spry_hierarchy *h, const spry_workspace *w, const spry_amg_level *l,
                        int32_t node_size, spry_vec *ratings) {
  spry_rate_row_args p = {.node_size = node_size, .is_signed = h->is_stretched};
  SPRY_TRY(spry_mat_arrays(l->rows.local, w->side, &p.A));
  SPRY_TRY(spry_array_of(l->all_weights, w->side, SPRY_READ, &p.weights));
  SPRY_TRY(spry_array_of(ratings, w->side, SPRY_OVERWRITE, &p.ratings));
  SPRY_TRY(SPRY_RUN_ON(w, rate_row, p.A.rows, &p));
  return spry_fetch_ghosts(l->rows.halo, ratings);
}

spry_status spry_lump(const spry_workspace *w, const spry_amg_level *l) {
  spry_lump_row_args p = {0};
  if (!l->galerkin.strong) return SPRY_OK;
  SPRY_TRY(spry_mat_arrays(l->rows.local, w->side, &p.A));
  SPRY_TRY(spry_array_of(l->galerkin.mode, w->side, SPRY_READ, &p.mode));
  SPRY_TRY(spry_mat_access(l->galerkin.strong, w->side, SPRY_OVERWRITE, &p.C));
  return SPRY_RUN_ON(w, lump_row, p.A.rows, &p);
}

/* Across a stretched element's long sides, its mass matrix leaves negative links of a quarter of
 * the largest or more, which only cancel positive ones. The threshold must then be higher. */
static spry_status find_strong(const spry_hierarchy *h, spry_amg_level *l, int32_t node_size,
                               spry_array ratings) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_MAT *strong = NULL;
  spry_filter_row_args p = {
      .ratings = ratings, .node_size = node_size, .threshold = h->M->options.strength};
  if (h->is_stretched) {
    p.threshold = sqrt(p.threshold);
    SPRY_TRY(spry_array_of(l->all_weights, w.side, SPRY_READ, &p.weights));
  }
  SPRY_TRY(spry_mat_arrays(l->rows.local, w.side, &p.A));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, p.A.rows + INT64_C(1), &p.counts));
  SPRY_TRY(SPRY_RUN_ON(&w, filter_row, p.A.rows, &p));
  SPRY_TRY(spry_pattern_of_counts(&w, h->type, p.counts, p.A.cols, INT32_MAX, &p.C, &strong));
  if (p.C.nnz == p.A.nnz) return SPRY_OK;
  p.counts = (spry_array){0};
  SPRY_TRY(SPRY_RUN_ON(&w, filter_row, p.A.rows, &p));
  l->galerkin.strong = spry_mat_take(&strong);
  return spry_lump(&w, l);
}

/* Each round takes at least the largest key that is left. */
static spry_status find_independent_set(spry_workspace *w, int64_t nodes,
                                        spry_independent_set_args p) {
  enum { ROUNDS_BETWEEN_CHECKS = 4 };
  SPRY_TRY(SPRY_RUN_ON(w, seed_node, nodes, &p));
  SPRY_TRY(spry_scratch_mark(w, &p.undecided));
  for (spry_scalar undecided = {0}; undecided.re == p.round;) {
    for (int k = 0; k < ROUNDS_BETWEEN_CHECKS; k++) {
      p.round++;
      SPRY_TRY(SPRY_RUN_ON(w, spread_key, nodes, &p));
      SPRY_TRY(SPRY_RUN_ON(w, decide_node, nodes, &p));
    }
    SPRY_TRY(spry_peek(w, p.undecided, 0, &undecided));
  }
  return SPRY_OK;
}

/* Nodes join along strong links twice, and those that have none along any. */
static spry_status label_nodes(spry_workspace *w, const spry_amg_level *l, int32_t node_size,
                               spry_array ratings, spry_array *labels) {
  const int64_t nodes = spry_rows_on(l) / node_size;
  spry_independent_set_args p = {.ratings = ratings, .node_size = node_size};
  spry_sparse all;
  SPRY_TRY(spry_mat_arrays(l->rows.local, w->side, &all));
  SPRY_TRY(spry_mat_arrays(l->galerkin.strong ? l->galerkin.strong : l->rows.local, w->side, &p.A));
  SPRY_TRY(spry_scratch(w, SPRY_I32, nodes, &p.keys));
  SPRY_TRY(spry_scratch(w, SPRY_I32, nodes, &p.nearby));
  SPRY_TRY(spry_scratch(w, SPRY_I32, nodes, &p.labels));
  SPRY_TRY(find_independent_set(w, nodes, p));
  *labels = p.labels;
  for (int run = 0; run < 3; run++) {
    const spry_array after = run % 2 ? p.nearby : p.keys;
    SPRY_TRY(SPRY_RUN(w, join_neighbour, nodes, .A = run < 2 ? p.A : all, .before = *labels,
                      .after = after, .node_size = node_size));
    *labels = after;
  }
  return SPRY_OK;
}

static spry_status list_members(const spry_hierarchy *h, spry_workspace *w, const spry_amg_level *l,
                                spry_roots_args p, spry_aggregates *aggregates) {
  const spry_array labels = p.labels;
  spry_array starts, members;
  int64_t count;
  SPRY_TRY(spry_array_of(l->nearby.places, w->side, SPRY_READ, &p.places));
  SPRY_TRY(spry_scratch(w, SPRY_I32, spry_rows_on(l) + INT64_C(1), &p.counts));
  SPRY_TRY(spry_clear(w, p.counts));
  SPRY_TRY(SPRY_RUN_ON(w, count_root, labels.count, &p));
  SPRY_TRY(spry_scan(w, p.counts, &count));
  SPRY_TRY(SPRY_RUN_ON(w, number_node, labels.count, &p));
  aggregates->count = (int32_t)count;
  SPRY_TRY(spry_amg_vector(h, SPRY_I32, count + 2, &aggregates->starts));
  SPRY_TRY(spry_amg_vector(h, SPRY_I32, labels.count, &aggregates->members));
  SPRY_TRY(spry_array_of(aggregates->starts, w->side, SPRY_OVERWRITE, &starts));
  SPRY_TRY(spry_array_of(aggregates->members, w->side, SPRY_OVERWRITE, &members));
  return SPRY_JOB(w->device, sort, labels.data, (int32_t)labels.count, aggregates->count + 1,
                  starts.data, members.data);
}

spry_status spry_aggregate(const spry_hierarchy *h, spry_amg_level *l, int32_t node_size,
                           spry_aggregates *aggregates) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_VEC *rated = NULL;
  spry_array ratings, labels;
  SPRY_TRY(spry_amg_vector(h, SPRY_F64, l->all_weights->size, &rated));
  SPRY_TRY(rate(h, &w, l, node_size, rated));
  SPRY_TRY(spry_array_of(rated, w.side, SPRY_READ, &ratings));
  SPRY_TRY(find_strong(h, l, node_size, ratings));
  SPRY_TRY(label_nodes(&w, l, node_size, ratings, &labels));
  return list_members(h, &w, l, (spry_roots_args){labels, .node_size = node_size}, aggregates);
}
