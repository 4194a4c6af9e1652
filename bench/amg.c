/* spry bench amg: a whole solve for b = ones, from a matrix on the device that has no plan yet. The
 * baseline is the same method with Jacobi. */
#include "bench.h"

#include <string.h>

typedef struct {
  const task *t;
  const char *precond;
  spry_report report;
  int64_t levels, entries; /* of all levels */
} attempt;

static double seconds_since(const task *t, double start) {
  check(spry_context_wait(t->ctx));
  return wall_seconds() - start;
}

/* It ends with new values, so it leaves A doubled. */
static void solve_with(attempt *a, spry_mat *A, double *us) {
  const task *t = a->t;
  char options[64];
  spry_solver *solver;
  snprintf(options, sizeof options, "%s precond=%s", t->method, a->precond);
  check(spry_vec_fill(t->Y.vector, 0));
  check(spry_context_wait(t->ctx));
  double start = wall_seconds();
  check(spry_solver_create(A, options, &solver));
  us[FACTOR] = 1e6 * seconds_since(t, start);
  check(spry_solve(solver, t->X.vector, t->Y.vector, &a->report));
  us[FIRST_USE] = 1e6 * seconds_since(t, start);

  spry_mat *M = spry_solver_preconditioner(solver);
  check(spry_mat_scale(2, A));
  check(spry_context_wait(t->ctx));
  start = wall_seconds();
  check(spry_precond_update(M));
  us[REFACTOR] = 1e6 * seconds_since(t, start);
  spry_level level;
  for (a->levels = a->entries = 0; a->levels < spry_precond_levels(M); a->entries += level.entries)
    check(spry_precond_level(M, a->levels++, &level));
  spry_solver_destroy(solver);
}

static void solve_on_copy(void *data, double *us) {
  attempt *a = data;
  spry_mat *A;
  check(spry_mat_clone(a->t->A, &A));
  solve_with(a, A, us);
  spry_mat_destroy(A);
}

static timing time_attempt(const task *t, const char *precond) {
  attempt a = {t, .precond = precond};
  timing spent = {.set_up = median_stages(solve_on_copy, &a)};
  spent.us = spent.set_up.us[FIRST_USE];
  spent.iterations = a.report.iterations;
  spent.residual = a.report.residual;
  return spent;
}

static timing time_amg(const task *t) {
  const timing product = spmv_operation.time(t);
  timing spent = time_attempt(t, "amg");
  spent.pass_us = product.pass_us;
  spent.plan_us = product.plan_us;
  spent.plan_bytes = product.plan_bytes;
  return spent;
}

static void add_stages(const task *t, outcome *o) {
  (void)t;
  o->error = o->spry.residual;
  add_number(o, "iterations", (double)o->spry.iterations);
  add_number(o, "setup_us", o->spry.set_up.us[FACTOR]);
  add_number(o, "new_values_us", o->spry.set_up.us[REFACTOR]);
  add_number(o, "baseline_iterations", (double)o->baseline.best.iterations);
  add_number(o, "baseline_error", o->baseline.best.residual);
}

/* The first solve runs while the context holds nothing else, so that its peak is the solve's. It is
 * also the one that waits for the memory pool to grow. */
static void run_amg(campaign *s, const arguments *args, task t) {
  const int64_t n = spry_mat_rows(t.A);
  t.method = strstr(args->options, "method=") ? "" : "method=cg";
  t.X = (spry_block){.vector = new_vector(&t, n), .rows = n, .cols = 1};
  t.Y = (spry_block){.vector = new_vector(&t, n), .rows = n, .cols = 1};
  check(spry_vec_fill(t.X.vector, 1));
  attempt first = {&t, .precond = "amg"};
  double us[STAGES];
  solve_with(&first, t.A, us);
  check(spry_mat_scale(0.5, t.A));
  const spry_counters counters = counters_of(t.ctx);
  const int64_t peak =
      counters.device.peak_bytes ? counters.device.peak_bytes : counters.host.peak_bytes;
  const int64_t csr_bytes =
      spry_mat_nnz(t.A) * (spry_type_size(spry_mat_type(t.A)) + 4) + 4 * (n + 1);

  outcome o = {t, .baseline = {"jacobi", .best = time_attempt(&t, "jacobi"), .result = t.X.vector}};
  add_number(&o, "levels", (double)first.levels);
  add_number(&o, "complexity", (double)first.entries / (double)spry_mat_nnz(t.A));
  add_number(&o, "peak_over_csr", (double)peak / (double)csr_bytes);
  add_number(&o, "cold_us", us[FIRST_USE]);
  compete(s, t.A, &o);
  destroy_vectors(&t);
}

const operation amg_operation = {
    .name = "amg",
    .suite = {"gen:poisson3d:128", "gen:poisson3d:256", "gen:aniso3d:128", "gen:jump3d:128",
              "gen:elasticity3d:72"},
    .needs_square = true,
    .run = run_amg,
    .time = time_amg,
    .time_more = add_stages,
};
