/* After each refinement step: whether the solve has converged, has failed, or goes on. */
#include "solver/refinement.h"

/* A step has made progress if it leaves less than this share of the true residual: one whose
 * recurrence reached the target, and one that merely ran its length. */
static const double after_claim = 0.9, after_restart = 1 - 1e-6;

static bool has_gained(const spry_method *method, const spry_rhs_state *state) {
  const bool has_drifted = method->resume && state->step_end == SPRY_LIMIT;
  const double share = spry_has_claimed(state) || has_drifted ? after_claim : after_restart;
  const spry_quality *now = &state->now, *before = &state->before;
  return spry_method_norm(state->column, now) < share * spry_method_norm(state->column, before) ||
         (state->column->scaling != SPRY_ROWS_SCALED && now->gradient < share * before->gradient);
}

/* The residual of a method that restarts only falls; that of the others may rise for a while. */
static bool may_get_past_breakdown(const spry_method *method, const spry_rhs_state *state,
                                   const spry_krylov_state *krylov) {
  return method->survives_breakdown && krylov->seen.iterations > 0 &&
         state->fruitless_steps < (method->restarts ? 1 : 4);
}

/* Why to give up on an x that has not converged, or 0 to run another step. */
static spry_reason failure_of(const spry_refinement *loop, const spry_rhs_state *state,
                              const spry_krylov_state *krylov) {
  const spry_reason end = state->step_end;
  if (!isfinite(state->now.norm) || !isfinite(state->now.target)) return SPRY_NON_FINITE;
  if (loop->is_stopped) return SPRY_STOPPED;
  if (end == SPRY_NON_FINITE || end == SPRY_INDEFINITE) return end;
  if (end == SPRY_BREAKDOWN && !may_get_past_breakdown(loop->iteration.method, state, krylov))
    return end;
  if (state->column->report.iterations >= state->column->limit) return SPRY_LIMIT;
  /* Weights that follow x can rise as fast as the residual falls. */
  const bool is_reweighed =
      state->column->scaling == SPRY_ROWS_SCALED && state->column->weighs_terms;
  return end != SPRY_BREAKDOWN && state->fruitless_steps > 2 * is_reweighed ? SPRY_STAGNATION : 0;
}

/* The history starts with the guess, unless that is all of it. */
static spry_status write_report(const spry_refinement *loop, const spry_rhs_state *state,
                                spry_reason reason) {
  spry_rhs *column = state->column;
  spry_report *report = &column->report;
  const spry_quality *q = &state->now;
  column->misses_range = reason == SPRY_TOLERANCE && q->misses_range;
  if (reason == SPRY_LEAST_SQUARES ? loop->needs_solution
                                   : column->misses_range && !loop->null.is_declared)
    reason = SPRY_INCONSISTENT;
  report->reason = reason;
  report->converged = reason == SPRY_TOLERANCE || reason == SPRY_LEAST_SQUARES;
  const double b_norm = column->b_norm == 0 ? 1 : column->b_norm;
  report->error = reason == SPRY_INCONSISTENT ? fmax(q->error, q->whole_error) : q->error;
  report->residual = hypot(q->norm, q->removed) / b_norm;
  report->removed =
      reason == SPRY_INCONSISTENT && !column->misses_range ? report->residual : q->removed / b_norm;
  if (!reason && report->iterations == 0 && column->history.count > 0) return SPRY_OK;
  column->history.count = report->iterations;
  return spry_series_add(spry_mat_context(loop->A), &column->history, report->residual);
}

/* The best x so far goes on to the next system. */
static spry_status change_scaling(spry_refinement *loop, int i) {
  spry_rhs_state *state = &loop->work[i].state;
  state->column->next_scaling = spry_next_scaling(loop, state);
  state->column->has_tried[state->column->scaling] |= state->now.size <= state->now.target;
  SPRY_TRY(spry_return_to_best(loop, i, SPRY_STAGNATION));
  return write_report(loop, state, SPRY_STAGNATION);
}

/* A floor that is a large share of b is the sign of a singular matrix instead. Of a callback, no
 * terms are known, and only an elaborate preconditioner can be to blame for what rounding does. */
static spry_status blame_rounding(const spry_refinement *loop, spry_rhs_work *work) {
  spry_rhs *column = work->state.column;
  double floor;
  column->is_at_floor = spry_is_plain(&loop->iteration.system);
  if (!spry_has_entries(loop->A)) return SPRY_OK;
  SPRY_TRY(spry_find_floor(loop, work, &floor));
  column->is_at_floor = work->state.now.norm <= floor &&
                        work->state.now.error < 64 * cbrt(spry_epsilon_of(loop->A->shape.type));
  return SPRY_OK;
}

static spry_status give_up(spry_refinement *loop, int i, spry_reason failure) {
  spry_rhs_state *state = &loop->work[i].state;
  spry_rhs *column = state->column;
  const bool has_stalled = failure == SPRY_STAGNATION && spry_has_claimed(state);
  if (has_stalled && !spry_is_mixed(loop)) SPRY_TRY(blame_rounding(loop, &loop->work[i]));
  column->is_past_help = column->is_at_floor || !isfinite(column->first_norm);
  column->has_tried[column->scaling] |= !spry_is_mixed(loop);
  column->next_scaling = spry_next_scaling(loop, state);
  const bool is_at_floor = has_stalled && !spry_wants_scaling(loop, state);
  spry_reason success = spry_last_word(loop, state, is_at_floor);
  if (!success && !spry_ends_on_request(loop, failure)) {
    SPRY_TRY(spry_return_to_best(loop, i, failure));
    success = spry_last_word(loop, state, is_at_floor);
  }
  return write_report(loop, state, success ? success : failure);
}

spry_status spry_judge(spry_refinement *loop, int i) {
  spry_rhs_work *work = &loop->work[i];
  spry_rhs_state *state = &work->state;
  const spry_krylov_state *krylov = &loop->iteration.block.states[i];
  state->before = state->now;
  SPRY_TRY(spry_assess(loop, work, state->x, state->x_norm, work->full[SPRY_R], &state->now));
  const spry_reason success = spry_convergence(loop, state);
  state->resumes = !success && spry_is_mixed(loop) &&
                   spry_can_resume(loop->iteration.method, state, &krylov->seen);
  state->fruitless_steps =
      !state->step_end || state->resumes || has_gained(loop->iteration.method, state)
          ? 0
          : state->fruitless_steps + 1;
  const spry_reason failure = success ? 0 : failure_of(loop, state, krylov);
  if (state->step_end && (failure || !state->resumes))
    spry_estimate_condition(&work->lanczos, state->column);
  if (success) return write_report(loop, state, success);
  if (!spry_ends_on_request(loop, failure)) SPRY_TRY(spry_keep_best(work));
  if (failure) return give_up(loop, i, failure);
  return spry_wants_scaling(loop, state) ? change_scaling(loop, i) : write_report(loop, state, 0);
}
