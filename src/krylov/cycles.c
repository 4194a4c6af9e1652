/* A solve is a series of cycles. Each recomputes the residual r = b - A x, scales it to a norm near
 * 1, lets the method solve A d = r from d = 0, and adds d to x. So a method never sees the user's
 * vectors or the scale of b, and only a recomputed residual can end a solve as converged. In
 * mixed precision, r is rounded on its way to the method. */
#include "kernels/norm.h"
#include "krylov/solver.h"
#include "matrix/single.h"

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
  spry_mat *A = spry_true_matrix(solver);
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

/* Leaves the track's r scaled, if a cycle may follow. One that resumes keeps its direction's scale.
 */
static spry_status measure(spry_solver *solver, spry_desk *desk, spry_track *t) {
  spry_job *job = &desk->job;
  spry_vec *r = desk->full[SPRY_R], *gradient = desk->full[SPRY_D];
  const bool is_mixed = spry_is_mixed(solver);
  SPRY_TRY(recompute_residual(solver, job, r));
  if (!isfinite(job->norm) || job->size <= job->target) return SPRY_OK;
  job->resumes = is_mixed && spry_can_resume(solver->method, job, &t->seen);
  if (!job->resumes) job->unit = unit_for(r->type, job->norm);
  if (is_mixed) return spry_cast_vector(1 / job->unit, r, t->work[SPRY_R]);
  SPRY_TRY(spry_vec_rescale(spry_real(1 / job->unit), r));
  if (!spry_is_least_squares(solver)) return SPRY_OK;
  job->previous_gradient = job->gradient;
  SPRY_TRY(spry_product_of(SPRY_OP_H, spry_true_matrix(solver), r, gradient));
  SPRY_TRY(spry_vec_norm(solver->system.A->comm, gradient, &job->gradient));
  job->gradient /= job->norm / job->unit;
  return SPRY_OK;
}

static bool has_claimed(const spry_job *job) {
  return job->cycle_end == SPRY_TOLERANCE || job->cycle_end == SPRY_LEAST_SQUARES;
}

static bool has_gained(const spry_method *method, const spry_job *job) {
  const bool has_drifted = method->resume && job->cycle_end == SPRY_LIMIT;
  const double share = has_claimed(job) || has_drifted ? after_claim : after_restart;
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
static spry_status undo_if_worse(spry_solver *solver, spry_desk *desk) {
  spry_job *job = &desk->job;
  if (!solver->method->restarts || !job->has_moved || job->norm <= job->previous_norm)
    return SPRY_OK;
  SPRY_TRY(spry_vec_copy(desk->full[SPRY_D], job->x));
  return recompute_residual(solver, job, desk->full[SPRY_R]);
}

static spry_status judge(spry_solver *solver, spry_desk *desk, spry_track *t) {
  spry_job *job = &desk->job;
  spry_rhs *column = job->column;
  SPRY_TRY(measure(solver, desk, t));
  job->fruitless_cycles = !job->cycle_end || job->resumes || has_gained(solver->method, job)
                              ? 0
                              : job->fruitless_cycles + 1;
  const spry_reason reason = column->report.reason = verdict(solver, job, t);
  column->report.converged = reason == SPRY_TOLERANCE || reason == SPRY_LEAST_SQUARES;
  if (reason && !column->report.converged) SPRY_TRY(undo_if_worse(solver, desk));
  if (job->cycle_end && (reason || !job->resumes)) spry_estimate_condition(&desk->lanczos, column);
  /* Only an elaborate preconditioner or single precision can be to blame for what rounding does to
   * a solve. */
  column->is_past_help =
      !isfinite(column->first_norm) || (reason == SPRY_STAGNATION && has_claimed(job) &&
                                        spry_is_plain(&solver->system) && !spry_is_mixed(solver));
  return SPRY_OK;
}

static spry_scalars first_scalars(const spry_solver *solver, spry_job *job) {
  if (!spry_is_running(job)) return (spry_scalars){.stop = SPRY_STOPPED};
  const bool is_single = spry_is_single(solver->system.A->shape.type);
  const double epsilon = is_single ? FLT_EPSILON : DBL_EPSILON;
  const double underflow = is_single ? 1e-30 : 1e-140; /* of the residual, or of its square */
  const int64_t period = solver->system.period,
                left = job->column->limit - job->column->report.iterations;
  /* After a near miss, rounding will take its share again. */
  job->aim = has_claimed(job) && !job->resumes ? 0.5 : 1;
  return (spry_scalars){
      .norm = job->norm / job->unit,
      .target = fmax(job->aim * spry_target_for(solver, job->column, 0) / job->unit, underflow),
      .slope = fmax(job->aim * slope_of(solver), epsilon * solver->matrix_norm),
      .epsilon = epsilon,
      .limit = solver->method->restarts && period < left ? period : left,
      .period = (int32_t)period};
}

/* The method's own scalars stay, and its count goes on. x has taken the step that was owed. */
static spry_scalars resumed_scalars(spry_scalars s, const spry_scalars *first) {
  s.norm = first->norm;
  s.target = first->target;
  s.limit = s.iterations + first->limit;
  s.owed = s.k[SPRY_ALPHA] = spry_real(0);
  s.stop = 0;
  return s;
}

static spry_status begin_cycle(spry_solver *solver, spry_desk *desk, spry_track *t) {
  const spry_scalars first = first_scalars(solver, &desk->job);
  const bool resumes = !first.stop && desk->job.resumes;
  t->seen = resumes ? resumed_scalars(t->seen, &first) : first;
  if (spry_is_mixed(solver)) spry_shorten_to_leg(solver->method, &t->seen);
  const int64_t room = spry_builds_lanczos(solver) ? 2 * spry_expected_iterations(solver) : 0;
  return resumes ? SPRY_OK : spry_series_restart(spry_solver_context(solver), &desk->lanczos, room);
}

static spry_status find_correction(const spry_solver *solver, spry_track *t, spry_vec **d) {
  *d = t->work[SPRY_D];
  return solver->method->correction ? solver->method->correction(t, d) : SPRY_OK;
}

spry_status spry_foresee(spry_solver *solver, int track, spry_vec **d, double *x_norm) {
  const spry_desk *desk = &solver->desks[track];
  const spry_job *job = &desk->job;
  SPRY_TRY(find_correction(solver, &solver->panel.tracks[track], d));
  if (spry_is_mixed(solver)) {
    SPRY_TRY(spry_cast_vector(1, *d, desk->full[SPRY_D]));
    *d = desk->full[SPRY_D];
  }
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  const spry_vec_sweep squares = {
      SPRY_SWEEP_shifted_squares, {job->x, *d}, .k = {spry_real(job->unit)}};
  SPRY_TRY(spry_vec_run(&squares, solver->system.A->comm, sums));
  *x_norm = spry_norm_of_squares(sums);
  return SPRY_OK;
}

static spry_status move_x(spry_solver *solver, int track) {
  spry_desk *desk = &solver->desks[track];
  spry_job *job = &desk->job;
  spry_vec *d;
  double x_norm;
  SPRY_TRY(spry_foresee(solver, track, &d, &x_norm));
  job->has_moved = isfinite(x_norm);
  if (!job->has_moved) return SPRY_OK;
  const spry_scalar unit = spry_real(job->unit);
  if (!solver->method->restarts) return spry_vec_combine(unit, d, spry_real(1), job->x);
  const spry_vec_sweep step = {
      SPRY_SWEEP_step_and_keep, {d, job->x, desk->full[SPRY_D]}, .k = {unit}};
  return spry_vec_run(&step, NULL, NULL);
}

/* The same in half the bytes, with no d in double precision: legs that resume are short and many.
 */
static spry_status move_x_by_single(spry_solver *solver, int track) {
  spry_job *job = &solver->desks[track].job;
  spry_vec *d;
  double d_norm;
  SPRY_TRY(find_correction(solver, &solver->panel.tracks[track], &d));
  SPRY_TRY(spry_vec_norm(solver->A->comm, d, &d_norm));
  job->has_moved = isfinite(job->unit * d_norm);
  return job->has_moved ? spry_cast_and_add(job->unit, d, job->x) : SPRY_OK;
}

/* A correction that overflowed is dropped, so that x stays as good as it was. */
static spry_status end_cycle(spry_solver *solver, int track) {
  spry_job *job = &solver->desks[track].job;
  const bool is_lean = spry_is_mixed(solver) && !solver->method->restarts;
  job->cycle_end = (spry_reason)solver->panel.tracks[track].seen.stop;
  job->has_moved = false;
  if (job->cycle_end != SPRY_NON_FINITE)
    SPRY_TRY(is_lean ? move_x_by_single(solver, track) : move_x(solver, track));
  if (!job->has_moved) job->cycle_end = SPRY_NON_FINITE;
  return SPRY_OK;
}

spry_status spry_run_jobs(spry_solver *solver) {
  for (;;) {
    bool goes_on = false;
    for (int i = 0; i < solver->panel.count; i++) {
      spry_track *t = &solver->panel.tracks[i];
      spry_desk *desk = &solver->desks[i];
      if (spry_is_running(&desk->job)) SPRY_TRY(judge(solver, desk, t));
      SPRY_TRY(begin_cycle(solver, desk, t));
      goes_on |= spry_is_running(&desk->job);
    }
    if (!goes_on) return SPRY_OK;
    SPRY_TRY(spry_iterate(solver));
    for (int i = 0; i < solver->panel.count; i++)
      if (spry_is_running(&solver->desks[i].job)) SPRY_TRY(end_cycle(solver, i));
  }
}
