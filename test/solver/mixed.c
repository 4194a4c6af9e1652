/* precision=mixed */
#include "support/amg_fixture.h"

enum { N = 60 };

static const spry_type doubles[] = {SPRY_F64, SPRY_C64};

#define FOR_EACH_MIXED(choice, list)                        \
  for (const char *const *choice = list; *choice; choice++) \
    if (!names(*choice, "lsqr"))

static bool works_in_single(const spry_solver *solver) {
  const spry_type type = spry_mat_type(spry_solver_precond(solver));
  return type == SPRY_F32 || type == SPRY_C32;
}

static bool says(const spry_solver *solver, const char *text) {
  return strstr(spry_solver_notes(solver), text);
}

static spry_report expect_solution(spry_solver *solver, entries list) {
  spry_vec *b = vec(list.rows, reference_product(list, random_values(list.cols)));
  spry_vec *x = constant(list.cols, 0);
  const spry_report report = solve(solver, b, x);
  CHECK_THAT(report.converged && true_residual(list, b, x) < 1.001 * tolerance(),
             "%s with %s: %s at %g", spry_solver_method_name(solver),
             spry_solver_precond_name(solver), spry_reason_name(report.reason), report.residual);
  return report;
}

static void expect_solution_in_single(spry_solver *solver, entries list) {
  expect_solution(solver, list);
  CHECK_THAT(works_in_single(solver), "%s", spry_solver_notes(solver));
}

/* By a factor that single precision does not hold, and so rounds every entry. */
static entries scaled(entries list, double factor) {
  for (int64_t k = 0; k < list.count; k++) list.value[k] = (spry_c64)(list.value[k] * factor);
  return list;
}

TEST(mixed_precision_serves_every_method) {
  for (int k = 0; k < 2; k++) {
    variant.type = doubles[k];
    FOR_EACH_MIXED (setup, setups) {
      const entries list = scaled(arrow(N, needs_hermitian(*setup)), 0.1);
      expect_solution_in_single(solver_for(mat(list), "%s precision=mixed restart=7", *setup),
                                list);
    }
  }
}

TEST(mixed_precision_serves_every_preconditioner_and_follows_its_matrix) {
  static const char *const preconds[] = {"jacobi",
                                         "block-jacobi",
                                         "chebyshev",
                                         "fsai",
                                         "ic",
                                         "ilu ordering=multicolour",
                                         "ilut matching=1",
                                         "amg coarsest=10",
                                         "amg single=1",
                                         NULL};
  for (const char *const *precond = preconds; *precond; precond++) {
    entries list = plane(12, 1, 1);
    spry_mat *A = mat(list);
    spry_solver *solver = solver_for(A, "precond=%s precision=mixed", *precond);
    expect_solution_in_single(solver, list);
    OK(spry_mat_scale(-1.0 / 3, A));
    OK(spry_mat_scale(-1, A));
    expect_solution_in_single(solver, scaled(list, 1.0 / 3));
    OK(spry_mat_reformat(A, SPRY_HDIA));
    expect_solution_in_single(solver, list);
    OK(spry_mat_place(A, SPRY_HOST_ONLY));
    expect_solution_in_single(solver, list);
  }
}

TEST(mixed_precision_takes_any_format_and_leaves_single_types_alone) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    const entries list = arrow(N, false);
    spry_solver *solver = solver_for(mat(list), "method=bicg precond=jacobi precision=mixed");
    spry_vec *b = vec(N, random_values(N));
    CHECK(solve(solver, b, constant(N, 0)).converged && works_in_single(solver));
    CHECK(!*spry_solver_notes(solver));
  }
}

TEST(mixed_precision_keeps_the_pace_of_cg) {
  static const char *const choices[] = {"cg precond=jacobi", "cg precond=block-jacobi",
                                        "cg1 precond=jacobi", "fcg precond=none", NULL};
  spry_mat *A = read_mat("gen:poisson2d:60");
  spry_vec *b = vec(3600, random_values(3600));
  for (const char *const *choice = choices; *choice; choice++) {
    const spry_report full = solve(solver_for(A, "method=%s", *choice), b, constant(3600, 0));
    spry_solver *solver = solver_for(A, "method=%s precision=mixed", *choice);
    const spry_report mixed = solve(solver, b, constant(3600, 0));
    CHECK_THAT(mixed.converged && works_in_single(solver) &&
                   (double)mixed.iterations < 1.25 * (double)full.iterations,
               "%s takes %d for %d", *choice, (int)mixed.iterations, (int)full.iterations);
    CHECK(fabs(mixed.condition - full.condition) <= 0.05 * full.condition);
  }
}

TEST(mixed_precision_meets_every_criterion) {
  static const char *const criteria[] = {"initial", "backward", "backward-inf", NULL};
  spry_mat *A = mat(plane(14, 1, 1));
  FOR_EACH_MIXED (method, methods)
    for (const char *const *criterion = criteria; *criterion; criterion++) {
      spry_solver *solver = solver_for(A, "%s criterion=%s precision=mixed", *method, *criterion);
      const spry_report report = solve(solver, vec(196, random_values(196)), constant(196, 1));
      CHECK_THAT(report.converged && report.error <= tolerance() && works_in_single(solver),
                 "%s %s", *method, *criterion);
    }
}

/* The matrix has rank 1, and 2 once it is rounded. */
TEST(mixed_precision_leaves_lsqr_its_shortest_x) {
  spry_solver *solver = solver_for(MAT(3, 0.1, 0.3, 0.3, 0.9, 0.7, 2.1), "precision=mixed");
  spry_vec *x = VEC(0, 0);
  CHECK(solve(solver, VEC(59, 0, 0), x).reason == SPRY_LEAST_SQUARES);
  EXPECT_NEAR(x, 1e-12, NUMBERS(1, 3));
  CHECK(says(solver, "took full precision, as lsqr"));
  CHECK(!works_in_single(solver_for(mat(arrow(N, false)), "method=lsqr precision=mixed")));
}

TEST(mixed_precision_solves_a_block_whose_columns_have_any_scale) {
  enum { COLUMNS = 11, SIZE = COLUMNS * N };
  const entries list = second_difference(N);
  spry_solver *solver = solver_for(mat(list), "method=cg precision=mixed");
  number *b = random_values(SIZE);
  for (int j = 0; j < COLUMNS; j++)
    for (int k = j * N; k < (j + 1) * N; k++) b[k] = (double)b[k] * (j ? pow(1e50, j - 6) : 0);
  const spry_block B = {vec(SIZE, b), .rows = N, .cols = COLUMNS};
  const spry_block X = {constant(SIZE, 0), .rows = N, .cols = COLUMNS};
  spry_report reports[COLUMNS];
  OK(spry_solve_block(solver, &B, &X, reports));
  CHECK(works_in_single(solver) && reports[0].converged && reports[0].iterations == 0);
  const number *x = contents(X.vector);
  for (int64_t j = 1; j < COLUMNS; j++)
    CHECK(reports[j].converged &&
          true_residual(list, vec(N, b + j * N), vec(N, x + j * N)) < 1.01 * tolerance());
}

TEST(mixed_precision_gives_way_to_values_out_of_range) {
  static const double factors[] = {1e60, 1e37, 1e-40, 1e-60};
  FOR_EACH_MIXED (setup, setups)
    for (int k = 0; k < 4; k++) {
      const entries list = scaled(arrow(20, true), factors[k]);
      spry_solver *solver = solver_for(mat(list), "%s precision=mixed", *setup);
      expect_solution(solver, list);
      CHECK(works_in_single(solver) != says(solver, "full precision"));
      CHECK(k > 0 || says(solver, "not finite in f32"));
    }

  const entries list = arrow(N, true);
  spry_mat *A = mat(list);
  spry_solver *solver = solver_for(A, "precision=mixed");
  OK(spry_mat_scale(1e60, A));
  expect_solution(solver, scaled(list, 1e60));
  CHECK(says(solver, "took full precision"));
}

TEST(mixed_precision_gives_way_to_a_matrix_that_rounds_to_a_singular_one) {
  const double corner = 1 + 0x1p-30;
  FOR_EACH_MIXED (setup, setups) {
    spry_solver *solver =
        solver_for(MAT(2, 1, 1, 1, corner), "%s rtol=1e-5 precision=mixed", *setup);
    for (int turn = 0; turn < 2; turn++) {
      const spry_report report = solve(solver, VEC(1, 0), VEC(0, 0));
      CHECK_THAT(report.converged && report.condition < 1.01 * 0x1p32, "%s", *setup);
      CHECK(!works_in_single(solver) && says(solver, "full precision"));
    }
  }
}

TEST(mixed_precision_is_tried_again_if_full_did_no_better) {
  const entries list = second_difference(N);
  spry_solver *solver = solver_for(mat(list), "method=cg precision=mixed");
  CHECK(solve(solver, constant(N, NAN), constant(N, 0)).reason == SPRY_NON_FINITE);
  CHECK(works_in_single(solver));

  solver = solver_for(MAT(2, 1, 0, 0, -2), "method=cg precond=none precision=mixed");
  CHECK(solve(solver, VEC(2, 1), VEC(0, 0)).reason == SPRY_INDEFINITE);
  CHECK(says(solver, "cg in mixed precision gave up"));
  CHECK(solve(solver, VEC(1, 0), VEC(0, 0)).converged && works_in_single(solver));
}

TEST(mixed_precision_counts_exactly_at_any_limit) {
  spry_mat *A = mat(second_difference(200));
  for (int limit = 0; limit < 100; limit += 16) {
    spry_solver *solver = solver_for(A, "method=cg precision=mixed maxit=%d", limit);
    const spry_report report = solve(solver, vec(200, random_values(200)), constant(200, 0));
    CHECK(report.reason == SPRY_LIMIT && report.iterations == limit && works_in_single(solver));
  }
}

TEST(mixed_precision_says_where_it_does_not_apply) {
  const entries list = arrow(N, true);
  spry_mat *A = mat(list), *callback;
  OK(spry_mat_from_callback(ctx, SPRY_F64, N, N, apply_matrix, A, &callback));
  spry_solver *solver = solver_for(own_mat(callback), "precision=mixed");
  expect_solution(solver, list);
  CHECK(says(solver, "took full precision, as an operator"));
  solver = solver_with(A, precond_for(A, "precond=ilu precision=mixed"), "precision=mixed");
  expect_solution(solver, list);
  CHECK(says(solver, "took full precision, as a given preconditioner"));
}

TEST(mixed_precision_rounds_and_follows_a_second_matrix) {
  const entries list = arrow(N, true);
  spry_mat *P = mat(tridiagonal(N, 0, 2, 0));
  spry_solver *solver;
  OK(spry_solver_create_from(mat(list), P, "precision=mixed precond=jacobi rtol=1e-12", &solver));
  own_solver(solver);
  OK(spry_mat_scale(2, P));
  expect_solution(solver, list);
  variant.type = SPRY_F32;
  EXPECT_NEAR(product(spry_solver_precond(solver), constant(N, 4)), 0, N, contents(constant(N, 1)));
}

TEST(a_warm_solve_in_mixed_precision_stays_on_the_device) {
  enum { ROWS = 100 * 100 };
  spry_mat *A = read_mat("gen:poisson2d:100");
  spry_vec *b = constant(ROWS, 1), *x = constant(ROWS, 0);
  FOR_EACH_MIXED (method, methods) {
    spry_solver *solver =
        solver_for(A, "%s precond=jacobi precision=mixed rtol=0 maxit=70", *method);
    solve(solver, b, x);
    OK(spry_mat_scale(2, A));
    OK(spry_vec_fill(x, 0));
    const spry_counters warm = counters();
    solve(solver, b, x);
    const spry_counters now = counters();
    CHECK_THAT(now.host.allocations == warm.host.allocations &&
                   now.device.allocations == warm.device.allocations,
               "%s", *method);
    CHECK(now.upload_bytes - warm.upload_bytes + now.download_bytes - warm.download_bytes <
          ROWS * (int64_t)sizeof(double));
    CHECK(works_in_single(solver));
    CHECK(backend_is("host") || now.host_calls == warm.host_calls);
    CHECK(!replays_graphs() || now.replays > warm.replays);
  }
}

TEST(mixed_precision_repeats_whatever_the_batch) {
  use_options("engine=auto"); /* cuSPARSE's SpMVs do not repeat */
  spry_mat *A = read_mat("gen:poisson2d:30");
  spry_vec *b = vec(900, random_values(900));
  for (int k = 0; k < 3; k++) {
    spry_vec *x = constant(900, 0), *y = constant(900, 0);
    solve(solver_for(A, "%s precision=mixed batch=1 replay=0", methods[k]), b, x);
    solve(solver_for(A, "%s precision=mixed batch=7", methods[k]), b, y);
    EXPECT_NEAR(y, 0, 900, contents(x));
  }
}
