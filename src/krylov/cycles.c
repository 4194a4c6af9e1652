/* A solve is a series of cycles. Each recomputes the residual r = b - A x, scales it to a norm near
 * 1, lets the method solve A d = r from d = 0, and adds d to x. So a method never sees the user's
 * vectors or the scale of b, and only a recomputed residual can end a solve as converged. */
#include "kernels/norm.h"
#include "krylov/solver.h"

#include <float.h>

/* What is left of the true residual after a cycle that has gained: one whose recurrence reached the
 * target, and one that merely ran its length. */
static const double after_claim = 0.9, after_restart = 1 - 1e-6;

static double slope_of(const spry_solver *solver) {
  return solver->options.rtol * solver->matrix_norm;
}

/* The power of two nearest below the norm that the type can hold along with its inverse. */
static double unit_for(spry_type type, double norm) {
  const double most = spry_is_single(type) ? 126 : 1022;
  return exp2(fmax(-most, fmin(most, logb(norm))));
}

static spry_status recompute_residual(spry_solver *solver, spry_job *job, spry_vec *r) {
  spry_mat *A = solver->system.A;
  spry_rhs *column = job->column;
  job->previous_norm = job->norm;
  SPRY_TRY(spry_vec_copy(job->b, r));
  SPRY_TRY(spry_mat_multiply(SPRY_OP_N, spry_real(-1), A, job->x, spry_real(1), r));
  SPRY_TRY(spry_vec_norm(A->comm, r, &job->norm));
  if (column->history.count == 0) column->first_norm = job->norm;
  SPRY_TRY(spry_apply_criterion(solver, job, r));
  column->report.residual = column->b_norm == 0 ? job->norm : job->norm / column->b_norm;
  column->history.count = column->report.iterations;
  return spry_series_add(spry_solver_context(solver), &column->history, column->report.residual);
}

/* Leaves r scaled, if a cycle may follow. */
static spry_status measure(spry_solver *solver, spry_job *job, spry_track *t) {
  spry_vec *r = t->work[SPRY_R], *gradient = t->work[SPRY_D];
  SPRY_TRY(recompute_residual(solver, job, r));
  if (!isfinite(job->norm) || job->size <= job->target) return SPRY_OK;
  job->unit = unit_for(r->type, job->norm);
  SPRY_TRY(spry_vec_rescale(spry_real(1 / job->unit), r));
  if (!spry_is_least_squares(solver)) return SPRY_OK;
  job->previous_gradient = job->gradient;
  SPRY_TRY(spry_product_of(SPRY_OP_H, solver->system.A, r, gradient));
  SPRY_TRY(spry_vec_norm(solver->system.A->comm, gradient, &job->gradient));
  job->gradient /= job->norm / job->unit;
  return SPRY_OK;
}

static bool has_claimed(const spry_job *job) {
  return job->cycle_end == SPRY_TOLERANCE || job->cycle_end == SPRY_LEAST_SQUARES;
}

static bool has_gained(const spry_job *job) {
  const double share = has_claimed(job) ? after_claim : after_restart;
  return job->norm < share * job->previous_norm || job->gradient < share * job->previous_gradient;
}

/* The residual of a method that restarts only falls; that of the others may rise for a while. */
static bool may_get_past_breakdown(const spry_method *method, const spry_job *job,
                                   const spry_track *t) {
  return method->survives_breakdown && t->seen.iterations > 0 &&
         job->fruitless_cycles < (method->restarts ? 1 : 4);
}

/* Why to stop, or 0 to run another cycle. */
static spry_reason verdict(const spry_solver *solver, const spry_job *job, const spry_track *t) {
  const spry_reason end = job->cycle_end;
  if (!isfinite(job->norm) || !isfinite(job->target)) return SPRY_NON_FINITE;
  if (job->size <= job->target) return SPRY_TOLERANCE;
  if (spry_is_least_squares(solver) && job->gradient <= slope_of(solver)) return SPRY_LEAST_SQUARES;
  if (solver->is_stopped) return SPRY_STOPPED;
  if (end == SPRY_NON_FINITE || end == SPRY_INDEFINITE) return end;
  if (end == SPRY_BREAKDOWN && !may_get_past_breakdown(solver->method, job, t)) return end;
  if (job->column->report.iterations >= job->column->limit) return SPRY_LIMIT;
  return end != SPRY_BREAKDOWN && job->fruitless_cycles > 0 ? SPRY_STAGNATION : 0;
}

/* A method that restarts makes the residual least, but rounding can make it rise without bound
 * where A or M is singular. So each of its cycles leaves the x that it started from in d. */
static spry_status undo_if_worse(spry_solver *solver, spry_job *job, spry_track *t) {
  if (!solver->method->restarts || !job->has_moved || job->norm <= job->previous_norm)
    return SPRY_OK;
  SPRY_TRY(spry_vec_copy(t->work[SPRY_D], job->x));
  return recompute_residual(solver, job, t->work[SPRY_R]);
}

static spry_status judge(spry_solver *solver, spry_job *job, spry_track *t) {
  spry_rhs *column = job->column;
  SPRY_TRY(measure(solver, job, t));
  job->fruitless_cycles = !job->cycle_end || has_gained(job) ? 0 : job->fruitless_cycles + 1;
  const spry_reason reason = column->report.reason = verdict(solver, job, t);
  column->report.converged = reason == SPRY_TOLERANCE || reason == SPRY_LEAST_SQUARES;
  if (reason && !column->report.converged) SPRY_TRY(undo_if_worse(solver, job, t));
  /* Only an elaborate preconditioner can be to blame for what rounding does to a solve. */
  column->is_past_help =
      !isfinite(column->first_norm) ||
      (reason == SPRY_STAGNATION && has_claimed(job) && spry_is_plain(&solver->system));
  return SPRY_OK;
}

static spry_scalars first_scalars(const spry_solver *solver, spry_job *job) {
  if (!spry_is_running(job)) return (spry_scalars){.stop = SPRY_STOPPED};
  const bool is_single = spry_is_single(job->x->type);
  const double epsilon = is_single ? FLT_EPSILON : DBL_EPSILON;
  const double underflow = is_single ? 1e-30 : 1e-140; /* of the residual, or of its square */
  const int64_t period = solver->system.period,
                left = job->column->limit - job->column->report.iterations;
  job->aim = has_claimed(job) ? 0.5 : 1; /* after a near miss, rounding will take its share again */
  return (spry_scalars){
      .norm = job->norm / job->unit,
      .target = fmax(job->aim * spry_target_for(solver, job->column, 0) / job->unit, underflow),
      .slope = fmax(job->aim * slope_of(solver), epsilon * solver->matrix_norm),
      .epsilon = epsilon,
      .limit = solver->method->restarts && period < left ? period : left,
      .period = (int32_t)period};
}

spry_status spry_foresee(spry_solver *solver, int track, spry_vec **d, double *x_norm) {
  spry_track *t = &solver->panel.tracks[track];
  const spry_job *job = &solver->desks[track].job;
  *d = t->work[SPRY_D];
  if (solver->method->correction) SPRY_TRY(solver->method->correction(t, d));
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  const spry_vec_sweep squares = {
      SPRY_SWEEP_shifted_squares, {job->x, *d}, .k = {spry_real(job->unit)}};
  SPRY_TRY(spry_vec_run(&squares, solver->system.A->comm, sums));
  *x_norm = spry_norm_of_squares(sums);
  return SPRY_OK;
}

static spry_status move_x(const spry_solver *solver, spry_job *job, spry_track *t, spry_vec *d) {
  const spry_scalar unit = spry_real(job->unit);
  if (!solver->method->restarts) return spry_vec_combine(unit, d, spry_real(1), job->x);
  const spry_vec_sweep step = {SPRY_SWEEP_step_and_keep, {d, job->x, t->work[SPRY_D]}, .k = {unit}};
  return spry_vec_run(&step, NULL, NULL);
}

/* A correction that overflowed is dropped, so that x stays as good as it was. */
static spry_status end_cycle(spry_solver *solver, int track) {
  spry_desk *desk = &solver->desks[track];
  spry_job *job = &desk->job;
  spry_vec *d = NULL;
  double x_norm = INFINITY;
  job->cycle_end = (spry_reason)solver->panel.tracks[track].seen.stop;
  spry_estimate_condition(&desk->lanczos, job->column);
  if (job->cycle_end != SPRY_NON_FINITE) SPRY_TRY(spry_foresee(solver, track, &d, &x_norm));
  job->has_moved = isfinite(x_norm);
  if (job->has_moved) return move_x(solver, job, &solver->panel.tracks[track], d);
  job->cycle_end = SPRY_NON_FINITE;
  return SPRY_OK;
}

spry_status spry_run_jobs(spry_solver *solver) {
  const int64_t lanczos_room =
      spry_builds_lanczos(solver) ? 2 * spry_expected_iterations(solver) : 0;
  for (;;) {
    bool goes_on = false;
    for (int i = 0; i < solver->panel.count; i++) {
      spry_track *t = &solver->panel.tracks[i];
      spry_desk *desk = &solver->desks[i];
      if (spry_is_running(&desk->job)) SPRY_TRY(judge(solver, &desk->job, t));
      SPRY_TRY(spry_series_restart(spry_solver_context(solver), &desk->lanczos, lanczos_room));
      t->seen = first_scalars(solver, &desk->job);
      goes_on |= spry_is_running(&desk->job);
    }
    if (!goes_on) return SPRY_OK;
    SPRY_TRY(spry_iterate(solver));
    for (int i = 0; i < solver->panel.count; i++)
      if (spry_is_running(&solver->desks[i].job)) SPRY_TRY(end_cycle(solver, i));
  }
}
