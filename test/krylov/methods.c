/* Each method is the one that it claims to be. A restart would hide a wrong recurrence by starting
 * afresh, so these tests look at every iteration. */
#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

TEST(solutions_have_the_residual_that_is_reported) {
  enum { N = 1100 };
  seed(7);
  FOR_EACH_VARIANT (FLOATS)
    FOR_EACH_SETUP (setup) {
      const entries list = arrow(N, needs_hermitian(*setup));
      spry_vec *b = vec(N, random_values(N)), *x = vec(N, random_values(N));
      const spry_report report = solve(solver_for(mat(list), "%s", *setup), b, x);
      CHECK_THAT(report.reason == SPRY_TOLERANCE &&
                     report.iterations < (names(*setup, "lsqr") ? 100 : 40),
                 "%s", *setup);
      CHECK(report.residual <= tolerance());
      CHECK(fabs(true_residual(list, b, x) - report.residual) <= 10 * epsilon());
    }
}

TEST(solvers_take_every_format) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    const entries list = arrow(100, true);
    spry_mat *A = mat(list);
    for (const char *const *setup = (const char *[]){"", "method=bicg precond=chebyshev", NULL};
         *setup; setup++) {
      spry_vec *b = vec(100, random_values(100)), *x = constant(100, 0);
      CHECK(solve(solver_for(A, "%s", *setup), b, x).converged &&
            true_residual(list, b, x) < 2 * tolerance());
    }
  }
}

TEST(large_systems_converge_too) {
  variant.format = SPRY_HYB;
  spry_mat *A = read_mat("gen:star7:70");
  const int64_t n = spry_mat_rows(A);
  spry_vec *ones = constant(n, 1), *x = constant(n, 0);
  CHECK(solve(solver_for(A, "rtol=1e-6"), product(A, ones), x).converged);
  EXPECT_NEAR(x, 1e-4, n, contents(ones));
}

TEST(the_history_is_that_of_the_true_residual) {
  enum { N = 60 };
  seed(9);
  FOR_EACH_VARIANT (FLOATS) FOR_EACH_METHOD(method) {
      spry_mat *A = mat(arrow(N, needs_hermitian(*method)));
      spry_mat *M = precond_for(mat(arrow(N, needs_hermitian(*method))), "precond=fsai");
      spry_vec *b = vec(N, random_values(N));
      spry_solver *solver = solver_with(A, M, "%s rtol=0 restart=3 ell=3 maxit=5", *method);
      solve(solver, b, constant(N, 0));
      const double *history = history_of(solver, 0);
      CHECK(history[0] == 1);
      for (int k = 1; k < 5; k++) {
        solver = solver_with(A, M, "%s rtol=0 restart=3 ell=3 maxit=%d", *method, k);
        CHECK_THAT(fabs(solve(solver, b, constant(N, 0)).residual - history[k]) < 20 * epsilon(),
                   "%s at %d", *method, k);
      }
    }
}

TEST(every_method_ends_within_as_many_steps_as_rows) {
  enum { N = 6 };
  variant.type = SPRY_C64;
  seed(10);
  FOR_EACH_METHOD(method)
  for (int ell = 1; ell <= (names(*method, "bicgstabl") ? 8 : 1); ell++) {
    spry_mat *A = mat(arrow(N, needs_hermitian(*method))),
             *M = mat(arrow(N, needs_hermitian(*method)));
    const spry_report report = solve(solver_with(A, M, "%s ell=%d rtol=1e-7", *method, ell),
                                     vec(N, random_values(N)), constant(N, 0));
    CHECK_THAT(report.converged && report.iterations <= N, "%s, ell=%d: %d", *method, ell,
               (int)report.iterations);
  }
}

static void expect_same_course(spry_mat *A, int iterations, const char *one, const char *other) {
  const int64_t n = spry_mat_rows(A);
  spry_vec *b = vec(n, random_values(n));
  const double *histories[2];
  for (int j = 0; j < 2; j++) {
    spry_solver *solver = solver_for(A, "%s rtol=0 maxit=%d", j ? other : one, iterations);
    CHECK(solve(solver, b, constant(n, 0)).iterations == iterations);
    histories[j] = history_of(solver, 0);
  }
  for (int k = 0; k <= iterations; k++)
    CHECK_THAT(fabs(histories[0][k] / histories[1][k] - 1) < 1e-6, "%s and %s part at %d", one,
               other, k);
}

TEST(methods_that_are_equal_in_theory_take_the_same_course) {
  variant.type = SPRY_C64;
  seed(11);
  spry_mat *definite = mat(tridiagonal(1500, -0.6 + 0.8 * I, 2.01, -0.6 - 0.8 * I));
  spry_mat *indefinite = mat(tridiagonal(1500, I, 1, -I)),
           *general = mat(tridiagonal(1500, -1.2 + 0.1 * I, 2.02, -0.8));
  expect_same_course(definite, 40, "method=cg", "method=fcg");
  expect_same_course(definite, 40, "method=cg", "method=cg1");
  expect_same_course(definite, 40, "method=cg", "method=bicg");
  expect_same_course(definite, 20, "method=cg precond=fsai", "method=fcg precond=fsai");
  expect_same_course(indefinite, 70, "method=minres precond=none",
                     "method=gmres restart=70 precond=none");
  expect_same_course(general, 80, "method=gmres restart=67", "method=fgmres restart=67");
  expect_same_course(general, 80, "method=gmres restart=67", "method=gcr restart=67");
  expect_same_course(general, 10, "method=bicgstab", "method=bicgstabl ell=1");
}

TEST(large_bases_have_more_rows_than_a_gpu_has_threads) {
  expect_same_course(read_mat("gen:star7:77"), 7, "method=gmres precond=none",
                     "method=minres precond=none");
}

/* One run of classical Gram-Schmidt loses all orthogonality on this, and then stalls. */
TEST(gmres_keeps_its_basis_orthogonal) {
  enum { N = 100 };
  entries list = no_entries(N, N, N);
  for (int i = 0; i < N; i++) add_entry(&list, i, i, pow(10, -8.0 * i / N));
  spry_mat *A = mat(list);
  const spry_report report = solve(solver_for(A, "method=gmres precond=none restart=100 rtol=1e-7"),
                                   constant(N, 1), constant(N, 0));
  CHECK(report.converged && report.iterations <= N);
}

TEST(cg_tells_an_indefinite_matrix_from_a_negative_one) {
  FOR_EACH_VARIANT (FLOATS)
    FOR_EACH_SETUP (setup) {
      if (!needs_hermitian(*setup) || names(*setup, "minres")) continue;
      spry_vec *b = vec(50, random_values(50));
      CHECK(solve(solver_for(mat(tridiagonal(50, 1, -2.5, 1)), "%s", *setup), b, constant(50, 0))
                .converged);
      if (strstr(*setup, "ilu")) continue;
      CHECK(solve(solver_for(mat(tridiagonal(50, -1, 1.3, -1)), "%s", *setup), b, constant(50, 0))
                .reason == SPRY_INDEFINITE);
    }
  spry_mat *identity = MAT(2, 1, 0, 0, 1), *M = MAT(2, 1, 0, 0, -2);
  CHECK(solve(solver_with(identity, M, "method=cg"), VEC(1, 1), VEC(0, 0)).reason ==
        SPRY_INDEFINITE);
  CHECK(solve(solver_with(identity, M, "method=minres"), VEC(1, 1), VEC(0, 0)).reason ==
        SPRY_INDEFINITE);
}

TEST(cg_estimates_the_condition_number) {
  enum { N = 40 };
  const double exact = pow(tan(M_PI / 2 / (N + 1)), -2);
  FOR_EACH_VARIANT (FLOATS)
    for (int sign = -1; sign <= 1; sign += 2) {
      spry_mat *A = mat(tridiagonal(N, -sign, 2 * sign, -sign));
      spry_vec *b = vec(N, random_values(N));
      const double estimate =
          solve(solver_for(A, "method=cg precond=none"), b, constant(N, 0)).condition;
      CHECK_THAT(estimate > 0.99 * exact && estimate < 1.0001 * exact, "%g for %g", estimate,
                 exact);
      const double of_exact =
          solve(solver_for(A, "method=cg precond=ilu"), b, constant(N, 0)).condition;
      CHECK(of_exact >= 1 && of_exact < 1.01);
      CHECK(solve(solver_for(A, "method=minres"), b, constant(N, 0)).condition == 0);
    }
}

TEST(lsqr_finds_the_least_residual_and_the_shortest_solution) {
  FOR_EACH_VARIANT (FLOATS | FORMATS) {
    const number unit = is_complex() ? I : 1;
    spry_mat *tall = MAT(3, unit, 0, 0, 1, unit, 1), *wide = MAT(1, 3 * unit, 4);
    spry_vec *x = VEC(0, 0);
    const spry_report report = solve(solver_for(tall, " "), VEC(1, 2, 6), x);
    CHECK(report.reason == SPRY_LEAST_SQUARES &&
          fabs(report.residual - sqrt(3.0 / 41)) < tolerance());
    EXPECT_NEAR(x, 10 * tolerance(), NUMBERS(2 / unit, 3));

    x = VEC(0, 0);
    CHECK(solve(solver_with(tall, MAT(2, 1, 0, 0, 100), " "), VEC(1, 2, 6), x).reason ==
          SPRY_LEAST_SQUARES);
    EXPECT_NEAR(x, 10 * tolerance(), NUMBERS(2 / unit, 3));

    x = VEC(0, 0);
    CHECK(solve(solver_for(wide, " "), VEC(25), x).reason == SPRY_TOLERANCE);
    EXPECT_NEAR(x, 10 * tolerance(), NUMBERS(3 / unit, 4));
  }
}

TEST(chebyshev_is_the_polynomial_that_it_says) {
  enum { N = 30 };
  FOR_EACH_VARIANT (FLOATS)
    for (int degree = 1; degree <= 4; degree++) {
      /* D^-1 A has the eigenvalues 1 - cos(k pi / (N + 1)), and sines for eigenvectors. */
      const number scale = is_complex() ? 3 + 4 * I : 5;
      spry_mat *M = precond_for(mat(tridiagonal(N, -scale, 2 * scale, -scale)),
                                "precond=chebyshev degree=%d", degree);
      char *rest;
      const double least = strtod(strchr(spry_precond_summary(M), '[') + 1, &rest),
                   most = strtod(rest + 1, NULL);
      CHECK(most > 2 && most < 2.2);
      for (int k = 1; k <= N; k += 7) {
        const double lambda = 1 - cos(k * M_PI / (N + 1)), width = most - least;
        const double damped =
            creal(ccosh((degree + 1) * cacosh((most + least - 2 * lambda) / width))) /
            cosh((degree + 1) * acosh((most + least) / width));
        const number factor = (1 - damped) / lambda / (2 * scale);
        number mode[N], image[N], adjoint_image[N];
        for (int i = 0; i < N; i++) {
          mode[i] = sin((i + 1) * k * M_PI / (N + 1));
          image[i] = factor * mode[i];
          adjoint_image[i] = conjl(factor) * mode[i];
        }
        spry_vec *r = vec(N, mode), *z = product(M, r);
        EXPECT_NEAR(z, 0.03 * cabsl(factor), N, image); /* the summary has three digits */
        OK(spry_spmv(SPRY_OP_H, 1, M, r, 0, z));
        EXPECT_NEAR(z, 0.03 * cabsl(factor), N, adjoint_image);
      }
    }
}

/* A stiff element on three rows gives D^-1 A one eigenvalue past the others, which end at 2. A
 * random vector has little of its mode. */
TEST(chebyshev_covers_an_eigenvalue_that_stands_alone) {
  enum { N = 20000 };
  FOR_EACH_VARIANT (FLOATS)
    for (int stiffness = 4; stiffness <= 7; stiffness++) {
      const int64_t first = random_below(N - 6);
      entries list = no_entries(N, N, 3 * N + 9);
      for (int64_t i = 0; i < N; i++)
        for (int64_t j = i - (i > 0); j <= i + (i < N - 1); j++)
          add_entry(&list, i, j, i == j ? 2.0625 : -1);
      for (int64_t k = 0; k < 9; k++)
        add_entry(&list, first + k / 3 * 3, first + k % 3 * 3, stiffness);
      spry_mat *A = mat(list);
      /* The Rayleigh quotient of the element's own mode is a lower bound of that eigenvalue. */
      const double quotient = (2.0625 + 3 * stiffness) / (2.0625 + stiffness);
      const char *summary = spry_precond_summary(precond_for(A, "precond=chebyshev"));
      const double most = strtod(strchr(summary, ',') + 1, NULL);
      CHECK_THAT(most > 1.09 * quotient && most < 1.2 * quotient, "%s", summary);
      spry_solver *solver = solver_for(A, "method=cg precond=chebyshev rtol=1e-4");
      CHECK(solve(solver, vec(N, random_values(N)), constant(N, 0)).converged);
    }
}

static spry_vec *local_vec(spry_mat *A, const number *values) {
  return vec(spry_mat_rows(A), values);
}

TEST(iteration_counts_match_those_of_psblas) { expect_psblas_counts(1, read_mat, local_vec); }
