/* The memory in which a method runs. */
#include "solver/solver.h"

#include <stdlib.h>

/* Whether each iteration needs the host, for more than sums between ranks. */
static bool needs_host(const spry_solver *solver) {
  const spry_mat *A = solver->system.A, *M = solver->system.M;
  return A->needs_host || (M && M->needs_host) || spry_has_moving_target(solver);
}

bool spry_runs_alone(const spry_solver *solver) {
  const spry_mat *A = solver->system.A, *M = solver->system.M;
  return !A->comm && !needs_host(solver) &&
         (!M || (!M->comm && spry_mat_side(M) == spry_mat_side(A)));
}

void spry_drop_graphs(spry_solver *solver) {
  spry_device *device = &spry_solver_context(solver)->on[SPRY_ON_DEVICE];
  const int64_t count = solver->graphs ? SPRY_SCALINGS * (int64_t)solver->system.period : 0;
  for (int64_t k = 0; k < count; k++) {
    if (solver->graphs[k].graph) device->backend->graphs.drop(device, solver->graphs[k].graph);
    solver->graphs[k] = (spry_graph){0};
  }
}

static void drop_track(spry_solver *solver, spry_krylov_state *krylov, spry_rhs_work *work) {
  spry_context *ctx = spry_solver_context(solver);
  for (int64_t j = 0; krylov->work && j < solver->vectors; j++) spry_vec_destroy(krylov->work[j]);
  free(krylov->work);
  if (krylov->scalars.ctx) spry_mirror_free(&krylov->scalars);
  spry_free(spry_host(ctx), &krylov->spare);
  spry_series_free(ctx, &work->lanczos);
  spry_vec **const pairs[] = {work->full, work->trial, work->probe, work->staged};
  for (int j = 0; j < 8; j++) spry_vec_destroy(pairs[j / 2][j % 2]);
  spry_vec_destroy(work->best);
  spry_vec_destroy(work->weights);
  *work = (spry_rhs_work){0};
}

void spry_drop_panel(spry_solver *solver) {
  spry_krylov_block *block = &solver->block;
  spry_drop_graphs(solver);
  free(solver->graphs);
  solver->graphs = NULL;
  for (int i = 0; i < block->count; i++) drop_track(solver, &block->states[i], &solver->work[i]);
  for (int j = 0; j < 2; j++) spry_vec_destroy(block->blocks[j]);
  *block = (spry_krylov_block){0};
}

static spry_status add_vector(spry_solver *solver, int lane, int64_t j, spry_vec **x) {
  const spry_mat *A = solver->system.A;
  const int64_t own = j - SPRY_FIRST_OWN_VECTOR, rows = spry_mat_rows(A);
  if (solver->block.count > 1 && own >= 0)
    return spry_vec_slice(solver->block.blocks[own], lane * rows, rows, x);
  SPRY_TRY(spry_mat_vector_of(A, j == SPRY_R || own == 0 ? rows : spry_mat_cols(A), x));
  /* A short solve does not reach the end of a basis, and a later one must not allocate. */
  return solver->method->restarts ? spry_vec_fill(*x, 0) : SPRY_OK;
}

static spry_status furnish_desk(const spry_solver *solver, const spry_krylov_state *krylov,
                                spry_rhs_work *work) {
  const spry_mat *A = spry_true_matrix(solver);
  for (int j = SPRY_D; j <= SPRY_R; j++) {
    const int64_t size = krylov->work[j]->size;
    SPRY_TRY(spry_is_mixed(solver) ? spry_mat_vector_of(A, size, &work->full[j])
                                   : spry_vec_slice(krylov->work[j], 0, size, &work->full[j]));
    SPRY_TRY(spry_mat_vector_of(A, size, &work->trial[j]));
    spry_vec *lent = krylov->work[SPRY_FIRST_OWN_VECTOR + (j == SPRY_D)];
    SPRY_TRY(spry_is_least_squares(solver) ? spry_vec_slice(lent, 0, size, &work->probe[j])
                                           : spry_mat_vector_of(A, size, &work->probe[j]));
  }
  SPRY_TRY(spry_mat_work_vector(A, &work->weights));
  SPRY_TRY(spry_mat_vector_of(A, spry_mat_cols(A), &work->best));
  /* The residual often rises over a leg, and a later solve must not allocate. */
  return spry_is_mixed(solver) ? spry_vec_fill(work->best, 0) : SPRY_OK;
}

static spry_status add_track(spry_solver *solver, int lane, int64_t table) {
  spry_context *ctx = spry_solver_context(solver);
  spry_krylov_state *krylov = &solver->block.states[lane];
  const int64_t table_bytes = table * (int64_t)sizeof(spry_scalar);
  krylov->system = &solver->system;
  krylov->scalars = spry_mirror_make(ctx, (int64_t)sizeof(spry_scalars) + table_bytes);
  SPRY_TRY(spry_mirror_place(&krylov->scalars, spry_mat_placement(solver->system.A)));
  SPRY_TRY(spry_allocate(spry_host(ctx), table_bytes, &krylov->spare));
  krylov->work = spry_new((size_t)solver->vectors * sizeof(spry_vec *));
  if (!krylov->work) return SPRY_PASS(SPRY_ERR_MEMORY);
  for (int64_t j = 0; j < solver->vectors; j++)
    SPRY_TRY(add_vector(solver, lane, j, &krylov->work[j]));
  return furnish_desk(solver, krylov, &solver->work[lane]);
}

static spry_status build(spry_solver *solver, int width) {
  const spry_method *method = solver->method;
  const spry_mat *A = solver->system.A;
  const spry_needs needs =
      method->needs ? method->needs(&solver->options) : (spry_needs){1, method->vectors, 0};
  solver->system.period = needs.period;
  solver->vectors = needs.vectors;
  solver->block.count = width;
  solver->graphs = spry_new(SPRY_SCALINGS * (size_t)needs.period * sizeof(spry_graph));
  if (!solver->graphs) return SPRY_PASS(SPRY_ERR_MEMORY);
  for (int j = 0; j < 2 && width > 1; j++)
    SPRY_TRY(spry_mat_vector_of(A, width * spry_mat_rows(A), &solver->block.blocks[j]));
  for (int lane = 0; lane < width; lane++) SPRY_TRY(add_track(solver, lane, needs.table));
  return SPRY_OK;
}

/* As few panels as can be, and then as even. */
static int width_for(const spry_solver *solver, int64_t columns) {
  const spry_mat *A = solver->system.A;
  if (columns < 2 || !solver->method->iterate_block || !spry_has_entries(A)) return 1;
  if (A->comm ? needs_host(solver) : !spry_runs_alone(solver)) return 1;
  const int64_t rows = A->comm ? A->partitions[0]->largest_count : spry_mat_rows(A);
  const int64_t fitting = INT32_MAX / (rows > 0 ? rows : 1);
  const int64_t most = fitting < SPRY_MAX_BLOCK ? fitting : SPRY_MAX_BLOCK;
  const int64_t panels = (columns + most - 1) / most;
  return (int)((columns + panels - 1) / panels);
}

spry_status spry_fit_panel(spry_solver *solver, int64_t columns) {
  const int width = width_for(solver, columns);
  if (width == solver->block.count) return SPRY_OK;
  spry_drop_panel(solver);
  const spry_status status = build(solver, width);
  if (status != SPRY_OK) spry_drop_panel(solver);
  return status;
}
