#include "singular_fixture.h"

static void link_rows(entries *list, number *diagonal, int64_t i, int64_t j) {
  const number weight = 1 + (double)random_below(8) / 4;
  add_entry(list, i, j, -weight);
  add_entry(list, j, i, -weight);
  diagonal[i] += weight, diagonal[j] += weight;
}

static double scale_of(int64_t row, bool hermitian) {
  return hermitian ? 1 : 1 + (double)(row % 7);
}

singular_system floating_bodies(int64_t side, bool hermitian) {
  const int64_t cells = side * side, n = BODIES * cells + 1;
  singular_system s = {no_entries(n, n, 5 * n), random_values(n),
                       .outside = scratch(n, sizeof(number))};
  number *diagonal = scratch(n, sizeof *diagonal), means[BODIES] = {0};
  for (int64_t i = 0; i < n - 1; i++) {
    const int64_t cell = i / BODIES;
    if (cell % side > 0) link_rows(&s.list, diagonal, i, i - BODIES);
    if (cell >= side) link_rows(&s.list, diagonal, i, i - BODIES * side);
    if (i % BODIES < 2) means[i % BODIES] += s.x[i] / cells;
  }
  for (int64_t i = 0; i < n - 1; i++) {
    add_entry(&s.list, i, i, diagonal[i] + (i % BODIES == 2 && i < BODIES * side));
    s.x[i] -= means[i % BODIES];
    s.outside[i] = (i % BODIES == 2 ? 0 : i % BODIES ? -2 : 1) / scale_of(i, hermitian);
  }
  for (int64_t k = 0; k < s.list.count; k++) s.list.value[k] *= scale_of(s.list.row[k], hermitian);
  s.x[n - 1] = 0, s.outside[n - 1] = 3;
  s.b = reference_product(s.list, s.x);
  const long double factor = reference_norm(n, s.b) / reference_norm(n, s.outside);
  for (int64_t i = 0; i < n; i++) s.outside[i] *= factor;
  return s;
}

static spry_vec *part_of(const system_maker *make, spry_mat *A, const number *whole) {
  return vec(spry_mat_rows(A), make->part(A, SPRY_OP_N, whole));
}

/* The guess has a part in the null space, too. */
static void expect_solution(const system_maker *make, spry_mat *A, spry_solver *solver,
                            singular_system s, double share, spry_reason reason) {
  const int64_t n = s.list.rows, own = spry_mat_rows(A);
  number *b = scratch(n, sizeof *b);
  for (int64_t i = 0; i < n; i++) b[i] = s.b[i] + share * s.outside[i];
  spry_vec *x = constant(own, 1);
  const spry_report report = solve(solver, part_of(make, A, b), x);
  CHECK_THAT(report.reason == reason, "%s with a share of %g, after: %s",
             spry_reason_name(report.reason), share, spry_solver_notes(solver));
  CHECK(report.converged == (report.error <= tolerance()));
  const double removed = share / hypot(1, share);
  CHECK(fabs(report.removed - removed) < 10 * tolerance());
  CHECK(fabs(report.residual - removed) < 10 * tolerance());
  EXPECT_NEAR(x, (double)n * 10 * tolerance(), own, make->part(A, SPRY_OP_N, s.x));
}

/* The vectors are not orthogonal, and lie row by row. */
static void give_vectors(const system_maker *make, spry_mat *A, spry_solver *solver, int64_t n) {
  const int64_t own = spry_mat_rows(A);
  number *whole = scratch(n, sizeof *whole), *block = scratch(3 * own, sizeof *block);
  for (int j = 0; j < 3; j++) {
    for (int64_t i = 0; i < n; i++) whole[i] = i == n - 1 ? j == 2 : i % BODIES <= (j > 0);
    const number *part = make->part(A, SPRY_OP_N, whole);
    for (int64_t i = 0; i < own; i++) block[3 * i + j] = part[i] * (is_complex() ? 1 + j * I : 1);
  }
  OK(spry_solver_set_nullspace(
      solver, &(spry_block){vec(3 * own, block), .rows = own, .cols = 3, .order = SPRY_ROW_MAJOR}));
}

void expect_least_squares(const system_maker *make, int64_t side, bool hermitian,
                          const char *options) {
  const singular_system s = floating_bodies(side, hermitian);
  spry_mat *A = make->mat(s.list);
  note("%s", options);
  spry_solver *solver = solver_for(A, "%s", options);
  expect_solution(make, A, solver, s, 0, SPRY_TOLERANCE);
  CHECK(strstr(spry_solver_notes(solver), "singular: found 3 constant null vectors"));
  expect_solution(make, A, solver, s, 0.25, SPRY_INCONSISTENT);
  CHECK(strstr(spry_solver_notes(solver), "nullspace=constant"));
  expect_solution(make, A, solver_for(A, "%s nullspace=constant", options), s, 0.25,
                  SPRY_TOLERANCE);
  solver = solver_for(A, "%s nullspace=none", options);
  give_vectors(make, A, solver, s.list.rows);
  expect_solution(make, A, solver, s, 0.25, SPRY_TOLERANCE);
}
