/* When a residual is small enough. A size is a norm of the kind that the criterion takes. */
#include "kernels/norm.h"
#include "krylov/solver.h"
#include "precond/diagonal.h"
#include "precond/spectrum.h"

/* A residual comes within about this many roundings of its terms with little extra work. */
static const double within_reach = 1e4;

static bool takes_maxima(const spry_solver *solver) {
  return solver->options.criterion == SPRY_BY_BACKWARD_INF;
}

static bool tests_scaled_rows(const spry_solver *solver) { return solver->scales.rows.are_unequal; }

static double epsilon_of(const spry_solver *solver) {
  return spry_epsilon_of(solver->A->shape.type);
}

static double ratio(double a, double b) { return b == 0 ? a : a / b; }

/* The right side with the boundary rows eliminated is the residual of the x that only they fix. A
 * penalty makes b far larger than that. Unit rows beside large coefficients make it far smaller, so
 * that rounding may forbid a share of |b|. */
static spry_status eliminate_boundary(const spry_solver *solver, const spry_desk *desk) {
  const spry_equilibration *e = &solver->scales;
  const double slack = spry_slack_of(solver);
  spry_rhs *column = desk->job.column;
  spry_vec *fixed = desk->full[SPRY_D], *rest = desk->full[SPRY_R];
  double norm;
  SPRY_TRY(spry_scale_by(SPRY_OP_N, e->boundary, desk->job.b, fixed));
  SPRY_TRY(spry_residual(spry_true_matrix(solver), desk->job.b, fixed, rest));
  SPRY_TRY(spry_vec_norm(solver->A->comm, rest, &norm));
  const bool is_larger = norm > slack * column->b_norm && isfinite(norm);
  column->has_boundary = is_larger || SPRY_LEAST_SLACK * norm < column->b_norm;
  column->needs_scaling = is_larger || slack * slack * norm < column->b_norm;
  if (!column->has_boundary) return SPRY_OK;
  if (is_larger && solver->options.rtol * column->b_norm < within_reach * epsilon_of(solver) * norm)
    column->b_size = norm;
  SPRY_TRY(spry_scaled_norm(solver, e->rows.inverses, rest, &norm));
  column->scaled_b_size = fmax(fmin(norm, column->scaled_b_norm), column->scaled_b_norm / slack);
  return SPRY_OK;
}

spry_status spry_measure_b(const spry_solver *solver, spry_desk *desk) {
  spry_rhs *column = desk->job.column;
  spry_vec *b = desk->job.b;
  SPRY_TRY(spry_vec_norm(solver->A->comm, b, &column->b_norm));
  column->b_size = column->b_norm;
  if (takes_maxima(solver)) return spry_vec_largest(solver->A->comm, b, &column->b_size);
  if (!tests_scaled_rows(solver)) return SPRY_OK;
  SPRY_TRY(spry_scaled_norm(solver, solver->scales.rows.inverses, b, &column->scaled_b_norm));
  column->scaled_b_size = column->scaled_b_norm;
  return solver->scales.boundary ? eliminate_boundary(solver, desk) : SPRY_OK;
}

/* What rtol is relative to. */
static double reference_for(const spry_solver *solver, const spry_rhs *column, double x_size) {
  switch (solver->options.criterion) {
  case SPRY_BY_INITIAL_RESIDUAL: return column->first_norm;
  case SPRY_BY_BACKWARD_ERROR: return column->b_size + solver->matrix_norm * x_size;
  case SPRY_BY_BACKWARD_INF: return column->b_size + solver->matrix_norm_inf * x_size;
  default: return column->b_size;
  }
}

static double target_for(const spry_solver *solver, const spry_rhs *column, double x_size) {
  return spry_larger(solver->options.rtol * reference_for(solver, column, x_size),
                     solver->options.atol);
}

/* What rtol is relative to, with the rows scaled. Boundary rows that make up b are no accident of
 * the mesh, and so get less slack. */
static double scaled_reference_for(const spry_solver *solver, const spry_rhs *column) {
  return (column->has_boundary ? SPRY_LEAST_SLACK : spry_slack_of(solver)) * column->scaled_b_norm;
}

/* A method that runs on scaled rows goes all the way to rtol. */
static double scaled_target_for(const spry_solver *solver, const spry_rhs *column) {
  return solver->options.rtol * (column->scaling == SPRY_ROWS_SCALED
                                     ? column->scaled_b_size
                                     : scaled_reference_for(solver, column));
}

static spry_status measure_residual(const spry_solver *solver, const spry_desk *desk, spry_vec *x,
                                    double x_size, spry_vec *r, spry_quality *q) {
  spry_rhs *column = desk->job.column;
  *q = (spry_quality){0};
  SPRY_TRY(spry_vec_norm(solver->A->comm, r, &q->norm));
  if (column->history.count == 0) column->first_norm = q->norm;
  q->size = q->norm;
  if (takes_maxima(solver)) SPRY_TRY(spry_vec_largest(solver->A->comm, r, &q->size));
  q->target = target_for(solver, column, x_size);
  q->error = ratio(q->size, reference_for(solver, column, x_size));
  if (!tests_scaled_rows(solver)) return SPRY_OK;
  const bool follows_x = solver->scales.rows.weakness > 0 && column->b_norm > 0;
  spry_vec *weights = follows_x ? desk->probe[1] : solver->scales.rows.inverses;
  if (follows_x) SPRY_TRY(spry_weigh_rows(solver, &desk->job, x, weights));
  SPRY_TRY(spry_scaled_norm(solver, weights, r, &q->scaled_norm));
  const double scaled_error = ratio(q->scaled_norm, scaled_reference_for(solver, column));
  q->misleads = scaled_error > fmax(q->error, solver->options.rtol);
  q->error = spry_larger(q->error, scaled_error);
  return SPRY_OK;
}

/* Whether this much rounding could be most of the size, or could have brought it under its target.
 */
static bool is_in_doubt(double size, double target, double rounding) {
  return size + rounding > target && (size <= target || size < 2 * rounding);
}

/* A callback cannot be summed more exactly. But A times a rounding of x shows how large the errors
 * of A x are, and a residual far below that is chance. */
static spry_status add_rounding(const spry_solver *solver, const spry_desk *desk, spry_vec *x,
                                double norm, spry_vec *r) {
  spry_mat *A = spry_true_matrix(solver);
  spry_vec *change = desk->probe[0], *noise = desk->probe[1];
  const spry_vec_sweep round = {
      SPRY_SWEEP_scaled_multiply, {change, x, change}, .k = {spry_real(epsilon_of(solver) / 2)}};
  double noise_norm;
  SPRY_TRY(spry_randomise(A, NULL, 0, change));
  SPRY_TRY(spry_vec_run(&round, NULL, NULL));
  SPRY_TRY(spry_product_of(SPRY_OP_N, A, change, noise));
  SPRY_TRY(spry_vec_norm(A->comm, noise, &noise_norm));
  const double believable = 4 * fmax(norm, 4 * epsilon_of(solver) * desk->job.column->b_norm);
  return noise_norm > believable ? spry_vec_combine(spry_real(1), noise, spry_real(1), r) : SPRY_OK;
}

/* Where x is huge, the terms of A x cancel, and what is left of b may round to zero. */
static spry_status settle_doubt(const spry_solver *solver, const spry_desk *desk, spry_vec *x,
                                double x_norm, double x_size, spry_vec *r, spry_quality *q) {
  spry_mat *A = spry_true_matrix(solver);
  spry_rhs *column = desk->job.column;
  const bool passes = q->size <= q->target, can_sum = spry_has_entries(spry_rows_behind(A));
  if (!passes && (x_norm < 0 || !can_sum)) return SPRY_OK;
  if (x_norm < 0) SPRY_TRY(spry_vec_norm(A->comm, x, &x_norm));
  const double rounding = epsilon_of(solver) * x_norm;
  const bool doubts = is_in_doubt(q->size, q->target, rounding * solver->scales.rows.largest) ||
                      (tests_scaled_rows(solver) &&
                       is_in_doubt(q->scaled_norm, scaled_target_for(solver, column), rounding)) ||
                      (!can_sum && q->size == 0 && x_norm > 0);
  if (!doubts) return SPRY_OK;
  SPRY_TRY(can_sum ? spry_exact_residual(A, desk->job.b, x, r)
                   : add_rounding(solver, desk, x, q->norm, r));
  return measure_residual(solver, desk, x, x_size, r, q);
}

static bool meets_tolerance(const spry_solver *solver, const spry_quality *q,
                            double scaled_target) {
  return q->size <= solver->options.atol ||
         (q->size <= q->target && q->scaled_norm <= scaled_target);
}

spry_status spry_assess(const spry_solver *solver, int track, spry_vec *x, double x_norm,
                        spry_vec *r, spry_quality *q) {
  const spry_desk *desk = &solver->desks[track];
  spry_rhs *column = desk->job.column;
  double x_size = 0;
  if (spry_has_moving_target(solver))
    SPRY_TRY(
        (takes_maxima(solver) ? spry_vec_largest : spry_vec_norm)(solver->A->comm, x, &x_size));
  SPRY_TRY(spry_residual(spry_true_matrix(solver), desk->job.b, x, r));
  SPRY_TRY(measure_residual(solver, desk, x, x_size, r, q));
  SPRY_TRY(settle_doubt(solver, desk, x, x_norm, x_size, r, q));
  const bool is_settled =
      !isfinite(q->norm) || meets_tolerance(solver, q, scaled_target_for(solver, column));
  return spry_is_least_squares(solver) && !is_settled ? spry_assess_gradient(solver, track, r, q)
                                                      : SPRY_OK;
}

spry_reason spry_convergence(const spry_solver *solver, const spry_job *job) {
  const spry_quality *q = &job->now;
  if (!isfinite(q->norm) || !isfinite(q->target)) return 0;
  if (meets_tolerance(solver, q, scaled_target_for(solver, job->column))) return SPRY_TOLERANCE;
  return spry_is_least_squares(solver) && q->gradient <= q->slope ? SPRY_LEAST_SQUARES : 0;
}

/* The tests that criterion=auto adds may not ask for what rounding forbids. A residual that the
 * recurrence has claimed, and that refinement does not lower, is at that floor. Where the floor
 * itself is high, the system is too near a singular one for x to be trusted. */
spry_reason spry_last_word(const spry_solver *solver, const spry_job *job, spry_reason failure) {
  const spry_quality *q = &job->now;
  const double rtol = solver->options.rtol;
  if (!isfinite(q->norm) || !isfinite(q->target)) return failure;
  if (spry_convergence(solver, job)) return spry_convergence(solver, job);
  const bool is_at_floor = failure == SPRY_STAGNATION && spry_has_claimed(job);
  const double allowed = fmax(rtol * scaled_reference_for(solver, job->column),
                              is_at_floor ? sqrt(rtol) * job->column->scaled_b_norm : 0);
  if (meets_tolerance(solver, q, allowed)) return SPRY_TOLERANCE;
  const bool is_balanced = spry_is_least_squares(solver) && q->imbalance <= rtol;
  return is_at_floor && is_balanced ? SPRY_LEAST_SQUARES : failure;
}

/* A scaled system's method follows one norm, and is asked for the fall that either still needs. */
double spry_method_target(const spry_solver *solver, const spry_job *job) {
  const spry_rhs *column = job->column;
  const spry_quality *q = &job->now;
  if (!tests_scaled_rows(solver) || (column->scaling == SPRY_AS_GIVEN && q->size > q->target))
    return target_for(solver, column, 0);
  const double fall = fmin(q->target / q->size, scaled_target_for(solver, column) / q->scaled_norm);
  return fmax(fall, solver->options.atol / q->size) * spry_method_norm(column, q);
}

/* The norm that x would have if the cycle ended now. */
static spry_status foresee_norm(const spry_solver *solver, const spry_job *job, spry_vec *d,
                                double *x_norm) {
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  const spry_vec_sweep squares = {
      SPRY_SWEEP_shifted_squares, {job->x, d}, .k = {spry_real(job->unit)}};
  SPRY_TRY(spry_vec_run(&squares, solver->A->comm, sums));
  *x_norm = spry_norm_of_squares(sums);
  return SPRY_OK;
}

/* A method knows only its residual's Euclidean norm, and the largest element may be less than that
 * by the root of their number. Within that range the residual is formed. */
static spry_status foresee_maxima(const spry_solver *solver, const spry_desk *desk, spry_vec *d,
                                  double *x_size, double *r_size) {
  const spry_job *job = &desk->job;
  spry_mat *A = spry_true_matrix(solver);
  spry_vec *x = desk->trial[0], *r = desk->trial[1];
  const spry_vec_sweep move = {SPRY_SWEEP_shifted, {job->x, d, x}, .k = {spry_real(job->unit)}};
  SPRY_TRY(spry_vec_run(&move, NULL, NULL));
  SPRY_TRY(spry_vec_largest(A->comm, x, x_size));
  const double target = job->aim * target_for(solver, job->column, *x_size);
  if (*r_size <= target || *r_size > target * sqrt((double)spry_total_rows(A))) return SPRY_OK;
  SPRY_TRY(spry_residual(A, job->b, x, r));
  return spry_vec_largest(A->comm, r, r_size);
}

spry_status spry_test_moving_target(spry_solver *solver, int track) {
  const spry_desk *desk = &solver->desks[track];
  const spry_job *job = &desk->job;
  spry_scalars *seen = &solver->panel.tracks[track].seen;
  spry_vec *d;
  double x_size, r_size = seen->norm * job->unit;
  SPRY_TRY(spry_correction(solver, track, &d));
  SPRY_TRY(takes_maxima(solver) ? foresee_maxima(solver, desk, d, &x_size, &r_size)
                                : foresee_norm(solver, job, d, &x_size));
  if (r_size <= job->aim * target_for(solver, job->column, x_size)) seen->stop = SPRY_TOLERANCE;
  return SPRY_OK;
}
