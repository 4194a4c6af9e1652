/* The convergence check between batches of iterations: history, moving target and monitor. */
#include "solver/refinement.h"

static spry_status take_log(spry_refinement *loop, spry_rhs_work *work, const spry_scalars *seen,
                            int64_t from) {
  spry_context *ctx = spry_mat_context(loop->A);
  spry_rhs_state *state = &work->state;
  spry_rhs *column = state->column;
  const double b_norm =
      column->scaling == SPRY_ROWS_SCALED ? column->added[SPRY_SCALED_NORM].b_norm : column->b_norm;
  for (int64_t k = from; k < seen->iterations; k++) {
    const spry_log_entry *entry = &seen->log[k % SPRY_MAX_BATCH];
    column->report.iterations++;
    SPRY_TRY(spry_series_add(ctx, &column->history, entry->norm * (state->unit / b_norm)));
    if (entry->norm * state->unit < state->lowest) {
      state->lowest = entry->norm * state->unit;
      state->lowest_at = k + 1;
    }
    if (spry_builds_lanczos(loop) && k < spry_expected_iterations(loop))
      SPRY_TRY(spry_extend_lanczos(ctx, &work->lanczos, entry));
  }
  return SPRY_OK;
}

/* Ranks check after every iteration, but must share a monitor's answer, so they ask less often. */
static spry_status consult_monitor(spry_refinement *loop, const spry_rhs *column, bool has_ended) {
  spry_comm *comm = loop->A->comm;
  const int64_t iteration = column->report.iterations;
  const int64_t interval = loop->options.batch > 0 ? loop->options.batch : SPRY_USUAL_BATCH;
  if (loop->is_stopped || (comm && !(loop->is_watched && (has_ended || iteration % interval == 0))))
    return SPRY_OK;
  loop->is_stopped = loop->monitor && loop->monitor(loop->monitor_data, column->number, iteration,
                                                    spry_values_in(&column->history)[iteration]);
  return spry_allreduce_or(comm, &loop->is_stopped);
}

/* Takes in a right-hand side's iterations past those that are logged. */
static spry_status check(spry_refinement *loop, int i, int64_t logged) {
  const spry_scalars *seen = &loop->iteration.block.states[i].seen;
  if (seen->iterations > logged) SPRY_TRY(take_log(loop, &loop->work[i], seen, logged));
  if (!seen->stop && spry_has_moving_target(loop)) SPRY_TRY(spry_test_moving_target(loop, i));
  return seen->iterations > logged ? consult_monitor(loop, loop->work[i].state.column, seen->stop)
                                   : SPRY_OK;
}

/* A monitor may have changed a matrix. */
static bool may_replay(const spry_refinement *loop) {
  const spry_rhs_state *state = &loop->work[0].state;
  return loop->options.replay && spry_is_current(loop) &&
         spry_common_side(spry_vec_side(state->b), spry_vec_side(state->x)) == SPRY_ON_DEVICE;
}

spry_status spry_iterate(spry_refinement *loop) {
  spry_iteration *it = &loop->iteration;
  spry_krylov_state *states = it->block.states;
  for (int i = 0; i < it->block.count; i++)
    SPRY_TRY(spry_start_method(it, &states[i], loop->work[i].state.resumes));
  while (!loop->is_stopped && spry_iterations_left(it) > 0) {
    int64_t logged[SPRY_MAX_BLOCK];
    for (int i = 0; i < SPRY_MAX_BLOCK; i++) logged[i] = states[i].seen.iterations;
    SPRY_TRY(spry_run_batch(it, (int)loop->options.batch, may_replay(loop)));
    for (int i = 0; i < it->block.count; i++) SPRY_TRY(check(loop, i, logged[i]));
  }
  return SPRY_OK;
}
