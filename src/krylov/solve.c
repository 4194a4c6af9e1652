/* The cycles of a solve, and the verdict on it. */
#include "base/profile.h"
#include "krylov/solver.h"

/* A cycle whose recurrence reached the target must gain at least this on the true residual. */
static const double least_progress = 0.9;

const char *spry_reason_name(spry_reason reason) {
  switch (reason) {
  case SPRY_TOLERANCE: return "tolerance";
  case SPRY_LIMIT: return "limit";
  case SPRY_BREAKDOWN: return "breakdown";
  case SPRY_STAGNATION: return "stagnation";
  case SPRY_NON_FINITE: return "non-finite";
  default: return "unknown";
  }
}

typedef struct {
  double target, norm, previous_norm; /* of the true residual, now and before the latest cycle */
  int64_t iterations, previous_iterations;
  spry_reason cycle_end; /* 0 before the first cycle */
} progress;

/* Why to stop, or 0 to run another cycle. */
static spry_reason verdict(const spry_solver *solver, const progress *p) {
  if (!isfinite(p->norm) || !isfinite(p->target)) return SPRY_NON_FINITE;
  if (p->norm <= p->target) return SPRY_TOLERANCE;
  if (p->cycle_end == SPRY_NON_FINITE) return SPRY_NON_FINITE;
  if (p->cycle_end == SPRY_BREAKDOWN &&
      !(solver->method->can_restart && p->iterations > p->previous_iterations))
    return SPRY_BREAKDOWN;
  if (p->iterations >= solver->options.maxit) return SPRY_LIMIT;
  if (p->cycle_end == SPRY_TOLERANCE && p->norm > least_progress * p->previous_norm)
    return SPRY_STAGNATION;
  return 0;
}

/* The power of two nearest below the norm that the type can hold along with its inverse. */
static double unit_for(spry_type type, double norm) {
  const double most = spry_is_single(type) ? 126 : 1022;
  return exp2(fmax(-most, fmin(most, logb(norm))));
}

static spry_status run_cycle(spry_solver *solver, spry_vec *x, progress *p) {
  spry_vec *r = solver->work[SPRY_R], *d = solver->work[SPRY_D];
  const double unit = unit_for(x->type, p->norm);
  /* After a near miss, aim lower: rounding will take its share again. */
  const double target = p->cycle_end == SPRY_TOLERANCE ? p->target / 2 : p->target;
  spry_scalars scalars = {
      .target = target / unit, .iterations = p->iterations, .limit = solver->options.maxit};
  SPRY_TRY(spry_vec_rescale(spry_real(1 / unit), r));
  SPRY_TRY(spry_iterate(solver, &scalars));
  p->previous_norm = p->norm;
  p->previous_iterations = p->iterations;
  p->iterations = scalars.iterations;
  p->cycle_end = (spry_reason)scalars.stop;

  /* A correction that overflowed is dropped, so that x stays as good as it was. */
  double size = INFINITY;
  if (p->cycle_end != SPRY_NON_FINITE && spry_fits(x->type, scalars.owed)) {
    SPRY_TRY(spry_vec_combine(scalars.owed, solver->method->direction(solver), spry_real(1), d));
    SPRY_TRY(spry_vec_norm(solver->A->comm, d, &size));
  }
  if (isfinite(size * unit) && spry_fits(x->type, spry_real(size * unit)))
    return spry_vec_combine(spry_real(unit), d, spry_real(1), x);
  p->cycle_end = SPRY_NON_FINITE;
  return SPRY_OK;
}

static spry_status recompute_residual(spry_solver *solver, spry_vec *b, spry_vec *x, double *norm) {
  spry_vec *r = solver->work[SPRY_R];
  SPRY_TRY(spry_vec_copy(b, r));
  SPRY_TRY(spry_mat_multiply(SPRY_OP_N, spry_real(-1), solver->A, x, spry_real(1), r));
  return spry_vec_norm(solver->A->comm, r, norm);
}

static spry_status check(const spry_mat *A, const spry_vec *b, spry_vec *x) {
  SPRY_TRY(spry_vec_check(b, "b", spry_mat_context(A), A->shape.type, A->shape.rows));
  SPRY_TRY(spry_vec_check(x, "x", spry_mat_context(A), A->shape.type, A->shape.cols));
  SPRY_REQUIRE(b != x && !spry_vec_overlaps(b, x), "b and x are the same vector, or overlap");
  return spry_mirror_check(spry_vec_mirror(x), SPRY_UPDATE);
}

static spry_status solve(spry_solver *solver, spry_vec *b, spry_vec *x, spry_report *report) {
  SPRY_TRY(spry_solver_set_up(solver));

  const double start = spry_now();
  double b_norm;
  SPRY_TRY(spry_vec_norm(solver->A->comm, b, &b_norm));
  if (b_norm == 0) SPRY_TRY(spry_vec_fill(x, 0));
  progress p = {.target = solver->options.rtol * b_norm};
  spry_reason reason;
  for (;;) {
    SPRY_TRY(recompute_residual(solver, b, x, &p.norm));
    reason = verdict(solver, &p);
    if (reason) break;
    SPRY_TRY(run_cycle(solver, x, &p));
  }

  *report = (spry_report){.converged = reason == SPRY_TOLERANCE,
                          .reason = reason,
                          .iterations = p.iterations,
                          .residual = b_norm == 0 ? p.norm : p.norm / b_norm,
                          .setup_seconds = solver->setup_seconds,
                          .solve_seconds = spry_now() - start};
  spry_mat_context(solver->A)->counters.solve_seconds += report->solve_seconds;
  return SPRY_OK;
}

spry_status spry_solve(spry_solver *solver, spry_vec *b, spry_vec *x, spry_report *report) {
  SPRY_NOT_NULL(solver);
  SPRY_NOT_NULL(report);
  *report = (spry_report){0};
  SPRY_TRY(check(solver->A, b, x));
  SPRY_OPERATION(spry_mat_context(solver->A), "solve", 0);
  const spry_status status = solve(solver, b, x, report);
  return SPRY_PASS(spry_mat_makes_room(solver->A, status)
                       ? spry_mat_retried(solver->A, solve(solver, b, x, report))
                       : status);
}
