/* spry bench amg: a whole solve with multigrid. The baseline is the same method with Jacobi. */
#include "whole_solve.h"

#include <string.h>

typedef struct {
  int64_t levels, entries; /* of all levels */
} hierarchy;

/* It leaves A doubled. */
static void take_new_values(const task *t, const spry_solver *solver, double *us, void *found) {
  spry_mat *M = spry_solver_precond(solver);
  check(spry_mat_scale(2, t->A));
  check(spry_context_wait(t->ctx));
  const double start = wall_seconds();
  check(spry_precond_update(M));
  us[REFACTOR] = us_since(t, start);
  spry_level level;
  for (hierarchy *h = found; h && h->levels < spry_precond_level_count(M);
       h->entries += level.entries)
    check(spry_precond_level_describe(M, h->levels++, &level));
}

static timing time_amg(const task *t) {
  return time_whole_and_product(t, &(contender){"precond=amg", .inspect = take_new_values});
}

static void add_stages(const task *t, outcome *o) {
  compare_solves(t, o);
  add_number(o, "new_values_us", o->spry.set_up.us[REFACTOR]);
}

/* The first solve runs while the context holds nothing else, so that its peak is the solve's. It is
 * also the one that waits for the memory pool to grow. */
static void run_amg(campaign *s, const arguments *args, task t) {
  const int64_t n = spry_mat_rows(t.A);
  t.method = strstr(args->options, "method=") ? "" : "method=cg";
  add_ones(&t);
  hierarchy first = {0};
  double us[STAGES];
  solve_whole(&t, &(contender){"precond=amg", take_new_values, &first}, us);
  check(spry_mat_scale(0.5, t.A));
  const spry_counters counters = counters_of(t.ctx);
  const int64_t peak =
      counters.device.peak_bytes ? counters.device.peak_bytes : counters.host.peak_bytes;
  const int64_t csr_bytes =
      spry_mat_nnz(t.A) * (spry_type_size(spry_mat_type(t.A)) + 4) + 4 * (n + 1);

  const timing jacobi = time_whole(&t, &(contender){.options = "precond=jacobi"});
  outcome o = {t, .baseline = {"jacobi", .best = jacobi, .result = t.X.vector}};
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
