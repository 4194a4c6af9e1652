/* Sequences of solves: guesses from earlier solutions, and preconditioners that lag. */
#include "precond/precond.h"

#include "support/solver_fixture.h"

enum { SIDE = 40, N = SIDE * SIDE, STEPS = 24 };

static spry_vec *source_at(double time) {
  number *b = scratch(N, sizeof *b);
  for (int64_t i = 0; i < N; i++) {
    const double x = (double)(i % SIDE) / SIDE - 0.5 - 0.2 * cos(time);
    const double y = floor((double)i / SIDE) / SIDE - 0.5 - 0.2 * sin(time);
    b[i] = exp(-20 * (x * x + y * y)) * (is_complex() ? cexp(I * (x + time)) : 1);
  }
  return vec(N, b);
}

/* A = S A S, for a smooth S that is up to so far from 1. */
static void change_values(spry_mat *A, double by) {
  number *s = scratch(N, sizeof *s);
  for (int64_t i = 0; i < N; i++) s[i] = 1 + by * sin(3.0 * (double)i / N);
  OK(spry_mat_scale_left(vec(N, s), A));
  OK(spry_mat_scale_right(vec(N, s), A));
}

/* Those of the second half of the steps, each of which starts from the x before. */
static int64_t iterations_over_time(const char *options, double change) {
  spry_mat *A = read_mat("gen:poisson2d:40");
  spry_solver *solver = solver_for(A, "rtol=1e-8 %s", options);
  spry_vec *x = constant(N, 0);
  int64_t iterations = 0;
  for (int step = 0; step < STEPS; step++) {
    if (change > 0) change_values(A, change);
    spry_vec *b = source_at(0.03 * step);
    const spry_report report = solve(solver, b, x);
    CHECK(report.converged && true_residual(entries_of(A), b, x) < 1.01e-8);
    if (step >= STEPS / 2) iterations += report.iterations;
  }
  return iterations;
}

TEST(guesses_take_a_third_of_the_iterations_for_a_moving_source) {
  for (int turn = 0; turn < 4; turn++) {
    variant.type = turn % 2 ? SPRY_C64 : SPRY_F64;
    const double change = turn < 2 ? 0 : 0.002;
    const int64_t usual = iterations_over_time("precond=amg", change);
    const int64_t guessed = iterations_over_time("precond=amg guesses=8", change);
    CHECK_THAT(3 * guessed <= usual, "%d iterations for %d", (int)guessed, (int)usual);
  }
}

static int64_t iterations_from_zero(spry_solver *solver, spry_vec *b) {
  const spry_report report = solve(solver, b, constant(spry_vec_size(b), 0));
  CHECK(report.converged);
  return report.iterations;
}

static spry_vec *sum_of(spry_vec *const *vectors, int count) {
  const int64_t n = spry_vec_size(vectors[0]);
  number *sum = scratch(n, sizeof *sum);
  for (int k = 0; k < count; k++) {
    const number *values = contents(vectors[k]), factor = is_complex() ? 1 + k * I : 1 + k;
    for (int64_t i = 0; i < n; i++) sum[i] += factor * values[i];
  }
  return vec(n, sum);
}

TEST(guesses_span_exactly_the_latest_solutions) {
  enum { ROWS = 60, SOLVES = 9 };
  FOR_EACH_VARIANT (FLOATS_IN_STEP)
    for (int kept = 1; kept <= 4; kept += 3) {
      spry_mat *A = mat(tridiagonal(ROWS, -1, 4, -2));
      spry_solver *solver = solver_for(A, "method=gmres precond=ilu guesses=%d", kept);
      spry_vec *b[SOLVES];
      for (int k = 0; k < SOLVES; k++) {
        b[k] = vec(ROWS, random_values(ROWS));
        CHECK(iterations_from_zero(solver, b[k]) > 0);
        if (k % 3 == 0) OK(spry_mat_scale(2, A));
        if (k >= kept - 1) CHECK(iterations_from_zero(solver, sum_of(b + k + 1 - kept, kept)) == 0);
      }
      CHECK(iterations_from_zero(solver, b[SOLVES - 1 - kept]) > 0);
    }
}

TEST(guesses_come_to_no_harm) {
  spry_mat *A = read_mat("gen:poisson2d:40");
  spry_solver *solver = solver_for(A, "precond=amg guesses=4");
  for (int step = 0; step < 12; step++) /* nearly the same, at any scale */
    for (int scale = -100; scale <= 100; scale += 100) {
      spry_vec *b = source_at(1e-9 * step);
      OK(spry_vec_scale(pow(10, scale), b));
      iterations_from_zero(solver, b);
    }
  CHECK(!solve(solver, constant(N, NAN), constant(N, 0)).converged);
  CHECK(!solve(solver, source_at(0), constant(N, NAN)).converged);
  CHECK(iterations_from_zero(solver, constant(N, 0)) == 0);
  CHECK(iterations_from_zero(solver, source_at(1e-8)) <= 2);
  spry_vec *abrupt = vec(N, random_values(N));
  CHECK(iterations_from_zero(solver, abrupt) <=
        1 + iterations_from_zero(solver_for(A, "precond=amg"), abrupt));
}

TEST(guesses_see_past_a_penalty) {
  enum { ROWS = 50 };
  const entries list = second_difference(ROWS);
  list.value[0] = 1e30;
  spry_solver *solver = solver_for(mat(list), "precond=ilu rtol=1e-8 guesses=3");
  spry_vec *b[3];
  for (int k = 0; k < 3; k++) {
    number *values = random_values(ROWS);
    values[0] = 1e30 * (k + 1);
    CHECK(iterations_from_zero(solver, b[k] = vec(ROWS, values)) > 0);
  }
  CHECK(iterations_from_zero(solver, sum_of(b, 3)) == 0);
}

TEST(the_initial_residual_is_that_of_the_guess_that_was_given) {
  spry_solver *solver = solver_for(read_mat("gen:poisson2d:40"), "criterion=initial guesses=2");
  CHECK(iterations_from_zero(solver, source_at(0)) > 0);
  CHECK(iterations_from_zero(solver, source_at(0)) == 0);
}

TEST(guesses_keep_two_vectors_each_and_move_none) {
  spry_mat *A = read_mat("gen:poisson2d:40");
  spry_solver *solver = solver_for(A, "precond=jacobi guesses=3");
  spry_vec *b[8], *x = constant(N, 0);
  for (int k = 0; k < 8; k++) OK(spry_vec_to_gpu(b[k] = source_at(k)));
  solve(solver, b[0], x);
  const spry_counters first = counters();
  for (int k = 1; k < 8; k++) CHECK(solve(solver, b[k], x).converged);
  const spry_counters last = counters();
  CHECK(last.host.bytes + last.device.bytes - first.host.bytes - first.device.bytes <=
        4 * (N * (int64_t)sizeof(double) + 512));
  CHECK(last.upload_bytes - first.upload_bytes < 7L * N * (int64_t)sizeof(double) / 2);
}

static uint64_t age_of(const spry_solver *solver) {
  return spry_precond_of(spry_solver_precond(solver))->computed;
}

/* Returns the iterations. */
static int64_t drift(const char *options, double change, int *refreshes) {
  spry_mat *A = read_mat("gen:poisson2d:40");
  spry_solver *solver = solver_for(A, "%s", options);
  int64_t iterations = 0;
  *refreshes = 0;
  for (int step = 0; step < STEPS; step++) {
    const uint64_t before = age_of(solver);
    change_values(A, change);
    iterations += iterations_from_zero(solver, source_at(step));
    *refreshes += age_of(solver) != before;
  }
  CHECK(!strstr(spry_solver_notes(solver), "gave up"));
  return iterations;
}

TEST(a_preconditioner_lags_for_as_long_as_that_is_cheaper) {
  int always, slowly, quickly, again;
  const int64_t usual = drift("precond=amg", 0.002, &always);
  const int64_t lagged = drift("precond=amg lag=1", 0.002, &slowly);
  CHECK(always == STEPS && slowly <= STEPS / 4);
  CHECK(lagged + 12L * slowly < usual + 12L * always);
  const int64_t first = drift("precond=amg lag=1", 0.03, &quickly);
  CHECK(quickly > slowly);
  CHECK(drift("precond=amg lag=1", 0.03, &again) == first && again == quickly);
  drift("precond=jacobi lag=1", 0.002, &again);
  CHECK(again == STEPS);
}

TEST(a_preconditioner_that_lags_is_refreshed_within_a_solve_that_it_fails) {
  static const char *const options[] = {"precond=amg", "method=cg precond=ic",
                                        "precond=amg precision=mixed", NULL};
  for (int k = 0; options[k]; k++) {
    spry_mat *A = read_mat("gen:poisson2d:40");
    spry_solver *solver = solver_for(A, "lag=1 %s", options[k]);
    const int64_t fresh = iterations_from_zero(solver, source_at(0));
    const uint64_t before = age_of(solver);
    change_values(A, 9);
    CHECK(iterations_from_zero(solver, source_at(0)) < 4 * fresh + 12);
    CHECK(age_of(solver) != before && !strstr(spry_solver_notes(solver), "gave up"));
  }
}
