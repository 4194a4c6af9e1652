/* S5: the n-th allocation or copy fails, for every n. */
#include "base/context.h"

#include "fault_fixture.h"
#include "fixture.h"

/* Runs the calls once for each allocation or copy in them, with that one failing. */
#define FAIL_EACH_IN(calls)                                              \
  do {                                                                   \
    int64_t runs = 0;                                                    \
    do {                                                                 \
      countdown = ++runs;                                                \
      calls;                                                             \
      CHECK(counters().host.bytes == 0 && counters().device.bytes == 0); \
    } while (countdown <= 0);                                            \
    CHECK(runs > 20);                                                    \
  } while (0)

/* Only one call in a run fails, so its second attempt must work. */
#define RETRY(call)                                                            \
  do {                                                                         \
    if ((call) == SPRY_OK) break;                                              \
    CHECK_THAT(strstr(spry_last_error(), "planted"), "%s", spry_last_error()); \
    OK(call);                                                                  \
  } while (0)

static void read_multiply_and_solve(const char *matrix, const char *vector) {
  spry_mat *file, *A;
  spry_vec *x, *b;
  spry_solver *solver;
  spry_report report;
  RETRY(spry_mat_read(ctx, matrix, SPRY_F32, SPRY_ELL, &file));
  RETRY(spry_mat_convert_hyb(file, 1, &A));
  RETRY(spry_vec_read(ctx, vector, SPRY_F32, &x));
  RETRY(spry_vec_create(ctx, SPRY_F32, 4, &b));
  RETRY(spry_vec_fill(b, 1));
  RETRY(spry_vec_place(b, SPRY_HOST_ONLY));
  RETRY(spry_vec_place(b, SPRY_ANYWHERE));
  RETRY(spry_spmv(SPRY_OP_N, 1, A, x, 2, b));
  RETRY(spry_vec_axpby(1, x, 1, b));
  RETRY(spry_solver_create(A, "method=bicgstab rtol=1e-6", &solver));
  RETRY(spry_solve(solver, b, x, &report));
  RETRY(spry_spmv(SPRY_OP_N, 1, A, x, 0, b));
  const float *values;
  RETRY(spry_vec_view_f32(b, SPRY_ON_HOST, &values));
  CHECK(report.converged);
  for (int i = 0; i < 4; i++) CHECK(fabsf(values[i] - (float[]){2, 7, 12, 17}[i]) < 1e-4);
  spry_solver_destroy(solver);
  spry_vec_destroy(b);
  spry_vec_destroy(x);
  spry_mat_destroy(A);
  spry_mat_destroy(file);
}

TEST(S5_every_failure_is_an_error_that_loses_nothing) {
  const char *vector = temporary_file(".txt", "1\n2\n3\n4\n"), *file = temporary_file(".mtx", NULL);
  spry_mat *A;
  OK(spry_mat_read(ctx, "gen:poisson2d:2", SPRY_F64, SPRY_CSR, &A));
  OK(spry_mat_write(A, NULL, NULL, file));
  spry_mat_destroy(A);
  plant_faults();
  for (const char *const *matrix = (const char *[]){file, "gen:poisson2d:2", NULL}; *matrix;
       matrix++)
    FAIL_EACH_IN(read_multiply_and_solve(*matrix, vector));
}

/* With A = [2 0; 1 4], S = A A^T + A is [6 2; 3 21], and the solve gives ones. */
static void derive_and_solve(spry_format format) {
  spry_mat *A, *P, *S, *T;
  spry_vec *x, *y;
  double norm;
  RETRY(spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 2, 2, 3, SPRY_I32, 0, (int32_t[]){0, 1, 1},
                          (int32_t[]){0, 0, 1}, (double[]){2, 1, 4}, &A));
  RETRY(spry_mat_to_gpu(A));
  RETRY(spry_mat_reformat(A, format));
  RETRY(spry_spgemm(SPRY_OP_N, A, SPRY_OP_T, A, &P));
  RETRY(spry_mat_add(SPRY_OP_N, P, 1, SPRY_OP_N, A, &S));
  RETRY(spry_mat_transpose(SPRY_OP_T, S, &T));
  RETRY(spry_mat_scale(2, T));
  RETRY(spry_mat_norm(T, SPRY_NORM_ONE, &norm));
  RETRY(spry_vec_create(ctx, SPRY_F64, 2, &x));
  RETRY(spry_vec_create(ctx, SPRY_F64, 2, &y));
  RETRY(spry_mat_row_sums(SPRY_OP_T, A, x));
  RETRY(spry_trsv(SPRY_OP_T, 1, A, &(spry_triangle){.half = SPRY_LOWER}, x, 0, x));
  RETRY(spry_spmv(SPRY_OP_T, 1, T, x, 0, y));
  const double *values;
  RETRY(spry_vec_view_f64(y, SPRY_ON_HOST, &values));
  CHECK(norm == 48 && values[0] == 16 && values[1] == 48);
  spry_vec_destroy(y);
  spry_vec_destroy(x);
  for (spry_mat **each = (spry_mat *[]){T, S, P, A, NULL}; *each; each++) spry_mat_destroy(*each);
}

TEST(S5_failures_in_conversion_algebra_and_solves_lose_nothing) {
  plant_faults();
  const spry_format formats[] = {SPRY_CSC, SPRY_HYB, SPRY_HDIA};
  for (const spry_format *format = formats; format < formats + 3; format++)
    FAIL_EACH_IN(derive_and_solve(*format));
}

/* Each of these is the exact inverse of A = [0 2; 4 1], and then of 2 A. */
static void precondition(const char *options) {
  spry_mat *A, *M;
  spry_vec *r, *z;
  RETRY(spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSC, 2, 2, 3, SPRY_I32, 0, (int32_t[]){0, 1, 1},
                          (int32_t[]){1, 0, 1}, (double[]){2, 4, 1}, &A));
  RETRY(spry_precond_create(A, options, &M));
  RETRY(spry_mat_scale(2, A));
  RETRY(spry_precond_update(M));
  RETRY(spry_vec_create(ctx, SPRY_F64, 2, &r));
  RETRY(spry_vec_create(ctx, SPRY_F64, 2, &z));
  RETRY(spry_vec_fill(r, 16));
  RETRY(spry_spmv(SPRY_OP_T, 1, M, r, 0, z));
  const double *values;
  RETRY(spry_vec_view_f64(z, SPRY_ON_HOST, &values));
  CHECK(values[0] == 3 && values[1] == 2);
  spry_vec_destroy(z);
  spry_vec_destroy(r);
  spry_mat_destroy(M);
  spry_mat_destroy(A);
}

/* With no result yet, it leaves one. Else its own must be the same. */
static void cycle_on_new_values(const char *options, double *result) {
  spry_mat *A, *M;
  spry_vec *r, *z;
  RETRY(spry_mat_read(ctx, "gen:ragged:4", SPRY_F64, SPRY_CSR, &A));
  RETRY(spry_precond_create(A, options, &M));
  RETRY(spry_mat_scale(2, A));
  RETRY(spry_precond_update(M));
  RETRY(spry_vec_create(ctx, SPRY_F64, 64, &r));
  RETRY(spry_vec_create(ctx, SPRY_F64, 64, &z));
  RETRY(spry_vec_fill(r, 1));
  RETRY(spry_spmv(SPRY_OP_N, 1, M, r, 0, z));
  double norm;
  RETRY(spry_vec_norm2(z, &norm));
  if (*result == 0) *result = norm;
  CHECK(spry_precond_level_count(M) > 1 && fabs(norm - *result) < 1e-5 * norm);
  spry_vec_destroy(z);
  spry_vec_destroy(r);
  spry_mat_destroy(M);
  spry_mat_destroy(A);
}

TEST(S5_multigrid_survives_every_failure) {
  const char *const options[] = {"precond=amg coarsest=4", "precond=amg coarsest=4 single=1"};
  double results[2] = {0};
  for (int k = 0; k < 2; k++) cycle_on_new_values(options[k], &results[k]);
  plant_faults();
  for (int k = 0; k < 2; k++) FAIL_EACH_IN(cycle_on_new_values(options[k], &results[k]));
}

TEST(S5_failures_in_inverses_and_reordering_lose_nothing) {
  plant_faults();
  const char *const options[] = {"precond=block-jacobi", "precond=fsai matching=1 ordering=rcm"};
  for (int k = 0; k < 2; k++) FAIL_EACH_IN(precondition(options[k]));
}

/* CG fails on a panel of columns, and MINRES takes over. */
static void climb_the_ladder(void) {
  static double b[] = {1, 1, 1, 2, 1, 3, 1, 4};
  double x[8] = {0};
  spry_mat *A;
  spry_solver *solver;
  spry_report reports[2];
  const int32_t rows[] = {0, 1, 2, 3};
  const spry_block B = {.array = b, .rows = 4, .cols = 2, .order = SPRY_ROW_MAJOR};
  spry_block X = B;
  X.array = x;
  RETRY(spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 4, 4, 4, SPRY_I32, 0, rows, rows,
                          (double[]){1, -1, 2, -2}, &A));
  RETRY(spry_solver_create(A, NULL, &solver));
  RETRY(spry_solve_block(solver, &B, &X, reports));
  CHECK(reports[0].converged && reports[1].converged && fabs(x[7] + 2) < 1e-7);
  spry_solver_destroy(solver);
  spry_mat_destroy(A);
}

TEST(S5_failures_in_a_block_solve_that_changes_method_lose_nothing) {
  plant_faults();
  FAIL_EACH_IN(climb_the_ladder());
}

/* A = [2 0; 1 4] gains a column and an entry, and its copy is updated to [2 0 7; 4 4 0]. */
static void resize_and_update(spry_format format, const char *path) {
  static const int32_t i[] = {0, 1, 1}, j[] = {0, 0, 1};
  spry_mat *A, *B;
  spry_vec *rows, *columns, *news;
  double values[4];
  int64_t count;
  RETRY(spry_mat_from_coo(ctx, SPRY_F64, format, 2, 2, 3, SPRY_I32, 0, i, j, (double[]){2, 1, 4},
                          &A));
  RETRY(spry_mat_resize(A, 2, 4));
  RETRY(spry_mat_insert(A, 1, SPRY_I32, 0, i, (int32_t[]){2}, (double[]){7}));
  RETRY(spry_mat_resize(A, 2, 3));
  RETRY(spry_mat_clone(A, &B));
  RETRY(spry_mat_assemble(B, SPRY_REPEATS_REFUSE));
  RETRY(spry_vec_create(ctx, SPRY_I32, 1, &rows));
  RETRY(spry_vec_create(ctx, SPRY_I32, 1, &columns));
  RETRY(spry_vec_create(ctx, SPRY_F64, 1, &news));
  RETRY(spry_vec_fill(rows, 1));
  RETRY(spry_vec_fill(news, 2));
  RETRY(spry_mat_update_from(B, 0, rows, columns, news, SPRY_REPEATS_ADD, NULL));
  RETRY(spry_mat_update(B, 1, SPRY_I32, 0, i + 1, j, (double[]){1}, SPRY_REPEATS_ADD, NULL));
  RETRY(spry_mat_write_boeing(B, NULL, NULL, NULL, NULL, NULL, path));
  RETRY(spry_mat_entries(B, 0, 2, 4, SPRY_I32, 0, NULL, NULL, values, &count));
  CHECK(values[0] == 2 && values[1] == 7 && values[2] == 4 && values[3] == 4);
  spry_vec_destroy(rows);
  spry_vec_destroy(columns);
  spry_vec_destroy(news);
  spry_mat_destroy(A);
  spry_mat_destroy(B);
}

TEST(S5_failures_in_resizing_and_updating_lose_nothing) {
  const char *path = temporary_file(".rua", NULL);
  plant_faults();
  FOR_EACH_VARIANT (FORMATS) FAIL_EACH_IN(resize_and_update(variant.format, path));
}

TEST(the_memory_limit_holds) {
  use_options("memory_limit=1000");
  if (backend_is("host")) skip("the limit is on device memory");
  spry_vec *x = constant(200, 1);
  FAILS(SPRY_ERR_MEMORY, "1600 bytes are needed", spry_vec_scale(2, x));
  CHECK(spry_vec_state(x) == SPRY_HOST && *contents(x) == 1);
}

static bool fits_within(int64_t bytes) {
  char options[64];
  snprintf(options, sizeof options, "engine=native memory_limit=%ld", (long)bytes);
  use_options(options);
  spry_mat *A = read_mat("gen:poisson2d:10");
  spry_vec *ones = constant(100, 1), *b = constant(100, 0), *x = constant(100, 0);
  spry_solver *solver = NULL;
  spry_report report;
  spry_status status = spmv(1, A, ones, 0, b);
  if (status == SPRY_OK) status = spry_solver_create(A, NULL, &solver);
  if (status == SPRY_OK) status = spry_solve(own_solver(solver), b, x, &report);
  CHECK(status == SPRY_OK || status == SPRY_ERR_MEMORY);
  if (status == SPRY_OK) EXPECT_NEAR(x, 1e-6, 100, contents(ones));
  return status == SPRY_OK;
}

TEST(a_plan_gives_way_to_operands) {
  if (backend_is("host")) skip("the host backend has no plans");
  /* The matrix, three vectors, Jacobi, CG's four and its scalars. */
  const int64_t least = 460 * 12 + 101 * 4 + 8 * 800 + (int64_t)sizeof(spry_scalars);
  for (int64_t bytes = least - 6000; bytes < least + 8000; bytes += 500)
    CHECK_THAT(fits_within(bytes) == (bytes >= least), "with %ld bytes", (long)bytes);
}

TEST(a_call_that_can_never_fit_costs_the_matrix_nothing) {
  if (backend_is("host")) skip("the host backend has no plans");
  use_options("engine=native memory_limit=100000");
  spry_mat *A = read_mat("gen:poisson2d:10");
  spry_vec *ones = constant(100, 1);
  product(A, ones);
  const spry_block X = {constant(20000, 1), .rows = 100, .cols = 200};
  const spry_block Y = {constant(20000, 1), .rows = 100, .cols = 200};
  FAILS(SPRY_ERR_MEMORY, "out of memory", spry_spmm(SPRY_OP_N, 1, A, &X, 0, &Y));
  product(A, ones);
  CHECK(strcmp(spry_mat_plan(A), "none") != 0);
}

static void factorise_and_apply(const char *options) {
  spry_mat *A, *M;
  spry_vec *r, *z;
  RETRY(spry_mat_read(ctx, "gen:poisson2d:3", SPRY_F64, SPRY_CSC, &A));
  RETRY(spry_vec_create(ctx, SPRY_F64, 9, &r));
  RETRY(spry_vec_create(ctx, SPRY_F64, 9, &z));
  RETRY(spry_vec_fill(r, 1));
  RETRY(spry_precond_create(A, options, &M));
  RETRY(spry_mat_scale(0.5, A));
  RETRY(spry_precond_update(M));
  RETRY(spry_spmv(SPRY_OP_T, 1, M, r, 0, z));
  const double *values;
  RETRY(spry_vec_view_f64(z, SPRY_ON_HOST, &values));
  CHECK(fabs(values[4] - 2.25) < 1e-12);
  spry_vec_destroy(z);
  spry_vec_destroy(r);
  spry_mat_destroy(M);
  spry_mat_destroy(A);
}

TEST(S5_factors_survive_every_failure) {
  plant_faults();
  FAIL_EACH_IN(factorise_and_apply("precond=ic fill=9 sweeps=9"));
  FAIL_EACH_IN(factorise_and_apply("precond=ilut drop=0"));
}
