/* spry bench amg: a whole solve with multigrid. The baseline is the same method with Jacobi. */
#include "whole_solve.h"

#include <string.h>

typedef struct {
  int64_t levels, entries; /* of all levels */
} hierarchy;

static void take_new_values(const task *t, spry_solver *solver, double *us, void *found) {
  spry_mat *M = spry_solver_precond(solver);
  double_values(t);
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

static void run_amg(campaign *s, const arguments *args, task t) {
  t.method = strstr(args->options, "method=") ? "" : "method=cg";
  add_ones(&t);
  outcome o = {t, .baseline = {"jacobi", .result = t.X.vector}};
  hierarchy first = {0};
  solve_first(&t, &(contender){"precond=amg", take_new_values, &first}, &o);
  o.baseline.best = time_whole(&t, &(contender){.options = "precond=jacobi"});
  add_number(&o, "levels", (double)first.levels);
  add_number(&o, "complexity", (double)first.entries / (double)spry_mat_nnz(t.A));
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
