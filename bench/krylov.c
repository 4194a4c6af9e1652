/* spry bench cg, bicgstab and gmres: one iteration with no preconditioner. The convergence test
 * runs, but does not stop the solve early. */
#include "bench.h"

#include <inttypes.h>

enum { BLOCK_ITERATIONS = 32 }; /* few, since each does the work of many */

void time_solves(const task *t, void (*solve)(void *), void *data, progress *p, timing *spent) {
  const operation *kind = t->kind;
  p->limit = t->X.cols > 1 ? BLOCK_ITERATIONS : kind->iterations;
  const double us = median_us(t, solve, data);
  if (p->iterations == 0) fail(EXIT_BAD_INPUT, "%s breaks down at once on this matrix", kind->name);
  spent->us = us / (double)p->iterations;
  spent->iterations = p->iterations;
  if (!kind->compared_iterations) return;
  p->limit = kind->compared_iterations;
  solve(data);
}

typedef struct {
  const task *t;
  spry_solver *solver;
  int64_t solver_limit;
  spry_report *reports;
  progress progress;
} problem;

static void renew_solver(problem *p) {
  char options[128];
  p->solver_limit = p->progress.limit;
  snprintf(options, sizeof options, "%s restart=%d rtol=0 atol=0 maxit=%" PRId64,
           p->t->kind->solver_options, GMRES_RESTART, p->solver_limit);
  spry_solver_destroy(p->solver);
  check(spry_solver_create(p->t->A, options, &p->solver));
}

/* A whole solve from x = 0, so that Spry's start and its recomputed residuals are in its time. */
static void solve(void *data) {
  problem *p = data;
  const task *t = p->t;
  if (p->solver_limit != p->progress.limit) renew_solver(p);
  check(spry_vec_fill(t->Y.vector, 0));
  check(spry_solve_block(p->solver, &t->X, &t->Y, p->reports));
  int64_t total = 0;
  for (int64_t j = 0; j < t->X.cols; j++) total += p->reports[j].iterations;
  p->progress.iterations = total / t->X.cols;
}

timing time_iteration(const task *t) {
  timing spent = product_for(t)->time(t);
  problem p = {t, .reports = zeroed(t->X.cols, sizeof(spry_report))};
  time_solves(t, solve, &p, &p.progress, &spent);
  spry_solver_destroy(p.solver);
  free(p.reports);
  return spent;
}

const operation *product_for(const task *t) {
  return t->X.cols > 1 ? &spmm_operation : &spmv_operation;
}

void count_iterations(const task *t, outcome *o) {
  add_number(o, "columns", (double)t->X.cols);
  add_number(o, "iterations", (double)o->spry.iterations);
  add_number(o, "baseline_iterations", (double)o->baseline.best.iterations);
}

static void run_case(campaign *s, task t, int64_t columns) {
  t.X = t.Y = (spry_block){.rows = spry_mat_rows(t.A), .cols = columns};
  t.X.vector = random_vector(&t, t.X.rows * columns);
  t.Y.vector = new_vector(&t, t.Y.rows * columns);
  const outcome o = {t, .baseline = race(&t)};
  compete(s, t.A, &o);
  spry_vec_destroy(o.baseline.result);
  destroy_vectors(&t);
}

void run_one_column(campaign *s, const arguments *args, task t) {
  (void)args;
  run_case(s, t, 1);
}

static void run_blocks(campaign *s, const arguments *args, task t) {
  int64_t widths[MAX_WIDTHS];
  const int count = parse_widths(args->columns ? args->columns : "1", widths);
  for (int k = 0; k < count; k++) run_case(s, t, widths[k]);
}

const operation cg_operation = {
    .name = "cg",
    .suite = {"gen:star7:32", "gen:star7:64", "gen:star7:128", "gen:star7:256"},
    .needs_square = true,
    .run = run_blocks,
    .time = time_iteration,
    .time_more = count_iterations,
    .solver_options = "method=cg precond=none",
    .iterations = 200,
    .compared_iterations = BLOCK_ITERATIONS,
};

const operation bicgstab_operation = {
    .name = "bicgstab",
    .suite = {"gen:star7:64", "gen:star7:256"},
    .needs_square = true,
    .run = run_one_column,
    .time = time_iteration,
    .time_more = count_iterations,
    .solver_options = "method=bicgstab precond=none",
    .iterations = 128,
    .compared_iterations = 8, /* it amplifies rounding until two right runs have drifted apart */
};

const operation gmres_operation = {
    .name = "gmres",
    .suite = {"gen:star7:64", "gen:star7:256"},
    .needs_square = true,
    .run = run_one_column,
    .time = time_iteration,
    .time_more = count_iterations,
    .solver_options = "method=gmres precond=none",
    .iterations = 2 * GMRES_RESTART,
};
