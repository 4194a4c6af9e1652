/* A solve is a series of cycles. Each recomputes the residual r = b - A x, scales it to a norm near
 * 1, lets the method solve A d = r from d = 0, and adds d to x. So a method never sees the user's
 * vectors or the scale of b, and only a recomputed residual can end a solve as converged. In
 * mixed precision, r is rounded on its way to the method. */
#include "kernels/norm.h"
#include "krylov/solver.h"
#include "matrix/single.h"
#include "precond/diagonal.h"

/* x += step d, and the old x stays in the desk's d. A step that overflows is taken back. */
static spry_status take_step(const spry_solver *solver, spry_desk *desk, double step, spry_vec *d) {
  spry_job *job = &desk->job;
  spry_vec *before = desk->full[SPRY_D];
  spry_scalar squares[SPRY_MAX_SUMS] = {0};
  const spry_vec_sweep sweep = {
      SPRY_SWEEP_step_and_keep, {d, job->x, before}, .k = {spry_real(step)}};
  SPRY_TRY(spry_vec_run(&sweep, solver->A->comm, squares));
  job->has_moved = isfinite(spry_norm_of_squares(squares));
  if (job->has_moved) job->x_norm = spry_norm_of_squares(squares);
  return job->has_moved ? SPRY_OK : spry_vec_copy(before, job->x);
}

/* Whether the boundary rows outweigh all else in the residual, through b or through the guess. */
static bool lacks_boundary(const spry_solver *solver, const spry_job *job, int steps) {
  const spry_rhs *column = job->column;
  const double far = pow(spry_slack_of(solver), 2);
  if (!spry_is_running(job) || job->cycle_end || !solver->scales.boundary) return false;
  if (steps == 0 && column->has_boundary && column->scaling == SPRY_ROWS_SCALED) return true;
  return solver->scales.has_penalty && job->now.norm > far * column->b_size &&
         (steps == 0 || far * job->now.norm < job->before.norm);
}

/* Gives the unknowns of the boundary rows their values, so that the method starts as it would with
 * those rows eliminated. Each step leaves a rounding of the one before. */
static spry_status impose_boundary(spry_solver *solver, int track) {
  spry_desk *desk = &solver->desks[track];
  spry_vec *r = desk->full[SPRY_R];
  for (int steps = 0; lacks_boundary(solver, &desk->job, steps); steps++) {
    SPRY_TRY(spry_scale_by(SPRY_OP_N, solver->scales.boundary, r, r));
    SPRY_TRY(take_step(solver, desk, 1, r));
    SPRY_TRY(spry_judge(solver, track));
  }
  return SPRY_OK;
}

/* What rounding leaves in a penalty's row can outweigh all other rows in the inner product of a
 * Hermitian method. It stays only once nothing else is left. */
static spry_status drop_rounding(const spry_job *job, spry_vec *weights, spry_vec *r) {
  const double share = 2 * spry_epsilon_of(r->type);
  const spry_vec_sweep drop = {
      SPRY_SWEEP_drop_rounding, {weights, job->x, r}, .k = {spry_real(share)}};
  const bool has_more =
      job->x_norm >= 0 && job->now.added[SPRY_SCALED_NORM] > 2 * share * job->x_norm;
  return has_more ? spry_vec_run(&drop, NULL, NULL) : SPRY_OK;
}

/* A cycle that resumes keeps its direction's scale. */
static spry_status scale_residual(const spry_solver *solver, spry_desk *desk, const spry_track *t) {
  spry_job *job = &desk->job;
  spry_vec *r = desk->full[SPRY_R];
  if (!job->resumes) job->unit = spry_unit_for(r->type, spry_method_norm(job->column, &job->now));
  if (spry_is_mixed(solver)) return spry_cast_vector(1 / job->unit, r, t->work[SPRY_R]);
  if (job->column->scaling == SPRY_ROWS_SCALED) {
    spry_vec *weights = spry_row_weights(solver, desk);
    if (weights == desk->weights) SPRY_TRY(spry_weigh_rows(solver, desk, job->x, weights));
    SPRY_TRY(solver->method->is_hermitian ? drop_rounding(job, weights, r)
                                          : spry_scale_by(SPRY_OP_N, weights, r, r));
  }
  return spry_vec_rescale(spry_real(1 / job->unit), r);
}

/* The gradient at which lsqr stops. On scaled rows it is of another problem than the tested one. */
static double slope_for(const spry_solver *solver, const spry_job *job, double epsilon) {
  const spry_scaling scaling = job->column->scaling;
  const double slope = scaling == SPRY_ROWS_SCALED ? solver->options.rtol : job->now.slope;
  return fmax(job->aim * slope, epsilon * (scaling == SPRY_AS_GIVEN ? solver->matrix_norm : 1));
}

static spry_scalars first_scalars(const spry_solver *solver, spry_job *job) {
  const spry_type type = solver->system.A->shape.type;
  const double underflow = spry_is_single(type) ? 1e-30 : 1e-140; /* of r, or of its square */
  const int64_t period = solver->system.period,
                left = job->column->limit - job->column->report.iterations;
  /* After a near miss, rounding will take its share again. */
  job->aim = spry_has_claimed(job) && !job->resumes ? 0.5 : 1;
  return (spry_scalars){.norm = spry_method_norm(job->column, &job->now) / job->unit,
                        .target =
                            fmax(job->aim * spry_method_target(solver, job) / job->unit, underflow),
                        .slope = slope_for(solver, job, spry_epsilon_of(type)),
                        .epsilon = spry_epsilon_of(type),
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

spry_status spry_begin_cycle(spry_solver *solver, int track) {
  spry_desk *desk = &solver->desks[track];
  spry_job *job = &desk->job;
  spry_track *t = &solver->panel.tracks[track];
  SPRY_TRY(scale_residual(solver, desk, t));
  const spry_scalars first = first_scalars(solver, job);
  t->seen = job->resumes ? resumed_scalars(t->seen, &first) : first;
  if (spry_is_mixed(solver)) spry_shorten_to_leg(solver->method, &t->seen);
  job->lowest = job->resumes ? 0 : HUGE_VAL;
  job->lowest_at = 0;
  if (job->resumes) return SPRY_OK;
  const int64_t room = spry_builds_lanczos(solver) ? 2 * spry_expected_iterations(solver) : 0;
  return spry_series_restart(spry_solver_context(solver), &desk->lanczos, room);
}

static spry_status find_correction(const spry_solver *solver, spry_track *t, spry_vec **d) {
  *d = t->work[SPRY_D];
  return solver->method->correction ? solver->method->correction(t, d) : SPRY_OK;
}

spry_status spry_correction(spry_solver *solver, int track, spry_vec **d) {
  SPRY_TRY(find_correction(solver, &solver->panel.tracks[track], d));
  if (!spry_is_mixed(solver)) return SPRY_OK;
  SPRY_TRY(spry_cast_vector(1, *d, solver->desks[track].full[SPRY_D]));
  *d = solver->desks[track].full[SPRY_D];
  return SPRY_OK;
}

static spry_status move_x(spry_solver *solver, int track) {
  spry_vec *d;
  SPRY_TRY(spry_correction(solver, track, &d));
  return take_step(solver, &solver->desks[track], solver->desks[track].job.unit, d);
}

/* The same in half the bytes, with no d in double precision: legs that resume are short and many.
 */
static spry_status move_x_by_single(spry_solver *solver, int track) {
  spry_desk *desk = &solver->desks[track];
  spry_job *job = &desk->job;
  spry_vec *d;
  double d_norm;
  SPRY_TRY(find_correction(solver, &solver->panel.tracks[track], &d));
  SPRY_TRY(spry_vec_norm(solver->A->comm, d, &d_norm));
  job->has_moved = isfinite(job->unit * d_norm);
  job->x_norm = -1;
  return job->has_moved ? spry_cast_and_add(job->unit, d, job->x, desk->full[SPRY_D]) : SPRY_OK;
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

/* Judges the track's x, and sets up a cycle if it needs another. */
static spry_status prepare_track(spry_solver *solver, int track) {
  const spry_job *job = &solver->desks[track].job;
  if (spry_is_running(job)) SPRY_TRY(spry_judge(solver, track));
  SPRY_TRY(impose_boundary(solver, track));
  if (spry_is_running(job)) return spry_begin_cycle(solver, track);
  solver->panel.tracks[track].seen = (spry_scalars){.stop = SPRY_STOPPED};
  return SPRY_OK;
}

spry_status spry_run_jobs(spry_solver *solver) {
  for (;;) {
    bool goes_on = false;
    for (int i = 0; i < solver->panel.count; i++) {
      SPRY_TRY(prepare_track(solver, i));
      goes_on |= spry_is_running(&solver->desks[i].job);
    }
    if (!goes_on) return SPRY_OK;
    SPRY_TRY(spry_iterate(solver));
    for (int i = 0; i < solver->panel.count; i++)
      if (spry_is_running(&solver->desks[i].job)) SPRY_TRY(end_cycle(solver, i));
  }
}
