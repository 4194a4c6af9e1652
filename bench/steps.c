/* spry bench steps: a time step with a source that moves, with guesses from earlier solves, and
 * with a preconditioner that lags behind drifting values. The baseline starts from the last x. */
#include "whole_solve.h"

#include <math.h>
#include <string.h>

enum { STEPS = 32, TIMED_STEPS = 16 };

/* The angle by which the source turns in a step, and the share by which the values drift. */
static const double turn = 0.03, drift = 0.001;

/* A matrix has no coordinates, so the solutions for random sources stand in for them. They are
 * smooth, and are scaled to lie within 1 of zero. */
static spry_vec *smooth_field(const task *t, spry_solver *solver, spry_vec *b) {
  spry_vec *field = new_vector(t, t->X.rows);
  double largest;
  check(spry_solve(solver, b, field, &(spry_report){0}));
  check(spry_vec_norm_inf(field, &largest));
  check(spry_vec_scale(1 / largest, field));
  return field;
}

/* y = exp(a u + b v) */
static void exponential(double a, spry_vec *u, double b, spry_vec *v, spry_vec *y) {
  const double *first, *second;
  double *values;
  check(spry_vec_view_f64(u, SPRY_ON_HOST, &first));
  check(spry_vec_view_f64(v, SPRY_ON_HOST, &second));
  check(spry_vec_overwrite_f64(y, SPRY_ON_HOST, &values));
  for (int64_t i = 0; i < spry_vec_size(y); i++) values[i] = exp(a * first[i] + b * second[i]);
  check(spry_vec_release(y));
  check(spry_vec_to_gpu(y));
}

/* Its figures are the means over the timed steps, apart from the iterations, which are their sum.
 */
static timing time_steps(const task *t, const char *options, bool drifts) {
  spry_mat *A;
  spry_solver *solver;
  spry_vec *noise = random_vector(t, t->X.rows), *scales = new_vector(t, t->X.rows);
  timing spent = {0};
  check(spry_mat_clone(t->A, &A));
  check(spry_solver_create(A, NULL, &solver));
  check(spry_vec_fill(scales, 1));
  spry_vec *u = smooth_field(t, solver, scales), *v = smooth_field(t, solver, noise);
  spry_solver_destroy(solver);
  exponential(drift, u, 0, v, scales);
  check(spry_solver_create(A, options, &solver));
  check(spry_vec_fill(t->Y.vector, 0));
  for (int step = 0; step < STEPS; step++) {
    spry_report result;
    exponential(3 * cos(turn * step), u, 3 * sin(turn * step), v, t->X.vector);
    if (drifts) check(spry_mat_scale_left(scales, A)), check(spry_mat_scale_right(scales, A));
    check(spry_context_wait(t->ctx));
    const double start = wall_seconds();
    check(spry_solve(solver, t->X.vector, t->Y.vector, &result));
    if (step < STEPS - TIMED_STEPS) continue;
    spent.us += us_since(t, start) / TIMED_STEPS;
    spent.iterations += result.iterations;
    spent.residual = fmax(spent.residual, result.residual);
  }
  spry_solver_destroy(solver);
  spry_mat_destroy(A);
  spry_vec *const vectors[] = {u, v, noise, scales};
  for (int j = 0; j < 4; j++) spry_vec_destroy(vectors[j]);
  return spent;
}

static bool has_drift(const task *t) { return strstr(t->method, "lag") != NULL; }

static timing time_spry_steps(const task *t) {
  const timing product = spmv_operation.time(t);
  timing spent = time_steps(t, t->method, has_drift(t));
  spent.pass_us = product.pass_us;
  return spent;
}

static void run_steps(campaign *s, const arguments *args, task t) {
  static const char *const cases[] = {"guesses=8", "lag=1", "guesses=8 lag=1"};
  (void)args;
  if (spry_mat_type(t.A) != SPRY_F64) fail(EXIT_BAD_INPUT, "bench steps takes only the type f64");
  for (int k = 0; k < 3; k++) {
    t.method = cases[k];
    add_ones(&t);
    outcome o = {
        t, .baseline = {"last x", .best = time_steps(&t, "", has_drift(&t)), .result = t.X.vector}};
    add_word(&o, "options", cases[k]);
    compete(s, t.A, &o);
    destroy_vectors(&t);
  }
}

const operation steps_operation = {
    .name = "steps",
    .suite = {"gen:poisson3d:128"},
    .needs_square = true,
    .run = run_steps,
    .time = time_spry_steps,
    .time_more = compare_solves,
};
