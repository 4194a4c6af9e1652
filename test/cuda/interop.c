/* Tests of living beside a program's own CUDA calls. They are here because they need its headers.
 */
#include "support/fixture.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#define CUDA_OK(call) CHECK((call) == cudaSuccess)

static void need_gpu(void) {
  if (!backend_is("cuda")) skip("this test is for the cuda backend");
}

TEST(work_on_the_default_stream_is_ordered_with_ours) {
  need_gpu();
  spry_vec *x = constant(1 << 20, 1);
  const double *values;
  double last;
  for (int i = 0; i < 20; i++) OK(spry_vec_scale(2, x));
  OK(spry_vec_view_f64(x, SPRY_ON_DEVICE, &values));
  CUDA_OK(cudaMemcpy(&last, values + (1 << 20) - 1, sizeof last, cudaMemcpyDeviceToHost));
  CHECK(last == 1 << 20);
}

TEST(a_warm_spmv_can_be_captured) {
  need_gpu();
  spry_mat *A = MAT(3, 1, 0, 2, 0, 0, 0, 3, 4, 5);
  spry_vec *x = VEC(1, 2, 3), *y = product(A, x);
  cudaStream_t stream = spry_context_stream(ctx);
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(spmv(1, A, x, 0, y));
  CUDA_OK(cudaStreamEndCapture(stream, &graph));
  CUDA_OK(cudaGraphInstantiate(&executable, graph, 0));
  for (int factor = 2; factor <= 4; factor *= 2) {
    OK(spry_vec_scale(2, x));
    CUDA_OK(cudaGraphLaunch(executable, stream));
    OK(spry_vec_set_dev(y));
    EXPECT(y, 7 * factor, 0, 26 * factor);
  }
  CUDA_OK(cudaGraphExecDestroy(executable));
  CUDA_OK(cudaGraphDestroy(graph));
}

/* y = A^T A^-1 x, on one column and on three. */
static void solve_and_multiply(spry_mat *A, spry_vec *x, spry_vec *between, spry_vec *y) {
  const int64_t n = spry_mat_rows(A), cols = spry_vec_size(x) / n;
  const spry_block X = {x, .rows = n, .cols = cols}, Y = {y, .rows = n, .cols = cols};
  const spry_block W = {between, .rows = n, .cols = cols};
  OK(spry_trsm(SPRY_OP_N, 1, A, &(spry_triangle){.half = SPRY_LOWER}, &X, 0, &W));
  OK(spry_spmm(SPRY_OP_T, 1, A, &W, 0, &Y));
}

TEST(warm_solves_and_spmm_can_be_captured) {
  need_gpu();
  seed(61);
  FOR_EACH_VARIANT (FORMATS)
    for (int cols = 1; cols <= 3; cols += 2) {
      spry_mat *A = read_mat("gen:star7:8");
      const int64_t size = spry_mat_rows(A) * cols;
      spry_vec *x = vec(size, random_values(size)), *between = constant(size, 0),
               *y = constant(size, 0);
      solve_and_multiply(A, x, between, y);
      number *wanted = contents(y);
      cudaStream_t stream = spry_context_stream(ctx);
      cudaGraph_t graph;
      cudaGraphExec_t executable;
      CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
      solve_and_multiply(A, x, between, y);
      CUDA_OK(cudaStreamEndCapture(stream, &graph));
      CUDA_OK(cudaGraphInstantiate(&executable, graph, 0));
      for (int round = 0; round < 2; round++) {
        OK(spry_vec_scale(2, x));
        CUDA_OK(cudaGraphLaunch(executable, stream));
        OK(spry_vec_set_dev(y));
        for (int64_t i = 0; i < size; i++) wanted[i] *= 2;
        EXPECT_NEAR(y, 1e-12, size, wanted);
      }
      CUDA_OK(cudaGraphExecDestroy(executable));
      CUDA_OK(cudaGraphDestroy(graph));
    }
}

TEST(a_change_to_a_matrix_cannot_be_captured) {
  need_gpu();
  spry_mat *A = MAT(1, 2);
  cudaGraph_t graph;
  product(A, VEC(3));
  CUDA_OK(cudaStreamBeginCapture(spry_context_stream(ctx), cudaStreamCaptureModeGlobal));
  const spry_status status = spry_mat_scale(2, A);
  CUDA_OK(cudaStreamEndCapture(spry_context_stream(ctx), &graph));
  CUDA_OK(cudaGraphDestroy(graph));
  FAILS(SPRY_ERR_ACCESS, "a change to a matrix", status);
  EXPECT(product(A, VEC(3)), 6);
}

static void expect_refused_in_capture(spry_mat *A, spry_vec *x, spry_vec *y) {
  cudaGraph_t graph;
  CUDA_OK(cudaStreamBeginCapture(spry_context_stream(ctx), cudaStreamCaptureModeGlobal));
  const spry_status status = spmv(1, A, x, 0, y);
  CUDA_OK(cudaStreamEndCapture(spry_context_stream(ctx), &graph));
  CUDA_OK(cudaGraphDestroy(graph));
  FAILS(SPRY_ERR_ACCESS, "warmed up", status);
  OK(spmv(1, A, x, 0, y));
}

TEST(a_first_use_in_a_capture_is_an_error) {
  need_gpu();
  spry_mat *A = MAT(1, 2);
  spry_vec *x = VEC(3), *y = VEC(0);
  expect_refused_in_capture(A, x, VEC(0));
  expect_refused_in_capture(A, x, y);
  void *values;
  OK(spry_mat_edit(A, SPRY_ON_DEVICE, &values));
  poke(SPRY_ON_DEVICE, NUMBERS(5), values);
  OK(spry_mat_release(A));
  expect_refused_in_capture(A, x, y);
  EXPECT(y, 15);
}

TEST(a_pending_cuda_error_is_not_taken_for_ours) {
  need_gpu();
  int count, current;
  CUDA_OK(cudaGetDeviceCount(&count));
  CUDA_OK(cudaSetDevice(count - 1));
  spry_mat *A = MAT(1, 2);
  spry_vec *x = VEC(3), *y = VEC(0);
  CHECK(cudaSetDevice(count) != cudaSuccess);
  OK(spmv(1, A, x, 0, y));
  EXPECT(y, 6);
  CUDA_OK(cudaGetDevice(&current));
  CHECK(current == count - 1);
  spry_context *other;
  FAILS(SPRY_ERR_ARGUMENT, "the visible GPUs are", spry_context_create("device=1023", &other));
}

/* One stream serves every test, since it must outlive their contexts. */
static cudaStream_t enter_own_stream(const char *options) {
  static cudaStream_t stream;
  spry_context *fresh;
  if (!stream) CUDA_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  OK(spry_context_create_on_stream(options, stream, &fresh));
  spry_context_destroy(ctx);
  ctx = fresh;
  CHECK(spry_context_stream(ctx) == stream);
  return stream;
}

static void free_on_device(void *array) { cudaFree(array); }

static void linger(void *unused) {
  (void)unused;
  nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
}

TEST(the_callers_stream_orders_their_work_and_ours) {
  need_gpu();
  cudaStream_t stream = enter_own_stream("");
  double *array, *pinned;
  spry_vec *x;
  CUDA_OK(cudaMalloc((void **)&array, 2 * sizeof *array));
  own(array, free_on_device);
  OK(spry_pinned_allocate(ctx, 2 * sizeof *pinned, (void **)&pinned));
  own(pinned, spry_pinned_free);
  OK(spry_vec_wrap(ctx, SPRY_F64, 2, SPRY_ON_DEVICE, array, &x));
  OK(spry_vec_fill(own_vec(x), 9));

  CUDA_OK(cudaLaunchHostFunc(stream, linger, NULL));
  CUDA_OK(cudaMemsetAsync(array, 0, 2 * sizeof *array, stream));
  *pinned = 3;
  OK(spry_vec_load(pinned, 1, 1, x));
  *pinned = 4;
  CUDA_OK(cudaLaunchHostFunc(stream, linger, NULL));
  OK(spry_vec_scale(2, x));
  EXPECT(x, 0, 6);

  FAILS(SPRY_ERR_ARGUMENT, "in device memory",
        spry_vec_wrap(ctx, SPRY_F64, 2, SPRY_ON_HOST, array, &x));
  FAILS(SPRY_ERR_ARGUMENT, "in host memory",
        spry_vec_wrap(ctx, SPRY_F64, 1, SPRY_ON_DEVICE, &(double){0}, &x));
}

static atomic_bool gate_is_open;

/* Holds a stream up until the test lets it go, or for some seconds if the test is stuck. */
static void gate(void *unused) {
  for (int i = 0; i < 100 && !gate_is_open; i++) linger(unused);
}

TEST(waiting_for_a_store_does_not_wait_for_later_work) {
  need_gpu();
  use_options("profile=0 verify=0");
  cudaStream_t stream = spry_context_stream(ctx);
  spry_vec *x = VEC(1, 2);
  double *pinned;
  spry_ticket ticket;
  OK(spry_pinned_allocate(ctx, 2 * sizeof *pinned, (void **)&pinned));
  own(pinned, spry_pinned_free);
  OK(spry_vec_scale(2, x));
  OK(spry_vec_store_async(x, 0, 2, pinned, &ticket));
  OK(spry_vec_scale(2, x));
  gate_is_open = false;
  CUDA_OK(cudaLaunchHostFunc(stream, gate, NULL));
  OK(spry_context_wait_for(ctx, ticket));
  const bool still_busy = cudaStreamQuery(stream) == cudaErrorNotReady;
  gate_is_open = true;
  CHECK(still_busy && pinned[0] == 2 && pinned[1] == 4);
  EXPECT(x, 4, 8);
}

/* x = 2 x reversed + 1 */
static void vector_step(spry_vec *reversal, spry_vec *x, spry_vec *y) {
  OK(spry_vec_gather(0, reversal, x, y));
  OK(spry_vec_fill(x, 1));
  OK(spry_vec_multiply(x, y, y));
  OK(spry_vec_axpby(2, y, 1, x));
  OK(spry_vec_scatter(0, reversal, x, y));
}

TEST(warm_vector_operations_are_captured_and_the_rest_refused) {
  need_gpu();
  static const char *const options[] = {"", "profile=1", "verify=1"};
  for (int i = 0; i < 3; i++) {
    cudaStream_t stream = enter_own_stream(options[i]);
    variant.type = SPRY_I32;
    spry_vec *reversal = VEC(1, 0), *unchecked = VEC(0, 1);
    variant.type = SPRY_F64;
    spry_vec *x = VEC(1, 2), *y = VEC(0, 0);
    OK(spry_vec_to_gpu(unchecked));
    vector_step(reversal, x, y);

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    double number_back;
    spry_ticket ticket;
    CUDA_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    FAILS(SPRY_ERR_ACCESS, "returns a number", spry_vec_dot(x, y, &number_back));
    FAILS(SPRY_ERR_ACCESS, "returns a number", spry_vec_norm_inf(x, &number_back));
    FAILS(SPRY_ERR_ACCESS, "a transfer", spry_vec_from_gpu(x));
    FAILS(SPRY_ERR_ACCESS, "a transfer", spry_vec_store_async(x, 0, 1, &number_back, &ticket));
    FAILS(SPRY_ERR_ACCESS, "warmed up", spry_vec_gather(0, unchecked, x, y));
    FAILS(SPRY_ERR_ACCESS, "a wait", spry_context_wait(ctx));
    vector_step(reversal, x, y);
    CUDA_OK(cudaStreamEndCapture(stream, &graph));
    CUDA_OK(cudaGraphInstantiate(&executable, graph, 0));
    EXPECT(x, 5, 3);
    for (int replay = 0; replay < 2; replay++) CUDA_OK(cudaGraphLaunch(executable, stream));
    OK(spry_vec_set_dev(x));
    EXPECT(x, 23, 15);
    CUDA_OK(cudaGraphExecDestroy(executable));
    CUDA_OK(cudaGraphDestroy(graph));
  }
}

typedef struct {
  bool opens_contexts;
  atomic_bool stops;
  atomic_int rounds, failures;
} neighbour;

static bool use_cublas_once(void) {
  spry_context *other = NULL;
  spry_vec *x = NULL;
  const bool works = !spry_context_create("backend=cuda engine=cusparse", &other) &&
                     !spry_vec_create(other, SPRY_F64, 1000, &x) &&
                     !spry_vec_dot(x, x, &(double){0});
  spry_vec_destroy(x);
  spry_context_destroy(other);
  return works;
}

static void *wait_for_whole_device(void *data) {
  for (neighbour *n = data; !n->stops; n->rounds++)
    n->failures += n->opens_contexts ? !use_cublas_once() : cudaDeviceSynchronize() != cudaSuccess;
  return NULL;
}

/* Each new solver captures its graphs again. */
TEST(a_solve_and_another_threads_device_wide_waits_leave_each_other_alone) {
  need_gpu();
  spry_mat *A = read_mat("gen:poisson2d:100");
  spry_vec *b = constant(10000, 1), *x = constant(10000, 0);
  for (int mode = 0; mode < 2; mode++) {
    neighbour n = {.opens_contexts = mode};
    pthread_t thread;
    int failures = 0;
    CHECK(pthread_create(&thread, NULL, wait_for_whole_device, &n) == 0);
    for (int solves = 0; solves < 20 || n.rounds < 20; solves++) {
      spry_solver *solver = NULL;
      failures += spry_vec_fill(x, 0) || spry_solver_create(A, "method=gmres maxit=120", &solver) ||
                  spry_solve(solver, b, x, &(spry_report){0});
      spry_solver_destroy(solver);
    }
    n.stops = true;
    pthread_join(thread, NULL);
    CHECK_THAT(failures == 0 && n.failures == 0, "%d and %d failures; %s", failures, n.failures,
               spry_last_error());
  }
  CHECK((counters().replays > 0) == replays_graphs());
}

TEST(the_callers_own_driver_context_stays_current) {
  need_gpu();
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *own_context, *current;
  CHECK(driver);
  int (*create)(void **, unsigned, int) = dlsym(driver, "cuCtxCreate_v2");
  int (*get_current)(void **) = dlsym(driver, "cuCtxGetCurrent");
  int (*destroy)(void *) = dlsym(driver, "cuCtxDestroy_v2");
  CHECK(create(&own_context, 0, 0) == 0);
  use_options("");
  EXPECT(product(MAT(1, 2), VEC(3)), 6);
  CHECK(get_current(&current) == 0 && current == own_context && destroy(own_context) == 0);
  dlclose(driver);
}
