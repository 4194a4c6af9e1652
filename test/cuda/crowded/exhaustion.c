/* The GPU is filled until CUDA's own allocator fails, and then emptied a piece at a time until
 * the call fits. It is here because it needs CUDA's headers. */
#include "support/fixture.h"

#include <cuda_runtime_api.h>
#include <unistd.h>

enum { SIDE = 1200, ROWS = SIDE * SIDE, MOST_BLOCKS = 1024, PIECES = 128, PIECE_BYTES = 32 << 20 };

/* The pieces come first, and the rest fills what they leave. */
static void *ballast[MOST_BLOCKS];
static int blocks;

static bool take(size_t bytes) {
  CHECK(blocks < MOST_BLOCKS);
  const cudaError_t error = cudaMalloc(&ballast[blocks], bytes);
  CHECK(error == cudaSuccess || error == cudaErrorMemoryAllocation);
  if (error != cudaSuccess) cudaGetLastError();
  blocks += error == cudaSuccess;
  return error == cudaSuccess;
}

static void give_back(int block) {
  cudaFree(ballast[block]);
  ballast[block] = NULL;
}

static void empty_gpu(void *unused) {
  (void)unused;
  while (blocks > 0) give_back(--blocks);
}

static void fill_gpu(void) {
  size_t free_bytes, total_bytes;
  OK(spry_context_wait(ctx));
  CHECK(cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess);
  own(NULL, empty_gpu);
  while (blocks < PIECES && take(PIECE_BYTES)) continue;
  for (size_t bytes = free_bytes / 2; bytes >= 1 << 20;)
    if (!take(bytes)) bytes /= 2;
}

static spry_mat *A;
static spry_vec *x, *y;

/* x is only on the device, where a failure could spoil it, and the others only on the host. */
static void make_operands(void) {
  char source[32];
  double *values;
  use_options("");
  snprintf(source, sizeof source, "gen:poisson2d:%d", SIDE);
  A = read_mat(source);
  OK(spry_vec_create(ctx, SPRY_F64, ROWS, &x));
  OK(spry_vec_fill(own_vec(x), 1));
  OK(spry_vec_create(ctx, SPRY_F64, ROWS, &y));
  OK(spry_vec_overwrite_f64(own_vec(y), SPRY_ON_HOST, &values));
  for (int i = 0; i < ROWS; i++) values[i] = 2;
  OK(spry_vec_release(y));
}

static spry_status multiply(void) { return spry_spmv(SPRY_OP_T, 2, A, x, 3, y); }

static spry_status substitute(void) {
  return spry_trsv(SPRY_OP_N, 1, A, &(spry_triangle){.half = SPRY_LOWER}, x, 0, y);
}

static spry_status square(void) {
  spry_mat *S;
  spry_status status = spry_mat_to_gpu(A);
  if (status == SPRY_OK) status = spry_spgemm(SPRY_OP_N, A, SPRY_OP_N, A, &S);
  if (status != SPRY_OK) return status;
  status = spry_mat_diagonal(S, y);
  spry_mat_destroy(S);
  return status;
}

static spry_status solve_with(const char *options) {
  spry_solver *solver;
  spry_status status = spry_solver_create(A, options, &solver);
  if (status != SPRY_OK) return status;
  status = spry_solve(solver, x, y, &(spry_report){0});
  spry_solver_destroy(solver);
  return status;
}

/* With no tolerance there is no search for the best x, which may find no room once x has moved. */
static spry_status solve_with_ilu(void) {
  return solve_with("method=cg precond=ilu rtol=0 maxit=10");
}
static spry_status solve_with_amg(void) {
  return solve_with("method=cg precond=amg rtol=0 maxit=10");
}

static double *stored(spry_vec *v, double *values) {
  OK(spry_vec_store(v, 0, ROWS, values));
  return values;
}

static void expect_all(const double *values, double value) {
  for (int i = 0; i < ROWS; i++) CHECK_THAT(values[i] == value, "element %d has changed", i);
}

static void expect_operands_intact(double *room) {
  expect_all(stored(x, room), 1);
  expect_all(stored(y, room), 2);
  spry_pattern pattern;
  const double *values;
  OK(spry_mat_pattern(A, SPRY_ON_HOST, &pattern));
  OK(spry_mat_view_f64(A, SPRY_ON_HOST, &values));
  CHECK(pattern.offsets[ROWS] == 5 * ROWS - 4 * SIDE);
  for (int i = 0; i < ROWS; i++)
    for (int32_t k = pattern.offsets[i]; k < pattern.offsets[i + 1]; k++)
      CHECK(values[k] == (pattern.columns[k] == i ? 4 : -1));
  OK(spry_mat_release(A));
}

/* The run with room also loads the kernels, which takes device memory outside the pool. */
static void exhaust(spry_status (*call)(void)) {
  if (!backend_is("cuda")) skip("this test is for the cuda backend");
  double *wanted = scratch(ROWS, sizeof *wanted), *got = scratch(ROWS, sizeof *got), largest = 0;
  const owned *bottom = latest_owned();
  make_operands();
  OK(call());
  stored(y, wanted);
  destroy_down_to(bottom);

  make_operands();
  fill_gpu();
  int freed = 0;
  for (spry_status status; (status = call()) != SPRY_OK; give_back(freed++)) {
    note("with %d blocks given back", freed);
    CHECK_THAT(status == SPRY_ERR_MEMORY && freed < blocks, "%s", spry_last_error());
    expect_operands_intact(got);
  }
  CHECK_THAT(freed > 0, "the call found room on a full GPU");
  printf("  (it fitted after %d failures)\n", freed);
  stored(y, got);
  for (int i = 0; i < ROWS; i++) largest = fmax(largest, fabs(wanted[i]));
  for (int i = 0; i < ROWS; i++) CHECK(fabs(got[i] - wanted[i]) <= 1e-6 * largest);
}

TEST(a_full_gpu_fails_an_spmv_until_there_is_room) { exhaust(multiply); }
TEST(a_full_gpu_fails_a_triangular_solve_until_there_is_room) { exhaust(substitute); }
TEST(a_full_gpu_fails_an_spgemm_until_there_is_room) { exhaust(square); }
TEST(a_full_gpu_fails_ilu_until_there_is_room) { exhaust(solve_with_ilu); }
TEST(a_full_gpu_fails_multigrid_until_there_is_room) { exhaust(solve_with_amg); }

static int64_t free_megabytes(void) {
  size_t free_bytes, total_bytes;
  CHECK(cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess);
  return (int64_t)(free_bytes >> 20);
}

TEST(memory_that_is_long_unused_goes_back_with_no_further_call) {
  if (!backend_is("cuda")) skip("this test is for the cuda backend");
  spry_vec *kept = constant(1000, 1), *large;
  OK(spry_vec_scale(2, kept));
  const int64_t before = free_megabytes();
  for (int round = 0; round < 2; round++) {
    OK(spry_vec_create(ctx, SPRY_F64, 1 << 28, &large));
    OK(spry_vec_fill(large, 1));
    spry_vec_destroy(large);
    CHECK(before - free_megabytes() > 1900); /* for the next object */
    for (int second = 0; second < 30 && before - free_megabytes() > 200; second++) sleep(1);
    CHECK(before - free_megabytes() <= 200);
  }
  EXPECT_NEAR(kept, 0, 1000, contents(constant(1000, 2)));
}
