/* Failures on one rank alone. In the sweeps, the n-th allocation, copy or kernel fails, for every
 * n. */
#include "rank_fixture.h"
#include "support/fault_fixture.h"
#include "support/solver_fixture.h"

enum { N = 8 };

/* Only one call in a run fails, so its second attempt must work. Had it failed on some ranks only,
 * they would part ways here. */
#define RETRY(call)                                                            \
  do {                                                                         \
    if ((call) == SPRY_OK) break;                                              \
    CHECK_THAT(strstr(spry_last_error(), "planted"), "%s", spry_last_error()); \
    expect_same_error();                                                       \
    OK(call);                                                                  \
  } while (0)

/* The same for a local call. */
#define RETRY_ALONE(call)            \
  do {                               \
    if ((call) != SPRY_OK) OK(call); \
  } while (0)

/* Runs a story once for each allocation or copy that one rank makes in it. */
static void fail_each_in(void (*story)(void), int victim) {
  plant_faults();
  int64_t runs = 0;
  do {
    countdown = rank == victim ? ++runs : 0;
    story();
    CHECK(counters().host.bytes == 0 && counters().device.bytes == 0);
  } while (sum_over_ranks(countdown > 0) == 0);
  stop_faults();
  CHECK(rank != victim || runs > 5);
}

/* Each rank's rows are far apart, and descend. */
static spry_partition *scattered_rows(void) {
  int32_t indices[N], count = 0;
  for (int32_t i = N - 1 - rank; i >= 0; i -= ranks) indices[count++] = i;
  spry_partition *p;
  RETRY(spry_partition_from_list(ctx, count, SPRY_I32, 0, indices, &p));
  return p;
}

static spry_vec *counting_up_on(spry_partition *p) {
  static const double values[N] = {1, 2, 3, 4, 5, 6, 7, 8};
  static const int32_t indices[N] = {0, 1, 2, 3, 4, 5, 6, 7};
  spry_vec *x;
  RETRY_ALONE(spry_vec_create_on(p, SPRY_F64, &x));
  RETRY(spry_vec_insert(x, N, SPRY_I32, 0, indices, values, SPRY_REPEATS_OVERWRITE));
  return x;
}

static void expect_sum(spry_vec *x, double wanted) {
  double sum;
  RETRY(spry_vec_reduce(SPRY_REDUCE_SUM, x, &sum));
  CHECK_THAT(fabs(sum - wanted) < 1e-6, "the sum is %g, not %g", sum, wanted);
}

static void move_vectors(void) {
  spry_partition *p = scattered_rows(), *q;
  spry_vec *x = counting_up_on(p), *y, *whole, *ghosts;
  spry_halo *halo;
  RETRY(spry_partition_from_owners(ctx, N, (int32_t[N]){ranks - 1, 0, ranks / 2}, &q));
  RETRY_ALONE(spry_vec_create_on(q, SPRY_F64, &y));
  RETRY_ALONE(spry_vec_create(ctx, SPRY_F64, N, &whole));
  RETRY_ALONE(spry_vec_create(ctx, SPRY_F64, 2, &ghosts));
  RETRY(spry_vec_collect(0, x, rank == 0 ? whole : NULL));
  RETRY(spry_vec_distribute(0, rank == 0 ? whole : NULL, y));
  RETRY(spry_halo_create(q, 2, SPRY_I32, 0, (int32_t[]){0, 7}, &halo));
  RETRY(spry_halo_exchange(SPRY_OP_N, halo, y, ghosts));
  RETRY_ALONE(spry_vec_scale(2, ghosts));
  expect_sum(y, 36);
  double sum;
  RETRY_ALONE(spry_vec_norm1(ghosts, &sum));
  CHECK(sum == 18);
  spry_halo_destroy(halo);
  for (spry_vec **each = (spry_vec *[]){x, y, whole, ghosts, NULL}; *each; each++)
    spry_vec_destroy(*each);
  spry_partition_destroy(q);
  spry_partition_destroy(p);
}

TEST(each_failure_among_partitions_vectors_and_halos_reaches_all_ranks) {
  fail_each_in(move_vectors, 0);
}

/* Checks the sums of A x and its transpose's, for x = 1, 2, ..., and then destroys A. */
static void multiply_and_destroy(spry_mat *A, double sum, double transposed_sum) {
  spry_partition *p = spry_mat_partition(SPRY_OP_N, A);
  spry_vec *x = counting_up_on(p), *y;
  RETRY_ALONE(spry_vec_create_on(p, SPRY_F64, &y));
  RETRY(spry_spmv(SPRY_OP_N, 1, A, x, 0, y));
  expect_sum(y, sum);
  RETRY(spry_spmv(SPRY_OP_T, 1, A, x, 0, y));
  expect_sum(y, transposed_sum);
  spry_vec_destroy(y);
  spry_vec_destroy(x);
  spry_mat_destroy(A);
}

/* Every rank gives these, so they count `ranks` times. */
static const int32_t rows[] = {0, 7, 6, 3}, cols[] = {7, 6, 6, 0};
static const double values[] = {1, 2, 3, 4};

static void assemble_twice(void) {
  spry_partition *p = scattered_rows();
  spry_mat *A;
  RETRY(spry_mat_create_on(p, NULL, SPRY_F64, SPRY_HYB, &A));
  spry_partition_destroy(p);
  for (int k = 0; k < 4; k += 2) {
    RETRY_ALONE(spry_mat_insert(A, 2, SPRY_I32, 0, rows + k, cols + k, values + k));
    RETRY(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  }
  multiply_and_destroy(A, 47 * ranks, 54 * ranks);
}

TEST(each_failure_in_assembly_and_products_reaches_all_ranks) {
  fail_each_in(assemble_twice, ranks - 1);
}

static void fix_a_pattern(void) {
  spry_partition *p;
  spry_mat *A;
  double norm;
  RETRY(spry_partition_create(ctx, N, &p));
  RETRY(spry_mat_from_pattern_on(p, NULL, SPRY_F64, SPRY_CSR, 4, SPRY_I32, 0, rows, cols,
                                 SPRY_REPEATS_ADD, &A));
  spry_partition_destroy(p);
  RETRY(spry_mat_set_values(A, SPRY_ON_HOST, values));
  RETRY(spry_mat_reformat(A, SPRY_ELL));
  RETRY(spry_mat_to_gpu(A));
  RETRY(spry_mat_norm(A, SPRY_NORM_ONE, &norm));
  CHECK(norm == 5 * ranks);
  multiply_and_destroy(A, 47 * ranks, 54 * ranks);
}

TEST(each_failure_with_a_fixed_pattern_reaches_all_ranks) {
  fail_each_in(fix_a_pattern, ranks - 1);
}

static void generate_collect_and_distribute(void) {
  spry_mat *A, *whole, *B;
  RETRY(spry_mat_read_on(ctx, NULL, "gen:chain:8", SPRY_F64, SPRY_CSR, &A));
  RETRY(spry_mat_collect(0, A, &whole));
  RETRY(spry_mat_distribute(0, whole, spry_mat_partition(SPRY_OP_N, A), NULL, SPRY_CSR, &B));
  spry_mat_destroy(whole);
  spry_mat_destroy(A);
  multiply_and_destroy(B, 8, 1);
}

TEST(each_failure_on_a_root_reaches_all_ranks) { fail_each_in(generate_collect_and_distribute, 0); }

/* Had a failed attempt scaled any entry, the second would do so again. */
static void scale_a_chain(void) {
  spry_mat *A;
  RETRY(spry_mat_read_on(ctx, NULL, "gen:chain:8", SPRY_F64, SPRY_CSR, &A));
  spry_partition *p = spry_mat_partition(SPRY_OP_N, A);
  spry_vec *left = counting_up_on(p), *right = counting_up_on(p);
  RETRY(spry_mat_scale_right(right, A));
  RETRY(spry_mat_to_gpu(A));
  RETRY(spry_mat_scale_left(left, A));
  RETRY(spry_mat_from_gpu(A));
  RETRY(spry_mat_scale(0.5, A));
  spry_vec_destroy(right);
  spry_vec_destroy(left);
  multiply_and_destroy(A, 186, 102);
}

TEST(each_failure_in_scaling_leaves_the_matrix_as_it_was) {
  fail_each_in(scale_a_chain, 0);
  if (ranks > 1) use_options(""), fail_each_in(scale_a_chain, 1);
}

/* CG fails on a block of columns, and MINRES takes over. */
static void fall_back(void) {
  spry_partition *p;
  spry_mat *A;
  spry_solver *solver;
  spry_report reports[2];
  double b[] = {1, 1, 1, 2}, x[4] = {0};
  const int32_t own[] = {2 * rank, 2 * rank + 1};
  const spry_block B = {.array = b, .rows = 2, .cols = 2, .order = SPRY_ROW_MAJOR};
  spry_block X = B;
  X.array = x;
  RETRY(spry_partition_from_count(ctx, 2, &p));
  RETRY(spry_mat_create_on(p, NULL, SPRY_F64, SPRY_CSR, &A));
  RETRY_ALONE(spry_mat_insert(A, 2, SPRY_I32, 0, own, own, (double[]){1, -1}));
  RETRY(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  RETRY(spry_solver_create(A, NULL, &solver));
  RETRY(spry_solve_block(solver, &B, &X, reports));
  CHECK(reports[0].converged && reports[1].converged && fabs(x[3] + 2) < 1e-7);
  spry_solver_destroy(solver);
  spry_mat_destroy(A);
  spry_partition_destroy(p);
}

TEST(each_failure_in_a_block_solve_that_changes_method_reaches_all_ranks) {
  fail_each_in(fall_back, ranks - 1);
}

/* A path through all ranks floats, and b misses its range. */
static void solve_a_floating_path(void) {
  spry_partition *p;
  spry_mat *A;
  spry_solver *solver;
  spry_report report;
  double b[] = {1, 2}, x[2] = {0};
  RETRY(spry_partition_from_count(ctx, 2, &p));
  RETRY(spry_mat_create_on(p, NULL, SPRY_F64, SPRY_CSR, &A));
  for (int32_t i = rank ? 2 * rank - 1 : 0; i <= 2 * rank; i++)
    RETRY_ALONE(spry_mat_insert(A, 4, SPRY_I32, 0, (int32_t[]){i, i, i + 1, i + 1},
                                (int32_t[]){i, i + 1, i, i + 1}, (double[]){1, -1, -1, 1}));
  RETRY(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  RETRY(spry_solver_create(A, "method=cg precond=jacobi", &solver));
  RETRY(spry_solve_block(solver, &(spry_block){.array = b, .rows = 2, .cols = 1},
                         &(spry_block){.array = x, .rows = 2, .cols = 1}, &report));
  CHECK(report.reason == SPRY_INCONSISTENT && fabs(report.removed - sqrt(0.9)) < 1e-7);
  spry_solver_destroy(solver);
  spry_mat_destroy(A);
  spry_partition_destroy(p);
}

TEST(each_failure_on_a_singular_system_reaches_all_ranks) {
  fail_each_in(solve_a_floating_path, ranks - 1);
}

static const char *solver_options;

static void solve_a_chain(void) {
  spry_mat *A;
  spry_solver *solver;
  spry_report report;
  RETRY(spry_mat_read_on(ctx, NULL, "gen:chain:8", SPRY_F64, SPRY_CSR, &A));
  spry_vec *b = counting_up_on(spry_mat_partition(SPRY_OP_N, A)), *x;
  spry_mat *copy;
  RETRY_ALONE(spry_mat_clone(A, &copy));
  spry_mat_destroy(copy);
  RETRY_ALONE(spry_vec_clone(b, &x));
  RETRY(spry_solver_create(A, solver_options, &solver));
  RETRY(spry_solve(solver, b, x, &report));
  CHECK(report.converged);
  expect_sum(x, 120);
  spry_solver_destroy(solver);
  spry_vec_destroy(x);
  spry_vec_destroy(b);
  spry_mat_destroy(A);
}

TEST(each_failure_in_a_solve_reaches_all_ranks) {
  solver_options = "precond=ilu rtol=1e-10";
  fail_each_in(solve_a_chain, ranks / 2);
}

TEST(each_failure_under_a_basis_reaches_all_ranks) {
  solver_options = "method=gmres precond=jacobi rtol=1e-10";
  fail_each_in(solve_a_chain, ranks - 1);
}

TEST(each_failure_in_gathering_for_lu_reaches_all_ranks) {
  need_lu();
  solver_options = "precond=lu";
  fail_each_in(solve_a_chain, 0);
  fail_each_in(solve_a_chain, ranks - 1);
}

TEST(each_failure_in_an_overlap_reaches_all_ranks) {
  solver_options = "precond=ilu overlap=2 rtol=1e-10";
  fail_each_in(solve_a_chain, ranks / 2);
}

/* The second level lies on all ranks, and a later one is gathered. */
static void set_up_a_hierarchy_twice(void) {
  spry_mat *A, *M;
  spry_level level;
  spry_vec *r, *z;
  static double first_sum;
  double sum;
  RETRY(spry_mat_read_on(ctx, NULL, "gen:poisson2d:6", SPRY_F64, SPRY_CSR, &A));
  RETRY(spry_precond_create(A, "precond=amg gather=0 coarsest=3 degree=1 consolidate=0", &M));
  OK(spry_precond_level_describe(M, 1, &level));
  CHECK(level.ranks == ranks && spry_precond_level_count(M) > 2);
  RETRY(spry_mat_scale(2, A));
  RETRY(spry_precond_update(M));
  RETRY_ALONE(spry_vec_create_on(spry_mat_partition(SPRY_OP_N, A), SPRY_F64, &r));
  RETRY_ALONE(spry_vec_fill(r, 1));
  RETRY_ALONE(spry_vec_clone(r, &z));
  RETRY(spry_spmv(SPRY_OP_N, 1, M, r, 0, z));
  RETRY(spry_vec_reduce(SPRY_REDUCE_SUM, z, &sum));
  if (first_sum == 0) first_sum = sum;
  CHECK(sum > 0 && fabs(sum - first_sum) < 1e-10);
  spry_vec_destroy(z);
  spry_vec_destroy(r);
  spry_mat_destroy(M);
  spry_mat_destroy(A);
}

TEST(each_failure_of_amg_on_the_rank_that_gathers_reaches_all_ranks) {
  if (ranks > 2) skip("it is slow on more ranks");
  fail_each_in(set_up_a_hierarchy_twice, 0);
}

TEST(large_each_failure_of_amg_on_another_rank_reaches_all_ranks) {
  need_ranks(2);
  fail_each_in(set_up_a_hierarchy_twice, ranks - 1);
}

/* The first half of the rows is a chain, each link of which has a constraint in the second. */
static void split_fields_twice(void) {
  spry_partition *p = scattered_rows();
  spry_mat *A, *M;
  RETRY(spry_mat_create_on(p, NULL, SPRY_F64, SPRY_CSR, &A));
  spry_partition_destroy(p);
  for (int32_t i = 0; i < N / 2 && rank == 0; i++)
    RETRY_ALONE(spry_mat_insert(A, 4, SPRY_I32, 0, (int32_t[]){i, i, i, i + N / 2},
                                (int32_t[]){i, (i + 1) % (N / 2), i + N / 2, i},
                                (double[]){2, -1, 1, 1}));
  RETRY(spry_mat_assemble(A, SPRY_REPEATS_ADD));
  RETRY(spry_mat_set_field(A, 1, 4, SPRY_I32, 0, (int32_t[]){4, 5, 6, 7}));
  RETRY(spry_precond_create(
      A, "precond=fieldsplit field0.precond=jacobi field1.precond=jacobi schur=lsc", &M));
  RETRY(spry_mat_scale(0.5, A));
  RETRY(spry_precond_update(M));
  spry_mat_destroy(A);
  multiply_and_destroy(M, -16, -32);
}

TEST(each_failure_in_fieldsplit_reaches_all_ranks) { fail_each_in(split_fields_twice, ranks - 1); }

TEST(each_failure_of_a_kernel_in_any_method_reaches_all_ranks) {
  keep_ranks_apart();
  plant_kernel_faults(ctx);
  spry_partition *p = partition(N);
  spry_mat *A = mat_on(p, NULL, arrow(N, true));
  spry_vec *b = constant_on(p, 1);
  FOR_EACH_METHOD(method) {
    spry_solver *solver = solver_for(A, "%s precond=ilu rtol=0 restart=2 maxit=3", *method);
    const double residual = solve(solver, b, constant_on(p, 0)).residual;
    spry_report report;
    int runs = 0;
    for (;;) {
      kernels_left = is_last_rank() ? ++runs : 0;
      if (spry_solve(solver, b, constant_on(p, 0), &report) == SPRY_OK) break;
      CHECK_THAT(strstr(spry_last_error(), "planted"), "%s", spry_last_error());
      expect_same_error();
    }
    CHECK(report.residual == residual && (!is_last_rank() || (runs > 5 && kernels_left > 0)));
    kernels_left = 0;
  }
}

TEST(ranks_can_agree_on_a_local_failure) {
  spry_vec *x = NULL;
  OK(spry_context_agree(ctx, SPRY_OK));
  const spry_status status = is_last_rank() ? spry_vec_create(ctx, SPRY_F64, -7, &x) : SPRY_OK;
  CHECK(spry_context_agree(ctx, status) == SPRY_ERR_ARGUMENT && strstr(spry_last_error(), "-7"));
  expect_same_error();
  CHECK(spry_context_agree(ctx, rank == 0 ? SPRY_ERR_FILE : SPRY_ERR_PARSE) == SPRY_ERR_FILE);
}

TEST(a_rank_that_runs_out_of_device_memory_says_so_on_all) {
  use_options(is_last_rank() ? "backend=checked memory_limit=3000" : "");
  spry_mat *A = read_mat_on(NULL, "gen:poisson2d:40");
  spry_partition *p = spry_mat_partition(SPRY_OP_N, A);
  spry_solver *solver;
  ALL_FAIL(SPRY_ERR_MEMORY, "out of memory",
           spry_spmv(SPRY_OP_N, 1, A, constant_on(p, 1), 0, constant_on(p, 0)));
  ALL_FAIL(SPRY_ERR_MEMORY, "out of memory", spry_solver_create(A, "consolidate=0", &solver));
}

TEST(a_null_result_or_factor_on_one_rank_fails_the_call_on_all) {
  spry_partition *p = partition(N), *unmade_partition;
  spry_mat *A = mat_on(p, NULL, second_difference(N)), *unmade;
  spry_vec *x = constant_on(p, 1), *y = constant_on(p, 0);
  spry_halo *halo;
  spry_solver *solver;
  const spry_c64 one = 1;
#define LOST(pointer) (is_last_rank() ? NULL : (pointer))
#define REFUSED(call) ALL_FAIL(SPRY_ERR_ARGUMENT, "NULL", call)
  REFUSED(spry_partition_create(ctx, N, LOST(&unmade_partition)));
  REFUSED(spry_halo_create(p, 0, SPRY_I32, 0, NULL, LOST(&halo)));
  REFUSED(spry_mat_create_on(p, NULL, SPRY_F64, SPRY_CSR, LOST(&unmade)));
  REFUSED(spry_mat_from_pattern_on(p, NULL, SPRY_F64, SPRY_CSR, 0, SPRY_I32, 0, NULL, NULL,
                                   SPRY_REPEATS_ADD, LOST(&unmade)));
  REFUSED(spry_mat_from_callback_on(p, NULL, SPRY_F64, apply_matrix, A, LOST(&unmade)));
  REFUSED(spry_mat_from_callback_on(p, NULL, SPRY_F64, LOST(apply_matrix), A, &unmade));
  REFUSED(spry_mat_read_on(ctx, p, "gen:chain:8", SPRY_F64, SPRY_CSR, LOST(&unmade)));
  REFUSED(spry_mat_distribute(0, mat(second_difference(N)), p, NULL, SPRY_CSR, LOST(&unmade)));
  REFUSED(spry_mat_collect(0, A, LOST(&unmade)));
  REFUSED(spry_precond_create(A, NULL, LOST(&unmade)));
  REFUSED(spry_solver_create(A, NULL, LOST(&solver)));
  REFUSED(spry_solver_create_with(A, LOST(A), NULL, &solver));
  REFUSED(spry_mat_scale_complex(LOST(&one), A));
  REFUSED(spry_spmv_complex(SPRY_OP_N, LOST(&one), A, x, &one, y));
  REFUSED(spry_spmv_complex(SPRY_OP_N, &one, A, x, LOST(&one), y));
}

TEST(ranks_that_differ_in_an_op_or_a_kind_all_fail) {
  need_ranks(2);
  spry_partition *p = partition(N);
  const entries list = second_difference(N);
  spry_mat *A = mat_on(p, NULL, list);
  spry_halo_info halo;
  OK(spry_halo_describe(spry_mat_halo(A), &halo));
  spry_vec *x = constant_on(p, 1), *y = constant_on(p, 0), *ghosts = constant(halo.ghosts, 0);
  const spry_block X = {x, .rows = spry_vec_size(x), .cols = 1}, Y = {y, .rows = X.rows, .cols = 1};
  const bool odd = is_last_rank();
  const spry_op op = odd ? SPRY_OP_T : SPRY_OP_N;
  double result;
#define DIFFERS(call) FAILS(SPRY_ERR_ARGUMENT, "the ranks differ", call)
  DIFFERS(spry_spmv(op, 1, A, x, 0, y));
  DIFFERS(spry_spmv((spry_op)((rank + 1) % 3), 1, A, x, 0, y)); /* of three, one has the mean */
  DIFFERS(spry_spmm(op, 1, A, &X, 0, &Y));
  DIFFERS(spry_halo_exchange(op, spry_mat_halo(A), x, ghosts));
  DIFFERS(spry_mat_row_sums(op, A, y));
  DIFFERS(odd ? spry_mat_scale_left(x, A) : spry_mat_scale_right(x, A));
  DIFFERS(spry_mat_norm(A, odd ? SPRY_NORM_ONE : SPRY_NORM_INFINITY, &result));
  DIFFERS(spry_vec_reduce(odd ? SPRY_REDUCE_MAX : SPRY_REDUCE_SUM, x, &result));
  DIFFERS(odd ? spry_vec_norm2(x, &result) : spry_vec_dot(x, x, &result));

  /* Where the messages differ in length too, those fail first. */
  spry_mat *lopsided = mat_on(p, NULL, arrow(N, false));
  CHECK(spry_spmv(op, 1, lopsided, x, 0, y) != SPRY_OK);
  expect_products(A, list);
}
