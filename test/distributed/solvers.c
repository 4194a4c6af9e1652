/* Solvers and preconditioners on distributed matrices. */
#include "comm/comm.h"

#include "solve_fixture.h"
#include "support/block_fixture.h"
#include "support/precond_fixture.h"

enum { N = 30 };

TEST(every_method_solves_with_no_a_diagonal_and_a_general_preconditioner) {
  int turn = 0;
  FOR_EACH_SETUP (setup) {
    layout = turn % (BY_METIS + 1);
    variant.type = (spry_type)(SPRY_F32 + turn++ / 2 % 4);
    const entries list = arrow(N, needs_hermitian(*setup));
    spry_mat *A = mat_on(partition(N), NULL, list);
    expect_solution(solver_for(A, "%s restart=7", *setup), A, list);
  }
}

TEST(every_method_takes_the_serial_course) {
  enum { ITERATIONS = 6 };
  variant.type = SPRY_C64;
  layout = RANDOM_OWNERS;
  spry_partition *p = partition(N);
  FOR_EACH_METHOD(method) {
    const entries list = arrow(N, needs_hermitian(*method));
    const number *b = random_values(N), *guess = random_values(N);
    char options[128];
    snprintf(options, sizeof options, "%s precond=jacobi rtol=0 restart=4 maxit=%d", *method,
             ITERATIONS);
    spry_solver *serial = solver_for(mat(list), "%s", options),
                *solver = solver_for(mat_on(p, NULL, list), "%s", options);
    const double condition = solve(serial, vec(N, b), vec(N, guess)).condition;
    const spry_report report = solve_collectively(solver, vec_on(p, b), vec_on(p, guess));
    CHECK(report.iterations == ITERATIONS && fabs(report.condition - condition) < 1e-6);
    const double *wanted = history_of(serial, 0), *got = history_of(solver, 0);
    for (int k = 0; k <= ITERATIONS; k++)
      CHECK_THAT(fabs(got[k] - wanted[k]) < 1e-12, "%s parts at %d", *method, k);
  }
}

TEST(local_rows_must_fit_their_halo) {
  spry_halo *halo;
  spry_mat *A;
  OK(spry_halo_create(partition(N), 0, SPRY_I64, 0, NULL, &halo));
  ALL_FAIL(SPRY_ERR_ARGUMENT, "the local matrix is 31 x 31",
           spry_mat_from_local(mat(no_entries(N + 1, N + 1, 0)), halo, &A));
  spry_halo_destroy(halo);
}

TEST(local_rows_and_a_halo_make_an_operator_that_follows_them) {
  variant.type = SPRY_C64;
  FOR_EACH_LAYOUT {
    entries list = arrow(N, false);
    spry_partition *p = partition(N);
    spry_mat *local, *A = from_local_rows(p, list, &local);
    expect_products(A, list);
    const char *options = "method=bicg precond=none criterion=backward-inf rtol=1e-4";
    spry_solver *solver = solver_for(A, "%s", options);
    OK(spry_mat_scale(4, local));
    for (int64_t k = 0; k < list.count; k++) list.value[k] *= 4;
    const number *b = random_values(N);
    const spry_report wanted =
        solve(solver_for(mat(list), "%s", options), vec(N, b), constant(N, 0));
    const spry_report report = solve_collectively(solver, vec_on(p, b), constant_on(p, 0));
    CHECK(report.iterations == wanted.iterations && fabs(report.error / wanted.error - 1) < 1e-6);
    OK(spry_mat_resize(local, N + 1, N + 1));
    ALL_FAIL(SPRY_ERR_ARGUMENT, "the local matrix is 31 x 31",
             spry_spmv(SPRY_OP_N, 1, A, constant_on(p, 1), 0, constant_on(p, 0)));
  }
}

TEST(local_rows_are_followed_through_a_new_pattern_and_format) {
  FOR_EACH_LAYOUT {
    const entries list = arrow(N, true);
    spry_partition *p = partition(N);
    spry_mat *local, *A = from_local_rows(p, list, &local);
    spry_mat *M = precond_for(A, "precond=jacobi");
    for (int format = 0; format < format_count(); format++) {
      OK(spry_mat_reformat(local, (spry_format)format));
      expect_products(A, list);
    }
    OK(spry_mat_scale(0, local));
    for (int32_t i = 0; i < spry_mat_rows(local); i++)
      OK(spry_mat_insert(local, 1, SPRY_I32, 0, &i, &i, &(double){4}));
    OK(spry_mat_assemble(local, SPRY_REPEATS_ADD));
    OK(spry_precond_update(M));
    spry_vec *z = constant_on(p, junk());
    OK(spmv(1, M, constant_on(p, 8), 0, z));
    EXPECT_PART(z, 0, contents(constant(N, 2)));
    ALL_FAIL(SPRY_ERR_ARGUMENT, "change that one", spry_mat_scale(2, A));
  }
}

TEST(a_ghost_may_be_one_of_the_ranks_own_rows) {
  spry_partition *p = partition(N);
  const int64_t rows = spry_partition_count(p), first = rows ? spry_partition_index(p, 0) : 0;
  entries part = no_entries(rows, rows + 1, 2 * rows);
  for (int64_t i = 0; i < rows; i++) add_entry(&part, i, i, 3 + i), add_entry(&part, i, rows, 1);
  spry_halo *halo;
  spry_mat *A;
  OK(spry_halo_create(p, 1, SPRY_I64, 0, &first, &halo));
  OK(spry_mat_from_local(mat(part), halo, &A));
  spry_halo_destroy(halo);
  spry_vec *b = constant_on(p, 0), *x = constant_on(p, 0);
  OK(spmv(1, own_mat(A), constant_on(p, 1), 0, b));
  for (int64_t i = 0; i < rows; i++) CHECK(contents(b)[i] == 4 + i);
  CHECK(solve_collectively(solver_for(A, "method=gmres rtol=1e-12"), b, x).converged);
  EXPECT_PART(x, 1e-9, contents(constant(N, 1)));
}

TEST(local_preconditioners_are_those_of_the_diagonal_block) {
  layout = SHUFFLED_LISTS;
  spry_partition *p = partition(N);
  const entries list = arrow(N, true);
  spry_mat *A = mat_on(p, NULL, list), *block;
  OK(spry_mat_own_block(A, &block));
  own_mat(block);
  for (const char *const *kind =
           (const char *[]){"jacobi", "block-jacobi", "ic fill=1", "ilu ordering=rcm sweeps=2",
                            "ilut matching=1", "fsai", NULL};
       *kind; kind++) {
    spry_mat *M = precond_for(A, "precond=%s", *kind);
    spry_vec *r = vec_on(p, random_values(N)), *z = constant_on(p, junk());
    OK(spmv(1, M, r, 0, z));
    EXPECT_NEAR(z, rounding(), spry_vec_size(z),
                contents(product(precond_for(block, "precond=%s", *kind), r)));
    expect_solution(solver_with(A, M, "rtol=1e-10"), A, list);
  }
}

TEST(chebyshev_is_a_polynomial_in_the_whole_matrix) {
  layout = GROWING_BLOCKS;
  spry_partition *p = partition(N);
  spry_vec *z = constant_on(p, junk());
  spry_mat *M = precond_for(mat_on(p, NULL, second_difference(N)), "precond=chebyshev degree=4");
  const number *r = random_values(N);
  OK(spmv(1, M, vec_on(p, r), 0, z));
  /* The estimate of the spectrum starts from other random numbers. */
  EXPECT_PART(z, 0.15,
              contents(product(precond_for(mat(second_difference(N)), "precond=chebyshev degree=4"),
                               vec(N, r))));
}

static spry_mat *read_on_blocks(const char *source) { return read_mat_on(NULL, source); }

TEST(iteration_counts_match_those_of_psblas) {
  if (ranks > 2) skip("they are known for one rank and for two");
  expect_psblas_counts(ranks, read_on_blocks, vec_for);
}

TEST(every_rank_joins_a_solve_of_two_rows) {
  layout = GROWING_BLOCKS;
  const entries list = second_difference(2);
  spry_mat *A = mat_on(partition(2), NULL, list);
  FOR_EACH_METHOD(method) expect_solution(solver_for(A, "%s", *method), A, list);
  for (const char *const *kind = (const char *[]){"block-jacobi", "chebyshev", "ic", "fsai",
                                                  "ilut matching=1 ordering=multicolour", NULL};
       *kind; kind++)
    expect_solution(solver_for(A, "precond=%s", *kind), A, list);
}

TEST(lsqr_takes_a_rectangular_matrix) {
  const entries top = arrow(N, false);
  entries tall = no_entries(N + 1, N, top.count + N);
  for (int64_t k = 0; k < top.count; k++) add_entry(&tall, top.row[k], top.col[k], top.value[k]);
  for (int j = 0; j < N; j++) add_entry(&tall, N, j, random_value());
  /* Most ranks have as many rows as columns. */
  spry_mat *A = mat_on(partition(N + 1), partition(N), tall);
  spry_solver *solver = solver_for(A, " "), *unmade;
  expect_solution(solver, A, tall);
  CHECK(strcmp(spry_solver_method_name(solver), "lsqr") == 0);
  ALL_FAIL(SPRY_ERR_ARGUMENT, "square", spry_solver_create(A, "method=gmres", &unmade));
}

TEST(block_solves_cover_every_column) {
  enum { WIDTH = 10 };
  layout = GROWING_BLOCKS;
  spry_partition *p = partition(N);
  const int64_t count = spry_partition_count(p);
  const entries list = arrow(N, true);
  spry_mat *A = mat_on(p, NULL, list);
  number *wanted = random_values((int64_t)N * WIDTH), b[WIDTH][N];
  memset(wanted + N, 0, N * sizeof *wanted);
  for (int64_t j = 0; j < WIDTH; j++)
    memcpy(b[j], reference_product(list, wanted + j * N), sizeof *b);
  int turn = 0;
  for (const char *const *method = (const char *[]){"cg", "cg1", "bicgstab", NULL}; *method;
       method++, turn += 7) {
    const test_block *B = lay_out(x_layout(turn + rank), count, WIDTH, own_rows(p, WIDTH, *b));
    const test_block *X = lay_out(y_layout(turn + rank), count, WIDTH, (number[N * WIDTH]){0});
    spry_report reports[WIDTH];
    OK(spry_solve_block(solver_for(A, "method=%s", *method), &B->block, &X->block, reports));
    for (int j = 0; j < WIDTH; j++)
      CHECK(reports[j].converged && (reports[j].iterations == 0) == (j == 1));
    EXPECT_BLOCK_NEAR(X, 200 * tolerance(), own_rows(p, WIDTH, wanted));
  }
}

TEST(a_solver_follows_new_values_and_new_entries) {
  const entries list = arrow(N, true);
  entries more = no_entries(N, N, list.count + 2);
  spry_mat *A = mat_on(partition(N), NULL, list);
  spry_solver *solver = solver_for(A, "precond=ilu");
  expect_solution(solver, A, list);
  OK(spry_mat_scale(3, A));
  for (int64_t k = 0; k < list.count; k++)
    add_entry(&more, list.row[k], list.col[k], 3 * list.value[k]);
  expect_solution(solver, A, more);

  /* Only one rank's rows change, and the matrix stops being symmetric. */
  add_entry(&more, N - 1, N - 3, 2);
  if (is_last_rank())
    OK(spry_mat_insert(A, 1, SPRY_I32, 0, &(int){N - 1}, &(int){N - 3}, &(double){2}));
  OK(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  expect_solution(solver, A, more);
  CHECK(strcmp(spry_solver_method_name(solver), "cg") != 0);
}

static void expect_mixed_solution(spry_solver *solver, spry_mat *A, entries list, spry_type type) {
  expect_solution(solver, A, list);
  CHECK_THAT(spry_mat_type(spry_solver_precond(solver)) == type, "%s", spry_solver_notes(solver));
}

TEST(mixed_precision_follows_the_matrix_and_gives_way_on_all_ranks) {
  static const char *const choices[] = {"method=cg precond=amg coarsest=5",
                                        "method=cg precond=jacobi",
                                        "method=cg1 precond=ic",
                                        "method=bicg precond=chebyshev",
                                        "method=gmres precond=ilu",
                                        "",
                                        NULL};
  for (int k = 0; choices[k]; k++) {
    layout = k % (BY_METIS + 1);
    variant.type = k % 2 ? SPRY_C64 : SPRY_F64;
    const spry_type single = k % 2 ? SPRY_C32 : SPRY_F32;
    entries list = arrow(N, true);
    spry_partition *p = partition(N);
    spry_mat *A = mat_on(p, NULL, list);
    spry_solver *solver = solver_for(A, "%s precision=mixed", choices[k]);
    expect_mixed_solution(solver, A, list, single);

    const spry_block B = {vec(3 * spry_partition_count(p), own_rows(p, 3, random_values(3L * N))),
                          .rows = spry_partition_count(p), .cols = 3};
    const spry_block X = {constant(3 * B.rows, 0), .rows = B.rows, .cols = 3};
    spry_report reports[3];
    OK(spry_solve_block(solver, &B, &X, reports));
    CHECK(reports[0].converged && reports[1].converged && reports[2].converged);

    OK(spry_mat_scale(-3, A));
    OK(spry_mat_scale(-1, A));
    for (int64_t j = 0; j < list.count; j++) list.value[j] *= 3;
    expect_mixed_solution(solver, A, list, single);
    OK(spry_mat_reformat(A, SPRY_SELL));
    expect_mixed_solution(solver, A, list, single);

    /* Only one rank has a value that is too large. */
    entries apart = no_entries(N, N, N);
    for (int64_t i = 0; i < N; i++) add_entry(&apart, i, i, i < N - 1 ? 2 : 0x1p200);
    solver = solver_for(mat_on(p, NULL, apart), "%s precision=mixed", choices[k]);
    CHECK(solve_collectively(solver, constant_on(p, 1), constant_on(p, 0)).converged);
    CHECK(strstr(spry_solver_notes(solver), "took full precision"));
  }

  spry_partition *p = partition(2);
  spry_mat *A = mat_on(p, NULL, dense_entries(2, NUMBERS(1, 1, 1, 1 + 0x1p-30)));
  spry_solver *solver = solver_for(A, "method=cg rtol=1e-5 precision=mixed");
  CHECK(solve_collectively(solver, vec_on(p, (number[]){1, 0}), constant_on(p, 0)).converged);
  CHECK(strstr(spry_solver_notes(solver), "went on in full precision"));
}

TEST(a_warm_solve_allocates_nothing) {
  const entries list = arrow(N, true);
  spry_partition *p = partition(N);
  spry_solver *solver = solver_for(mat_on(p, NULL, list), "precond=ilu");
  spry_vec *b = constant_on(p, 1), *x = constant_on(p, 0);
  solve(solver, b, x);
  OK(spry_vec_fill(x, 0));
  const spry_counters before = counters();
  CHECK(solve(solver, b, x).converged);
  CHECK(counters().host.allocations == before.host.allocations &&
        counters().device.allocations == before.device.allocations);
}

TEST(the_automatic_choice_falls_back_collectively) {
  spry_partition *p = partition(N);
  entries list = tridiagonal(N, 0.25, 2, 0.25);
  list.value[list.count - 1] = -2;
  spry_mat *A = mat_on(p, NULL, list);
  spry_solver *solver = solver_for(A, " ");
  CHECK(strcmp(spry_solver_method_name(solver), "cg") == 0);
  OK(spry_solve(solver, vec_on(p, (number[N]){1, [N - 1] = 1}), constant_on(p, 0),
                &(spry_report){0}));
  expect_solution(solver, A, list);
  CHECK(strstr(spry_solver_notes(solver), "moved on to minres"));

  /* Only the last rank finds that Jacobi cannot be set up. */
  list = tridiagonal(N, 1, 3, -1);
  list.value[list.count - 1] = 0;
  A = mat_on(p, NULL, list);
  solver = solver_for(A, " ");
  expect_solution(solver, A, list);
  CHECK(strstr(spry_solver_notes(solver), "precond=jacobi meets a pivot"));
}

TEST(ranks_share_their_guesses_and_their_lag) {
  FOR_EACH_LAYOUT {
    spry_partition *p = partition(N);
    spry_mat *A = mat_on(p, NULL, tridiagonal(N, -1, 2.5, -1));
    spry_solver *solver = solver_for(A, "precond=amg coarsest=8 rtol=1e-11 guesses=2 lag=1");
    number *b[4], *sum = scratch(N, sizeof *sum);
    for (int k = 0; k < 4; k++) {
      OK(spry_mat_scale(1 + 1e-3, A));
      CHECK(solve(solver, vec_on(p, b[k] = random_values(N)), constant_on(p, 0)).converged);
    }
    for (int64_t i = 0; i < N; i++) sum[i] = b[2][i] - 2 * b[3][i];
    CHECK(solve(solver, vec_on(p, sum), constant_on(p, 0)).converged);
    CHECK(history_of(solver, 0)[0] < 1e-9);
  }
}

TEST(each_rank_may_give_a_local_preconditioner) {
  spry_partition *p = partition(N);
  const entries list = arrow(N, true);
  spry_mat *A = mat_on(p, NULL, list);
  spry_mat *M = mat(tridiagonal(spry_partition_count(p), is_last_rank() ? 0.1 : 0, 1, 0));
  spry_solver *solver = solver_with(A, M, " ");
  CHECK(strcmp(spry_solver_method_name(solver), "bicgstab") == 0);
  expect_solution(solver, A, list);
}

TEST(ranks_agree_on_a_block_if_only_some_preconditioners_need_the_host) {
  need_lu();
  enum { WIDTH = 3 };
  spry_partition *p = partition(N);
  const int64_t count = spry_partition_count(p);
  const entries list = arrow(N, true);
  spry_mat *A = mat_on(p, NULL, list), *own = mat(tridiagonal(count, 0, 1, 0));
  spry_mat *M = precond_for(own, "precond=%s", is_last_rank() ? "lu" : "ilu");
  number *wanted = random_values((int64_t)N * WIDTH), b[WIDTH][N];
  for (int64_t j = 0; j < WIDTH; j++)
    memcpy(b[j], reference_product(list, wanted + j * N), sizeof *b);
  const test_block *B = lay_out(x_layout(0), count, WIDTH, own_rows(p, WIDTH, *b));
  const test_block *X = lay_out(y_layout(0), count, WIDTH, (number[N * WIDTH]){0});
  spry_report reports[WIDTH];
  OK(spry_solve_block(solver_with(A, M, "method=cg"), &B->block, &X->block, reports));
  EXPECT_BLOCK_NEAR(X, 200 * tolerance(), own_rows(p, WIDTH, wanted));
}

TEST(ranks_may_differ_in_what_they_keep_on_the_host) {
  spry_partition *p = partition(N);
  const entries list = arrow(N, true);
  spry_mat *A = mat_on(p, NULL, list), *M = precond_for(A, "precond=jacobi");
  spry_solver *solvers[] = {solver_for(A, "method=gmres"), solver_with(A, M, "method=cg")};
  for (int turn = 0; turn < 2; turn++) {
    OK(spry_mat_place(A, (rank + turn) % 2 ? SPRY_ANYWHERE : SPRY_HOST_ONLY));
    for (int k = 0; k < 2; k++) expect_solution(solvers[k], A, list);
  }
}

TEST(all_ranks_stop_for_the_same_reason) {
  spry_partition *p = partition(N);
  spry_mat *A = mat_on(p, NULL, arrow(N, true));
  spry_vec *x = constant_on(p, 1);
  FOR_EACH_METHOD(method) {
    spry_solver *solver = solver_for(A, "%s criterion=backward maxit=2", *method);
    CHECK(solve_collectively(solver, vec_on(p, (number[N]){[N - 1] = NAN}), x).reason ==
          SPRY_NON_FINITE);
    CHECK(solve_collectively(solver, constant_on(p, 0), x).reason == SPRY_TOLERANCE);
    CHECK(solve_collectively(solver, vec_on(p, (number[N]){1e200}), x).reason == SPRY_LIMIT);
    OK(spry_vec_fill(x, 1));
  }
}

static spry_status (*genuine_reduce)(spry_comm *, spry_combination, double *, int);
static int reductions;

static spry_status count_reduction(spry_comm *comm, spry_combination how, double *values,
                                   int count) {
  reductions++;
  return genuine_reduce(comm, how, values, count);
}

/* The difference between a longer solve and a shorter leaves out the start and the end. */
static int reductions_in_ten_iterations(spry_mat *A, const char *options) {
  spry_partition *p = spry_mat_partition(SPRY_OP_N, A);
  int counts[2];
  for (int k = 0; k < 2; k++) {
    spry_solver *solver = solver_for(A, "%s rtol=0 maxit=%d", options, 2 + 10 * k);
    reductions = 0;
    CHECK(solve(solver, constant_on(p, 1), constant_on(p, 0)).reason == SPRY_LIMIT);
    counts[k] = reductions;
  }
  return counts[1] - counts[0];
}

TEST(cg1_makes_one_reduction_an_iteration) {
  keep_ranks_apart();
  need_ranks(2);
  genuine_reduce = ctx->comm->reduce;
  ctx->comm->reduce = count_reduction;
  spry_mat *A = read_mat_on(NULL, "gen:star7:6");
  for (const char *const *precond = (const char *[]){"none", "jacobi", "ic", "chebyshev", NULL};
       *precond; precond++) {
    char options[64];
    snprintf(options, sizeof options, "method=cg1 precond=%s", *precond);
    const int count = reductions_in_ten_iterations(A, options);
    CHECK_THAT(count == 10, "%d with %s", count, *precond);
  }
  CHECK(reductions_in_ten_iterations(A, "method=cg") == 20);
}
