/* Singular systems: finding their null spaces, and their least-squares solutions. */
#include "support/singular_fixture.h"

static const number *all_of(spry_mat *A, spry_op op, const number *whole) {
  (void)A, (void)op;
  return whole;
}

static const system_maker matrices = {mat, all_of};

TEST(singular_systems_get_their_shortest_least_squares_solutions) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP)
    for (int hermitian = 0; hermitian < 2; hermitian++)
      expect_least_squares(&matrices, 5, hermitian, "");
}

TEST(multigrid_sees_that_a_body_among_others_floats) {
  FOR_EACH_VARIANT (FLOATS)
    for (int64_t side = 3; side <= 24; side *= 2) {
      singular_system s = floating_bodies(side, true);
      const int64_t n = s.list.rows;
      add_entry(&s.list, n - 1, n - 1, 1); /* which leaves only the bodies to see */
      spry_solver *solver = solver_for(mat(s.list), "precond=amg");
      spry_vec *x = constant(n, 1);
      CHECK(solve(solver, vec(n, s.b), x).converged);
      CHECK(strstr(spry_solver_notes(solver), "2 constant null vectors"));
      EXPECT_NEAR(x, (double)n * tolerance(), n, s.x);
    }
}

TEST(every_method_takes_a_null_space) {
  FOR_EACH_METHOD(method) {
    if (names(*method, "lsqr")) continue;
    char options[128];
    for (int has_precond = 0; has_precond < 2; has_precond++) {
      snprintf(options, sizeof options, "%s zero_as_one=1 precond=%s", *method,
               has_precond ? "chebyshev" : "jacobi");
      expect_least_squares(&matrices, 5, needs_hermitian(options), options);
    }
  }
}

/* Weights that differ in all their digits, on a square grid. */
static entries neumann(int64_t side, int digits, double shift) {
  entries list = no_entries(side * side, side * side, 5 * side * side);
  double *diagonal = scratch(list.rows, sizeof *diagonal);
  for (int64_t i = 0; i < list.rows; i++)
    for (int64_t step = 1; step <= side; step += side - 1) {
      if (step == 1 ? i % side == 0 : i < side) continue;
      const double weight = 2 + sin((double)(i * step));
      add_entry(&list, i, i - step, -weight);
      add_entry(&list, i - step, i, -weight);
      diagonal[i] += weight, diagonal[i - step] += weight;
    }
  for (int64_t i = 0; i < list.rows; i++) add_entry(&list, i, i, diagonal[i] + shift);
  for (int64_t k = 0; k < list.count; k++) {
    char text[320];
    snprintf(text, sizeof text, "%.*g", digits, (double)creall(list.value[k]));
    list.value[k] = strtod(text, NULL);
  }
  return list;
}

static number *source(int64_t n, double mean) {
  number *b = random_values(n), sum = 0;
  for (int64_t i = 0; i < n; i++) sum += b[i];
  for (int64_t i = 0; i < n; i++) b[i] += mean - sum / n;
  return b;
}

static bool calls_it_singular(const spry_solver *solver) {
  return strstr(spry_solver_notes(solver), "A is singular");
}

TEST(multigrid_takes_a_floating_body_as_well_as_a_pinned_one) {
  enum { SIDE = 60, N = SIDE * SIDE };
  spry_vec *b = vec(N, source(N, 1e-6));
  const entries pinned = neumann(SIDE, 17, 0);
  pinned.value[pinned.count - 1] *= 2;
  const int64_t most = solve(solver_for(mat(pinned), "precond=amg"), b, constant(N, 0)).iterations;
  for (int digits = 17; digits >= 6; digits -= digits > 11 ? 3 : 5) {
    spry_solver *solver = solver_for(mat(neumann(SIDE, digits, 0)), "method=cg precond=amg");
    const spry_report report = solve(solver, b, constant(N, 0));
    CHECK_THAT(report.reason == SPRY_INCONSISTENT && report.iterations <= 1.3 * (double)most,
               "%d digits: %s after %d iterations, for %d", digits, spry_reason_name(report.reason),
               (int)report.iterations, (int)most);
  }
}

TEST(a_small_mass_term_or_a_weak_boundary_is_no_null_space) {
  enum { SIDE = 12, N = SIDE * SIDE };
  for (int digits = 17; digits >= 11; digits -= 6)
    for (int is_mass = 0; is_mass < 2; is_mass++) {
      const entries list = neumann(SIDE, digits, is_mass ? 1e-7 : 0);
      list.value[list.count - 1] += 1e-5;
      spry_solver *solver = solver_for(mat(list), "rtol=1e-6");
      spry_vec *b = vec(N, source(N, 1e-3)), *x = constant(N, 0);
      CHECK(solve(solver, b, x).converged && true_residual(list, b, x) < 1e-6);
      CHECK(!calls_it_singular(solver));
    }
}

/* On a ring, with terms that a fine mesh makes as small as rounded digits. */
TEST(a_reaction_term_of_both_signs_is_no_rounding) {
  enum { N = 500 };
  for (int has_mean = 0; has_mean < 2; has_mean++) {
    entries list = no_entries(N, N, 3L * N);
    for (int64_t i = 0; i < N; i++) {
      const double wave = cos(2 * M_PI * (double)i / N), noise = (double)random_below(2) - 0.25;
      add_entry(&list, i, i, 2 + 2e-5 * (has_mean ? noise : wave));
      add_entry(&list, i, (i + 1) % N, -1);
      add_entry(&list, (i + 1) % N, i, -1);
    }
    spry_solver *solver = solver_for(mat(list), "rtol=1e-6");
    spry_vec *b = constant(N, 1), *x = constant(N, 0);
    CHECK(solve(solver, b, x).converged && true_residual(list, b, x) < 1e-6);
    CHECK(!calls_it_singular(solver));
  }
}

TEST(a_small_mass_term_is_no_rounding_in_single_precision) {
  enum { SIDE = 30, N = SIDE * SIDE };
  variant.type = SPRY_F32;
  spry_solver *solver = solver_for(mat(neumann(SIDE, 17, 2e-5)), "rtol=1e-3");
  CHECK(solve(solver, vec(N, source(N, 0.02)), constant(N, 0)).converged);
  CHECK(!calls_it_singular(solver));
}

/* A random walk with two absorbing states has a null vector that is not constant, too. */
TEST(lsqr_minimises_the_residual_whatever_null_vectors_are_known) {
  spry_mat *A = MAT(4, 0, 0, 0, 0, -1, 3, -2, 0, 0, -1, 3, -2, 0, 0, 0, 0);
  static const char *const options[] = {"method=lsqr nullspace=constant", "", NULL};
  for (int k = 0; options[k]; k++) {
    const spry_report report =
        solve(solver_for(A, "%s", options[k]), VEC(1, 2, 2, 4), constant(4, 0));
    CHECK(report.reason == (k ? SPRY_INCONSISTENT : SPRY_LEAST_SQUARES));
    CHECK(fabs(report.residual - sqrt(17) / 5) < 1e-8);
  }
}

TEST(a_consistent_unsymmetric_system_takes_no_longer_for_its_null_space) {
  enum { SIDE = 16, N = SIDE * SIDE };
  const entries list = neumann(SIDE, 17, 0);
  for (int64_t k = 0; k < list.count; k++) list.value[k] *= list.row[k] < N / 2 ? 1 : -1;
  spry_vec *b = vec(N, reference_product(list, random_values(N)));
  const char *const options = "method=bicgstab precond=jacobi";
  spry_solver *solver = solver_for(mat(list), "%s", options);
  const spry_report report = solve(solver, b, constant(N, 0));
  CHECK(report.converged && calls_it_singular(solver));
  CHECK(report.iterations ==
        solve(solver_for(mat(list), "%s nullspace=none", options), b, constant(N, 0)).iterations);
}

TEST(a_b_that_misses_the_range_by_less_than_the_tolerance_converges) {
  enum { SIDE = 20, N = SIDE * SIDE };
  const entries list = neumann(SIDE, 17, 0);
  spry_solver *solver = solver_for(mat(list), "rtol=1e-8");
  const number *b = source(N, 0);
  for (int step = 0; step < 7; step++) {
    const double share = 0.5e-8 + step * 0.23e-8;
    number *off = scratch(N, sizeof *off);
    for (int64_t i = 0; i < N; i++) off[i] = b[i] + share * reference_norm(N, b) / SIDE;
    spry_vec *rhs = vec(N, off), *x = constant(N, 0);
    const spry_report report = solve(solver, rhs, x);
    CHECK_THAT(report.reason == (share < 1e-8 ? SPRY_TOLERANCE : SPRY_INCONSISTENT), "%g", share);
    CHECK(fabs(report.removed / share - 1) < 1e-3);
    CHECK(report.converged == (true_residual(list, rhs, x) <= 1e-8));
  }
}

TEST(a_large_part_outside_the_range_does_not_loosen_the_test_of_the_rest) {
  const singular_system s = floating_bodies(6, true);
  const int64_t n = s.list.rows;
  for (int64_t i = 0; i < n; i++) s.b[i] += 1e5 * s.outside[i];
  spry_vec *x = constant(n, 0);
  CHECK(solve(solver_for(mat(s.list), "rtol=1e-6 nullspace=constant precond=none"), vec(n, s.b), x)
            .converged);
  EXPECT_NEAR(x, 1e-2, n, s.x);
}

TEST(the_multiplier_of_a_saddle_point_floats) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_solver *solver = solver_for(MAT(3, 2, 1, -1, 1, 0, 0, -1, 0, 0), " ");
    spry_vec *x = constant(3, 0);
    CHECK(solve(solver, VEC(4, 1.5, -0.5), x).reason == SPRY_INCONSISTENT);
    EXPECT_NEAR(x, 10 * tolerance(), NUMBERS(1, 1, -1));
  }
}

TEST(a_stabilised_multiplier_floats_in_either_sign) {
  for (int sign = -1; sign <= 1; sign += 2) {
    const double c = sign * 0x1p-30;
    spry_mat *A =
        MAT(5, 2, 0, 0, 1, -1, 0, 2, 0, 0, 0, 0, 0, 2, 0, 0, -sign, 0, 0, c, -c, sign, 0, 0, -c, c);
    if (sign > 0) OK(spry_mat_set_fields(A, 5, (int32_t[]){0, 0, 0, 1, 1}));
    spry_vec *x = constant(5, 0);
    CHECK(solve(solver_for(A, "nullspace=constant"), VEC(2, 2, 2, 1, 1), x).converged);
    EXPECT_NEAR(x, 1e-6, NUMBERS(0, 1, 1, 1, -1));
  }
}

static void add_to_diagonal(spry_mat *A, int64_t n, double shift) {
  for (int64_t i = 0; i < n; i++) OK(spry_mat_insert(A, 1, SPRY_I64, 0, &i, &i, &shift));
  OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
}

TEST(the_null_space_follows_new_values) {
  const entries list = tridiagonal(3, -1, 3, -1);
  list.value[0] = list.value[list.count - 1] = 2;
  spry_mat *A = mat(list);
  spry_solver *solver = solver_for(A, " ");
  for (int turn = 0; turn < 4; turn++) {
    const bool floats = turn % 2;
    spry_vec *x = constant(3, 0);
    CHECK(solve(solver, VEC(2, 1, 0), x).reason == (floats ? SPRY_INCONSISTENT : SPRY_TOLERANCE));
    EXPECT_NEAR(x, 1e-8, NUMBERS(floats ? 1 : 1.5, !floats, floats ? -1 : 0.5));
    CHECK(calls_it_singular(solver) == floats);
    add_to_diagonal(A, 3, floats ? 1 : -1);
  }
}

TEST(a_callback_takes_a_declared_null_space) {
  spry_mat *stored = MAT(2, 1, -1, -1, 1), *A;
  OK(spry_mat_from_callback(ctx, SPRY_F64, 2, 2, apply_matrix, stored, &A));
  spry_vec *x = VEC(5, 5);
  const spry_report report = solve(solver_for(own_mat(A), "nullspace=constant"), VEC(3, -1), x);
  CHECK(report.converged && fabs(report.removed - sqrt(0.2)) < 1e-12);
  EXPECT_NEAR(x, 1e-12, NUMBERS(1, -1));
}

TEST(a_singular_matrix_is_solved_in_full_precision) {
  spry_solver *solver = solver_for(mat(neumann(8, 17, 0)), "precision=mixed");
  CHECK(solve(solver, vec(64, source(64, 0)), constant(64, 0)).converged);
  CHECK(strstr(spry_solver_notes(solver), "took full precision"));
}

TEST(a_false_null_space_is_refused_and_changes_nothing) {
  spry_solver *solver;
  FAILS(SPRY_ERR_ARGUMENT, "on no connected component",
        spry_solver_create(mat(second_difference(9)), "nullspace=constant", &solver));
  FAILS(SPRY_ERR_ARGUMENT, "square",
        spry_solver_create(MAT(1, 1, -1), "nullspace=constant", &solver));
  spry_mat *A = MAT(2, 1, -2, -2, 4);
  solver = solver_for(A, " ");
  OK(spry_solver_set_nullspace(solver, &(spry_block){VEC(2, 1), .rows = 2, .cols = 1}));
  FAILS(SPRY_ERR_ARGUMENT, "not in the null space",
        spry_solver_set_nullspace(solver, &(spry_block){VEC(1, 1), .rows = 2, .cols = 1}));
  FAILS(SPRY_ERR_ARGUMENT, "vector 2 (counting from 1) is zero, or depends",
        spry_solver_set_nullspace(solver, &(spry_block){VEC(2, 1, 4, 2), .rows = 2, .cols = 2}));
  FAILS(SPRY_ERR_ARGUMENT, "not finite",
        spry_solver_set_nullspace(solver, &(spry_block){VEC(2, NAN), .rows = 2, .cols = 1}));
  spry_vec *x = VEC(0, 0);
  CHECK(solve(solver, VEC(7, -9), x).converged);
  EXPECT_NEAR(x, 1e-9, NUMBERS(1, -2));
  add_to_diagonal(A, 2, 1);
  FAILS(SPRY_ERR_ARGUMENT, "not in the null space",
        spry_solve(solver, VEC(1, 1), x, &(spry_report){0}));
  OK(spry_solver_set_nullspace(solver, NULL));
  CHECK(solve(solver, VEC(0, 3), x).converged);
  EXPECT_NEAR(x, 1e-9, NUMBERS(1, 1));
}

/* For some roundings BiCGStab circles through breakdowns, each sooner than a batch ends. */
TEST(an_unsymmetric_singular_system_does_not_keep_auto_circling) {
  for (int k = 0; k < 200; k++) {
    const double s = 0.5 + k / 199.0;
    spry_mat *A = MAT(3, s, -s, 0, -2 * s, 4 * s, -2 * s, 0, -3 * s, 3 * s);
    const spry_report report =
        solve(solver_for(A, "nullspace=constant rtol=1e-8"), VEC(1, 2, 3), constant(3, 0));
    CHECK_THAT(report.converged && report.iterations < 1000, "%d iterations",
               (int)report.iterations);
    CHECK(fabs(report.removed - 18 / (7 * sqrt(14))) < 1e-8);
  }
}
