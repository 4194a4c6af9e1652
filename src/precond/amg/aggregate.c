/* Groups nodes into aggregates. Their roots are a maximal set with more than two strong links
 * between any two, elected in rounds by fixed random keys; the other nodes join a root that is
 * near. */
#include "precond/amg/hierarchy.h"

static spry_status rate(const spry_workspace *w, const spry_amg_level *l, int32_t node_size,
                        spry_vec *ratings) {
  spry_pass pass = {SPRY_PASS_rate_row, spry_rows_on(l), .steps = {node_size}};
  SPRY_TRY(spry_mat_arrays(l->rows.local, w->side, &pass.A));
  SPRY_TRY(spry_array_of(l->all_weights, w->side, SPRY_READ, &pass.arrays[0]));
  SPRY_TRY(spry_array_of(ratings, w->side, SPRY_OVERWRITE, &pass.arrays[1]));
  SPRY_TRY(spry_run_pass(w, &pass));
  return spry_fetch_ghosts(l->rows.halo, ratings);
}

spry_status spry_lump(const spry_workspace *w, const spry_amg_level *l) {
  spry_pass pass = {SPRY_PASS_lump_row, .items = spry_rows_on(l)};
  if (!l->galerkin.strong) return SPRY_OK;
  SPRY_TRY(spry_mat_arrays(l->rows.local, w->side, &pass.A));
  SPRY_TRY(spry_array_of(l->galerkin.mode, w->side, SPRY_READ, &pass.arrays[0]));
  SPRY_TRY(spry_mat_access(l->galerkin.strong, w->side, SPRY_OVERWRITE, &pass.C));
  return spry_run_pass(w, &pass);
}

static spry_status find_strong(const spry_hierarchy *h, spry_amg_level *l, int32_t node_size,
                               spry_array ratings) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_MAT *strong = NULL;
  spry_pass pass = {SPRY_PASS_filter_row, spry_rows_on(l), .arrays[1] = ratings,
                    .steps = {node_size}, .alpha = spry_real(h->M->options.strength)};
  SPRY_TRY(spry_mat_arrays(l->rows.local, w.side, &pass.A));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, pass.items + 1, &pass.arrays[0]));
  SPRY_TRY(spry_run_pass(&w, &pass));
  SPRY_TRY(spry_pattern_of_counts(&w, h->type, pass.arrays[0], pass.A.cols, INT32_MAX, &pass.C,
                                  &strong));
  if (pass.C.nnz == pass.A.nnz) return SPRY_OK;
  pass.arrays[0] = (spry_array){0};
  SPRY_TRY(spry_run_pass(&w, &pass));
  l->galerkin.strong = spry_mat_take(&strong);
  return spry_lump(&w, l);
}

/* The pass has its graph, its node size and its first three arrays. Each round elects at least the
 * largest key that is left. */
static spry_status find_independent_set(spry_workspace *w, spry_pass pass, spry_array ratings) {
  enum { ROUNDS_BETWEEN_LOOKS = 4 };
  pass.id = SPRY_PASS_seed_node, pass.arrays[3] = ratings;
  SPRY_TRY(spry_run_pass(w, &pass));
  SPRY_TRY(spry_scratch_mark(w, &pass.arrays[3]));
  for (spry_scalar undecided = {0}; undecided.re == (double)pass.steps[1];) {
    for (int round = 0; round < ROUNDS_BETWEEN_LOOKS; round++) {
      pass.steps[1]++;
      pass.id = SPRY_PASS_spread_key;
      SPRY_TRY(spry_run_pass(w, &pass));
      pass.id = SPRY_PASS_elect_root;
      SPRY_TRY(spry_run_pass(w, &pass));
    }
    SPRY_TRY(spry_peek(w, pass.arrays[3], 0, &undecided));
  }
  return SPRY_OK;
}

/* Nodes join along strong links twice, and those that have none along any. */
static spry_status label_nodes(spry_workspace *w, const spry_amg_level *l, int32_t node_size,
                               spry_array ratings, spry_array *labels) {
  const int64_t nodes = spry_rows_on(l) / node_size;
  spry_pass pass = {.items = nodes, .steps = {node_size}};
  spry_sparse all;
  SPRY_TRY(spry_mat_arrays(l->rows.local, w->side, &all));
  SPRY_TRY(
      spry_mat_arrays(l->galerkin.strong ? l->galerkin.strong : l->rows.local, w->side, &pass.A));
  for (int j = 0; j < 3; j++) SPRY_TRY(spry_scratch(w, SPRY_I32, nodes, &pass.arrays[j]));
  SPRY_TRY(find_independent_set(w, pass, ratings));
  *labels = pass.arrays[2];
  for (int run = 0; run < 3; run++) {
    const spry_array after = pass.arrays[run % 2];
    SPRY_TRY(SPRY_RUN(w, join_neighbour, nodes, .A = run < 2 ? pass.A : all,
                      .arrays = {*labels, after}, .steps = {node_size}));
    *labels = after;
  }
  return SPRY_OK;
}

static spry_status list_members(const spry_hierarchy *h, spry_workspace *w, spry_array labels,
                                spry_aggregates *aggregates) {
  spry_array roots, starts, members;
  int64_t count;
  SPRY_TRY(spry_scratch(w, SPRY_I32, labels.count + 1, &roots));
  SPRY_TRY(SPRY_RUN(w, count_root, labels.count, .arrays = {labels, roots}));
  SPRY_TRY(spry_scan(w, roots, &count));
  SPRY_TRY(SPRY_RUN(w, number_node, labels.count, .arrays = {labels, roots}));
  aggregates->count = (int32_t)count;
  SPRY_TRY(spry_amg_vector(h, SPRY_I32, count + 2, &aggregates->starts));
  SPRY_TRY(spry_amg_vector(h, SPRY_I32, labels.count, &aggregates->members));
  SPRY_TRY(spry_array_of(aggregates->starts, w->side, SPRY_OVERWRITE, &starts));
  SPRY_TRY(spry_array_of(aggregates->members, w->side, SPRY_OVERWRITE, &members));
  return w->device->backend->matrix->group(w->device, labels.data, (int32_t)labels.count,
                                           aggregates->count + 1, starts.data, members.data);
}

spry_status spry_aggregate(const spry_hierarchy *h, spry_amg_level *l, int32_t node_size,
                           spry_aggregates *aggregates) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_VEC *rated = NULL;
  spry_array ratings, labels;
  SPRY_TRY(spry_amg_vector(h, SPRY_F64, l->all_weights->size, &rated));
  SPRY_TRY(rate(&w, l, node_size, rated));
  SPRY_TRY(spry_array_of(rated, w.side, SPRY_READ, &ratings));
  SPRY_TRY(find_strong(h, l, node_size, ratings));
  SPRY_TRY(label_nodes(&w, l, node_size, ratings, &labels));
  return list_members(h, &w, labels, aggregates);
}
