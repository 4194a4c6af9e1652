/* spry bench cg: one iteration with no preconditioner. The convergence test runs, but does not stop
 * the solve early. */
#include "bench.h"

double iteration_us(const task *t, void (*solve)(void *), void *data, const int64_t *iterations) {
  const double us = median_us(t, solve, data);
  if (*iterations == 0) fail(EXIT_BAD_INPUT, "cg breaks down at once on this matrix");
  return us / (double)*iterations;
}

typedef struct {
  const task *t;
  spry_solver *solver;
  spry_report report;
} problem;

/* A whole solve from x = 0, so that Spry's start and its recomputed residuals are in its time. */
static void solve(void *data) {
  problem *p = data;
  check(spry_vec_fill(p->t->Y.vector, 0));
  check(spry_solve(p->solver, p->t->X.vector, p->t->Y.vector, &p->report));
}

static timing time_iteration(const task *t) {
  timing spent = spmv_operation.time(t);
  char options[96];
  snprintf(options, sizeof options, "method=cg precond=none rtol=0 maxit=%d", CG_ITERATIONS);
  problem p = {.t = t};
  check(spry_solver_create(t->A, options, &p.solver));
  spent.us = iteration_us(t, solve, &p, &p.report.iterations);
  spry_solver_destroy(p.solver);
  return spent;
}

static void run(campaign *s, const arguments *args, task t) {
  (void)args;
  add_vectors(&t);
  const outcome o = {t, .baseline = race(&t)};
  compete(s, t.A, &o);
  spry_vec_destroy(o.baseline.result);
  destroy_vectors(&t);
}

const operation cg_operation = {
    .name = "cg",
    .suite = {"gen:star7:32", "gen:star7:64", "gen:star7:128", "gen:star7:256"},
    .needs_square = true,
    .run = run,
    .time = time_iteration,
};
