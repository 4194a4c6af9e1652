/* spry bench mixed: a whole solve in mixed precision. The baseline is the same solver in full. */
#include "whole_solve.h"

#include <string.h>

static timing time_mixed(const task *t) {
  return time_whole_and_product(t, &(contender){.options = "precision=mixed"});
}

static void find_type(const task *t, spry_solver *solver, double *us, void *type) {
  (void)t, (void)us;
  *(spry_type *)type = spry_mat_type(spry_solver_precond(solver));
}

/* A first solve shows whether the solver stays in single precision, and grows the memory pool. */
static void compare_on(campaign *s, task t, const char *rhs) {
  spry_type type;
  solve_whole(&t, &(contender){"precision=mixed", find_type, &type}, (double[STAGES]){0});
  const timing full = time_whole(&t, &(contender){.options = "precision=full"});
  outcome o = {t, .baseline = {"full", .best = full, .result = t.X.vector}, .rhs = rhs};
  add_word(&o, "rhs", rhs);
  add_word(&o, "ends_in", spry_type_name(type));
  compete(s, t.A, &o);
  destroy_vectors(&t);
}

/* Ones share a mesh's symmetries, which saves iterations only while rounding does not break them.
 */
static void run_mixed(campaign *s, const arguments *args, task t) {
  char method[64];
  snprintf(method, sizeof method, "%s %s", strstr(args->options, "method=") ? "" : "method=cg",
           strstr(args->options, "precond=") ? "" : "precond=jacobi");
  t.method = method;
  add_vectors(&t);
  compare_on(s, t, "random");
  add_ones(&t);
  compare_on(s, t, "ones");
}

const operation mixed_operation = {
    .name = "mixed",
    .suite = {"gen:poisson3d:256"},
    .needs_square = true,
    .run = run_mixed,
    .time = time_mixed,
    .time_more = compare_solves,
};
