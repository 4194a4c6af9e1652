/* The solvers' edge cases, in every method. */
#include "support/solver_fixture.h"

static bool is_finite(spry_vec *x) {
  return isfinite(reference_norm(spry_vec_size(x), contents(x)));
}

TEST(a_zero_right_side_gives_a_zero_x) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    spry_mat *A = mat(second_difference(3));
    FOR_EACH_METHOD(method) {
      spry_solver *solver = solver_for(A, "%s", *method);
      for (int guess = 0; guess <= 1; guess++) {
        spry_vec *x = constant(3, guess);
        const spry_report report = solve(solver, VEC(0, 0, 0), x);
        CHECK(report.converged && report.iterations == 0 && report.residual == 0);
        EXPECT(x, 0, 0, 0);
      }
    }
  }
}

TEST(the_guess_is_used) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    spry_mat *A = mat(second_difference(3));
    FOR_EACH_METHOD(method) {
      spry_solver *solver = solver_for(A, "%s", *method);
      spry_vec *b = VEC(1, 0, 1), *x = VEC(5, 5, 5);
      const spry_report exact = solve(solver, b, VEC(1, 1, 1));
      CHECK(exact.converged && exact.iterations == 0 && solve(solver, b, x).converged);
      EXPECT_NEAR(x, 1000 * epsilon(), NUMBERS(1, 1, 1));
    }
  }
}

TEST(methods_end_when_one_step_is_exact) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP)
    FOR_EACH_SETUP (setup) {
      const bool factorises = strstr(*setup, "ilu");
      spry_mat *A = factorises ? mat(second_difference(10)) : MAT(2, 1, 0, 0, 1);
      spry_vec *wanted = factorises ? VEC(1, 2, 3, 4, 5, 4, 3, 2, 1, 0) : VEC(1, 2);
      const int64_t n = spry_mat_rows(A);
      spry_vec *x = constant(n, 0);
      const spry_report report = solve(solver_for(A, "%s", *setup), product(A, wanted), x);
      CHECK_THAT(report.converged && report.iterations == 1, "%s", *setup);
      EXPECT_NEAR(x, 100 * epsilon(), n, contents(wanted));
    }
}

/* A method may get past what stops another, but it must say which. */
static spry_reason outcome(spry_mat *A, const char *method, spry_vec *b, spry_vec *wanted) {
  spry_vec *x = VEC(0, 0);
  const spry_report report = solve(solver_for(A, "%s precond=none", method), b, x);
  CHECK_THAT(is_finite(x) && report.iterations < 100, "%s", method);
  CHECK_THAT(wanted || report.reason != SPRY_TOLERANCE, "%s", method);
  if (wanted && report.converged) EXPECT_NEAR(x, 10 * tolerance(), 2, contents(wanted));
  return report.reason;
}

TEST(a_breakdown_leaves_x_finite) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) FOR_EACH_METHOD(method) {
      const bool minimises = strstr(*method, "gmres") || names(*method, "lsqr");
      const spry_reason expected =
          minimises || names(*method, "minres") ? SPRY_TOLERANCE : SPRY_BREAKDOWN;
      CHECK_THAT(outcome(MAT(2, 1, 0, 0, -1), *method, VEC(1, 1), VEC(1, -1)) == expected, "%s",
                 *method);
      if (needs_hermitian(*method)) continue;
      CHECK_THAT(outcome(MAT(2, 0, 1, -1, 0), *method, VEC(1, 0), VEC(0, 1)) == expected, "%s",
                 *method);
    }
}

TEST(stagnation_and_systems_with_no_solution) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    spry_mat *rotation = MAT(2, 0, 1, -1, 0);
    CHECK(outcome(rotation, "method=gmres restart=1", VEC(1, 0), NULL) == SPRY_STAGNATION);
    CHECK(outcome(rotation, "method=fgmres restart=1", VEC(1, 0), NULL) == SPRY_STAGNATION);
    CHECK(outcome(rotation, "method=gcr restart=1", VEC(1, 0), NULL) == SPRY_STAGNATION);
    CHECK(outcome(rotation, "method=gmres restart=2", VEC(1, 0), VEC(0, 1)) == SPRY_TOLERANCE);
    FOR_EACH_METHOD(method) {
      const spry_reason expected = names(*method, "lsqr") ? SPRY_LEAST_SQUARES : SPRY_BREAKDOWN;
      char options[64];
      snprintf(options, sizeof options, "%s nullspace=none", *method);
      CHECK_THAT(outcome(MAT(2, 1, 0, 0, 0), options, VEC(1, 1), NULL) == expected, "%s", *method);
      CHECK_THAT(outcome(mat(no_entries(2, 2, 0)), options, VEC(1, 1), NULL) == expected, "%s",
                 *method);
    }
  }
}

/* Pure Neumann conditions, and a source that does not add up to zero. */
TEST(a_method_that_minimises_never_leaves_x_worse) {
  enum { N = 50 };
  FOR_EACH_VARIANT (FLOATS) {
    const entries list = second_difference(N);
    for (int64_t k = 0; k < list.count; k++) {
      if (list.row[k] == list.col[k] && list.row[k] % (N - 1) == 0) list.value[k] = 1;
      list.value[k] *= 1 + 0.1 * (double)list.row[k];
    }
    spry_mat *A = mat(list);
    static const char *const ways[] = {"gmres", "fgmres", "gcr"};
    for (int trial = 0; trial < 12; trial++) {
      spry_solver *solver = solver_for(A, "method=%s precond=ilu shift=1e-%d maxit=200",
                                       ways[trial % 3], epsilon() > 1e-10 ? 6 : 15);
      const spry_report report = solve(solver, vec(N, random_values(N)), constant(N, 0));
      CHECK_THAT(report.residual <= 1, "%s leaves %g", ways[trial % 3], report.residual);
    }
  }
}

static spry_vec *sines_of_squares(int n) {
  number *values = scratch(n, sizeof *values);
  for (int i = 0; i < n; i++) values[i] = sin((i + 1.0) * (i + 1.0));
  return vec(n, values);
}

TEST(a_drifting_recurrence_is_not_believed) {
  enum { N = 1000 };
  variant.type = SPRY_F32;
  const entries list = second_difference(N);
  spry_mat *A = mat(list);
  spry_vec *b = sines_of_squares(N);
  /* With exact factors, every recurrence soon claims the tolerance. */
  FOR_EACH_METHOD(method) {
    spry_vec *x = constant(N, 0);
    const spry_report report = solve(solver_for(A, "%s precond=ilu rtol=1e-10", *method), b, x);
    CHECK_THAT(report.reason == SPRY_STAGNATION && report.residual > 1e-10 &&
                   report.residual < 1e-3,
               "%s", *method);
    CHECK(fabs(log2(true_residual(list, b, x) / report.residual)) < 1);
  }
  spry_solver *solver = solver_for(A, "rtol=1e-10 maxit=100000");
  CHECK(solve(solver, b, constant(N, 0)).reason == SPRY_STAGNATION);
  CHECK(!strstr(spry_solver_notes(solver), "(stagnation)")); /* no other choice beats rounding */
}

TEST(drift_is_seen_in_every_format) {
  enum { N = 1000 };
  FOR_EACH_VARIANT (FORMATS | STATES | IN_STEP) {
    variant.type = SPRY_F32;
    const entries list = second_difference(N);
    spry_vec *b = sines_of_squares(N), *x = constant(N, 0);
    const spry_report report =
        solve(solver_for(mat(list), "method=cg precond=ilu rtol=1e-10"), b, x);
    CHECK(!report.converged && fabs(log2(true_residual(list, b, x) / report.residual)) < 1);
  }
}

TEST(a_preconditioned_norm_does_not_mislead) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) FOR_EACH_METHOD(method) {
      spry_vec *x = VEC(0, 0);
      spry_solver *solver =
          solver_with(MAT(2, 1, 0, 0, 1), MAT(2, 1, 0, 0, 1e-12), "%s maxit=50", *method);
      const spry_report report = solve(solver, VEC(1, 1), x);
      if (report.converged) EXPECT_NEAR(x, 2 * tolerance(), NUMBERS(1, 1));
      CHECK_THAT(report.converged || epsilon() > 1e-10, "%s", *method);
    }
}

TEST(the_scale_of_b_does_not_matter) {
  FOR_EACH_VARIANT (FORMATS | STATES | IN_STEP) {
    spry_mat *A = mat(second_difference(10));
    FOR_EACH_SETUP (setup) {
      spry_solver *solver = solver_for(A, "%s", *setup);
      spry_vec *unscaled = constant(10, 0);
      const spry_report first = solve(solver, constant(10, 1), unscaled);
      for (const double *scale = (const double[]){0x1p-60, 0x1p60, 0x1p-600, 0x1p600, 0};
           *scale != 0; scale++) {
        spry_vec *x = constant(10, 0);
        const spry_report report = solve(solver, constant(10, *scale), x);
        CHECK(report.converged && report.iterations == first.iterations);
        OK(spry_vec_scale(1 / *scale, x));
        EXPECT_NEAR(x, 0, 10, contents(unscaled));
      }
    }
  }
}

TEST(nan_stops_a_solve_at_once) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) FOR_EACH_METHOD(method) {
      spry_solver *solver = solver_for(mat(second_difference(3)), "%s", *method);
      const spry_report bad[] = {
          solve(solver, VEC(1, NAN, 3), VEC(0, 0, 0)),
          solve(solver, VEC(1, INFINITY, 3), VEC(0, 0, 0)),
          solve(solver, VEC(1, 2, 3), VEC(0, NAN, 0)),
          solve(solver_for(MAT(2, 1, NAN, 0, 1), "%s", *method), VEC(1, 1), VEC(0, 0))};
      for (int i = 0; i < 4; i++) CHECK(bad[i].reason == SPRY_NON_FINITE && bad[i].iterations == 0);
    }
  CHECK(solve(solver_for(MAT(2, 1, NAN, 0, 1), " "), VEC(1, 1), VEC(0, 0)).reason ==
        SPRY_NON_FINITE);
}

TEST(an_overflow_keeps_the_guess) {
  FOR_EACH_VARIANT (FLOATS) FOR_EACH_METHOD(method) {
      const double huge = epsilon() > 1e-10 ? 1e20 : 1e160;
      spry_vec *x = VEC(1);
      const spry_report report =
          solve(solver_for(MAT(1, 1 / huge), "%s precond=jacobi", *method), VEC(huge), x);
      CHECK_THAT(report.reason == SPRY_NON_FINITE, "%s: %s", *method,
                 spry_reason_name(report.reason));
      EXPECT(x, 1);
    }
}

TEST(the_count_is_exact_at_any_limit) {
  enum { N = 100 };
  spry_mat *A = mat(tridiagonal(N, -1, 2.1, -1));
  spry_vec *b = vec(N, random_values(N)), *guess = constant(N, 3);
  FOR_EACH_METHOD(method) {
    CHECK(solve(solver_for(A, "%s maxit=0", *method), b, guess).reason == SPRY_LIMIT);
    EXPECT_NEAR(guess, 0, N, contents(constant(N, 3)));
    const spry_report full = solve(solver_for(A, "%s", *method), b, constant(N, 0));
    CHECK(full.converged && full.iterations > 33);
    for (const int *limit = (const int[]){1, 2, 16, 17, 33, (int)full.iterations, 0}; *limit;
         limit++) {
      spry_vec *x = constant(N, 0);
      const spry_report report = solve(solver_for(A, "%s maxit=%d", *method, *limit), b, x);
      CHECK(report.iterations == *limit && *contents(x) != 0);
      CHECK(report.reason == (*limit == full.iterations ? SPRY_TOLERANCE : SPRY_LIMIT));
    }
  }
}

TEST(a_restart_is_capped_at_the_rows) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) {
    FOR_EACH_METHOD(method) {
      spry_solver *solver = solver_for(mat(second_difference(3)), "%s restart=1000000", *method);
      CHECK(solve(solver, VEC(1, 2, 4), VEC(0, 0, 0)).converged);
    }
    CHECK(counters().host.bytes + counters().device.bytes < 2000000);
  }
}

TEST(complex_methods_conjugate) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) FOR_EACH_METHOD(method) {
      if (!is_complex()) continue;
      spry_vec *x = VEC(0, 0);
      const spry_report report =
          solve(solver_for(MAT(2, 2, I, -I, 2), "%s precond=none", *method), VEC(1, I), x);
      CHECK(report.converged && report.iterations == 1);
      EXPECT_NEAR(x, 4 * epsilon(), NUMBERS(1, I));
    }
}

static bool spoils;

static spry_status multiply_or_spoil(void *A, spry_op op, spry_vec *x, spry_vec *y) {
  double norm;
  OK(spry_vec_norm2(x, &norm));
  return spoils && norm > 0 ? spry_vec_fill(y, NAN) : spry_spmv(op, 1, A, x, 0, y);
}

TEST(a_failed_solve_leaves_no_trace) {
  FOR_EACH_VARIANT (FLOATS_IN_STEP) FOR_EACH_METHOD(method) {
      spry_mat *A;
      OK(spry_mat_from_callback(ctx, variant.type, 3, 3, multiply_or_spoil,
                                mat(second_difference(3)), &A));
      spoils = false;
      spry_solver *solver = solver_for(own_mat(A), "%s precond=chebyshev", *method);
      spry_vec *b = VEC(1, 2, 4), *first_x = VEC(0, 0, 0), *x = VEC(0, 0, 0);
      const spry_report first = solve(solver, b, first_x);
      spoils = true;
      CHECK(solve(solver, b, x).reason == SPRY_NON_FINITE);
      EXPECT(x, 0, 0, 0);
      spoils = false;
      const spry_report again = solve(solver, b, x);
      CHECK(first.converged && again.converged && again.iterations == first.iterations);
      EXPECT_NEAR(x, 0, 3, contents(first_x));
    }
}

/* A method's first beta is a zero that only the device holds, and here it meets the NaN that the
 * solve before left in the work vectors. */
TEST(a_beta_of_zero_on_the_device_reads_no_old_direction) {
  FOR_EACH_VARIANT (FLOATS) FOR_EACH_METHOD(method) {
      spry_mat *M = MAT(3, 1, 0, 0, 0, 1, 0, 0, 0, 1);
      spry_solver *solver = solver_with(mat(second_difference(3)), M, "%s", *method);
      spry_vec *b = VEC(1, 2, 4), *first_x = VEC(0, 0, 0), *x = VEC(0, 0, 0);
      const spry_report first = solve(solver, b, first_x);
      static const int32_t diagonal[] = {0, 1, 2};
      for (int mends = 0; mends <= 1; mends++) {
        const number value = mends ? 1 : NAN;
        OK(spry_mat_update(M, 3, SPRY_I32, 0, diagonal, diagonal,
                           typed_array(NUMBERS(value, value, value)), SPRY_REPEATS_OVERWRITE,
                           NULL));
        const spry_report report = solve(solver, b, x);
        CHECK_THAT(mends ? report.converged && report.iterations == first.iterations
                         : report.reason == SPRY_NON_FINITE,
                   "%s", *method);
      }
      EXPECT_NEAR(x, 0, 3, contents(first_x));
    }
}

TEST(jacobi_names_a_zero_on_the_diagonal) {
  FOR_EACH_VARIANT (FLOATS | FORMATS | STATES) {
    spry_solver *solver;
    entries list = dense_entries(3, NUMBERS(2, 0, 0, 1, 0, 1, 0, 3, 5));
    FAILS(SPRY_ERR_ZERO_PIVOT, "row 2 ", spry_solver_create(mat(list), "precond=jacobi", &solver));
    add_entry(&list, 1, 1, 0);
    FAILS(SPRY_ERR_ZERO_PIVOT, "row 2 ", spry_solver_create(mat(list), "precond=jacobi", &solver));
    FAILS(SPRY_ERR_ZERO_PIVOT, "row 2 ",
          spry_solver_create(mat(list), "precond=chebyshev", &solver));
  }
}

TEST(a_solver_passes_on_a_zero_pivot) {
  spry_solver *solver;
  FAILS(SPRY_ERR_ZERO_PIVOT, "row 2 ",
        spry_solver_create(MAT(2, 1, 1, 1, 1), "precond=ilu", &solver));
  FAILS(SPRY_ERR_ZERO_PIVOT, "shift",
        spry_solver_create(MAT(2, 1, 2, 2, 1), "method=cg precond=ic", &solver));
}

TEST(solvers_refuse_what_they_cannot_solve) {
  spry_solver *solver;
  spry_report report;
  spry_mat *one = MAT(1, 1);
  spry_vec *b = VEC(1);
  FAILS(SPRY_ERR_ARGUMENT, "1 x 2", spry_solver_create(MAT(1, 1, 2), "method=cg", &solver));
  FAILS(SPRY_ERR_ARGUMENT, "1 x 2", spry_solver_create(MAT(1, 1, 2), "precond=ilu", &solver));
  FAILS(SPRY_ERR_ARGUMENT, "auto, cg, cg1", spry_solver_create(one, "method=gauss", &solver));
  FAILS(SPRY_ERR_ARGUMENT, "M is 1 x 2", spry_solver_create_with(one, MAT(1, 1, 2), "", &solver));
  FAILS(SPRY_ERR_ARGUMENT, "M is given", spry_solver_create_with(one, one, "precond=ilu", &solver));
  FAILS(SPRY_ERR_ARGUMENT, "same vector", spry_solve(solver_for(one, " "), b, b, &report));
  FAILS(SPRY_ERR_ARGUMENT, "x has 2", spry_solve(solver_for(one, " "), b, VEC(1, 2), &report));
  FAILS(SPRY_ERR_ARGUMENT, "no column 0",
        spry_solver_history(solver_for(one, " "), 0, &(int64_t){0}, &(const double *){NULL}));
  variant.type = SPRY_I32;
  FAILS(SPRY_ERR_ARGUMENT, "floating-point", spry_solver_create(MAT(1, 1), NULL, &solver));
  FAILS(SPRY_ERR_ARGUMENT, "M has type i32", spry_solver_create_with(one, MAT(1, 1), "", &solver));
}

TEST(an_empty_system_is_solved) {
  FOR_EACH_SETUP (setup)
    CHECK(solve(solver_for(mat(no_entries(0, 0, 0)), "%s", *setup), constant(0, 0), constant(0, 0))
              .converged);
  CHECK(solve(solver_for(mat(no_entries(2, 0, 0)), " "), VEC(1, 2), constant(0, 0)).reason ==
        SPRY_LEAST_SQUARES);
  CHECK(solve(solver_for(mat(no_entries(0, 2, 0)), " "), constant(0, 0), VEC(1, 2)).converged);
}
