/* Callbacks and monitors on several ranks, and solves that fail on one. */
#include "solve_fixture.h"
#include "support/precond_fixture.h"

enum { N = 30 };

static int stop_at_three(void *calls, int64_t column, int64_t iteration, double residual) {
  (void)column, (void)residual;
  ++*(int *)calls;
  return iteration >= 3;
}

TEST(a_monitor_on_one_rank_stops_them_all) {
  enum { ROWS = 120 }; /* so that the solve outlasts the longest batch */
  spry_partition *p = partition(ROWS);
  spry_mat *A = mat_on(p, NULL, second_difference(ROWS));
  for (int batch = 0; batch < 3; batch++) {
    spry_solver *solver = solver_for(A, "method=%s batch=%d", batch < 2 ? "cg" : "gmres", batch);
    int calls = 0;
    if (is_last_rank()) OK(spry_solver_set_monitor(solver, stop_at_three, &calls));
    const spry_report report =
        solve_collectively(solver, vec_for(A, random_values(ROWS)), constant_on(p, 0));
    CHECK(report.reason == SPRY_STOPPED && (calls > 0) == is_last_rank());
    CHECK(batch != 1 || report.iterations == 3);
  }
}

typedef struct {
  spry_mat *A;
  int calls_left; /* after which it fails, before or after its collective call */
  bool fails_late;
} relay;

static spry_status apply_relay(void *data, spry_op op, spry_vec *x, spry_vec *y) {
  relay *r = data;
  const bool fails = --r->calls_left == 0;
  sum_over_ranks(1); /* a call of its own on MPI, of which the library knows nothing */
  if (fails && !r->fails_late) return SPRY_ERR_FILE;
  const spry_status status = spry_spmv(op, 1, r->A, x, 0, y);
  return fails ? SPRY_ERR_FILE : status;
}

static spry_mat *operator_for(spry_partition *p, spry_apply *apply, void *data) {
  spry_mat *A;
  OK(spry_mat_from_callback_on(p, NULL, variant.type, apply, data, &A));
  return own_mat(A);
}

static spry_status apply_inner_solve(void *solver, spry_op op, spry_vec *x, spry_vec *y) {
  (void)op;
  double norm; /* a callback's vectors lie on the operator's partitions */
  OK(spry_vec_norm2(x, &norm));
  CHECK(is_same_on_all_ranks(&norm, sizeof norm));
  OK(spry_vec_fill(y, 0));
  return spry_solve(solver, x, y, &(spry_report){0});
}

TEST(callbacks_may_make_collective_calls) {
  layout = GROWING_BLOCKS;
  spry_partition *p = partition(N);
  const entries list = arrow(N, false);
  relay r = {mat_on(p, NULL, list), 0, false};
  spry_mat *A = operator_for(p, apply_relay, &r);
  expect_products(A, list);
  expect_solution(solver_for(A, "method=bicg"), A, list);
  spry_mat *M = operator_for(p, apply_inner_solve, solver_for(r.A, "method=gmres maxit=4"));
  CHECK(expect_solution(solver_with(A, M, "method=fgmres"), A, list).iterations < 6);
}

TEST(a_callback_that_fails_on_one_rank_fails_the_solve_on_all) {
  spry_partition *p = partition(N);
  const entries list = arrow(N, false);
  relay r = {mat_on(p, NULL, list), 0, false};
  spry_mat *A = operator_for(p, apply_relay, &r);
  spry_solver *solver = solver_for(A, "method=gmres");
  spry_report report;
  for (int turn = 0; turn < 12; turn++) {
    r = (relay){r.A, rank == turn % ranks ? 1 + turn / 2 : 0, turn % 2};
    ALL_FAIL(SPRY_ERR_FILE, "your callback",
             spry_solve(solver, constant_on(p, 1), constant_on(p, 0), &report));
  }
  expect_solution(solver, A, list);

  /* No rank may enter the callback alone, whether or not a sum comes before it. */
  spry_vec *x = constant_on(p, 1), *y = constant_on(p, 0);
  ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL", spry_spmv(SPRY_OP_N, 1, A, is_last_rank() ? NULL : x, 0, y));
  spry_mat *M = precond_for(A, "precond=chebyshev");
  r = (relay){r.A, is_last_rank(), true};
  ALL_FAIL(SPRY_ERR_FILE, "callback", spry_spmv(SPRY_OP_N, 1, M, x, 0, y));
}

TEST(a_zero_pivot_on_one_rank_is_named_on_all_by_its_global_row) {
  FOR_EACH_LAYOUT {
    entries list = tridiagonal(N, 0, 2, 0);
    list.value[INT64_C(3) * 27] = 0;
    spry_mat *A = mat_on(partition(N), NULL, list), *M;
    spry_solver *solver;
    const char *options = (const char *[]){"precond=jacobi",
                                           "precond=ilu",
                                           "precond=ic",
                                           "precond=ilut",
                                           "precond=fsai ordering=rcm",
                                           "precond=block-jacobi"}[layout];
    ALL_FAIL(SPRY_ERR_ZERO_PIVOT, "row 28", spry_solver_create(A, options, &solver));
    ALL_FAIL(SPRY_ERR_ZERO_PIVOT, "row 28", spry_precond_create(A, options, &M));
    ALL_FAIL(SPRY_ERR_ZERO_PIVOT, "row 28", spry_precond_create(A, "precond=chebyshev", &M));
  }
}

TEST(a_singular_diagonal_block_is_not_taken_for_a_singular_matrix) {
  need_ranks(2);
  entries reversal = no_entries(N, N, N);
  for (int i = 0; i < N; i++) add_entry(&reversal, i, N - 1 - i, 1);
  spry_mat *A = mat_on(partition(N), NULL, reversal), *M;
  ALL_FAIL(SPRY_ERR_ZERO_PIVOT, "diagonal block is structurally singular",
           spry_precond_create(A, "precond=ilu matching=1", &M));
}

TEST(bad_solves_fail_on_all_ranks) {
  spry_partition *p = partition(N);
  const entries list = arrow(N, true);
  spry_mat *A = mat_on(p, NULL, list), *M;
  spry_vec *b = constant_on(p, 1), *x = constant_on(p, 0);
  const bool bad = is_last_rank();
  spry_solver *solver;
  spry_report report;
  ALL_FAIL(SPRY_ERR_ARGUMENT, "mistake", spry_solver_create(A, bad ? "mistake=1" : "", &solver));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "mistake", spry_precond_create(A, bad ? "mistake=1" : "", &M));
  for (const char *const *odd = (const char *[]){"method=gmres", "rtol=0.1", "maxit=2", NULL};
       ranks > 1 && *odd; odd++)
    ALL_FAIL(SPRY_ERR_ARGUMENT, "differ", spry_solver_create(A, bad ? *odd : "", &solver));

  solver = solver_for(A, " ");
  ALL_FAIL(SPRY_ERR_ARGUMENT, "99", spry_solve(solver, bad ? constant(99, 1) : b, x, &report));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL", spry_solve(solver, b, bad ? NULL : x, &report));
  expect_solution(solver, A, list);
}
