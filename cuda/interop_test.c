/* Tests of living beside a program's own CUDA calls. They are here because they need its headers.
 */
#include "../test/fixture.h"

#include <cuda_runtime_api.h>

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

TEST(S6_a_warm_product_can_be_captured) {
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

static void expect_refused_in_capture(spry_mat *A, spry_vec *x, spry_vec *y) {
  cudaGraph_t graph;
  CUDA_OK(cudaStreamBeginCapture(spry_context_stream(ctx), cudaStreamCaptureModeGlobal));
  const spry_status status = spmv(1, A, x, 0, y);
  CUDA_OK(cudaStreamEndCapture(spry_context_stream(ctx), &graph));
  CUDA_OK(cudaGraphDestroy(graph));
  FAILS(SPRY_ERR_ACCESS, "warmed up", status);
  OK(spmv(1, A, x, 0, y));
}

TEST(S6_a_first_use_in_a_capture_is_an_error) {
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

TEST(S9_a_pending_cuda_error_is_not_taken_for_ours) {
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
