/* spry bench solve: the time to solution of a file's own system, with the options as they are. */
#include "campaign.h"
#include "cli/modes.h"
#include "whole_solve.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  char method[32], precond[32];
} choice;

/* A solve sets up again by itself, and one with b = 0 does little else. */
static void take_new_values(const task *t, spry_solver *solver, double *us, void *found) {
  choice *chosen = found;
  if (chosen) {
    snprintf(chosen->method, sizeof chosen->method, "%s", spry_solver_method_name(solver));
    snprintf(chosen->precond, sizeof chosen->precond, "%s", spry_solver_precond_name(solver));
  }
  spry_vec *zeros = new_vector(t, t->X.rows);
  check(spry_vec_fill(t->Y.vector, 0));
  double_values(t);
  const double start = wall_seconds();
  check(spry_solve(solver, zeros, t->Y.vector, &(spry_report){0}));
  us[REFACTOR] = us_since(t, start);
  spry_vec_destroy(zeros);
}

static timing time_solve(const task *t) {
  return time_whole_and_product(t, &(contender){"", .inspect = take_new_values});
}

static void add_stages(const task *t, outcome *o) {
  add_solve(t, o);
  add_number(o, "solve_us", o->spry.us - o->spry.set_up.us[FACTOR]);
  add_number(o, "new_values_us", o->spry.set_up.us[REFACTOR]);
}

/* Finds NAME.xyz beside NAME.petsc, NAME.mtx.gz or the like. */
static bool find_coordinates(const char *source, char path[PATH_MAX]) {
  size_t end = strlen(source);
  if (end > 3 && strcmp(source + end - 3, ".gz") == 0) end -= 3;
  while (end > 0 && !strchr("./", source[end - 1])) end--;
  if (end == 0 || source[end - 1] != '.') return false;
  snprintf(path, PATH_MAX, "%.*sxyz", (int)end, source);
  return access(path, F_OK) == 0;
}

static void set_coordinates(const task *t, const char *path) {
  const arguments args = {.coordinates = path};
  problem p = {.ctx = t->ctx, .A = t->A};
  set_modes(&args, &p, load_nodes(&args, &p));
}

static void copy_first_column(const spry_block *B, spry_vec *b) {
  spry_vec *column;
  check(spry_vec_slice(B->vector, 0, B->rows, &column));
  check(spry_vec_copy(column, b));
  spry_vec_destroy(column);
}

static void run_solve(campaign *s, const arguments *args, task t) {
  (void)args;
  char coordinates[PATH_MAX];
  const bool has_coordinates = find_coordinates(s->source, coordinates);
  if (has_coordinates) set_coordinates(&t, coordinates);
  t.method = "";
  add_ones(&t);
  if (s->rhs.vector) copy_first_column(&s->rhs, t.X.vector);
  outcome o = {t, .baseline.result = t.X.vector};
  choice chosen;
  add_word(&o, "rhs", s->rhs.vector ? "file" : "ones");
  if (has_coordinates) add_word(&o, "coordinates", coordinates);
  const spry_report first = solve_first(&t, &(contender){"", take_new_values, &chosen}, &o);
  add_word(&o, "method", chosen.method);
  add_word(&o, "precond", chosen.precond);
  add_word(&o, "reason", spry_reason_name(first.reason));
  compete(s, t.A, &o);
  destroy_vectors(&t);
}

const operation solve_operation = {
    .name = "solve",
    .suite = {"gen:poisson3d:256"},
    .needs_square = true,
    .takes_rhs = true,
    .run = run_solve,
    .time = time_solve,
    .time_more = add_stages,
};
