/* The manual's fragments that call CUDA. With no GPU, they are only compiled and linked. */
#include <assert.h>
#include <cuda_runtime.h>
#include <cusparse.h>
#include <spry.h>
#include <stdio.h>

enum { n = 2, nnz = 3 };

static cudaStream_t stream;
static void *d_offsets, *d_columns, *d_values, *d_x, *d_y;
static spry_vec *u;

static void *on_device(const void *array, size_t bytes) {
  void *copy;
  cudaMalloc(&copy, bytes);
  cudaMemcpy(copy, array, bytes, cudaMemcpyHostToDevice);
  return copy;
}

/* Then clears y, for the next fragment. */
static void expect_product(double times) {
  double y[n];
  assert(cudaMemcpy(y, d_y, sizeof y, cudaMemcpyDeviceToHost) == cudaSuccess);
  assert(y[0] == 21 * times && y[1] == 30 * times);
  cudaMemset(d_y, 0, sizeof y);
}

static void in_cusparse(void) {
#include "fragments/cusparse.cuda"
  expect_product(1);
  cudaFree(buffer);
  cusparseDestroyDnVec(y), cusparseDestroyDnVec(x);
  cusparseDestroySpMat(A);
  cusparseDestroy(handle);
}

static void step(void) { spry_vec_scale(2, u); }

static void in_spry_and_then_in_a_graph(void) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
#include "fragments/cusparse.c"
  u = y;
#include "fragments/embedding-graph-capture.cuda"
  expect_product(4); /* the warm-up and the replay each doubled it */
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  spry_vec_destroy(y), spry_vec_destroy(x);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
}

int main(void) {
  int64_t gpus = 0;
  spry_gpu_count(&gpus);
  if (gpus == 0) return 0;

  cudaStreamCreate(&stream);
  d_offsets = on_device((int32_t[]){0, 2, 3}, (n + 1) * sizeof(int32_t));
  d_columns = on_device((int32_t[]){0, 1, 1}, nnz * sizeof(int32_t));
  d_values = on_device((double[]){1, 2, 3}, nnz * sizeof(double));
  d_x = on_device((double[]){1, 10}, n * sizeof(double));
  d_y = on_device((double[]){0, 0}, n * sizeof(double));
  in_cusparse();
  in_spry_and_then_in_a_graph();
  fputs(spry_last_error(), stderr);
  return *spry_last_error() != '\0';
}
