/* Runs a cycle's iterations in batches, between which the host looks at the scalars. Steps that are
 * issued after the stop change nothing, so the count is exact. */
#include "solver/solver.h"

enum { USUAL_BATCH = 16 };

typedef struct {
  spry_solver *solver;
  int step, length;
} batch;

/* A look costs some 15 microseconds, and an iteration past the stop may cost its products, unless
 * the batch is one kernel. */
static int batch_length(const spry_solver *solver) {
  const spry_system *system = &solver->system;
  if (!spry_runs_alone(solver)) return 1;
  if (solver->options.batch > 0) return (int)solver->options.batch;
  if (spry_mat_side(system->A) == SPRY_ON_HOST) return 1;
  const bool is_dear = !spry_is_plain(system);
  const spry_plan *plan = spry_mat_product_plan(system->A);
  if (solver->method->iterate_at_once && !is_dear && plan && plan->holds_cg) return SPRY_MAX_BATCH;
  const int64_t entries = is_dear ? 1 << 22 : 1 << 29, most = is_dear ? 4 : USUAL_BATCH;
  const int64_t length = entries / (system->A->shape.nnz + 1);
  return (int)(length < 1 ? 1 : length < most ? length : most);
}

/* A replay sets no flags, so every vector must stay on the device. A monitor may have changed a
 * matrix. */
static bool can_replay(const spry_solver *solver) {
  const spry_context *ctx = spry_solver_context(solver);
  const spry_rhs_state *state = &solver->work[0].state;
  const spry_side side =
      spry_common_side(spry_mat_side(solver->system.A),
                       spry_common_side(spry_vec_side(state->b), spry_vec_side(state->x)));
  return solver->options.replay && spry_runs_alone(solver) && side == SPRY_ON_DEVICE &&
         ctx->on[side].backend->graphs.capture && spry_is_current(solver);
}

static spry_status issue(void *data) {
  const batch *b = data;
  const spry_method *method = b->solver->method;
  spry_krylov_block *block = &b->solver->block;
  bool has_run = false;
  if (method->iterate_at_once && block->count == 1)
    SPRY_TRY(method->iterate_at_once(block->states, b->length, &has_run));
  for (int step = b->step; !has_run && step < b->step + b->length; step++)
    SPRY_TRY(block->count > 1 ? method->iterate_block(block)
                              : method->iterate(block->states, step % b->solver->system.period));
  return SPRY_OK;
}

static spry_status replay(batch *b) {
  spry_device *device = &spry_solver_context(b->solver)->on[SPRY_ON_DEVICE];
  spry_graph *graph =
      &b->solver->graphs[b->solver->scales.in_use * b->solver->system.period + b->step];
  if (!graph->has_run) {
    SPRY_TRY(issue(b));
    graph->has_run = true;
    return SPRY_OK;
  }
  if (!graph->is_made) SPRY_TRY(device->backend->graphs.capture(device, issue, b, &graph->graph));
  graph->is_made = true;
  if (!graph->graph) return issue(b);
  device->counters->replays++;
  return device->backend->graphs.replay(device, graph->graph);
}

static spry_status take_log(spry_solver *solver, spry_rhs_work *work, const spry_scalars *seen,
                            int64_t from) {
  spry_context *ctx = spry_solver_context(solver);
  spry_rhs_state *state = &work->state;
  spry_rhs *column = state->column;
  const double b_norm =
      column->scaling == SPRY_ROWS_SCALED ? column->added[SPRY_SCALED_NORM].b_norm : column->b_norm;
  for (int64_t i = from; i < seen->iterations; i++) {
    const spry_log_entry *entry = &seen->log[i % SPRY_MAX_BATCH];
    column->report.iterations++;
    SPRY_TRY(spry_series_add(ctx, &column->history, entry->norm * (state->unit / b_norm)));
    if (entry->norm * state->unit < state->lowest) {
      state->lowest = entry->norm * state->unit;
      state->lowest_at = i + 1;
    }
    if (!spry_builds_lanczos(solver) || i >= spry_expected_iterations(solver)) continue;
    SPRY_TRY(spry_series_add(ctx, &work->lanczos, entry->alpha));
    SPRY_TRY(spry_series_add(ctx, &work->lanczos, entry->beta));
  }
  return SPRY_OK;
}

/* Ranks look after every iteration, but must share a monitor's answer, so they ask less often. */
static spry_status consult_monitor(spry_solver *solver, const spry_rhs *column, bool has_ended) {
  spry_comm *comm = solver->system.A->comm;
  const int64_t iteration = column->report.iterations;
  const int64_t interval = solver->options.batch > 0 ? solver->options.batch : USUAL_BATCH;
  if (solver->is_stopped ||
      (comm && !(solver->is_watched && (has_ended || iteration % interval == 0))))
    return SPRY_OK;
  solver->is_stopped =
      solver->monitor && solver->monitor(solver->monitor_data, column - solver->columns, iteration,
                                         spry_values_in(&column->history)[iteration]);
  return spry_allreduce_or(comm, &solver->is_stopped);
}

static spry_status look(spry_solver *solver, int lane) {
  spry_krylov_state *krylov = &solver->block.states[lane];
  spry_rhs_work *work = &solver->work[lane];
  const int64_t logged = krylov->seen.iterations;
  SPRY_TRY(spry_mirror_store(&krylov->scalars, 0, sizeof krylov->seen, &krylov->seen, NULL));
  SPRY_TRY(take_log(solver, work, &krylov->seen, logged));
  if (!krylov->seen.stop && spry_has_moving_target(solver))
    SPRY_TRY(spry_test_moving_target(solver, lane));
  return krylov->seen.iterations > logged
             ? consult_monitor(solver, work->state.column, krylov->seen.stop)
             : SPRY_OK;
}

/* The most iterations that any track may still need. */
static int64_t iterations_left(const spry_solver *solver) {
  int64_t left = 0;
  for (int i = 0; i < solver->block.count && !solver->is_stopped; i++) {
    const spry_scalars *seen = &solver->block.states[i].seen;
    if (!seen->stop && seen->limit - seen->iterations > left) left = seen->limit - seen->iterations;
  }
  return left;
}

spry_status spry_start_method(spry_solver *solver, int lane) {
  spry_krylov_state *krylov = &solver->block.states[lane];
  SPRY_TRY(spry_mirror_load(&krylov->scalars, 0, sizeof krylov->seen, &krylov->seen, NULL));
  if (krylov->seen.stop) return SPRY_OK;
  SPRY_TRY(SPRY_CLEAR(krylov->work[SPRY_D]));
  if (solver->work[lane].state.resumes) return solver->method->resume(krylov);
  return solver->method->start ? solver->method->start(krylov) : SPRY_OK;
}

spry_status spry_iterate_once(spry_solver *solver, int lane) {
  spry_krylov_state *krylov = &solver->block.states[lane];
  SPRY_TRY(solver->method->iterate(krylov, (int)(krylov->seen.iterations % solver->system.period)));
  return spry_mirror_store(&krylov->scalars, 0, sizeof krylov->seen, &krylov->seen, NULL);
}

spry_status spry_iterate(spry_solver *solver) {
  spry_krylov_block *block = &solver->block;
  const int period = solver->system.period, usual = batch_length(solver);
  for (int i = 0; i < block->count; i++) SPRY_TRY(spry_start_method(solver, i));
  batch b = {.solver = solver};
  for (int64_t left; (left = iterations_left(solver)) > 0; b.step = (b.step + b.length) % period) {
    const int full = solver->method->restarts && period - b.step < usual ? period - b.step : usual;
    b.length = left < full ? (int)left : full;
    SPRY_TRY(b.length == full && can_replay(solver) ? replay(&b) : issue(&b));
    for (int i = 0; i < block->count; i++)
      if (!block->states[i].seen.stop) SPRY_TRY(look(solver, i));
  }
  return SPRY_OK;
}
