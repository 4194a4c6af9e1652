/* CG and BiCGStab. */
#include "matrix/matrix.h"

#include "fixture.h"

static const char *const setups[] = {"method=cg precond=none", "method=cg precond=jacobi",
                                     "method=bicgstab precond=none",
                                     "method=bicgstab precond=jacobi", NULL};

#define FOR_EACH_SETUP(setup) for (const char *const *setup = setups; *setup; setup++)

static spry_solver *solver_for(spry_mat *A, const char *setup, const char *more) {
  char options[256];
  snprintf(options, sizeof options, "rtol=%g %s %s", epsilon() > 1e-10 ? 1e-4 : 1e-10, setup, more);
  spry_solver *solver;
  OK(spry_solver_create(A, options, &solver));
  return own_solver(solver);
}

static spry_report solve(spry_solver *solver, spry_vec *b, spry_vec *x) {
  spry_report report;
  OK(spry_solve(solver, b, x, &report));
  CHECK(report.converged == (report.reason == SPRY_TOLERANCE));
  return report;
}

static double true_residual(entries list, spry_vec *b, spry_vec *x) {
  number *r = reference_product(list, contents(x));
  const number *rhs = contents(b);
  for (int64_t i = 0; i < list.rows; i++) r[i] -= rhs[i];
  return (double)(reference_norm(list.rows, r) / reference_norm(list.rows, rhs));
}

/* Definite, with a varied diagonal and one long row and column. */
static entries arrow(int64_t n, bool hermitian) {
  entries list = no_entries(n, n, 5 * n);
  for (int64_t i = 0; i < n; i++) {
    add_entry(&list, i, i, 4 + i % 9);
    if (i == 0) continue;
    const number near = random_value(), far = random_value() / 64;
    add_entry(&list, i, i - 1, near);
    add_entry(&list, i - 1, i, hermitian ? conjl(near) : random_value());
    add_entry(&list, i, 0, far);
    add_entry(&list, 0, i, conjl(far));
  }
  return list;
}

TEST(solutions_have_the_residual_that_is_reported) {
  enum { N = 700 };
  seed(7);
  FOR_EACH_VARIANT (FLOATS | FORMATS)
    FOR_EACH_SETUP (setup) {
      const entries list = arrow(N, strstr(*setup, "=cg"));
      spry_vec *b = vec(N, random_values(N)), *x = vec(N, random_values(N));
      const spry_report report = solve(solver_for(mat(list), *setup, ""), b, x);
      CHECK(report.converged && report.iterations > 2 && report.iterations < 40);
      CHECK(report.residual <= (epsilon() > 1e-10 ? 1e-4 : 1e-10));
      CHECK(fabs(true_residual(list, b, x) - report.residual) <= 10 * epsilon());
    }
}

TEST(large_systems_converge_too) {
  variant.format = SPRY_HYB;
  spry_mat *A = read_mat("gen:star7:70");
  const int64_t n = spry_mat_rows(A);
  spry_vec *ones = constant(n, 1), *x = constant(n, 0);
  CHECK(solve(solver_for(A, "", "rtol=1e-6"), product(A, ones), x).converged);
  EXPECT_NEAR(x, 1e-4, n, contents(ones));
}

TEST(auto_follows_the_matrix) {
  seed(8);
  FOR_EACH_VARIANT (FLOATS)
    for (int hermitian = 0; hermitian < 2; hermitian++) {
      const spry_solver *solver = solver_for(mat(arrow(300, hermitian)), "", "");
      CHECK(strcmp(spry_solver_method(solver), hermitian ? "cg" : "bicgstab") == 0);
      CHECK(strcmp(spry_solver_precond(solver), "jacobi") == 0);
    }
  CHECK(strcmp(spry_solver_precond(solver_for(MAT(2, 0, 1, 1, 1), "", "")), "none") == 0);
  variant.type = SPRY_C64;
  CHECK(strcmp(spry_solver_method(solver_for(MAT(2, 2, I, I, 2), "", "")), "bicgstab") == 0);
}

TEST(a_penalty_on_the_diagonal_hides_no_asymmetry) {
  FOR_EACH_VARIANT (FLOATS)
    for (int symmetric = 0; symmetric < 2; symmetric++) {
      const entries list = tridiagonal(200, symmetric ? -0.3 : -1.7, 2.2, -0.3);
      list.value[0] = 1e30;
      CHECK(strcmp(spry_solver_method(solver_for(mat(list), "", "")),
                   symmetric ? "cg" : "bicgstab") == 0);
    }
}

TEST(K1_a_zero_right_side) {
  FOR_EACH_VARIANT (FLOATS | STATES)
    FOR_EACH_SETUP (setup)
      for (int guess = 0; guess <= 1; guess++) {
        spry_vec *x = constant(3, guess);
        const spry_report report =
            solve(solver_for(mat(second_difference(3)), *setup, ""), VEC(0, 0, 0), x);
        CHECK(report.converged && report.iterations == 0 && report.residual == 0);
        EXPECT(x, 0, 0, 0);
      }
}

TEST(K2_the_guess_is_used) {
  FOR_EACH_VARIANT (FLOATS | STATES)
    FOR_EACH_SETUP (setup) {
      spry_solver *solver = solver_for(mat(second_difference(3)), *setup, "");
      spry_vec *b = VEC(1, 0, 1), *x = VEC(5, 5, 5);
      const spry_report exact = solve(solver, b, VEC(1, 1, 1));
      CHECK(exact.converged && exact.iterations == 0 && solve(solver, b, x).converged);
      EXPECT_NEAR(x, 1000 * epsilon(), NUMBERS(1, 1, 1));
    }
}

TEST(K3_exact_after_one_step) {
  FOR_EACH_VARIANT (FLOATS | FORMATS)
    FOR_EACH_SETUP (setup) {
      spry_vec *x = VEC(0, 0);
      const spry_report report = solve(solver_for(MAT(2, 1, 0, 0, 1), *setup, ""), VEC(1, 2), x);
      CHECK(report.converged && report.iterations == 1);
      EXPECT(x, 1, 2);
    }
}

TEST(K4_K5_a_breakdown_leaves_x_finite) {
  FOR_EACH_VARIANT (FLOATS) {
    spry_vec *x = VEC(0, 0);
    CHECK(solve(solver_for(MAT(2, 1, 0, 0, -1), setups[0], ""), VEC(1, 1), x).reason ==
          SPRY_BREAKDOWN);
    CHECK(solve(solver_for(MAT(2, 0, 1, -1, 0), setups[2], ""), VEC(1, 0), x).reason ==
          SPRY_BREAKDOWN);
    EXPECT(x, 0, 0);
    CHECK(solve(solver_for(MAT(2, 1, 0, 0, 0), setups[0], ""), VEC(1, 1), x).reason ==
          SPRY_BREAKDOWN);
    EXPECT(x, 2, 2);
    CHECK(solve(solver_for(mat(no_entries(2, 2, 0)), "", ""), VEC(1, 1), x).reason ==
          SPRY_BREAKDOWN);
  }
}

TEST(K6_a_drifting_recurrence_is_not_believed) {
  enum { N = 1000 };
  variant.type = SPRY_F32;
  number *rhs = scratch(N, sizeof *rhs);
  for (int i = 0; i < N; i++) rhs[i] = sin((i + 1.0) * (i + 1.0));
  const entries list = second_difference(N);
  spry_vec *b = vec(N, rhs), *x = constant(N, 0);
  const spry_report report =
      solve(solver_for(mat(list), setups[0], "rtol=1e-10 maxit=100000"), b, x);
  CHECK(report.reason == SPRY_STAGNATION && report.residual > 1e-10 && report.residual < 1e-3);
  CHECK(fabs(log2(true_residual(list, b, x) / report.residual)) < 1);
}

TEST(K8_the_scale_of_b_does_not_matter) {
  FOR_EACH_SETUP (setup) {
    spry_solver *solver = solver_for(mat(second_difference(10)), *setup, "");
    spry_vec *unscaled = constant(10, 0);
    const spry_report first = solve(solver, constant(10, 1), unscaled);
    for (const double *scale = (const double[]){0x1p-60, 0x1p60, 0x1p-600, 0x1p600, 0}; *scale != 0;
         scale++) {
      spry_vec *x = constant(10, 0);
      const spry_report report = solve(solver, constant(10, *scale), x);
      CHECK(report.converged && report.iterations == first.iterations);
      OK(spry_vec_scale(1 / *scale, x));
      EXPECT_NEAR(x, 0, 10, contents(unscaled));
    }
  }
}

TEST(K9_K12_nan_stops_a_solve_at_once_and_leaves_no_trace) {
  FOR_EACH_VARIANT (FLOATS)
    FOR_EACH_SETUP (setup) {
      spry_solver *solver = solver_for(mat(second_difference(3)), *setup, "");
      const spry_report first = solve(solver, VEC(1, 2, 3), VEC(0, 0, 0));
      const spry_report bad[] = {
          solve(solver, VEC(1, NAN, 3), VEC(0, 0, 0)),
          solve(solver, VEC(1, INFINITY, 3), VEC(0, 0, 0)),
          solve(solver, VEC(1, 2, 3), VEC(0, NAN, 0)),
          solve(solver_for(MAT(2, 1, NAN, 0, 1), *setup, ""), VEC(1, 1), VEC(0, 0))};
      for (int i = 0; i < 4; i++) CHECK(bad[i].reason == SPRY_NON_FINITE && bad[i].iterations == 0);
      const spry_report again = solve(solver, VEC(1, 2, 3), VEC(0, 0, 0));
      CHECK(first.converged && again.converged && again.iterations == first.iterations);
    }
}

TEST(an_overflow_keeps_the_guess) {
  FOR_EACH_VARIANT (FLOATS) {
    const double huge = epsilon() > 1e-10 ? 1e20 : 1e160;
    spry_vec *x = VEC(1);
    CHECK(solve(solver_for(MAT(1, 1 / huge), setups[1], ""), VEC(huge), x).reason ==
          SPRY_NON_FINITE);
    EXPECT(x, 1);
  }
}

TEST(K10_the_count_is_exact_at_any_limit) {
  enum { N = 100 };
  FOR_EACH_SETUP (setup) {
    spry_mat *A = mat(tridiagonal(N, -1, 2.1, -1));
    spry_vec *b = constant(N, 1), *guess = constant(N, 3);
    CHECK(solve(solver_for(A, *setup, "maxit=0"), b, guess).reason == SPRY_LIMIT);
    EXPECT_NEAR(guess, 0, N, contents(constant(N, 3)));
    const spry_report full = solve(solver_for(A, *setup, ""), b, constant(N, 0));
    CHECK(full.converged && full.iterations > 20);
    for (const int64_t *limit = (const int64_t[]){1, 2, 17, 18, full.iterations, 0}; *limit;
         limit++) {
      char option[32];
      snprintf(option, sizeof option, "maxit=%ld", (long)*limit);
      spry_vec *x = constant(N, 0);
      const spry_report report = solve(solver_for(A, *setup, option), b, x);
      CHECK(report.iterations == *limit && *contents(x) != 0);
      CHECK(report.reason == (*limit == full.iterations ? SPRY_TOLERANCE : SPRY_LIMIT));
    }
  }
}

TEST(K11_complex_cg_conjugates) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    if (!is_complex()) continue;
    spry_vec *x = VEC(0, 0);
    const spry_report report = solve(solver_for(MAT(2, 2, I, -I, 2), setups[0], ""), VEC(1, I), x);
    CHECK(report.converged && report.iterations == 1);
    EXPECT(x, 1, I);
  }
}

TEST(T8_jacobi_names_a_zero_on_the_diagonal) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    spry_solver *solver;
    entries list = dense_entries(3, NUMBERS(2, 0, 0, 1, 0, 1, 0, 3, 5));
    FAILS(SPRY_ERR_ZERO_PIVOT, "row 2 ", spry_solver_create(mat(list), "precond=jacobi", &solver));
    add_entry(&list, 1, 1, 0);
    FAILS(SPRY_ERR_ZERO_PIVOT, "row 2 ", spry_solver_create(mat(list), "precond=jacobi", &solver));
  }
}

TEST(solvers_refuse_what_they_cannot_solve) {
  spry_solver *solver;
  spry_report report;
  spry_vec *b = VEC(1);
  FAILS(SPRY_ERR_ARGUMENT, "1 x 2", spry_solver_create(MAT(1, 1, 2), NULL, &solver));
  FAILS(SPRY_ERR_ARGUMENT, "auto, cg, bicgstab",
        spry_solver_create(MAT(1, 1), "method=gauss", &solver));
  FAILS(SPRY_ERR_ARGUMENT, "same vector", spry_solve(solver_for(MAT(1, 1), "", ""), b, b, &report));
  FAILS(SPRY_ERR_ARGUMENT, "x has 2",
        spry_solve(solver_for(MAT(1, 1), "", ""), b, VEC(1, 2), &report));
  CHECK(solve(solver_for(mat(no_entries(0, 0, 0)), "", ""), constant(0, 0), constant(0, 0))
            .converged);
  variant.type = SPRY_I32;
  FAILS(SPRY_ERR_ARGUMENT, "floating-point", spry_solver_create(MAT(1, 1), NULL, &solver));
}

static void set_value(spry_mat *A, double value) {
  double *values;
  OK(spry_mat_overwrite_f64(A, SPRY_ON_HOST, &values));
  *values = value;
  OK(spry_mat_release(A));
}

TEST(S8_new_values_set_the_solver_up_again_in_the_same_memory) {
  spry_mat *A = MAT(1, 1);
  spry_solver *solver = solver_for(A, setups[1], "");
  spry_vec *b = VEC(1), *x = VEC(0);
  spry_counters first = {0};
  for (int turn = 1; turn <= 1000; turn++) {
    set_value(A, turn);
    CHECK(solve(solver, b, x).converged);
    EXPECT_NEAR(x, 1e-12, NUMBERS(1.0 / turn));
    if (turn == 1) first = counters();
  }
  CHECK(counters().host.bytes == first.host.bytes && counters().device.bytes == first.device.bytes);

  spry_report report;
  set_value(A, 0);
  FAILS(SPRY_ERR_ZERO_PIVOT, "row 1 ", spry_solve(solver, b, x, &report));
  set_value(A, 4);
  CHECK(solve(solver, b, x).converged);
}

TEST(a_warm_solve_allocates_nothing_and_moves_no_vector) {
  enum { N = 40000 };
  FOR_EACH_SETUP (setup) {
    spry_vec *b = constant(N, 1), *x = constant(N, 0);
    spry_mat *A = mat(tridiagonal(N, -1, 2.1, -1));
    const int64_t host_bytes = counters().host.bytes;
    spry_solver *solver = solver_for(A, *setup, "");
    solve(solver, b, x);
    OK(spry_vec_fill(x, 0));
    const spry_counters before = counters();
    CHECK(solve(solver, b, x).converged);
    const spry_counters now = counters();
    CHECK(now.host.allocations == before.host.allocations &&
          now.device.allocations == before.device.allocations);
    CHECK(now.upload_bytes - before.upload_bytes + now.download_bytes - before.download_bytes < N);
    CHECK(backend_is("host") || (now.host.bytes - host_bytes < N && now.host_calls == 0));
  }
}

TEST(replay_changes_no_bit) {
  use_options("engine=auto");
  FOR_EACH_SETUP (setup) {
    spry_mat *A = read_mat("gen:ragged:12");
    spry_vec *b = constant(1728, 1), *replayed = constant(1728, 0), *issued = constant(1728, 0);
    const int64_t before = counters().replays;
    CHECK(solve(solver_for(A, *setup, "replay=0"), b, issued).converged &&
          counters().replays == before);
    solve(solver_for(A, *setup, ""), b, replayed);
    CHECK((counters().replays > before) == (backend_is("cuda") && !ctx->options.verify));
    EXPECT_NEAR(replayed, 0, 1728, contents(issued));
  }
}

TEST(any_operand_of_a_solve_may_be_host_only) {
  const entries list = tridiagonal(200, -1, 2.1, -1);
  FOR_EACH_SETUP (setup) {
    spry_mat *A = mat(list);
    spry_solver *solver = solver_for(A, *setup, "");
    for (int placed = 0; placed < 8; placed++) {
      spry_vec *b = constant(200, 1), *x = constant(200, 0);
      OK(spry_mat_place(A, (spry_placement)(placed >> 1 & 1)));
      OK(spry_vec_place(b, (spry_placement)(placed >> 2)));
      OK(spry_vec_place(x, (spry_placement)(placed & 1)));
      CHECK(solve(solver, b, x).converged && true_residual(list, b, x) < 2e-10);
    }
  }
}

/* Four processes that each hold the same block of a block-diagonal system. */
static int64_t reductions;

static spry_status reduce_over_four(const spry_comm *comm, spry_scalar *values, int count) {
  (void)comm;
  reductions++;
  for (int j = 0; j < count; j++) values[j] = spry_times(spry_real(4), values[j]);
  return SPRY_OK;
}

TEST(every_sum_of_a_solve_goes_through_the_communicator) {
  static const spry_comm comm = {reduce_over_four};
  use_options("engine=auto");
  FOR_EACH_SETUP (setup) {
    spry_mat *A = mat(tridiagonal(200, -1, 2.1, -1));
    spry_vec *b = constant(200, 1), *alone = constant(200, 0), *together = constant(200, 0);
    const spry_report serial = solve(solver_for(A, *setup, ""), b, alone);
    A->comm = &comm;
    reductions = 0;
    const spry_report shared = solve(solver_for(A, *setup, ""), b, together);
    CHECK(shared.iterations == serial.iterations && shared.residual == serial.residual);
    CHECK(reductions >= 2 * shared.iterations);
    EXPECT_NEAR(together, 0, 200, contents(alone));
  }
}
