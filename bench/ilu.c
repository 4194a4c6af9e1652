/* spry bench ilu: one iteration of CG with ILU(0), and the set-up of the factors. */
#include "bench.h"

static double finished_us(const task *t) {
  check(spry_context_wait(t->ctx));
  return 1e6 * wall_seconds();
}

/* On a copy of the matrix, so that nothing cached in it can serve the next round. */
static void set_up(void *data, double *us) {
  const task *t = data;
  spry_mat *A, *M;
  void *values;
  check(spry_mat_clone(t->A, &A));
  check(spry_mat_to_gpu(A));
  double start = finished_us(t);
  check(spry_precond_create(A, t->kind->solver_options, &M));
  us[FACTOR] = finished_us(t) - start;
  check(spry_spmv(SPRY_OP_N, 1, M, t->X.vector, 0, t->Y.vector));
  us[FIRST_USE] = finished_us(t) - start;

  check(spry_mat_edit(A, SPRY_ON_DEVICE, &values)); /* which marks them as changed */
  check(spry_mat_release(A));
  start = finished_us(t);
  check(spry_precond_update(M));
  us[REFACTOR] = finished_us(t) - start;
  spry_mat_destroy(M);
  spry_mat_destroy(A);
}

static timing time_ilu(const task *t) {
  const stages spent_before = median_stages(set_up, &(task[]){*t});
  timing spent = time_iteration(t);
  spent.set_up = spent_before;
  return spent;
}

static void compare_set_ups(const task *t, outcome *o) {
  static const char *const names[][2] = {[FACTOR] = {"factor_us", "baseline_factor_us"},
                                         [REFACTOR] = {"refactor_us", "baseline_refactor_us"},
                                         [FIRST_USE] = {"setup_us", "baseline_setup_us"}};
  count_iterations(t, o);
  for (int stage = 0; stage < STAGES; stage++) {
    add_number(o, names[stage][0], o->spry.set_up.us[stage]);
    add_number(o, names[stage][1], o->baseline.best.set_up.us[stage]);
  }
}

const operation ilu_operation = {
    .name = "ilu",
    .suite = {"gen:star7:128", "gen:box27:128"},
    .needs_square = true,
    .run = run_one_column,
    .time = time_ilu,
    .time_more = compare_set_ups,
    .solver_options = "method=cg precond=ilu",
    .iterations = 64, /* on the suite, long before even a single-precision residual underflows */
};
