/* spry bench trsv: a solve with the lower triangle, and its analysis. Spry gets the whole matrix,
 * and the baseline just the entries that it needs. */
#include "bench.h"

static void analyse(void *data) {
  const task *t = data;
  check(spry_mat_prepare_solve(SPRY_OP_N, t->A, &t->triangle));
}

static void solve(void *data) {
  const task *t = data;
  check(spry_trsv(SPRY_OP_N, 1, t->A, &t->triangle, t->X.vector, 0, t->Y.vector));
}

static timing time_solve(const task *t) { return time_spry(t, analyse, solve); }

static void compare_analyses(const task *t, outcome *o) {
  (void)t;
  add_number(o, "analysis_us", o->spry.plan_us);
  add_number(o, "baseline_analysis_us", o->baseline.best.plan_us);
  add_number(o, "baseline_allocation_us", o->baseline.best.allocation_us);
  add_number(o, "baseline_plan_bytes", (double)o->baseline.best.plan_bytes);
}

static bool has_zero_on_diagonal(const task *t) {
  spry_vec *diagonal = new_vector(t, spry_mat_rows(t->A));
  const void *values;
  check(spry_mat_diagonal(t->A, diagonal));
  check(spry_vec_view(diagonal, SPRY_ON_HOST, &values));
  bool found = false;
  const spry_type type = spry_vec_type(diagonal);
  for (int64_t i = spry_vec_size(diagonal) - 1; i >= 0; i--) switch (type) {
#define LOOK(suffix, T, tag) \
  case tag: found |= ((const T *)values)[i] == 0; break;
      SPRY_VALUE_TYPES(LOOK)
    default: break;
    }
  check(spry_vec_release(diagonal));
  spry_vec_destroy(diagonal);
  return found;
}

/* Under a diagonal of ones, entries of any size could make the solution overflow. With no row's
 * magnitudes adding up to more than one, it grows by at most the right-hand side at each level. */
static double tame(spry_mat *A) {
  double norm;
  check(spry_mat_norm(A, SPRY_NORM_INFINITY, &norm));
  const double scale = norm > 1 ? 1 / norm : 1;
  check(spry_mat_scale(scale, A));
  return scale;
}

static void run(campaign *s, const arguments *args, task t) {
  (void)args;
  const bool unit = has_zero_on_diagonal(&t);
  t.triangle = (spry_triangle){.half = SPRY_LOWER, .unit_diagonal = unit};
  add_vectors(&t);
  outcome o = {.task = t};
  add_word(&o, "diagonal", unit ? "unit" : "stored");
  if (unit) add_number(&o, "scale", tame(t.A));
  check(spry_mat_triangle(t.A, SPRY_LOWER, unit ? -1 : 0, &o.task.A));
  o.baseline = race(&o.task);
  compete(s, t.A, &o);
  spry_vec_destroy(o.baseline.result);
  spry_mat_destroy(o.task.A);
  destroy_vectors(&t);
}

const operation trsv_operation = {
    .name = "trsv",
    .suite = {"gen:star7:128", "gen:box27:128", "gen:block3:64", "gen:ragged:120",
              "gen:chain:1000000"},
    .tiles_too = true,
    .needs_square = true,
    .run = run,
    .time = time_solve,
    .time_more = compare_analyses,
};
