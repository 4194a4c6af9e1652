/* The baseline on a GPU: cuSPARSE and cuBLAS called directly, with preprocessing. */
#include "bench.h"

#define DISABLE_CUSPARSE_DEPRECATED
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <stdlib.h>

#define CALL(call)                                                                  \
  do {                                                                              \
    const int status_ = (int)(call);                                                \
    if (status_ != 0)                                                               \
      fail(EXIT_FAULT, "the baseline failed with status %d in %s", status_, #call); \
  } while (0)

enum { GIVEN, RESULT, R, P, AP, VECTORS };
enum { MAX_ARRAYS = 16 };

/* Any of the four floating types, with its real part first. */
typedef union {
  cuComplex single;
  cuDoubleComplex wide;
} scalar;

typedef struct {
  cusparseSpMatDescr_t matrix;
  cusparseSpMVAlg_t algorithm;
  scalar beta;
  void *workspace;
} part;

typedef struct {
  cudaStream_t stream;
  cusparseHandle_t sparse;
  cublasHandle_t blas;
  cudaDataType type;
  bool is_single, is_complex;
  size_t value_bytes;
  int rows;
  part parts[2]; /* sliced ELL, CSR, or both */
  int part_count;
  cusparseDnVecDescr_t x, y;
  void *vectors[VECTORS], *arrays[MAX_ARRAYS];
  int array_count;
} state;

static scalar scalar_of(const state *s, double value) {
  return s->is_single ? (scalar){.single = {(float)value, 0}} : (scalar){.wide = {value, 0}};
}

static void *upload(state *s, const void *values, size_t bytes) {
  void **array = &s->arrays[s->array_count++];
  CALL(cudaMalloc(array, bytes));
  if (values) CALL(cudaMemcpy(*array, values, bytes, cudaMemcpyHostToDevice));
  return *array;
}

static void add_part(state *s, cusparseSpMatDescr_t matrix, cusparseSpMVAlg_t algorithm) {
  const scalar one = scalar_of(s, 1);
  part *p = &s->parts[s->part_count];
  *p = (part){matrix, algorithm, scalar_of(s, s->part_count > 0), NULL};
  s->part_count++;
  size_t bytes = 0;
  CALL(cusparseSpMV_bufferSize(s->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, s->x,
                               &p->beta, s->y, s->type, algorithm, &bytes));
  p->workspace = upload(s, NULL, bytes);
#if CUDART_VERSION >= 12040
  CALL(cusparseSpMV_preprocess(s->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, s->x,
                               &p->beta, s->y, s->type, algorithm, p->workspace));
#endif
}

static void add_matrix(state *s, spry_mat *A, cusparseSpMVAlg_t csr_algorithm) {
  spry_pattern pattern;
  const void *host_values;
  check(spry_mat_pattern(A, SPRY_ON_HOST, &pattern));
  check(spry_mat_view(A, SPRY_ON_HOST, &host_values));
  int32_t *columns = upload(s, pattern.columns, (size_t)pattern.slots * sizeof(int32_t));
  char *values = upload(s, host_values, (size_t)pattern.slots * s->value_bytes);
  check(spry_mat_release(A));

  const cusparseIndexType_t index = CUSPARSE_INDEX_32I;
  const int64_t ell_slots = pattern.width * pattern.pitch, tail = pattern.slots - ell_slots;
  cusparseSpMatDescr_t matrix;
#if CUDART_VERSION >= 12010
  if (ell_slots > 0) {
    const int32_t bounds[] = {0, (int32_t)ell_slots};
    CALL(cusparseCreateSlicedEll(&matrix, s->rows, spry_mat_cols(A), spry_mat_nnz(A) - tail,
                                 ell_slots, pattern.pitch, upload(s, bounds, sizeof bounds),
                                 columns, values, index, index, CUSPARSE_INDEX_BASE_ZERO, s->type));
    add_part(s, matrix, CUSPARSE_SPMV_SELL_ALG1);
  }
#endif
  if (tail > 0) {
    void *offsets = upload(s, pattern.offsets, ((size_t)s->rows + 1) * sizeof(int32_t));
    CALL(cusparseCreateCsr(&matrix, s->rows, spry_mat_cols(A), tail, offsets, columns + ell_slots,
                           values + (size_t)ell_slots * s->value_bytes, index, index,
                           CUSPARSE_INDEX_BASE_ZERO, s->type));
    add_part(s, matrix, csr_algorithm);
  }
}

static void *open_state(spry_context *ctx, spry_mat *A, spry_vec *given, int variant) {
  static const cudaDataType types[] = {[SPRY_F32] = CUDA_R_32F,
                                       [SPRY_F64] = CUDA_R_64F,
                                       [SPRY_C32] = CUDA_C_32F,
                                       [SPRY_C64] = CUDA_C_64F};
  const spry_type type = spry_mat_type(A);
  state *s = malloc(sizeof *s);
  if (!s) fail(EXIT_FAULT, "out of host memory");
  *s = (state){.stream = spry_context_stream(ctx),
               .type = types[type],
               .is_single = type == SPRY_F32 || type == SPRY_C32,
               .is_complex = type == SPRY_C32 || type == SPRY_C64,
               .value_bytes = (size_t)spry_type_size(type),
               .rows = (int)spry_mat_rows(A)};
  CALL(cusparseCreate(&s->sparse));
  CALL(cusparseSetStream(s->sparse, s->stream));
  CALL(cublasCreate(&s->blas));
  CALL(cublasSetStream(s->blas, s->stream));

  const void *values;
  check(spry_vec_view(given, SPRY_ON_HOST, &values));
  s->vectors[GIVEN] = upload(s, values, (size_t)spry_vec_size(given) * s->value_bytes);
  check(spry_vec_release(given));
  for (int j = RESULT; j < VECTORS; j++)
    s->vectors[j] = upload(s, NULL, (size_t)s->rows * s->value_bytes);
  CALL(cusparseCreateDnVec(&s->x, spry_mat_cols(A), s->vectors[GIVEN], s->type));
  CALL(cusparseCreateDnVec(&s->y, s->rows, s->vectors[RESULT], s->type));
  add_matrix(s, A, variant == 0 ? CUSPARSE_SPMV_CSR_ALG1 : CUSPARSE_SPMV_CSR_ALG2);
  return s;
}

static void multiply(const state *s, int x, int y) {
  const scalar one = scalar_of(s, 1);
  CALL(cusparseDnVecSetValues(s->x, s->vectors[x]));
  CALL(cusparseDnVecSetValues(s->y, s->vectors[y]));
  for (const part *p = s->parts; p < s->parts + s->part_count; p++)
    CALL(cusparseSpMV(s->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, p->matrix, s->x, &p->beta,
                      s->y, s->type, p->algorithm, p->workspace));
}

static void spmv(void *s) { multiply(s, GIVEN, RESULT); }

/* The real part, which is all there is in CG on a Hermitian matrix. */
static double dot(const state *s, int x, int y) {
  scalar sum = scalar_of(s, 0);
  CALL((s->is_complex ? cublasDotcEx : cublasDotEx)(s->blas, s->rows, s->vectors[x], s->type, 1,
                                                    s->vectors[y], s->type, 1, &sum, s->type,
                                                    s->type));
  return s->is_single ? sum.single.x : sum.wide.x;
}

static void axpy(const state *s, double alpha, int x, int y) {
  const scalar factor = scalar_of(s, alpha);
  CALL(cublasAxpyEx(s->blas, s->rows, &factor, s->type, s->vectors[x], s->type, 1, s->vectors[y],
                    s->type, 1, s->type));
}

static int64_t cg(void *data, int64_t limit) {
  const state *s = data;
  const size_t bytes = (size_t)s->rows * s->value_bytes;
  CALL(cudaMemsetAsync(s->vectors[RESULT], 0, bytes, s->stream));
  for (int j = R; j <= P; j++)
    CALL(cudaMemcpyAsync(s->vectors[j], s->vectors[GIVEN], bytes, cudaMemcpyDeviceToDevice,
                         s->stream));
  double rho = dot(s, R, R);
  int64_t iterations = 0;
  for (; iterations < limit && rho > 0; iterations++) {
    multiply(s, P, AP);
    const double alpha = rho / dot(s, P, AP), previous = rho;
    axpy(s, alpha, P, RESULT);
    axpy(s, -alpha, AP, R);
    rho = dot(s, R, R);
    const scalar beta = scalar_of(s, rho / previous);
    CALL(cublasScalEx(s->blas, s->rows, &beta, s->type, s->vectors[P], s->type, 1, s->type));
    axpy(s, 1, R, P);
  }
  return iterations;
}

static void fetch(void *data, void *result) {
  const state *s = data;
  CALL(cudaMemcpy(result, s->vectors[RESULT], (size_t)s->rows * s->value_bytes,
                  cudaMemcpyDeviceToHost));
}

static void close_state(void *data) {
  state *s = data;
  for (int j = 0; j < s->part_count; j++) CALL(cusparseDestroySpMat(s->parts[j].matrix));
  CALL(cusparseDestroyDnVec(s->x));
  CALL(cusparseDestroyDnVec(s->y));
  for (int j = 0; j < s->array_count; j++) CALL(cudaFree(s->arrays[j]));
  CALL(cusparseDestroy(s->sparse));
  CALL(cublasDestroy(s->blas));
  free(s);
}

static double seconds(spry_context *ctx, void (*run)(void *), void *data) {
  cudaEvent_t start, stop;
  float milliseconds = 0;
  CALL(cudaEventCreate(&start));
  CALL(cudaEventCreate(&stop));
  CALL(cudaEventRecord(start, spry_context_stream(ctx)));
  run(data);
  CALL(cudaEventRecord(stop, spry_context_stream(ctx)));
  CALL(cudaEventSynchronize(stop));
  CALL(cudaEventElapsedTime(&milliseconds, start, stop));
  CALL(cudaEventDestroy(start));
  CALL(cudaEventDestroy(stop));
  return 1e-3 * milliseconds;
}

enum { COPY_BYTES = 1 << 30, COPIES = 10 };

static void copy_halves(void *array) {
  for (int i = 0; i < COPIES; i++)
    CALL(cudaMemcpyAsync(array, (char *)array + COPY_BYTES, COPY_BYTES, cudaMemcpyDeviceToDevice,
                         0));
}

static double copy_rate(spry_context *ctx) {
  void *array;
  CALL(cudaMalloc(&array, 2 * (size_t)COPY_BYTES));
  copy_halves(array);
  const double rate = 2.0 * COPY_BYTES * COPIES / seconds(ctx, copy_halves, array);
  CALL(cudaFree(array));
  return rate;
}

const baseline cusparse_baseline = {2,           {"cuSPARSE CSR_ALG1", "cuSPARSE CSR_ALG2"},
                                    open_state,  spmv,
                                    cg,          fetch,
                                    close_state, seconds,
                                    copy_rate};
