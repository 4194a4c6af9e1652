/* When a residual is small enough. A size is a norm of the kind that the criterion takes. */
#include "operator/spectrum.h"
#include "solver/refinement.h"

/* A residual comes within about this many roundings of its terms with little extra work. */
static const double within_reach = 1e4;

static bool takes_maxima(const spry_refinement *loop) {
  return loop->options.criterion == SPRY_BY_BACKWARD_INF;
}

static double epsilon_of(const spry_refinement *loop) {
  return spry_epsilon_of(loop->A->shape.type);
}

static double ratio(double a, double b) { return b == 0 ? a : a / b; }

static spry_status scaled_norm(const spry_refinement *loop, spry_vec *x, double *norm) {
  return spry_norm_by(loop, SPRY_FUSED_scaled_squares, loop->scales.rows.inverses, x, norm);
}

static spry_status free_norm(const spry_refinement *loop, spry_vec *x, double *norm) {
  return spry_norm_by(loop, SPRY_FUSED_free_squares, loop->scales.boundary, x, norm);
}

/* The right side with the boundary rows eliminated is the residual of the x that only they fix. A
 * penalty makes b far larger than that, so the other rows need a test of their own. Unit rows
 * beside large coefficients make it far smaller, so that rounding may forbid a share of |b|. */
static spry_status eliminate_boundary(const spry_refinement *loop, const spry_rhs_work *work) {
  const double slack = spry_slack_of(loop), rtol = loop->options.rtol;
  spry_rhs *column = work->state.column;
  spry_vec *b = work->state.b, *fixed = work->full[SPRY_D], *rest = work->full[SPRY_R];
  double norm, other;
  SPRY_TRY(spry_scale_by(SPRY_OP_N, loop->scales.boundary, b, fixed));
  SPRY_TRY(spry_residual(spry_true_matrix(loop), b, fixed, rest));
  SPRY_TRY(spry_vec_norm(loop->A->comm, rest, &norm));
  const bool is_larger = norm > slack * column->b_norm && isfinite(norm);
  column->has_boundary = is_larger || SPRY_LEAST_SLACK * norm < column->b_norm;
  column->needs_scaling = is_larger || slack * slack * norm < column->b_norm;
  if (!column->has_boundary) return SPRY_OK;

  spry_added_test *scaled = &column->added[SPRY_SCALED_NORM];
  SPRY_TRY(scaled_norm(loop, rest, &other));
  scaled->slack = SPRY_LEAST_SLACK;
  scaled->aim = fmax(fmin(other / scaled->b_norm, 1), 1 / slack);
  if (is_larger && rtol * column->b_norm < within_reach * epsilon_of(loop) * norm)
    column->b_size = norm;
  if (is_larger || !column->needs_scaling) return SPRY_OK;
  SPRY_TRY(free_norm(loop, rest, &norm));
  SPRY_TRY(free_norm(loop, b, &other)); /* in case the boundary cancels it */
  column->added[SPRY_FREE_NORM] = (spry_added_test){fmax(norm, other), slack, SPRY_LEAST_SLACK};
  return SPRY_OK;
}

/* lsqr finds its own way to the least residual. */
static bool knows_range(const spry_refinement *loop) {
  return spry_left_of(&loop->null)->Z && !spry_is_least_squares(loop);
}

/* The second pass takes out what rounding has left of a large part. */
static spry_status keep_in_range(const spry_refinement *loop, spry_vec *r, double *removed) {
  SPRY_TRY(spry_project(spry_left_of(&loop->null), r, removed));
  return spry_project(spry_left_of(&loop->null), r, NULL);
}

/* A large part of b outside the range must not loosen the test of the rest. */
static spry_status measure_in_range(const spry_refinement *loop, const spry_rhs_work *work) {
  spry_rhs *column = work->state.column;
  spry_vec *rest = work->full[SPRY_R];
  double size;
  SPRY_TRY(spry_vec_copy(work->state.b, rest));
  SPRY_TRY(keep_in_range(loop, rest, NULL));
  SPRY_TRY((takes_maxima(loop) ? spry_vec_largest : spry_vec_norm)(loop->A->comm, rest, &size));
  const double least = column->b_size * within_reach * epsilon_of(loop) / loop->options.rtol;
  column->b_size = fmin(column->b_size, fmax(size, least));
  return SPRY_OK;
}

spry_status spry_measure_b(const spry_refinement *loop, spry_rhs_work *work) {
  spry_rhs *column = work->state.column;
  spry_vec *b = work->state.b;
  SPRY_TRY(spry_vec_norm(loop->A->comm, b, &column->b_norm));
  column->b_size = column->b_norm;
  if (takes_maxima(loop)) SPRY_TRY(spry_vec_largest(loop->A->comm, b, &column->b_size));
  if (knows_range(loop)) SPRY_TRY(measure_in_range(loop, work));
  if (!loop->scales.rows.are_unequal) return SPRY_OK;
  spry_added_test *scaled = &column->added[SPRY_SCALED_NORM];
  *scaled = (spry_added_test){.slack = spry_slack_of(loop), .aim = 1};
  SPRY_TRY(scaled_norm(loop, b, &scaled->b_norm));
  return loop->scales.boundary ? eliminate_boundary(loop, work) : SPRY_OK;
}

/* What rtol is relative to. */
static double reference_for(const spry_refinement *loop, const spry_rhs *column, double x_size) {
  switch (loop->options.criterion) {
  case SPRY_BY_INITIAL_RESIDUAL: return column->first_norm;
  case SPRY_BY_BACKWARD_ERROR: return column->b_size + loop->matrix_norm * x_size;
  case SPRY_BY_BACKWARD_INF: return column->b_size + loop->matrix_norm_inf * x_size;
  default: return column->b_size;
  }
}

static double whole_target(const spry_refinement *loop, const spry_rhs *column, double x_size) {
  return spry_larger(loop->options.rtol * reference_for(loop, column, x_size), loop->options.atol);
}

/* Unless the user has declared the null space, the part outside the range counts too. Where that is
 * too large by itself, the rest goes far below it, to show that it does not fall with the rest. */
double spry_target_for(const spry_refinement *loop, const spry_rhs *column, double x_size) {
  const double target = whole_target(loop, column, x_size), share = column->removed / target;
  if (loop->null.is_declared || !(share > 0)) return target;
  return target * (share < 1 ? fmax(sqrt(1 - share * share), 1.0 / 16) : fmin(share / 16, 1));
}

static double added_target(const spry_refinement *loop, const spry_rhs *column, int k) {
  const spry_added_test *test = &column->added[k];
  const double factor = column->scaling == SPRY_ROWS_SCALED ? test->aim : test->slack;
  return loop->options.rtol * factor * test->b_norm;
}

/* Weights that follow x make sense only once x is otherwise right, and compare no two iterates. */
static spry_status measure_added(const spry_refinement *loop, const spry_rhs_work *work,
                                 spry_vec *x, spry_vec *r, spry_quality *q) {
  spry_rhs *column = work->state.column;
  const spry_added_test *tests = column->added;
  const bool is_weak = loop->scales.rows.weakness > 0;
  const double seems = fmax(q->error, loop->options.rtol);
  if (tests[SPRY_FREE_NORM].b_norm > 0) SPRY_TRY(free_norm(loop, r, &q->added[SPRY_FREE_NORM]));
  column->weighs_terms |= is_weak && q->size <= q->target &&
                          q->added[SPRY_FREE_NORM] <= added_target(loop, column, SPRY_FREE_NORM);
  spry_vec *weights = is_weak ? work->probe[1] : loop->scales.rows.inverses;
  if (is_weak) SPRY_TRY(spry_weigh_rows(loop, work, x, weights));
  SPRY_TRY(spry_norm_by(loop, SPRY_FUSED_scaled_squares, weights, r, &q->added[SPRY_SCALED_NORM]));
  for (int k = 0; k < SPRY_ADDED_NORMS; k++) {
    const double error = ratio(q->added[k], tests[k].slack * tests[k].b_norm);
    q->error = spry_larger(q->error, error);
    if (k != SPRY_SCALED_NORM || !is_weak) q->rank = spry_larger(q->rank, error);
  }
  q->misleads = (q->size <= q->target ? q->error : q->rank) > seems;
  return SPRY_OK;
}

/* Keeps r in A's range. What lies outside may be small only beside the heavy rows. */
static spry_status measure_removed(const spry_refinement *loop, const spry_rhs_work *work,
                                   spry_vec *r, spry_quality *q) {
  spry_rhs *column = work->state.column;
  const double scaled_b = column->added[SPRY_SCALED_NORM].b_norm;
  spry_vec *outside = work->probe[0];
  double scaled;
  if (scaled_b > 0) SPRY_TRY(spry_vec_copy(r, outside));
  SPRY_TRY(keep_in_range(loop, r, &q->removed));
  column->removed = q->removed;
  if (!(scaled_b > 0)) return SPRY_OK;
  SPRY_TRY(spry_vec_combine(spry_real(-1), r, spry_real(1), outside));
  SPRY_TRY(scaled_norm(loop, outside, &scaled));
  q->whole_error = scaled / scaled_b;
  q->misses_range = q->whole_error > sqrt(loop->options.rtol) && q->removed > loop->options.atol;
  return SPRY_OK;
}

static spry_status measure_residual(const spry_refinement *loop, const spry_rhs_work *work,
                                    spry_vec *x, double x_size, spry_vec *r, spry_quality *q) {
  spry_rhs *column = work->state.column;
  *q = (spry_quality){0};
  column->removed = 0;
  if (knows_range(loop)) SPRY_TRY(measure_removed(loop, work, r, q));
  SPRY_TRY(spry_vec_norm(loop->A->comm, r, &q->norm));
  if (column->history.count == 0 && !column->is_guessed) column->first_norm = q->norm;
  q->size = q->norm;
  if (takes_maxima(loop)) SPRY_TRY(spry_vec_largest(loop->A->comm, r, &q->size));
  q->target = spry_target_for(loop, column, x_size);
  q->misses_range |=
      q->removed > 0 && hypot(q->size, q->removed) > whole_target(loop, column, x_size);
  q->whole_error =
      fmax(q->whole_error, ratio(hypot(q->size, q->removed), reference_for(loop, column, x_size)));
  q->error = ratio(q->size, reference_for(loop, column, x_size));
  q->rank = ratio(q->norm, column->b_size);
  return column->added[SPRY_SCALED_NORM].b_norm > 0 ? measure_added(loop, work, x, r, q) : SPRY_OK;
}

/* Whether this much rounding could be most of the size, or have brought it under its target. */
static bool is_in_doubt(double size, double target, double rounding) {
  return size + rounding > target && (size <= target || size < 2 * rounding);
}

/* A callback cannot be summed more exactly. But A times a rounding of x shows how large the errors
 * of A x are, and a residual far below that is chance. */
static spry_status add_rounding(const spry_refinement *loop, const spry_rhs_work *work, spry_vec *x,
                                double norm, spry_vec *r) {
  spry_mat *A = spry_true_matrix(loop);
  spry_vec *change = work->probe[0], *noise = work->probe[1];
  double noise_norm;
  SPRY_TRY(spry_randomise(A, NULL, 0, change));
  SPRY_TRY(
      SPRY_RUN_FUSED(scaled_multiply, {change, x, change}, .k = {spry_real(epsilon_of(loop) / 2)}));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, A, change, noise));
  SPRY_TRY(spry_vec_norm(A->comm, noise, &noise_norm));
  const double believable = 4 * fmax(norm, 4 * epsilon_of(loop) * work->state.column->b_norm);
  return noise_norm > believable ? spry_vec_combine(spry_real(1), noise, spry_real(1), r) : SPRY_OK;
}

/* Rounding its entries can make a singular matrix regular, and a huge x may solve that one exactly.
 * So where a rounding of the entries would move A x by much of b, that is the residual. */
static spry_status distrust_entries(const spry_refinement *loop, const spry_rhs_work *work,
                                    spry_vec *x, double x_size, spry_vec *r, spry_quality *q) {
  const spry_rhs *column = work->state.column;
  const double epsilon = epsilon_of(loop), scaled_b = column->added[SPRY_SCALED_NORM].b_norm;
  const double most = 0.01 / epsilon;
  spry_vec *terms = work->probe[1];
  double norm, scaled = 1;
  SPRY_TRY(spry_residual_terms(spry_true_matrix(loop), work->state.b, x, terms));
  SPRY_TRY(spry_vec_norm(loop->A->comm, terms, &norm));
  if (scaled_b > 0) SPRY_TRY(scaled_norm(loop, terms, &scaled));
  if (!isfinite(norm) || norm <= most * column->b_norm || scaled <= most * scaled_b) return SPRY_OK;
  SPRY_TRY(spry_vec_combine(spry_real(epsilon), terms, spry_real(0), r));
  return measure_residual(loop, work, x, x_size, r, q);
}

/* Where x is huge, the terms of A x cancel, and what is left of b may round to zero. */
static spry_status settle_doubt(const spry_refinement *loop, const spry_rhs_work *work, spry_vec *x,
                                double x_norm, double x_size, spry_vec *r, spry_quality *q) {
  spry_mat *A = spry_true_matrix(loop);
  spry_rhs *column = work->state.column;
  const bool passes = q->size <= q->target, can_sum = spry_has_entries(A);
  if (!passes && x_norm < 0) return SPRY_OK;
  if (x_norm < 0) SPRY_TRY(spry_vec_norm(A->comm, x, &x_norm));
  const double rounding = epsilon_of(loop) * x_norm;
  const double roundings[] = {
      [SPRY_SCALED_NORM] = rounding, [SPRY_FREE_NORM] = rounding * loop->scales.rows.largest};
  bool doubts = is_in_doubt(q->size, q->target, rounding * loop->scales.rows.largest) ||
                (!can_sum && q->size == 0 && x_norm > 0);
  for (int k = 0; k < SPRY_ADDED_NORMS; k++)
    doubts |= column->added[k].b_norm > 0 &&
              is_in_doubt(q->added[k], added_target(loop, column, k), roundings[k]);
  if (!doubts) return SPRY_OK;
  SPRY_TRY(can_sum ? spry_exact_residual(A, work->state.b, x, r)
                   : add_rounding(loop, work, x, q->norm, r));
  SPRY_TRY(measure_residual(loop, work, x, x_size, r, q));
  const bool is_auto = loop->options.criterion == SPRY_AUTO;
  return can_sum && is_auto && q->size <= q->target ? distrust_entries(loop, work, x, x_size, r, q)
                                                    : SPRY_OK;
}

/* The factor by which the residual must still fall. */
static double excess_of(const spry_refinement *loop, const spry_rhs *column,
                        const spry_quality *q) {
  double excess = q->size == 0 ? 0 : q->size / q->target;
  for (int k = 0; k < SPRY_ADDED_NORMS; k++)
    if (q->added[k] != 0) excess = spry_larger(excess, q->added[k] / added_target(loop, column, k));
  return q->size <= loop->options.atol ? 0 : excess;
}

spry_status spry_assess(const spry_refinement *loop, const spry_rhs_work *work, spry_vec *x,
                        double x_norm, spry_vec *r, spry_quality *q) {
  spry_rhs *column = work->state.column;
  double x_size = 0;
  if (spry_has_moving_target(loop))
    SPRY_TRY((takes_maxima(loop) ? spry_vec_largest : spry_vec_norm)(loop->A->comm, x, &x_size));
  SPRY_TRY(spry_residual(spry_true_matrix(loop), work->state.b, x, r));
  SPRY_TRY(measure_residual(loop, work, x, x_size, r, q));
  SPRY_TRY(settle_doubt(loop, work, x, x_norm, x_size, r, q));
  const bool is_settled = !isfinite(q->norm) || excess_of(loop, column, q) <= 1;
  return spry_is_least_squares(loop) && !is_settled ? spry_assess_gradient(loop, work, r, q)
                                                    : SPRY_OK;
}

spry_reason spry_convergence(const spry_refinement *loop, const spry_rhs_state *state) {
  const spry_quality *q = &state->now;
  if (!isfinite(q->norm) || !isfinite(q->target)) return 0;
  if (excess_of(loop, state->column, q) <= 1) return SPRY_TOLERANCE;
  return spry_is_least_squares(loop) && q->gradient <= q->slope ? SPRY_LEAST_SQUARES : 0;
}

/* The tests that criterion=auto adds may not ask for what rounding forbids. Where that floor
 * itself is high, the system is too near a singular one for x to be trusted. */
spry_reason spry_last_word(const spry_refinement *loop, const spry_rhs_state *state,
                           bool is_at_floor) {
  const spry_rhs *column = state->column;
  const spry_quality *q = &state->now;
  const double rtol = loop->options.rtol;
  if (!isfinite(q->norm) || !isfinite(q->target)) return 0;
  const spry_reason outright = spry_convergence(loop, state);
  if (outright) return outright;
  bool passes = q->size <= q->target;
  for (int k = 0; k < SPRY_ADDED_NORMS; k++)
    passes &= q->added[k] <= column->added[k].b_norm *
                                 fmax(rtol * column->added[k].slack, is_at_floor ? sqrt(rtol) : 0);
  if (passes) return SPRY_TOLERANCE;
  const bool is_balanced = spry_is_least_squares(loop) && q->imbalance <= rtol;
  return is_at_floor && is_balanced ? SPRY_LEAST_SQUARES : 0;
}

spry_status spry_find_floor(const spry_refinement *loop, const spry_rhs_work *work, double *norm) {
  const spry_rhs_state *state = &work->state;
  SPRY_TRY(spry_residual_terms(spry_true_matrix(loop), state->b, state->x, work->probe[1]));
  SPRY_TRY(spry_vec_norm(loop->A->comm, work->probe[1], norm));
  *norm *= epsilon_of(loop);
  return SPRY_OK;
}

/* The method follows one norm, and is asked for the fall that any of them still needs. */
double spry_method_target(const spry_refinement *loop, const spry_rhs_state *state) {
  const spry_rhs *column = state->column;
  const spry_quality *q = &state->now;
  if (column->scaling == SPRY_AS_GIVEN && q->size > q->target)
    return spry_target_for(loop, column, 0);
  const double fall = fmax(1 / excess_of(loop, column, q), loop->options.atol / q->size);
  return fall * spry_method_norm(column, q);
}
