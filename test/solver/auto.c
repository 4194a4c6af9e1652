/* What "auto" picks, when it moves on, and what it says. */
#include "support/solver_fixture.h"

enum { N = 200 };

static spry_mat *slow_matrix(void) { return mat(tridiagonal(N, -1, 2.1, -1)); }

/* The one that takes a small matrix with a weak diagonal. */
static const char *robust(void) { return is_built("lu") ? "lu" : "ilut"; }

static void expect_choice(const spry_solver *solver, const char *method, const char *precond,
                          const char *note) {
  CHECK_THAT(strcmp(spry_solver_method_name(solver), method) == 0 &&
                 strcmp(spry_solver_precond_name(solver), precond) == 0 &&
                 strstr(spry_solver_notes(solver), note),
             "%s with %s, after: %s", spry_solver_method_name(solver),
             spry_solver_precond_name(solver), spry_solver_notes(solver));
}

TEST(auto_follows_the_matrix) {
  seed(8);
  FOR_EACH_VARIANT (FLOATS) {
    expect_choice(solver_for(mat(arrow(300, true)), " "), "cg", "jacobi",
                  "picked cg with jacobi, for a");
    expect_choice(solver_for(mat(arrow(300, false)), " "), "bicgstab", "jacobi", "picked bicgstab");
  }
  expect_choice(solver_for(MAT(1, 1, 2), " "), "lsqr", "none", "not square");
  expect_choice(solver_for(MAT(2, 0, 1, 1, 1), " "), "gmres", "fieldsplit", "for a saddle point");
  expect_choice(solver_for(MAT(2, 0, 1, 2, 0), " "), "gmres", robust(),
                "zero or missing in row 1 ");
  expect_choice(solver_for(MAT(2, 0, 0, 0, 1), "method=minres"), "minres", "none", "no precond");
  variant.type = SPRY_C64;
  expect_choice(solver_for(MAT(2, 2, I, I, 2), " "), "bicgstab", "jacobi", "non-Hermitian");
}

TEST(auto_leaves_alone_what_is_named) {
  spry_mat *A = slow_matrix(), *hollow = MAT(2, 0, 1, 1, 0);
  expect_choice(solver_for(A, "precond=ic"), "cg", "ic", "picked");
  expect_choice(solver_for(A, "precond=ilut"), "bicgstab", "ilut", "preconditioner is unsymmetric");
  expect_choice(solver_for(A, "precond=ilu matching=1"), "bicgstab", "ilu", "preconditioner is");
  expect_choice(solver_for(A, "precond=jacobi matching=1"), "cg", "jacobi", "picked");
  expect_choice(solver_with(A, A, "matching=1"), "cg", "given", "picked");
  expect_choice(solver_for(A, "method=gcr"), "gcr", "jacobi", "picked");
  expect_choice(solver_for(hollow, "method=cg"), "cg", "none", "picked");
  expect_choice(solver_for(hollow, "method=cgs"), "cgs", robust(), "picked");
  expect_choice(solver_with(A, A, " "), "cg", "given", "picked");
  expect_choice(solver_with(A, mat(arrow(N, false)), " "), "bicgstab", "given", "A or M");
  CHECK(*spry_solver_notes(solver_for(A, "method=cg precond=none")) == '\0');
}

TEST(an_option_that_has_no_effect_is_noted) {
  spry_mat *A = slow_matrix();
  OK(spry_mat_set_modes(A, 1, &(spry_block){constant(N, 1), .rows = N, .cols = 1}));
  CHECK(strcmp(spry_solver_notes(solver_for(A, "fill=1 ordering=rcm restart=9")),
               "picked cg with jacobi, for a symmetric system\n"
               "restart has no effect on cg\n"
               "fill has no effect on precond=jacobi\n"
               "ordering has no effect on precond=jacobi\n"
               "coordinates and modes have no effect on precond=jacobi, only on amg\n") == 0);
  CHECK(!*spry_solver_notes(solver_for(A, "method=gcr restart=9 precond=amg degree=2")));
}

TEST(a_penalty_on_the_diagonal_hides_no_asymmetry) {
  FOR_EACH_VARIANT (FLOATS)
    for (int symmetric = 0; symmetric < 2; symmetric++) {
      const entries list = tridiagonal(N, symmetric ? -0.3 : -1.7, 2.2, -0.3);
      list.value[0] = 1e30;
      expect_choice(solver_for(mat(list), " "), symmetric ? "cg" : "bicgstab", "jacobi", "");
    }
}

TEST(auto_moves_on_and_keeps_what_worked) {
  FOR_EACH_VARIANT (FLOATS) {
    const entries list = tridiagonal(20, -1, 1.3, -1);
    spry_mat *A = mat(list);
    spry_solver *solver = solver_for(A, " ");
    spry_vec *b = vec(20, random_values(20)), *x = constant(20, 0);
    const spry_report first = solve(solver, b, x);
    CHECK(first.converged && true_residual(list, b, x) < 2 * tolerance());
    CHECK(strstr(spry_solver_notes(solver), "(indefinite)"));
    char notes[512];
    snprintf(notes, sizeof notes, "%s", spry_solver_notes(solver));
    OK(spry_mat_scale(2, A));
    CHECK(solve(solver, b, x).converged);
    CHECK(strcmp(spry_solver_notes(solver), notes) == 0);

    solver = solver_for(MAT(2, 1, 2, -4, 1), " "); /* b . A b = 0 */
    x = VEC(0, 0);
    CHECK(solve(solver, VEC(1, 1), x).converged);
    CHECK(strstr(spry_solver_notes(solver), "bicgstab gave up after iteration 0 (breakdown)"));
    EXPECT_NEAR(x, tolerance(), NUMBERS(-1.0 / 9, 5.0 / 9));
  }
}

TEST(auto_gives_up_as_soon_as_the_rate_shows_that_a_method_is_slow) {
  spry_mat *A = mat(tridiagonal(3000, -1, 2, -1.0001));
  spry_vec *b = constant(3000, 1);
  spry_solver *solver = solver_for(A, "rtol=1e-8");
  const spry_report report = solve(solver, b, constant(3000, 0));
  CHECK_THAT(report.converged && report.iterations < 400, "%s", spry_solver_notes(solver));
  CHECK(strstr(spry_solver_notes(solver), "(too slow)"));
  CHECK(solve(solver_for(A, "rtol=1e-8"), b, constant(3000, 0)).iterations == report.iterations);
  CHECK(solve(solver, b, constant(3000, 0)).iterations < 100); /* it keeps what worked */
}

TEST(auto_moves_on_at_the_same_iteration_whatever_the_batch) {
  spry_mat *A = mat(tridiagonal(3000, -1, 2, -1.0001));
  spry_vec *b = constant(3000, 1);
  const int64_t usual = solve(solver_for(A, "rtol=1e-8 batch=16"), b, constant(3000, 0)).iterations;
  for (int batch = 1; batch < 16; batch *= 2)
    CHECK(solve(solver_for(A, "rtol=1e-8 batch=%d", batch), b, constant(3000, 0)).iterations ==
          usual);
}

TEST(auto_leaves_cg_with_jacobi_when_it_proves_slow) {
  enum { LONG = 20000 };
  const entries chain = second_difference(LONG);
  for (int64_t k = 0; k < chain.count; k++) /* so that the constant hides how slow Jacobi is */
    if ((chain.row[k] + chain.col[k]) % 2) chain.value[k] *= -1;
  spry_solver *solver = solver_for(mat(chain), "rtol=1e-6");
  const spry_report report = solve(solver, vec(LONG, random_values(LONG)), constant(LONG, 0));
  CHECK_THAT(report.converged && report.iterations < 2000, "%s", spry_solver_notes(solver));
}

TEST(a_slow_method_is_not_tried_on_every_column) {
  enum { ROWS = 3000, COLUMNS = 3 };
  spry_solver *solver = solver_for(mat(tridiagonal(ROWS, -1, 2, -1.0001)), "rtol=1e-8");
  const int64_t size = (int64_t)ROWS * COLUMNS;
  spry_report reports[COLUMNS];
  OK(spry_solve_block(solver, &(spry_block){constant(size, 1), .rows = ROWS, .cols = COLUMNS},
                      &(spry_block){constant(size, 0), .rows = ROWS, .cols = COLUMNS}, reports));
  for (int j = 0; j < COLUMNS; j++) CHECK(reports[j].converged);
  CHECK(reports[0].iterations >= 32 && reports[COLUMNS - 1].iterations < 32);
}

TEST(auto_stays_with_a_method_that_is_asked_to_run_its_length) {
  spry_solver *solver = solver_for(mat(tridiagonal(3000, -1, 2, -1.0001)), "rtol=0 maxit=1200");
  CHECK(solve(solver, constant(3000, 1), constant(3000, 0)).iterations == 1200);
  expect_choice(solver, "bicgstab", "jacobi", "");
}

TEST(auto_does_not_fall_back_to_weaker_factors) {
  spry_solver *solver = solver_for(mat(tridiagonal(N, -1.3, 0, 1.1)), "rtol=0 drop=0 keep=300");
  CHECK(!solve(solver, vec(N, random_values(N)), constant(N, 0)).converged);
  CHECK(strstr(spry_solver_precond_name(solver), "lu"));
  CHECK(!strstr(spry_solver_notes(solver), "moved on"));
}

TEST(auto_starts_over_after_all_has_failed) {
  spry_solver *solver = solver_for(mat(tridiagonal(N, -1, 1.3, -1)), "rtol=1e-30 maxit=3");
  CHECK(!solve(solver, vec(N, random_values(N)), constant(N, 0)).converged);
  CHECK(strstr(spry_solver_notes(solver), "gave up"));
  CHECK(solve(solver, constant(N, 0), constant(N, 0)).converged);
  expect_choice(solver, "cg", "jacobi", "");
  CHECK(!strstr(spry_solver_notes(solver), "gave up"));
}

TEST(auto_ends_with_least_squares_where_b_has_no_solution) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_solver *solver = solver_for(MAT(2, 1, 1, 1, 1), " ");
    spry_vec *x = VEC(0, 0);
    const spry_report report = solve(solver, VEC(1, 2), x);
    CHECK(report.reason == SPRY_INCONSISTENT && fabs(report.residual - sqrt(0.1)) < 1e-4);
    expect_choice(solver, "lsqr", "none", "method=lsqr accepts");
    CHECK(cabsl(contents(x)[0] + contents(x)[1] - 1.5) < 1e-3);
    CHECK(solve(solver, VEC(1, 1), VEC(0, 0)).converged);
    expect_choice(solver, "cg", "jacobi", "picked");
  }
}

/* The solve must fail, and then succeed with the options that its last note ends with. */
static void expect_advice_to_work(spry_mat *A, spry_vec *b, const char *options,
                                  const char *advice) {
  const int64_t n = spry_vec_size(b);
  spry_solver *solver = solver_for(A, "%s", options);
  for (int turn = 0; turn < 2; turn++) CHECK(!solve(solver, b, constant(n, 0)).converged);
  const char *found = strstr(spry_solver_notes(solver), advice);
  CHECK_THAT(found && !strstr(found + 1, advice), "%s", spry_solver_notes(solver));
  found = strstr(found, "try ") + strlen("try ");
  CHECK(solve(solver_for(A, "%s %s", options, found), b, constant(n, 0)).converged);
}

TEST(the_advice_after_a_failure_works) {
  spry_vec *b = vec(N, random_values(N));
  expect_advice_to_work(slow_matrix(), b, "maxit=10", "the iterations ran out");
  expect_advice_to_work(mat(second_difference(N)), b, "rtol=1e-17", "rounding in f64");
  expect_advice_to_work(mat(tridiagonal(N, -1, 1.3, -1)), b, "method=cg", "never replaced");
  spry_solver *solver = solver_for(MAT(1, 1), " ");
  CHECK(solve(solver, VEC(NAN), VEC(0)).reason == SPRY_NON_FINITE);
  CHECK(strstr(spry_solver_notes(solver), "look for NaN"));
}

static spry_solver *solver_from(spry_mat *A, spry_mat *P, const char *options) {
  spry_solver *solver;
  OK(spry_solver_create_from(A, P, options, &solver));
  return own_solver(solver);
}

TEST(a_preconditioner_is_built_from_a_second_matrix_and_follows_it) {
  FOR_EACH_VARIANT (FLOATS) {
    const entries list = tridiagonal(N, -1, 2.5, -0.5);
    spry_mat *stored = mat(list), *P = mat(tridiagonal(N, -1, 1.25, -0.5)), *A;
    OK(spry_mat_from_callback(ctx, variant.type, N, N, apply_matrix, stored, &A));
    spry_solver *solver = solver_from(own_mat(A), P, "method=gmres precond=jacobi rtol=1e-4");
    spry_vec *b = vec(N, random_values(N)), *x = constant(N, 0);
    CHECK(solve(solver, b, x).converged && true_residual(list, b, x) < 2e-4);
    EXPECT_NEAR(product(spry_solver_precond(solver), constant(N, 5)), 1e-5, N,
                contents(constant(N, 4)));
    OK(spry_mat_scale(4, P));
    CHECK(solve(solver, b, x).converged);
    EXPECT_NEAR(product(spry_solver_precond(solver), constant(N, 5)), 1e-5, N,
                contents(constant(N, 1)));
    CHECK(solve(solver_from(A, stored, "precond=ilu rtol=1e-4"), b, constant(N, 0)).iterations ==
          1);
  }
}

/* A Laplacian plus `mass`, whose rows on the boundary have only a diagonal. */
static spry_mat *grid_with_boundary_rows(int64_t side, double mass) {
  entries list = no_entries(side * side, side * side, 5 * side * side);
  for (int64_t i = 0; i < list.rows; i++) {
    add_entry(&list, i, i, 4 + mass);
    if (i < side || i >= list.rows - side || (i + 1) % side < 2) continue;
    for (const int64_t *step = (int64_t[]){-side, -1, 1, side, 0}; *step; step++)
      add_entry(&list, i, i + *step, -1);
  }
  return mat(list);
}

TEST(auto_takes_multigrid_for_a_laplacian_behind_its_boundary_rows) {
  expect_choice(solver_for(grid_with_boundary_rows(280, 0), "maxit=1"), "bicgstab", "amg",
                "picked");
  expect_choice(solver_for(grid_with_boundary_rows(280, 0.1), "maxit=1"), "bicgstab", "jacobi",
                "picked");
}

TEST(auto_takes_multigrid_of_a_second_matrix) {
  spry_solver *solver = solver_from(mat(tridiagonal(N, -1, 1.99, -1)), slow_matrix(), NULL);
  expect_choice(solver, "cg", "amg", "picked");
  CHECK(solve(solver, vec(N, random_values(N)), constant(N, 0)).converged);
  FAILS(SPRY_ERR_ARGUMENT, "P is 1 x 1 where 200 x 200",
        spry_solver_create_from(slow_matrix(), MAT(1, 1), NULL, &solver));
}
