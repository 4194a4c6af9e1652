#include "whole_solve.h"

void add_ones(task *t) {
  const int64_t n = spry_mat_rows(t->A);
  t->X = (spry_block){.vector = new_vector(t, n), .rows = n, .cols = 1};
  t->Y = (spry_block){.vector = new_vector(t, n), .rows = n, .cols = 1};
  check(spry_vec_fill(t->X.vector, 1));
}

double us_since(const task *t, double start) {
  check(spry_context_wait(t->ctx));
  return 1e6 * (wall_seconds() - start);
}

spry_report solve_whole(const task *t, const contender *c, double *us) {
  char options[128];
  spry_solver *solver;
  spry_report result;
  snprintf(options, sizeof options, "%s %s", t->method, c->options);
  check(spry_vec_fill(t->Y.vector, 0));
  check(spry_context_wait(t->ctx));
  const double start = wall_seconds();
  check(spry_solver_create(t->A, options, &solver));
  us[FACTOR] = us_since(t, start);
  check(spry_solve(solver, t->X.vector, t->Y.vector, &result));
  us[FIRST_USE] = us_since(t, start);
  us[REFACTOR] = 0;
  if (c->inspect) c->inspect(t, solver, us, c->found);
  spry_solver_destroy(solver);
  return result;
}

void double_values(const task *t) {
  check(spry_mat_scale(2, t->A));
  check(spry_context_wait(t->ctx));
}

/* It runs while the context holds nothing else, so that the peak is the solve's. It is also the one
 * that waits for the memory pool to grow. */
spry_report solve_first(const task *t, const contender *c, outcome *o) {
  double us[STAGES];
  const spry_report result = solve_whole(t, c, us);
  check(spry_mat_scale(0.5, t->A));
  const spry_counters counters = counters_of(t->ctx);
  const int64_t peak =
      counters.device.peak_bytes ? counters.device.peak_bytes : counters.host.peak_bytes;
  const int64_t csr_bytes = spry_mat_nnz(t->A) * (spry_type_size(spry_mat_type(t->A)) + 4) +
                            4 * (spry_mat_rows(t->A) + 1);
  add_number(o, "peak_over_csr", (double)peak / (double)csr_bytes);
  add_number(o, "cold_us", us[FIRST_USE]);
  return result;
}

typedef struct {
  const task *t;
  const contender *c;
  spry_report result;
} attempt;

static void solve_on_copy(void *data, double *us) {
  attempt *a = data;
  task t = *a->t;
  check(spry_mat_clone(a->t->A, &t.A));
  a->result = solve_whole(&t, a->c, us);
  spry_mat_destroy(t.A);
}

timing time_whole(const task *t, const contender *c) {
  attempt a = {t, .c = c};
  timing spent = {.set_up = median_stages(solve_on_copy, &a)};
  spent.us = spent.set_up.us[FIRST_USE];
  spent.iterations = a.result.iterations;
  spent.residual = a.result.residual;
  return spent;
}

timing time_whole_and_product(const task *t, const contender *c) {
  const timing product = spmv_operation.time(t);
  timing spent = time_whole(t, c);
  spent.pass_us = product.pass_us;
  spent.plan_us = product.plan_us;
  spent.plan_bytes = product.plan_bytes;
  return spent;
}

void add_solve(const task *t, outcome *o) {
  (void)t;
  o->error = o->spry.residual;
  add_number(o, "iterations", (double)o->spry.iterations);
  add_number(o, "setup_us", o->spry.set_up.us[FACTOR]);
}

void compare_solves(const task *t, outcome *o) {
  add_solve(t, o);
  add_number(o, "baseline_iterations", (double)o->baseline.best.iterations);
  add_number(o, "baseline_error", o->baseline.best.residual);
}
