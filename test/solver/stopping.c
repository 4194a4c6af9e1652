/* When a solve stops. */
#include "context/context.h"
#include "matrix/matrix.h"

#include "support/solver_fixture.h"

enum { N = 200 };

static spry_mat *slow_matrix(void) { return mat(tridiagonal(N, -1, 2.1, -1)); }

/* The solve must have ended at the first iteration that reached this share of |b|. */
static void expect_first_below(spry_solver *solver, spry_vec *b, spry_vec *x, double share) {
  const spry_report report = solve(solver, b, x);
  const double *history = history_of(solver, 0);
  CHECK(report.converged && report.iterations > 0 && report.residual <= share);
  CHECK(report.error > 0 && report.error <= report.residual);
  for (int64_t k = 0; k < report.iterations; k++) CHECK(history[k] > share);
}

TEST(each_criterion_stops_at_the_first_iteration_that_meets_it) {
  spry_mat *A = slow_matrix();
  spry_vec *b = vec(N, random_values(N));
  const double b_norm = (double)reference_norm(N, contents(b));
  FOR_EACH_METHOD(method) {
    expect_first_below(solver_for(A, "%s rtol=1e-5", *method), b, constant(N, 0), 1e-5);
    expect_first_below(solver_for(A, "%s rtol=0 atol=1e-3", *method), b, constant(N, 0),
                       1e-3 / b_norm);
    const double first = solve(solver_for(A, "maxit=0"), b, constant(N, 1e4)).residual;
    expect_first_below(solver_for(A, "%s rtol=1e-5 criterion=initial", *method), b,
                       constant(N, 1e4), 1e-5 * first);
  }
}

TEST(the_backward_error_counts_the_size_of_x) {
  spry_mat *A = slow_matrix(); /* of norm 4.1, and b = ones gives an x near 10 b */
  spry_vec *b = constant(N, 1);
  FOR_EACH_METHOD(method) {
    spry_vec *x = constant(N, 0);
    spry_solver *solver = solver_for(A, "%s criterion=backward rtol=1e-6", *method);
    const spry_report report = solve(solver, b, x);
    const double allowed = 1e-6 * (1 + 4.1 * (double)reference_norm(N, contents(x)) / sqrt(N));
    CHECK(report.converged && report.residual <= allowed);
    CHECK(history_of(solver, 0)[report.iterations - 1] > 0.9 * allowed);
  }
}

static double largest(const number *values) {
  long double most = 0;
  for (int i = 0; i < N; i++) most = fmaxl(most, cabsl(values[i]));
  return (double)most;
}

TEST(the_backward_error_in_the_infinity_norm_is_met_at_once) {
  const entries list = tridiagonal(N, -1, 2.1, -1);
  spry_mat *A = mat(list);
  const number *b = random_values(N);
  FOR_EACH_METHOD(method) {
    const char *options = "%s criterion=backward-inf rtol=1e-6 ell=1 maxit=%d";
    spry_vec *x = constant(N, 0);
    const spry_report report = solve(solver_for(A, options, *method, 9999), vec(N, b), x);
    number *r = reference_product(list, contents(x));
    for (int i = 0; i < N; i++) r[i] -= b[i];
    const double error = largest(r) / (4.1 * largest(contents(x)) + largest(b));
    CHECK(report.converged && error <= 1e-6 && fabs(report.error / error - 1) < 1e-6);
    spry_solver *hasty = solver_for(A, options, *method, (int)report.iterations - 1);
    CHECK_THAT(solve(hasty, vec(N, b), constant(N, 0)).error > 1e-6, "%s", *method);
  }
}

typedef struct {
  int64_t calls, latest, stop_at;
  double residual;
} watch;

static int observe(void *data, int64_t column, int64_t iteration, double residual) {
  watch *w = data;
  CHECK(column == 0 && iteration > w->latest);
  *w = (watch){w->calls + 1, iteration, w->stop_at, residual};
  return iteration >= w->stop_at;
}

TEST(a_monitor_hears_of_progress_and_can_stop_a_solve) {
  spry_mat *A = slow_matrix();
  spry_vec *b = vec(N, random_values(N));
  FOR_EACH_METHOD(method)
  for (int batch = 1; batch <= 5; batch += 4) {
    spry_solver *solver = solver_for(A, "%s batch=%d", *method, batch);
    watch w = {.stop_at = 7};
    OK(spry_solver_set_monitor(solver, observe, &w));
    spry_vec *x = constant(N, 0);
    const spry_report report = solve(solver, b, x);
    CHECK(report.reason == SPRY_STOPPED && report.iterations == (batch == 1 ? 7 : 10));
    CHECK(w.calls == report.iterations / batch && fabs(w.residual / report.residual - 1) < 1e-9);
    OK(spry_solver_set_monitor(solver, NULL, NULL));
    CHECK(solve(solver, b, x).converged);
  }
}

TEST(neither_batches_nor_replay_change_a_bit) {
  use_options("engine=auto");
  spry_mat *A = read_mat("gen:poisson2d:20");
  spry_vec *b = vec(400, random_values(400));
  FOR_EACH_SETUP (setup) {
    spry_vec *one_by_one = constant(400, 0), *x = constant(400, 0);
    const int64_t before = counters().replays;
    const spry_report plain =
        solve(solver_for(A, "%s ell=3 replay=0 batch=1", *setup), b, one_by_one);
    CHECK(plain.converged && counters().replays == before);
    spry_solver *solver = solver_for(A, "%s ell=3", *setup);
    for (int run = 0; run < 2; run++) {
      OK(spry_vec_fill(x, 0));
      CHECK(solve(solver, b, x).iterations == plain.iterations);
      EXPECT_NEAR(x, 0, 400, contents(one_by_one));
    }
    CHECK((counters().replays > before) == replays_graphs());
  }
}

/* Verifying makes new memory NaN. An SpMV may run after the stop, or leave y as it was. */
TEST(an_spmv_after_the_stop_leaves_no_memory_unwritten) {
  use_options("verify=1");
  spry_vec *x = constant(3, 1), *y;
  OK(spry_vec_create(ctx, variant.type, 3, &y));
  own_vec(y);
  spry_mirror scalars = spry_mirror_make(ctx, sizeof(spry_scalars));
  OK(spry_mirror_load(&scalars, 0, scalars.bytes, &(spry_scalars){.stop = SPRY_TOLERANCE}, NULL));
  OK(spry_spmv_dot(MAT(3, 1, -1, 0, 0, 1, -1, -1, 0, 1), x, y, x,
                   (spry_epilogue){&scalars, SPRY_NO_UPDATE}));
  EXPECT(y, 0, 0, 0);
  spry_mirror_free(&scalars);
}
