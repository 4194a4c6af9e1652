#include "convergence_fixture.h"

static spry_vec *vec_along(const system_maker *make, spry_mat *A, spry_op op, const number *whole) {
  return vec(op == SPRY_OP_N ? spry_mat_rows(A) : spry_mat_cols(A), make->part(A, op, whole));
}

spry_report solve_and_compare(const system_maker *make, entries list, const number *b,
                              const char *options, const number *wanted, double tolerance) {
  spry_mat *A = make->mat(list);
  spry_vec *x = constant(spry_mat_cols(A), 0);
  const spry_report report =
      solve(solver_for(A, "%s", options), vec_along(make, A, SPRY_OP_N, b), x);
  if (wanted && report.converged)
    EXPECT_NEAR(x, tolerance, spry_vec_size(x), make->part(A, SPRY_OP_T, wanted));
  return report;
}

enum { SIDE = 12, NODES = SIDE * SIDE };

/* Calls for each neighbour j of node i, on a square grid. */
#define FOR_EACH_NEIGHBOUR(j, i)                      \
  for (int64_t turn_ = 0, j; turn_ < 4; turn_++)      \
    if (j = (i) + (int[]){-SIDE, -1, 1, SIDE}[turn_], \
        j >= 0 && j < NODES && (j / SIDE == (i) / SIDE || j % SIDE == (i) % SIDE))

static bool is_fixed(int64_t i) { return i / SIDE % (SIDE - 1) == 0 || i % SIDE % (SIDE - 1) == 0; }

typedef struct {
  double penalty;     /* on the diagonal of the fixed rows; with 0 those are unit rows */
  double coefficient; /* of the Laplacian */
  bool keeps_columns; /* of the fixed nodes */
} imposition;

/* The system whose solution is u, if the penalty is large. */
static entries impose(imposition way, const number *u, number *b) {
  entries list = no_entries(NODES, NODES, 5L * NODES);
  for (int64_t i = 0; i < NODES; i++) {
    const double diagonal = !is_fixed(i)      ? 4 * way.coefficient
                            : way.penalty > 0 ? way.penalty * (1 + (double)(i % 7))
                                              : 1;
    add_entry(&list, i, i, diagonal);
    b[i] = diagonal * u[i];
    FOR_EACH_NEIGHBOUR(j, i) {
      if (is_fixed(i) ? way.penalty == 0 : is_fixed(j) && !way.keeps_columns) continue;
      add_entry(&list, i, j, -way.coefficient);
      b[i] -= way.coefficient * u[j];
    }
  }
  return list;
}

/* Harmonic on the grid, so that b is zero inside; or else with a source, and zero on the edge. */
static number *temperatures(bool has_source) {
  number *u = scratch(NODES, sizeof *u);
  for (int64_t i = 0; i < NODES; i++) {
    const double x = (double)(i % SIDE) / 16, y = floor((double)i / SIDE) / 16;
    u[i] = has_source ? (is_fixed(i) ? 0 : 1 + x * y * y) : 1 + x * x * x - 3 * x * y * y + y;
    if (is_complex()) u[i] *= 1 + 0.5 * I;
  }
  return u;
}

void expect_boundaries_to_cost_little(const system_maker *make, const char *options) {
  static const imposition ways[] = {{1e4, 1, true},      {1e8, 1, true},     {1e30, 1, true},
                                    {0, 0x1p-40, false}, {0, 0x1p-40, true}, {0, 0x1p+37, true}};
  const bool is_single = epsilon() > 1e-10;
  const bool needs_symmetry = needs_hermitian(options) || strstr(options, "precond=ic");
  char text[256];
  snprintf(text, sizeof text, "%s rtol=%g", options, is_single ? 1e-5 : 1e-8);
  for (int has_source = 0; has_source < 2; has_source++) {
    const number *u = temperatures(has_source);
    number *b = scratch(NODES, sizeof *b);
    const entries eliminated = impose((imposition){0, 1, false}, u, b);
    for (int64_t i = 0; i < NODES; i++) b[i] *= !is_fixed(i);
    const spry_report plain = solve_and_compare(make, eliminated, b, text, NULL, 0);
    for (const imposition *way = ways; way < ways + sizeof ways / sizeof *ways; way++) {
      if (needs_symmetry && way->penalty == 0 && way->keeps_columns) continue;
      note("%s, a penalty of %g, a coefficient of %g, source %d", options, way->penalty,
           way->coefficient, has_source);
      const spry_report report =
          solve_and_compare(make, impose(*way, u, b), b, text, u, is_single ? 2e-3 : 1e-5);
      CHECK_THAT(report.converged && report.iterations <= 2 * plain.iterations,
                 "%s after %d iterations, against %d", spry_reason_name(report.reason),
                 (int)report.iterations, (int)plain.iterations);
    }
  }
}

/* No x comes nearer than 0.1 |b| unless it is huge, and lives on the rounding of the entries. */
void expect_no_false_solution(const system_maker *make, const char *options) {
  const entries list = dense_entries(2, NUMBERS(0.7, 0.3, 4.9, 2.1));
  const spry_report report = solve_and_compare(make, list, (number[]){2, 8}, options, NULL, 0);
  CHECK_THAT(report.reason != SPRY_TOLERANCE && report.residual > 1e-4 && report.residual <= 1,
             "%s ends with %s at %g", options, spry_reason_name(report.reason), report.residual);
}

/* Through Unix times that are an hour, a minute or a second apart. */
void expect_lines_to_fit(const system_maker *make) {
  static const double start = 1.7e9, steps[] = {3600, 64, 1};
  static const number noise[] = {1, -1, -1, 1}; /* orthogonal to both columns */
  for (int trial = 0; trial < 6; trial++) {
    const double step = steps[trial / 2];
    entries list = no_entries(4, 2, 8);
    number b[4];
    for (int i = 0; i < 4; i++) {
      add_entry(&list, i, 0, 1);
      add_entry(&list, i, 1, start + i * step);
      b[i] = i + 1 + trial % 2 * noise[i] / 8;
    }
    note("times %g apart, noise %d", step, trial % 2);
    const number line[] = {1 - start / step, 1 / step};
    const char *options = step > 1 ? "rtol=1e-8" : "rtol=1e-6"; /* x rounds by 1e-7 of b */
    CHECK(solve_and_compare(make, list, b, options, line, 1e-5 * start / step).converged);
  }
}

void expect_best_iterate(const system_maker *make, const char *options) {
  entries list = no_entries(NODES, NODES, 5L * NODES);
  number *b = random_values(NODES), mean = 0;
  for (int64_t i = 0; i < NODES; i++) {
    int neighbours = 0;
    FOR_EACH_NEIGHBOUR(j, i) add_entry(&list, i, j, -1), neighbours++;
    add_entry(&list, i, i, neighbours);
    mean += b[i] / NODES;
  }
  for (int64_t i = 0; i < NODES; i++) b[i] += 1e-7 - mean;
  spry_mat *A = make->mat(list);
  spry_solver *solver = solver_for(A, "%s rtol=1e-8 maxit=600", options);
  const spry_report report =
      solve(solver, vec_along(make, A, SPRY_OP_N, b), constant(spry_mat_cols(A), 0));
  CHECK_THAT(report.reason != SPRY_TOLERANCE && report.residual < 1e-5, "%s ends with %s at %g",
             options, spry_reason_name(report.reason), report.residual);
}
