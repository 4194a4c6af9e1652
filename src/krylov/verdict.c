/* After each cycle: whether the solve has converged, has failed, or goes on. */
#include "krylov/solver.h"

/* What is left of the true residual after a cycle that has gained: one whose recurrence reached the
 * target, and one that merely ran its length. */
static const double after_claim = 0.9, after_restart = 1 - 1e-6;

static bool has_gained(const spry_method *method, const spry_job *job) {
  const bool has_drifted = method->resume && job->cycle_end == SPRY_LIMIT;
  const double share = spry_has_claimed(job) || has_drifted ? after_claim : after_restart;
  const spry_quality *now = &job->now, *before = &job->before;
  return spry_method_norm(job->column, now) < share * spry_method_norm(job->column, before) ||
         (job->column->scaling != SPRY_ROWS_SCALED && now->gradient < share * before->gradient);
}

/* The residual of a method that restarts only falls; that of the others may rise for a while. */
static bool may_get_past_breakdown(const spry_method *method, const spry_job *job,
                                   const spry_track *t) {
  return method->survives_breakdown && t->seen.iterations > 0 &&
         job->fruitless_cycles < (method->restarts ? 1 : 4);
}

/* Why to give up on an x that has not converged, or 0 to run another cycle. */
static spry_reason failure_of(const spry_solver *solver, const spry_job *job, const spry_track *t) {
  const spry_reason end = job->cycle_end;
  if (!isfinite(job->now.norm) || !isfinite(job->now.target)) return SPRY_NON_FINITE;
  if (solver->is_stopped) return SPRY_STOPPED;
  if (end == SPRY_NON_FINITE || end == SPRY_INDEFINITE) return end;
  if (end == SPRY_BREAKDOWN && !may_get_past_breakdown(solver->method, job, t)) return end;
  if (job->column->report.iterations >= job->column->limit) return SPRY_LIMIT;
  /* Weights that follow x can rise as fast as the residual falls. */
  const bool is_reweighed = job->column->scaling == SPRY_ROWS_SCALED && job->column->weighs_terms;
  return end != SPRY_BREAKDOWN && job->fruitless_cycles > 2 * is_reweighed ? SPRY_STAGNATION : 0;
}

/* The history starts with the guess, unless that is all of it. */
static spry_status write_report(const spry_solver *solver, const spry_job *job,
                                spry_reason reason) {
  spry_rhs *column = job->column;
  spry_report *report = &column->report;
  report->reason = reason;
  report->converged = reason == SPRY_TOLERANCE || reason == SPRY_LEAST_SQUARES;
  report->error = job->now.error;
  report->residual = column->b_norm == 0 ? job->now.norm : job->now.norm / column->b_norm;
  if (!reason && report->iterations == 0 && column->history.count > 0) return SPRY_OK;
  column->history.count = report->iterations;
  return spry_series_add(spry_solver_context(solver), &column->history, report->residual);
}

/* Whether the user chose the iteration to stop at, by a monitor or by leaving no other way to end.
 */
static bool ends_on_request(const spry_solver *solver, spry_reason failure) {
  return failure == SPRY_STOPPED ||
         (failure == SPRY_LIMIT && solver->options.rtol == 0 && solver->options.atol == 0);
}

/* The best x so far goes on to the next system. */
static spry_status change_scaling(spry_solver *solver, int track) {
  spry_job *job = &solver->desks[track].job;
  job->column->next_scaling = spry_next_scaling(solver, job);
  job->column->has_tried[job->column->scaling] |= job->now.size <= job->now.target;
  SPRY_TRY(spry_return_to_best(solver, track, SPRY_STAGNATION));
  return write_report(solver, job, SPRY_STAGNATION);
}

/* Only an elaborate preconditioner or single precision can be to blame for what rounding does to a
 * solve. */
static spry_status give_up(spry_solver *solver, int track, spry_reason failure) {
  spry_job *job = &solver->desks[track].job;
  spry_rhs *column = job->column;
  column->is_past_help =
      !isfinite(column->first_norm) || (failure == SPRY_STAGNATION && spry_has_claimed(job) &&
                                        spry_is_plain(&solver->system) && !spry_is_mixed(solver));
  column->has_tried[column->scaling] |= !spry_is_mixed(solver);
  column->next_scaling = spry_next_scaling(solver, job);
  const bool is_at_floor =
      failure == SPRY_STAGNATION && spry_has_claimed(job) && !spry_wants_scaling(solver, job);
  spry_reason success = spry_last_word(solver, job, is_at_floor);
  if (!success && !ends_on_request(solver, failure)) {
    SPRY_TRY(spry_return_to_best(solver, track, failure));
    success = spry_last_word(solver, job, is_at_floor);
  }
  return write_report(solver, job, success ? success : failure);
}

spry_status spry_judge(spry_solver *solver, int track) {
  spry_desk *desk = &solver->desks[track];
  spry_job *job = &desk->job;
  const spry_track *t = &solver->panel.tracks[track];
  job->before = job->now;
  SPRY_TRY(spry_assess(solver, desk, job->x, job->x_norm, desk->full[SPRY_R], &job->now));
  const spry_reason success = spry_convergence(solver, job);
  job->resumes =
      !success && spry_is_mixed(solver) && spry_can_resume(solver->method, job, &t->seen);
  job->fruitless_cycles = !job->cycle_end || job->resumes || has_gained(solver->method, job)
                              ? 0
                              : job->fruitless_cycles + 1;
  const spry_reason failure = success ? 0 : failure_of(solver, job, t);
  if (job->cycle_end && (failure || !job->resumes))
    spry_estimate_condition(&desk->lanczos, job->column);
  if (success) return write_report(solver, job, success);
  if (!ends_on_request(solver, failure)) SPRY_TRY(spry_keep_best(desk));
  if (failure) return give_up(solver, track, failure);
  return spry_wants_scaling(solver, job) ? change_scaling(solver, track)
                                         : write_report(solver, job, 0);
}
