/* The memory in which a method runs. */
#include "krylov/solver.h"

#include <stdlib.h>

/* Whether each iteration needs the host, for more than sums between ranks. */
static bool needs_host(const spry_solver *solver) {
  const spry_mat *A = solver->system.A, *M = solver->system.M;
  return A->action.calls_user || (M && M->action.calls_user) || spry_has_moving_target(solver);
}

bool spry_runs_alone(const spry_solver *solver) {
  const spry_mat *A = solver->system.A, *M = solver->system.M;
  return !A->comm && !needs_host(solver) &&
         (!M || (!M->comm && spry_mat_side(M) == spry_mat_side(A)));
}

void spry_drop_recordings(spry_solver *solver) {
  spry_device *device = &spry_solver_context(solver)->on[SPRY_ON_DEVICE];
  const int64_t count = solver->recordings ? SPRY_SCALINGS * (int64_t)solver->system.period : 0;
  for (int64_t k = 0; k < count; k++) {
    if (solver->recordings[k].graph)
      device->backend->drop_recording(device, solver->recordings[k].graph);
    solver->recordings[k] = (spry_recording){0};
  }
}

static void drop_track(spry_solver *solver, spry_track *t, spry_desk *desk) {
  spry_context *ctx = spry_solver_context(solver);
  for (int64_t j = 0; t->work && j < solver->vectors; j++) spry_vec_destroy(t->work[j]);
  free(t->work);
  if (t->scalars.ctx) spry_mirror_free(&t->scalars);
  spry_free(spry_host(ctx), &t->spare);
  spry_series_free(ctx, &desk->lanczos);
  spry_vec **const pairs[] = {desk->full, desk->trial, desk->probe, desk->staged};
  for (int j = 0; j < 8; j++) spry_vec_destroy(pairs[j / 2][j % 2]);
  spry_vec_destroy(desk->best);
  spry_vec_destroy(desk->weights);
  *desk = (spry_desk){0};
}

void spry_drop_panel(spry_solver *solver) {
  spry_panel *panel = &solver->panel;
  spry_drop_recordings(solver);
  free(solver->recordings);
  solver->recordings = NULL;
  for (int i = 0; i < panel->count; i++) drop_track(solver, &panel->tracks[i], &solver->desks[i]);
  for (int j = 0; j < 2; j++) spry_vec_destroy(panel->blocks[j]);
  *panel = (spry_panel){0};
}

static spry_status add_vector(spry_solver *solver, int track, int64_t j, spry_vec **x) {
  const spry_mat *A = solver->system.A;
  const int64_t own = j - SPRY_FIRST_OWN_VECTOR, rows = spry_mat_rows(A);
  if (solver->panel.count > 1 && own >= 0)
    return spry_vec_slice(solver->panel.blocks[own], track * rows, rows, x);
  SPRY_TRY(spry_mat_vector_of(A, j == SPRY_R || own == 0 ? rows : spry_mat_cols(A), x));
  /* A short solve does not reach the end of a basis, and a later one must not allocate. */
  return solver->method->restarts ? spry_vec_fill(*x, 0) : SPRY_OK;
}

static spry_status furnish_desk(const spry_solver *solver, const spry_track *t, spry_desk *desk) {
  const spry_mat *A = spry_true_matrix(solver);
  for (int j = SPRY_D; j <= SPRY_R; j++) {
    const int64_t size = t->work[j]->size;
    SPRY_TRY(spry_is_mixed(solver) ? spry_mat_vector_of(A, size, &desk->full[j])
                                   : spry_vec_slice(t->work[j], 0, size, &desk->full[j]));
    SPRY_TRY(spry_mat_vector_of(A, size, &desk->trial[j]));
    spry_vec *lent = t->work[SPRY_FIRST_OWN_VECTOR + (j == SPRY_D)];
    SPRY_TRY(spry_is_least_squares(solver) ? spry_vec_slice(lent, 0, size, &desk->probe[j])
                                           : spry_mat_vector_of(A, size, &desk->probe[j]));
  }
  SPRY_TRY(spry_mat_work_vector(A, &desk->weights));
  SPRY_TRY(spry_mat_vector_of(A, spry_mat_cols(A), &desk->best));
  /* The residual often rises over a leg, and a later solve must not allocate. */
  return spry_is_mixed(solver) ? spry_vec_fill(desk->best, 0) : SPRY_OK;
}

static spry_status add_track(spry_solver *solver, int track, int64_t table) {
  spry_context *ctx = spry_solver_context(solver);
  spry_track *t = &solver->panel.tracks[track];
  const int64_t table_bytes = table * (int64_t)sizeof(spry_scalar);
  t->system = &solver->system;
  t->scalars = spry_mirror_make(ctx, (int64_t)sizeof(spry_scalars) + table_bytes);
  SPRY_TRY(spry_mirror_place(&t->scalars, spry_mat_placement(solver->system.A)));
  SPRY_TRY(spry_allocate(spry_host(ctx), table_bytes, &t->spare));
  t->work = spry_new((size_t)solver->vectors * sizeof(spry_vec *));
  if (!t->work) return SPRY_PASS(SPRY_ERR_MEMORY);
  for (int64_t j = 0; j < solver->vectors; j++) SPRY_TRY(add_vector(solver, track, j, &t->work[j]));
  return furnish_desk(solver, t, &solver->desks[track]);
}

static spry_status build(spry_solver *solver, int width) {
  const spry_method *method = solver->method;
  const spry_mat *A = solver->system.A;
  const spry_needs needs =
      method->needs ? method->needs(&solver->options) : (spry_needs){1, method->vectors, 0};
  solver->system.period = needs.period;
  solver->vectors = needs.vectors;
  solver->panel.count = width;
  solver->recordings = spry_new(SPRY_SCALINGS * (size_t)needs.period * sizeof(spry_recording));
  if (!solver->recordings) return SPRY_PASS(SPRY_ERR_MEMORY);
  for (int j = 0; j < 2 && width > 1; j++)
    SPRY_TRY(spry_mat_vector_of(A, width * spry_mat_rows(A), &solver->panel.blocks[j]));
  for (int track = 0; track < width; track++) SPRY_TRY(add_track(solver, track, needs.table));
  return SPRY_OK;
}

/* As few panels as can be, and then as even. */
static int width_for(const spry_solver *solver, int64_t columns) {
  const spry_mat *A = solver->system.A;
  if (columns < 2 || !solver->method->iterate_together || !spry_has_entries(A)) return 1;
  if (A->comm ? needs_host(solver) : !spry_runs_alone(solver)) return 1;
  const int64_t rows = A->comm ? A->partitions[0]->largest_count : spry_mat_rows(A);
  const int64_t fitting = INT32_MAX / (rows > 0 ? rows : 1);
  const int64_t most = fitting < SPRY_MAX_TRACKS ? fitting : SPRY_MAX_TRACKS;
  const int64_t panels = (columns + most - 1) / most;
  return (int)((columns + panels - 1) / panels);
}

spry_status spry_fit_panel(spry_solver *solver, int64_t columns) {
  const int width = width_for(solver, columns);
  if (width == solver->panel.count) return SPRY_OK;
  spry_drop_panel(solver);
  const spry_status status = build(solver, width);
  if (status != SPRY_OK) spry_drop_panel(solver);
  return status;
}
