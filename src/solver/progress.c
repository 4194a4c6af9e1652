/* The convergence check between batches of iterations: history, moving target, monitor and pace. */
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

static double least_of(const double *history, int64_t from, int64_t to) {
  double least = HUGE_VAL;
  for (int64_t k = from + 1; k <= to; k++) least = fmin(least, history[k]);
  return least;
}

/* The pace at the iteration for which a review is due. The rate is that between the second quarter
 * and the last, since a residual may rise at first, and swing at any time. */
static spry_pace pace_of(const spry_refinement *loop, int i) {
  const spry_rhs_state *state = &loop->work[i].state;
  const spry_scalars *seen = &loop->iteration.block.states[i].seen;
  const double *history = spry_values_in(&state->column->history) + state->first_iteration;
  const int64_t latest = state->column->report.iterations - state->first_iteration;
  const int64_t done = state->next_review - state->first_iteration;
  const double early = least_of(history, done / 4, done / 2);
  const double late = least_of(history, done - done / 4, done);
  const double target = history[latest] * seen->target / seen->norm;
  const double needed = log(late / target) / (log(early / late) / ((double)done / 2));
  return (spry_pace){done, loop->options.maxit - state->next_review,
                     needed >= 0 && needed < 1e15 ? needed : 1e15};
}

/* A method goes on after a breakdown, and may circle from one to the next within each batch. */
static bool goes_on(const spry_krylov_state *krylov) {
  return !krylov->seen.stop || krylov->seen.stop == SPRY_BREAKDOWN;
}

/* Reviews fall on the same iterations whatever the batches are, so that the choice is the same on
 * any backend and any number of devices. The right-hand sides of a block share their method, so
 * they all stop. */
static spry_status review(spry_refinement *loop) {
  spry_krylov_block *block = &loop->iteration.block;
  bool gives_up = false;
  for (int i = 0; i < block->count && !gives_up; i++) {
    spry_rhs_state *state = &loop->work[i].state;
    while (!gives_up && goes_on(&block->states[i]) &&
           state->next_review <= state->column->report.iterations) {
      const spry_pace pace = pace_of(loop, i);
      const int64_t batches = (pace.done / 4 + SPRY_USUAL_BATCH - 1) / SPRY_USUAL_BATCH;
      state->next_review += batches * SPRY_USUAL_BATCH;
      state->column->needed = pace.needed;
      SPRY_TRY(loop->review(loop->review_data, pace, &gives_up));
    }
  }
  loop->is_too_slow |= gives_up;
  for (int i = 0; i < block->count && gives_up; i++) {
    spry_rhs *column = loop->work[i].state.column;
    if (!goes_on(&block->states[i])) continue;
    if (!block->states[i].seen.stop) block->states[i].seen.stop = SPRY_LIMIT;
    column->limit = column->report.iterations;
  }
  return SPRY_OK;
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
  const bool is_on_trial = loop->can_fall_back && !loop->lag.is_lagging && !spry_is_mixed(loop) &&
                           !spry_ends_on_request(loop, SPRY_LIMIT);
  for (int i = 0; i < it->block.count; i++)
    SPRY_TRY(spry_start_method(it, &states[i], loop->work[i].state.resumes));
  while (!loop->is_stopped && spry_iterations_left(it) > 0) {
    int64_t logged[SPRY_MAX_BLOCK];
    for (int i = 0; i < SPRY_MAX_BLOCK; i++) logged[i] = states[i].seen.iterations;
    SPRY_TRY(spry_run_batch(it, (int)loop->options.batch, may_replay(loop)));
    for (int i = 0; i < it->block.count; i++) SPRY_TRY(check(loop, i, logged[i]));
    if (is_on_trial) SPRY_TRY(review(loop));
  }
  return SPRY_OK;
}
