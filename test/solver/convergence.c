/* "Converged" means that x is right, whatever the scale of the rows and columns. */
#include "core/options.h"

#include "support/convergence_fixture.h"
#include "support/random_fixture.h"

static const number *whole(spry_mat *A, spry_op op, const number *values) {
  (void)A, (void)op;
  return values;
}

static spry_mat *callback(entries list) {
  spry_mat *A;
  OK(spry_mat_from_callback(ctx, variant.type, list.rows, list.cols, apply_matrix, mat(list), &A));
  return own_mat(A);
}

static const system_maker matrices = {mat, whole}, callbacks = {callback, whole};

static entries rod(number penalty, number coefficient) {
  const entries list = tridiagonal(5, -coefficient, 2 * coefficient, -coefficient);
  for (int64_t k = 0; k < list.count; k++)
    if (list.row[k] % 4 == 0)
      list.value[k] = list.row[k] == list.col[k] ? penalty : penalty == 1 ? 0 : list.value[k];
  return list;
}

TEST(a_rod_with_penalties_or_unit_rows_is_solved) {
  static const number heat[] = {100, 80, 60, 40, 20};
  FOR_EACH_VARIANT (FLOATS_IN_STEP)
    for (int turn = 0; turn < 4; turn++) {
      const system_maker *make = turn / 2 ? &callbacks : &matrices;
      const number penalty = turn % 2 ? 1 : 1e30, b[] = {100 * penalty, 0, 0, 0, 20 * penalty};
      const entries list = rod(penalty, turn % 2 ? 1e-12 : 1);
      note("turn %d", turn);
      CHECK(solve_and_compare(make, list, b, "", heat, 1000 * tolerance()).converged);
    }
}

TEST(a_penalty_beyond_the_range_of_its_ratio_to_the_rest_is_seen) {
  const number b[] = {1e302, 0, 0, 0, 2e301}, heat[] = {100, 80, 60, 40, 20};
  CHECK(solve_and_compare(&matrices, rod(1e300, 1e-10), b, "", heat, 1e-8).converged);
}

/* The penalties hide the other rows from the plain residual, and the spring from the scaled one. */
TEST(two_rods_that_a_stiff_spring_joins_are_solved) {
  const entries list = second_difference(6);
  for (int64_t k = 0; k < list.count; k++) {
    const int64_t i = list.row[k], j = list.col[k];
    if (i == j && i % 5 == 0) list.value[k] = 1e30;
    if (i / 2 == 1 && j / 2 == 1) list.value[k] = i == j ? 1e8 + 1 : -1e8;
  }
  const number b[] = {1e32, 0, 0, 0, 0, 2e31}, heat[] = {100, 80, 60, 60, 40, 20};
  CHECK(solve_and_compare(&matrices, list, b, "rtol=1e-8", heat, 1e-4).converged);
}

/* The matrix is well conditioned, so that rounding cannot move the count. */
TEST(a_guess_that_breaks_a_penalty_costs_nothing) {
  enum { N = 200 };
  const entries list = tridiagonal(N, -1, 3, -1);
  list.value[0] = 1e30;
  spry_solver *solver = solver_for(mat(list), " ");
  for (int trial = 0; trial < 20; trial++) {
    spry_vec *b = vec(N, random_values(N));
    number *guess = random_values(N);
    const spry_report broken = solve(solver, b, vec(N, guess));
    guess[0] = 0;
    CHECK(broken.converged && broken.iterations <= solve(solver, b, vec(N, guess)).iterations + 1);
  }
}

TEST(a_penalty_hides_no_asymmetry_of_a_callback) {
  const entries list = tridiagonal(50, -1.7, 2.2, -0.3);
  list.value[0] = 1e30;
  CHECK(strcmp(spry_solver_method_name(solver_for(callback(list), " ")), "bicgstab") == 0);
}

/* Scaled columns leave the residual as it is, so its plain norm was right all along. */
TEST(unknowns_in_two_units_take_the_iterations_that_they_take_under_rhs) {
  const entries list = entries_of(read_mat("gen:poisson2d:12"));
  number b[144] = {[50] = 1};
  for (int power = 0; power < 4; power++) {
    for (int64_t k = 0; k < list.count; k++) list.value[k] *= list.col[k] < 72 ? 1e3 : 1;
    const char *method = power % 2 ? "method=gmres" : "method=bicgstab";
    char options[64];
    snprintf(options, sizeof options, "%s criterion=rhs", method);
    const spry_report report = solve_and_compare(&matrices, list, b, method, NULL, 0);
    CHECK(report.converged &&
          report.iterations == solve_and_compare(&matrices, list, b, options, NULL, 0).iterations);
  }
}

TEST(a_named_criterion_keeps_its_meaning) {
  const number b[] = {1e32, 0, 0, 0, 2e31}, ends_alone[] = {100, 0, 0, 0, 20};
  const spry_report report =
      solve_and_compare(&matrices, rod(1e30, 1), b, "criterion=rhs", ends_alone, 1e-12);
  CHECK(report.converged && report.iterations == 1);
  CHECK(solve_and_compare(&matrices, rod(1e30, 1), b, "atol=1e40", NULL, 0).iterations == 0);
}

#define NAMED(id, name) name,

TEST(boundary_rows_cost_little_with_every_method_and_preconditioner) {
  static const char *const preconds[] = {SPRY_PRECONDS(NAMED) NULL};
  int turn = 0;
  FOR_EACH_METHOD(method)
  for (const char *const *precond = preconds; *precond; precond++) {
    if (!is_built(*precond)) continue;
    /* ilut is not symmetric, and drops by a row's norm, which makes it no equal in both. */
    if (strcmp(*precond, "ilut") == 0 && (needs_hermitian(*method) || names(*method, "lsqr")))
      continue;
    const owned *bottom = latest_owned();
    char options[64];
    snprintf(options, sizeof options, "%s precond=%s coarsest=20", *method, *precond);
    variant.type = (spry_type)(SPRY_F32 + turn++ % 4);
    expect_boundaries_to_cost_little(&matrices, options);
    destroy_down_to(bottom);
  }
}

TEST(boundary_rows_cost_little_with_default_options) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) expect_boundaries_to_cost_little(&matrices, "");
  expect_boundaries_to_cost_little(&matrices, "precision=mixed");
}

TEST(each_column_of_a_block_is_scaled_if_it_needs_that) {
  spry_solver *solver = solver_for(mat(rod(1e30, 1)), " ");
  const spry_block B = {VEC(0, 1, 0, 1, 0, 1e32, 0, 0, 0, 2e31, 0, 0, 2, 0, 0), .rows = 5,
                        .cols = 3};
  const spry_block X = {constant(15, 0), .rows = 5, .cols = 3};
  spry_report reports[3];
  OK(spry_solve_block(solver, &B, &X, reports));
  CHECK(reports[0].converged && reports[1].converged && reports[2].converged);
  EXPECT_NEAR(X.vector, 1e-8, NUMBERS(0, 1, 1, 1, 0, 100, 80, 60, 40, 20, 0, 1, 2, 1, 0));
  CHECK(strstr(spry_solver_notes(solver), "scaled the rows"));
}

TEST(a_scaled_solve_repeats_and_allocates_nothing) {
  FOR_EACH_METHOD(method) {
    spry_solver *solver = solver_for(mat(rod(1e30, 1)), "%s", *method);
    spry_vec *b = VEC(1e32, 1, 2, 3, 2e31), *first = constant(5, 0), *x = constant(5, 0);
    const spry_report cold = solve(solver, b, first);
    OK(spry_vec_fill(x, 0));
    const spry_counters warm = counters();
    CHECK(cold.converged && solve(solver, b, x).iterations == cold.iterations);
    CHECK(counters().device.allocations == warm.device.allocations);
    EXPECT_NEAR(x, 0, 5, contents(first));
  }
}

TEST(a_well_scaled_system_takes_the_course_that_it_takes_under_rhs) {
  if (uses_cusparse()) skip("cuSPARSE's products do not repeat bit for bit");
  spry_mat *A = read_mat("gen:jump3d:8");
  spry_vec *b = vec(512, random_values(512));
  FOR_EACH_SETUP (setup) {
    if (names(*setup, "lsqr") || strstr(*setup, "none")) continue; /* too slow on this contrast */
    spry_vec *x = constant(512, 0), *under_rhs = constant(512, 0);
    const spry_report report = solve(solver_for(A, "%s rtol=1e-8", *setup), b, x);
    CHECK_THAT(
        report.iterations ==
            solve(solver_for(A, "%s rtol=1e-8 criterion=rhs", *setup), b, under_rhs).iterations,
        "%s", *setup);
    EXPECT_NEAR(x, 0, 512, contents(under_rhs));
  }
}

/* The estimates of its rows are far apart, and x fades to nothing away from the source. */
TEST(a_large_well_scaled_callback_takes_the_iterations_that_it_takes_under_rhs) {
  enum { N = 100000 };
  spry_mat *A = callback(tridiagonal(N, -1, 3, -1));
  number *b = scratch(N, sizeof *b);
  for (int64_t i = 0; i < N; i++) b[i] = i == N / 2;
  const spry_report report = solve(solver_for(A, " "), vec(N, b), constant(N, 0));
  CHECK(report.converged &&
        report.iterations ==
            solve(solver_for(A, "criterion=rhs"), vec(N, b), constant(N, 0)).iterations);
}

TEST(an_empty_row_cannot_hide_behind_a_penalty) {
  const entries list = dense_entries(3, NUMBERS(1e30, 0, 0, 0, 0, 0, 0, 0, 1));
  CHECK(!solve_and_compare(&matrices, list, (number[]){1e30, 1, 1}, "", NULL, 0).converged);
  const number wanted[] = {1, 0, 1};
  CHECK(solve_and_compare(&matrices, list, (number[]){1e30, 0, 1}, "", wanted, 1e-9).converged);
}

TEST(a_residual_that_only_rounds_to_zero_is_not_convergence) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    expect_no_false_solution(&matrices, "");
    expect_no_false_solution(&matrices, "criterion=rhs");
    expect_no_false_solution(&callbacks, "");
  }
  FOR_EACH_METHOD(method) {
    expect_no_false_solution(&matrices, *method);
    /* Here x can pass 1e31, where twice the precision loses b too. */
    const entries list = dense_entries(2, NUMBERS(3, 3, 3, 3));
    CHECK(solve_and_compare(&matrices, list, (number[]){2, 1}, *method, NULL, 0).residual > 0.3);
  }
}

TEST(an_x_that_lives_on_the_rounding_of_the_entries_is_no_solution) {
  spry_mat *A = mat(dense_entries(2, NUMBERS(0.7, 0.3, 4.9, 2.1)));
  const number b[] = {2, 8}, exact[] = {-21617278211378384.0L, 50440315826549568.0L};
  const spry_report named = solve(solver_for(A, "criterion=rhs"), vec(2, b), vec(2, exact));
  CHECK(named.converged && named.residual < 1e-15);
  CHECK(!solve(solver_for(A, " "), vec(2, b), vec(2, exact)).converged);

  const number apart[] = {0, 1.25}, ones[] = {1, 1};
  A = mat(dense_entries(2, NUMBERS(1e20, -1e20, 0.5, 0.75)));
  CHECK(solve(solver_for(A, " "), vec(2, apart), vec(2, ones)).converged);
}

/* The reference rounds too, by 1e-19 of terms that are up to 3000 times x. */
TEST(random_singular_systems_report_their_true_residual) {
  FOR_EACH_SEED (FLOATS, 300) {
    const int64_t n = 2 + random_below(2);
    const square A = zero_square(n);
    for (int64_t j = 0; j < n; j++)
      for (int64_t i = 0; i < n - 1; i++) {
        *cell(A, i, j) = (long double)(1 + random_below(99)) / 10;
        *cell(A, n - 1, j) += (long double)(3 + 4 * i) * *cell(A, i, j);
      }
    spry_mat *M = mat(entries_in(A));
    spry_vec *b = vec(n, random_values(n)), *x = constant(n, 0);
    const spry_report report = solve(solver_for(M, "maxit=500"), b, x);
    const double residual = true_residual(entries_of(M), b, x);
    const double doubt =
        3e-16 * (double)reference_norm(n, contents(x)) / (double)reference_norm(n, contents(b));
    CHECK_THAT(fabs(residual - report.residual) <= 0.5 * residual + doubt, "%g is reported as %g",
               residual, report.residual);
    CHECK_THAT(report.residual <= 1 + epsilon(), "%g", report.residual);
    CHECK(report.reason != SPRY_TOLERANCE || residual <= tolerance() + doubt);
  }
}

TEST(least_squares_fits_a_line_through_unix_times) {
  expect_lines_to_fit(&matrices);
  expect_lines_to_fit(&callbacks);
}

TEST(unequal_rows_keep_their_weight_in_least_squares) {
  const number nearest[] = {21.0L / 401, 0};
  CHECK(solve_and_compare(&matrices, dense_entries(2, NUMBERS(1, 0, 20, 0)), (number[]){1, 1},
                          "method=lsqr", nearest, 1e-12)
            .converged);
  const number heavy[] = {(1e6L + 1) / (1e12L + 1), 0};
  CHECK(solve_and_compare(&matrices, dense_entries(2, NUMBERS(1, 0, 1e6, 0)), (number[]){1, 1},
                          "method=lsqr", heavy, 1e-14)
            .converged);

  /* A line that must pass through (1, 1), and else comes near (0, 1), (2, 2) and (3, 2). */
  const number line[] = {0.5, 0.5};
  solve_and_compare(&matrices, dense_entries(4, NUMBERS(1e10, 1e10, 1, 0, 1, 2, 1, 3)),
                    (number[]){1e10, 1, 2, 2}, "rtol=1e-8", line, 1e-5);
}

TEST(the_shortest_solution_stays_the_shortest) {
  /* (1 1000 0; 0 0 1e-9) and a tall matrix whose first two columns are parallel. */
  const number wide[] = {1 / (1 + 1e6L), 1e3L / (1 + 1e6L), 1}, tall[] = {wide[0], wide[1], 0.5};
  CHECK(solve_and_compare(&matrices, dense_entries(2, NUMBERS(1, 1e3, 0, 0, 0, 1e-9)),
                          (number[]){1, 1e-9}, "", wide, 1e-12)
            .converged);
  CHECK(solve_and_compare(&matrices,
                          dense_entries(4, NUMBERS(1, 1e3, 0, 1, 1e3, 0, 0, 0, 1, 0, 0, 1)),
                          (number[]){0, 2, 0, 1}, "", tall, 1e-10)
            .converged);
}

/* Powers of two from 2^-bits to 2^bits, which scale exactly. */
static number *random_scales(int64_t count, int bits) {
  number *scales = scratch(count, sizeof *scales);
  for (int64_t i = 0; i < count; i++) scales[i] = ldexpl(1, (int)random_below(2 * bits + 1) - bits);
  return scales;
}

static int any_bits(void) { return (int)random_below(epsilon() > 1e-10 ? 20 : 60); }

/* The relative error of y, where C y should be x, in the units of the one or the other. */
static double error_in_units(int64_t n, number *y, const number *x, const number *C, bool of_x) {
  number *wanted = scratch(n, sizeof *wanted);
  for (int64_t j = 0; j < n; j++) {
    wanted[j] = of_x ? x[j] : x[j] / C[j];
    y[j] = (of_x ? C[j] * y[j] : y[j]) - wanted[j];
  }
  return (double)(reference_norm(n, y) / reference_norm(n, wanted));
}

/* Solves (R A C) y = R b. If that converges, y must agree with the x of a dense solve. */
static bool solves_scaled(const system_maker *make, entries list, const number *b, const number *x,
                          const number *R, const number *C, const char *options) {
  entries scaled = no_entries(list.rows, list.cols, list.count);
  number *rhs = scratch(list.rows, sizeof *rhs);
  for (int64_t k = 0; k < list.count; k++)
    add_entry(&scaled, list.row[k], list.col[k], R[list.row[k]] * list.value[k] * C[list.col[k]]);
  for (int64_t i = 0; i < list.rows; i++) rhs[i] = R[i] * b[i];
  spry_vec *y = constant(list.cols, 0);
  if (!solve(solver_for(make->mat(scaled), "%s maxit=3000", options), vec(list.rows, rhs), y)
           .converged)
    return false;
  const double off = fmin(error_in_units(list.cols, contents(y), x, C, true),
                          error_in_units(list.cols, contents(y), x, C, false));
  CHECK_THAT(off <= (epsilon() > 1e-10 ? 100 : 1000) * tolerance(), "%s is off by %g", options,
             off);
  return true;
}

static const char *any_setup(bool is_hermitian) {
  int64_t count = 0;
  while (setups[count]) count++;
  const char *setup = setups[random_below(count)];
  return needs_hermitian(setup) && !is_hermitian ? "" : setup;
}

TEST(random_scalings_never_make_a_wrong_x_converge) {
  FOR_EACH_SEED (FLOATS, 200) {
    enum { ROWS, COLUMNS, BOTH_ALIKE, BOTH };
    const int64_t n = 1 + random_below(40), kind = random_below(4);
    const square A = dominant_square(n, 2 + (int)random_below(20));
    for (int64_t k = 0; kind == BOTH_ALIKE && k < n * n; k++)
      if (k / n >= k % n)
        A.cells[k] = k / n > k % n ? conjl(*cell(A, k % n, k / n)) : 2 * creall(A.cells[k]);
    const number *b = random_values(n), *x = reference_product(entries_in(inverse_of(A)), b);
    const number *R = random_scales(n, kind == COLUMNS ? 0 : any_bits());
    const number *C = kind == BOTH_ALIKE ? R : random_scales(n, kind == ROWS ? 0 : any_bits());
    solves_scaled(&matrices, entries_in(A), b, x, R, C, any_setup(kind == BOTH_ALIKE));
    CHECK(solves_scaled(&matrices, entries_in(A), b, x, R, C, "") || kind == BOTH);
    CHECK(solves_scaled(&callbacks, entries_in(A), b, x, R, C, "") || kind != ROWS);
  }
}

/* Two dominant squares, one above the other. The reference solves the normal equations. */
TEST(random_least_squares_do_not_depend_on_the_scale_of_the_columns) {
  FOR_EACH_SEED (FLOATS, 100) {
    const int64_t n = 1 + random_below(30);
    const square halves[] = {dominant_square(n, 10), dominant_square(n, 10)},
                 normal = zero_square(n);
    number *cells = scratch(2 * n * n, sizeof *cells), *b = random_values(2 * n);
    for (int64_t k = 0; k < 2 * n * n; k++) cells[k] = halves[k / (n * n)].cells[k % (n * n)];
    const entries list = dense_entries(2 * n, 2 * n * n, cells);
    for (int64_t k = 0; k < n * n; k++)
      for (int64_t i = 0; i < 2 * n; i++)
        normal.cells[k] += conjl(cells[i * n + k / n]) * cells[i * n + k % n];
    const number *x = reference_product(entries_in(inverse_of(normal)),
                                        reference_product(entries_after(SPRY_OP_H, list), b));
    CHECK(solves_scaled(&matrices, list, b, x, random_scales(2 * n, 0),
                        random_scales(n, any_bits()), ""));
  }
}

TEST(a_solve_that_fails_returns_its_best_iterate) {
  expect_best_iterate(&matrices, "");
  expect_best_iterate(&callbacks, "");
  FOR_EACH_SETUP (setup)
    if (!strstr(*setup, "ilu") && !names(*setup, "lsqr")) expect_best_iterate(&matrices, *setup);
}

/* With a smooth b, the residual of most methods rises before it falls. */
TEST(a_solve_that_is_cut_short_is_never_worse_than_its_guess_or_its_history) {
  enum { N = 24 * 24 };
  FOR_EACH_VARIANT (FLOATS) FOR_EACH_METHOD(method) {
      spry_mat *A = read_mat("gen:poisson2d:24");
      for (int limit = 1; limit < 30; limit += 3) {
        spry_solver *solver = solver_for(A, "%s maxit=%d", *method, limit);
        spry_vec *b = constant(N, 1), *x = constant(N, 0);
        const spry_report report = solve(solver, b, x);
        const double *history = history_of(solver, 0);
        for (int64_t k = 0; k < report.iterations; k++)
          CHECK_THAT(report.residual <= (k == 0 ? 1 : 2.01) * history[k], "%s at %d", *method,
                     limit);
        CHECK(fabs(true_residual(entries_of(A), b, x) - report.residual) < tolerance());
      }
    }
}

static spry_status solve_briefly(void *inner, spry_op op, spry_vec *r, spry_vec *z) {
  (void)op;
  OK(spry_vec_fill(z, 0));
  return spry_solve(inner, r, z, &(spry_report){0});
}

static int64_t outer_iterations(const char *inner) {
  spry_mat *A = read_mat("gen:poisson2d:24"), *M;
  OK(spry_mat_from_callback(ctx, SPRY_F64, 576, 576, solve_briefly, solver_for(A, "%s", inner),
                            &M));
  const spry_report report =
      solve(solver_with(A, own_mat(M), "method=fgmres"), constant(576, 1), constant(576, 0));
  CHECK(report.converged);
  return report.iterations;
}

/* With rtol=0, the inner solve returns its last iterate as it is. */
TEST(a_few_iterations_of_cg_still_precondition) {
  const int64_t shortened = outer_iterations("method=cg maxit=3"),
                whole = outer_iterations("method=cg maxit=3 rtol=0");
  CHECK_THAT(shortened <= whole + 1, "%d against %d", (int)shortened, (int)whole);
}
