/* What a solver works with: callbacks, blocks, changing matrices and memory. */
#include "matrix/matrix.h"

#include "support/precond_fixture.h"
#include "support/solver_fixture.h"

enum { N = 200 };

/* The matrix of tridiagonal(N, -1, 2.1, -1), on the host's arrays. */
static spry_status stencil(void *data, spry_op op, spry_vec *x, spry_vec *y) {
  (void)data, (void)op;
  const double *in;
  double *out;
  OK(spry_vec_view_f64(x, SPRY_ON_HOST, &in));
  OK(spry_vec_overwrite_f64(y, SPRY_ON_HOST, &out));
  for (int i = 0; i < N; i++)
    out[i] = 2.1 * in[i] - (i > 0 ? in[i - 1] : 0) - (i + 1 < N ? in[i + 1] : 0);
  OK(spry_vec_release(x));
  return spry_vec_release(y);
}

static spry_mat *callback(spry_apply *apply, void *data) {
  spry_mat *A;
  OK(spry_mat_from_callback(ctx, variant.type, N, N, apply, data, &A));
  return own_mat(A);
}

TEST(the_operator_and_the_preconditioner_may_be_callbacks) {
  const entries list = tridiagonal(N, -1, 2.1, -1);
  spry_mat *A = mat(list), *M = precond_for(A, "precond=fsai");
  spry_vec *b = vec(N, random_values(N));
  FOR_EACH_METHOD(method) {
    const spry_report direct = solve(solver_with(A, M, "%s", *method), b, constant(N, 0));
    for (spry_placement placement = SPRY_ANYWHERE; placement <= SPRY_HOST_ONLY; placement++) {
      spry_mat *free_A = callback(stencil, NULL);
      OK(spry_mat_place(free_A, placement));
      spry_vec *x = constant(N, 0);
      const spry_report report =
          solve(solver_with(free_A, callback(apply_matrix, M), "%s", *method), b, x);
      CHECK(report.converged && true_residual(list, b, x) < 2e-10);
      CHECK(fabs((double)(report.iterations - direct.iterations)) <=
            0.1 * (double)direct.iterations);
    }
  }
  spry_solver *solver = solver_for(callback(stencil, NULL), " ");
  CHECK(strcmp(spry_solver_method_name(solver), "cg") == 0 &&
        solve(solver, b, constant(N, 0)).converged);
  FAILS(SPRY_ERR_ARGUMENT, "needs entries",
        spry_solver_create(callback(stencil, NULL), "precond=ilu", &solver));
}

TEST(a_solver_follows_a_callback_whose_data_changes) {
  static const char *const ways[] = {"method=lsqr", "criterion=backward",
                                     "method=cg precond=chebyshev"};
  for (int way = 0; way < 3; way++) {
    spry_mat *A = mat(tridiagonal(N, -1, 2.1, -1)), *free_A = callback(apply_matrix, A);
    spry_solver *solver = solver_for(free_A, "%s", ways[way]);
    spry_mat *M = precond_for(free_A, "precond=chebyshev");
    spry_vec *b = vec(N, random_values(N));
    const spry_report first = solve(solver, b, constant(N, 0));
    OK(spry_mat_scale(0x1p-40, A));
    CHECK_THAT(solve(solver, b, constant(N, 0)).iterations == first.iterations, "%s", ways[way]);
    OK(spry_precond_update(M));
    EXPECT_NEAR(product(M, b), 0, N,
                contents(product(precond_for(free_A, "precond=chebyshev"), b)));
  }
}

static spry_status solve_roughly(void *solver, spry_op op, spry_vec *r, spry_vec *z) {
  (void)op;
  OK(spry_vec_fill(z, 0));
  return spry_solve(solver, r, z, &(spry_report){0});
}

TEST(flexible_methods_take_a_solver_for_a_preconditioner) {
  seed(12);
  spry_mat *A = mat(tridiagonal(N, -1, 2.01, -1)),
           *M = callback(solve_roughly, solver_for(A, "rtol=0.1"));
  spry_vec *b = vec(N, random_values(N));
  for (const char *const *method = (const char *[]){"fcg", "fgmres", "gcr", NULL}; *method;
       method++) {
    const spry_report report = solve(solver_with(A, M, "method=%s", *method), b, constant(N, 0));
    CHECK_THAT(report.converged && report.iterations <= 12, "%s takes %d", *method,
               (int)report.iterations);
  }
}

static int refusals;

static int solve_again(void *solver, int64_t column, int64_t iteration, double residual) {
  (void)column, (void)iteration, (void)residual;
  FAILS(SPRY_ERR_ACCESS, "middle of a solve",
        solve_roughly(solver, SPRY_OP_N, constant(N, 1), constant(N, 0)));
  refusals++;
  return 0;
}

TEST(a_solver_refuses_a_solve_within_its_own) {
  spry_solver *solver = solver_for(mat(tridiagonal(N, -1, 4, -1)), " ");
  OK(spry_solver_set_monitor(solver, solve_again, solver));
  CHECK(solve(solver, constant(N, 1), constant(N, 0)).converged && refusals > 0);
}

static int reformat(void *A, int64_t column, int64_t iteration, double residual) {
  (void)column, (void)residual;
  if (iteration == 12) OK(spry_mat_reformat(A, SPRY_ELL));
  return 0;
}

TEST(no_graph_outlives_arrays_that_a_monitor_frees) {
  if (!replays_graphs()) skip("nothing is replayed");
  spry_mat *A = mat(tridiagonal(N, -1, 2.1, -1));
  spry_solver *solver = solver_for(A, "batch=4");
  OK(spry_solver_set_monitor(solver, reformat, A));
  CHECK(solve(solver, constant(N, 1), constant(N, 0)).converged && counters().replays == 2);
  CHECK(spry_mat_format(A) == SPRY_ELL);
}

static spry_status fail_when_told(void *countdown, spry_op op, spry_vec *x, spry_vec *y) {
  return --*(int *)countdown == 0 ? SPRY_ERR_FILE : stencil(NULL, op, x, y);
}

TEST(a_failing_callback_fails_the_solve_and_no_later_one) {
  int countdown = -1;
  spry_vec *b = constant(N, 1), *x = constant(N, 0);
  spry_solver *solver = solver_for(callback(fail_when_told, &countdown), "method=gmres");
  countdown = 5;
  FAILS(SPRY_ERR_FILE, "your callback", spry_solve(solver, b, x, &(spry_report){0}));
  CHECK(solve(solver, b, x).converged);
}

/* Column 0 is zero, column 1 has a NaN, column 2 is an eigenvector, and the others are random. */
static number *assorted_column(int64_t j) {
  number *column = j == 0 ? scratch(N, sizeof(number)) : random_values(N);
  if (j == 1) column[5] = NAN;
  for (int i = 0; j == 2 && i < N; i++) column[i] = sin((i + 1) * 90 * M_PI / (N + 1));
  return column;
}

static void check_block_solve(spry_solver *solver, spry_solver *single, spry_block shape) {
  enum { MOST = 11 };
  const bool by_rows = shape.order == SPRY_ROW_MAJOR;
  const int64_t size = shape.ld * (by_rows ? N : shape.cols);
  const int64_t row_step = by_rows ? shape.ld : 1, column_step = by_rows ? 1 : shape.ld;
  number *b = scratch(size, sizeof *b), *x = scratch(size, sizeof *x), *columns[MOST];
  for (int64_t k = 0; k < size; k++) x[k] = 7; /* which the gaps must keep */
  for (int64_t j = 0; j < shape.cols; j++) {
    columns[j] = assorted_column(j);
    for (int64_t i = 0, k = j * column_step; i < N; i++, k += row_step)
      b[k] = columns[j][i], x[k] = 0;
  }
  spry_block B = shape, X = shape;
  B.vector = vec(size, b);
  X.vector = vec(size, x);
  spry_report reports[MOST];
  OK(spry_solve_block(solver, &B, &X, reports));

  for (int64_t j = 0; j < shape.cols; j++) {
    spry_vec *alone = constant(N, 0);
    const spry_report wanted = solve(single, vec(N, columns[j]), alone);
    CHECK(reports[j].reason == wanted.reason &&
          llabs(reports[j].iterations - wanted.iterations) <= 1);
    CHECK(j == 1 || history_of(solver, j)[reports[j].iterations] == reports[j].residual);
    const number *values = contents(alone);
    for (int64_t i = 0; i < N; i++) x[j * column_step + i * row_step] = values[i];
  }
  EXPECT_NEAR(X.vector, 100 * tolerance(), size, x);
}

TEST(a_block_solve_treats_each_column_as_if_it_were_alone) {
  static const char *const choices[] = {"method=cg", "method=cg precond=chebyshev", "method=gmres"};
  FOR_EACH_VARIANT (FLOATS)
    for (int c = 0; c < 3; c++) {
      spry_mat *A = mat(tridiagonal(N, -1, 2.3, -1));
      spry_solver *solver = solver_for(A, "%s", choices[c]),
                  *single = solver_for(A, "%s", choices[c]);
      check_block_solve(solver, single, (spry_block){.rows = N, .cols = 11, .ld = N + 3});
      check_block_solve(solver, single,
                        (spry_block){.rows = N, .cols = 4, .ld = 5, .order = SPRY_ROW_MAJOR});
      check_block_solve(solver, single,
                        (spry_block){.rows = N, .cols = 1, .ld = 2, .order = SPRY_ROW_MAJOR});
    }
}

TEST(a_block_of_host_arrays_can_need_a_sturdier_method) {
  double b[] = {1, 0, 1, 1}, x[4] = {0};
  spry_report reports[2];
  spry_solver *solver = solver_for(MAT(2, 1, 0, 0, -1), "precond=none");
  spry_block B = {.array = b, .rows = 2, .cols = 2}, X = {.array = x, .rows = 2, .cols = 2};
  OK(spry_solve_block(solver, &B, &X, reports));
  CHECK(reports[0].converged && reports[0].iterations == 1 && reports[1].converged);
  CHECK(x[0] == 1 && x[1] == 0 && fabs(x[2] - 1) + fabs(x[3] + 1) < 1e-12);
  X.cols = 1;
  FAILS(SPRY_ERR_ARGUMENT, "B has 2 columns", spry_solve_block(solver, &B, &X, reports));
  B.cols = X.cols = 0;
  OK(spry_solve_block(solver, &B, &X, NULL));
}

static const spry_backend *genuine;
static int64_t passes;

static spry_status count_pass(spry_device *device, const spry_multiply_args *p) {
  passes++;
  return genuine->kernels.multiply(device, p);
}

TEST(the_columns_of_cg_share_each_pass_over_the_matrix) {
  static spry_backend backend;
  spry_device *device = &ctx->on[spry_main_side(ctx)];
  backend = *(genuine = device->backend);
  backend.kernels.multiply = count_pass;
  device->backend = &backend;

  spry_solver *solver = solver_for(mat(second_difference(N)), "method=cg rtol=0 maxit=40 replay=0");
  const spry_block B = {vec(8L * N, random_values(8L * N)), .rows = N, .cols = 8};
  const spry_block X = {constant(8L * N, 0), .rows = N, .cols = 8};
  spry_report reports[8];
  passes = 0;
  OK(spry_solve_block(solver, &B, &X, reports));
  CHECK(reports[7].iterations == 40 && passes == 40 + 2 * 8); /* with two residuals for each */
}

static void set_value(spry_mat *A, double value) {
  double *values;
  OK(spry_mat_overwrite_f64(A, SPRY_ON_HOST, &values));
  *values = value;
  OK(spry_mat_release(A));
}

static void take_many_new_values(const char *precond) {
  spry_mat *A = MAT(1, 1);
  spry_solver *solver = solver_for(A, "precond=%s", precond);
  spry_vec *b = VEC(1), *x = VEC(0);
  spry_counters first = {0};
  for (int turn = 1; turn <= 1000; turn++) {
    set_value(A, turn);
    CHECK(solve(solver, b, x).converged);
    EXPECT_NEAR(x, 1e-12, NUMBERS(1.0 / turn));
    if (turn == 1) first = counters();
  }
  CHECK(counters().host.allocations == first.host.allocations &&
        counters().device.allocations == first.device.allocations);

  set_value(A, 0);
  FAILS(SPRY_ERR_ZERO_PIVOT, "row 1 ", spry_solve(solver, b, x, &(spry_report){0}));
  set_value(A, 4);
  CHECK(solve(solver, b, x).converged);
}

TEST(new_values_set_the_solver_up_again_in_the_same_memory) {
  take_many_new_values("jacobi");
  take_many_new_values("chebyshev");
}

TEST(a_solver_follows_new_values_and_a_new_format) {
  static const char *const preconds[] = {
      "jacobi", "block-jacobi", "chebyshev", "ilu", "ilut", "fsai", "ilu ordering=multicolour"};
  for (int p = 0; p < 7; p++) {
    spry_mat *A = read_mat("gen:poisson2d:15");
    spry_solver *solver = solver_for(A, "method=bicgstab precond=%s", preconds[p]);
    spry_vec *b = vec(225, random_values(225));
    for (int turn = 0; turn < 4; turn++) {
      const int64_t plans = counters().plans_built;
      if (turn == 3) OK(spry_mat_reformat(A, SPRY_ELL));
      change_values(A);
      spry_vec *x = constant(225, 0);
      const spry_report report = solve(solver, b, x);
      CHECK_THAT(turn == 0 || turn == 3 || p == 4 || counters().plans_built == plans, "%s",
                 preconds[p]);
      CHECK(report.converged && true_residual(entries_of(A), b, x) < 2e-10);
      spry_solver *fresh = solver_for(A, "method=bicgstab precond=%s", preconds[p]);
      CHECK_THAT(solve(fresh, b, constant(225, 0)).iterations == report.iterations, "%s",
                 preconds[p]);
    }
  }
}

TEST(a_given_preconditioner_lags_until_it_is_updated) {
  spry_mat *A = mat(tridiagonal(N, -1, 2.1, -1)), *M = precond_for(A, "precond=ilu");
  spry_solver *solver = solver_with(A, M, "method=gmres");
  spry_vec *b = constant(N, 1);
  CHECK(solve(solver, b, constant(N, 0)).iterations == 1);
  change_values(A);
  CHECK(solve(solver, b, constant(N, 0)).iterations > 5);
  OK(spry_precond_update(M));
  CHECK(solve(solver, b, constant(N, 0)).iterations == 1);
}

TEST(the_notes_name_a_given_preconditioner_that_is_out_of_date) {
  spry_mat *A = mat(tridiagonal(N, -1, 2.1, -1)), *M = precond_for(A, "precond=chebyshev");
  spry_solver *solver = solver_with(A, M, "method=cg maxit=3");
  OK(spry_mat_scale(100, A));
  for (int is_stale = 1; is_stale >= 0; is_stale--) {
    CHECK(!solve(solver, constant(N, 1), constant(N, 0)).converged);
    CHECK((strstr(spry_solver_notes(solver), "try spry_precond_update") != NULL) == is_stale);
    OK(spry_precond_update(M));
  }
}

TEST(a_lagging_preconditioner_stays_where_it_was_made) {
  static const char *const preconds[] = {"jacobi", "block-jacobi", "ilu", "ilu ordering=rcm",
                                         "fsai"};
  for (int p = 0; p < 5; p++) {
    spry_mat *A = mat(tridiagonal(N, -1, 2.1, -1));
    OK(spry_mat_place(A, SPRY_HOST_ONLY));
    spry_mat *M = precond_for(A, "precond=%s", preconds[p]);
    spry_solver *solver = solver_with(A, M, " ");
    OK(spry_mat_place(A, SPRY_ANYWHERE));
    CHECK(solve(solver, constant(N, 1), constant(N, 0)).converged);
    OK(spry_mat_place(M, SPRY_ANYWHERE));
    CHECK(solve(solver, constant(N, 1), constant(N, 0)).converged);
  }
}

static int64_t textbook_vectors(const char *method) {
  if (names(method, "gmres")) return 30 + 2;
  if (names(method, "fgmres") || names(method, "gcr")) return 2 * 30 + 1;
  if (names(method, "cg") || names(method, "fcg")) return 4;
  return names(method, "lsqr") ? 6 : 7;
}

TEST(a_warm_solve_allocates_nothing_and_moves_no_vector) {
  enum { ROWS = 200 * 200, BYTES = ROWS * sizeof(double) };
  spry_mat *A = read_mat("gen:poisson2d:200");
  spry_vec *b = constant(ROWS, 1), *x = product(A, b);
  OK(spry_spmv(SPRY_OP_H, 1, A, x, 0, b));
  solve(solver_for(A, "method=cg maxit=1"), b, constant(ROWS, 0)); /* the plan's ready flags */
  FOR_EACH_METHOD(method)
  for (int general = 0; general < 2; general++) {
    spry_mat *M = precond_for(A, "precond=%s", general ? "ilu" : "jacobi");
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) OK(spry_spmv(op, 1, M, b, 0, x));
    const spry_counters bare = counters();
    spry_solver *solver;
    char options[64];
    snprintf(options, sizeof options, "%s rtol=0 maxit=31", *method);
    OK(spry_solver_create_with(A, M, options, &solver));
    solve(solver, b, x);
    const spry_counters warm = counters();
    solve(solver, b, x);
    const spry_counters now = counters();
    spry_solver_destroy(solver);

    const int64_t bytes = now.host.bytes + now.device.bytes - bare.host.bytes - bare.device.bytes;
    CHECK_THAT(bytes / BYTES <= textbook_vectors(*method) + 2, "%s", *method);
    CHECK(now.host.allocations == warm.host.allocations &&
          now.device.allocations == warm.device.allocations);
    CHECK(now.upload_bytes - warm.upload_bytes + now.download_bytes - warm.download_bytes <
          BYTES / 4);
    CHECK(backend_is("host") ||
          (now.host.bytes - bare.host.bytes < BYTES && now.host_calls == bare.host_calls));
  }
}

TEST(any_operand_of_a_solve_may_be_host_only) {
  const entries list = tridiagonal(N, -1, 2.5, -1);
  FOR_EACH_METHOD(method) {
    spry_mat *A = mat(list), *M = mat(tridiagonal(N, 0.1, 1, 0.1));
    spry_solver *solver = solver_with(A, M, "%s restart=8", *method);
    for (int placed = 0; placed < 16; placed++) {
      spry_vec *b = constant(N, 1), *x = constant(N, 0);
      OK(spry_vec_place(x, (spry_placement)(placed & 1)));
      OK(spry_vec_place(b, (spry_placement)(placed >> 1 & 1)));
      OK(spry_mat_place(A, (spry_placement)(placed >> 2 & 1)));
      OK(spry_mat_place(M, (spry_placement)(placed >> 3)));
      CHECK(solve(solver, b, x).converged && true_residual(list, b, x) < 2e-10);
    }
  }
}
