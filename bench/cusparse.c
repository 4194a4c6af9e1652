/* The baseline on a GPU: cuSPARSE and cuBLAS called directly, with preprocessing. It borrows the
 * device arrays of the task's matrix and vectors, so both sides work on the same kind of memory. */
#include "bench.h"

#define DISABLE_CUSPARSE_DEPRECATED
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <math.h>

#define CALL(call)                                                                  \
  do {                                                                              \
    const int status_ = (int)(call);                                                \
    if (status_ != 0)                                                               \
      fail(EXIT_FAULT, "the baseline failed with status %d in %s", status_, #call); \
  } while (0)

#define PLAIN CUSPARSE_OPERATION_NON_TRANSPOSE

enum { X, Y, R, P, AP, VECTORS };
enum { MAX_ARRAYS = 8 };

/* Any of the four floating types, with its real part first. */
typedef union {
  cuComplex single;
  cuDoubleComplex wide;
} scalar;

typedef struct {
  cusparseSpMatDescr_t matrix;
  bool is_sliced;
  cusparseSpMVAlg_t algorithm;
  void *workspace;
} part;

/* One algorithm's descriptors. None is shared, because preprocessing writes to them. */
typedef struct {
  const task *t;
  cudaStream_t stream;
  cusparseHandle_t sparse;
  cudaDataType type;
  bool is_single, is_complex;
  size_t value_bytes;
  scalar zero, one;
  part parts[2]; /* sliced ELL, CSR, or both */
  int part_count;
  void *vectors[VECTORS], *arrays[MAX_ARRAYS];
  int array_count;

  cusparseDnVecDescr_t x, y;
  cusparseDnMatDescr_t x_block, y_block;
  cusparseSpMMAlg_t block_algorithm;
  cusparseSpSVDescr_t analysis;
  cublasHandle_t blas;
  int64_t iterations;
} state;

static scalar scalar_of(const state *s, double value) {
  return s->is_single ? (scalar){.single = {(float)value, 0}} : (scalar){.wide = {value, 0}};
}

static void *allocate(state *s, size_t bytes) {
  void **array = &s->arrays[s->array_count++];
  CALL(cudaMalloc(array, bytes > 0 ? bytes : 1));
  return *array;
}

static void describe_matrix(state *s, spry_mat *A) {
  spry_pattern pattern;
  const void *view;
  check(spry_mat_pattern(A, SPRY_ON_DEVICE, &pattern));
  check(spry_mat_view(A, SPRY_ON_DEVICE, &view));
  int32_t *columns = (int32_t *)pattern.columns;
  char *values = (char *)view;

  const cusparseIndexType_t index = CUSPARSE_INDEX_32I;
  const int64_t rows = spry_mat_rows(A), cols = spry_mat_cols(A);
  const int64_t sliced = pattern.offsets ? pattern.width * pattern.pitch : pattern.slots;
  const int64_t tail = pattern.slots - sliced;
#if CUDART_VERSION >= 12010
  if (sliced > 0) {
    void *slices = (void *)pattern.slices;
    if (!slices) {
      const int32_t bounds[] = {0, (int32_t)sliced};
      slices = allocate(s, sizeof bounds);
      CALL(cudaMemcpy(slices, bounds, sizeof bounds, cudaMemcpyHostToDevice));
    }
    part *p = &s->parts[s->part_count++];
    p->is_sliced = true;
    CALL(cusparseCreateSlicedEll(&p->matrix, rows, cols, spry_mat_nnz(A) - tail, sliced,
                                 pattern.pitch, slices, columns, values, index, index,
                                 CUSPARSE_INDEX_BASE_ZERO, s->type));
  }
#endif
  if (tail > 0 || sliced == 0)
    CALL(cusparseCreateCsr(&s->parts[s->part_count++].matrix, rows, cols, tail,
                           (void *)pattern.offsets, columns + sliced,
                           values + (size_t)sliced * s->value_bytes, index, index,
                           CUSPARSE_INDEX_BASE_ZERO, s->type));
}

static state open_state(const task *t) {
  static const cudaDataType types[] = {[SPRY_F32] = CUDA_R_32F,
                                       [SPRY_F64] = CUDA_R_64F,
                                       [SPRY_C32] = CUDA_C_32F,
                                       [SPRY_C64] = CUDA_C_64F};
  const spry_type type = spry_mat_type(t->A);
  state s = {.t = t,
             .stream = spry_context_stream(t->ctx),
             .type = types[type],
             .is_single = type == SPRY_F32 || type == SPRY_C32,
             .is_complex = type == SPRY_C32 || type == SPRY_C64,
             .value_bytes = (size_t)spry_type_size(type)};
  s.zero = scalar_of(&s, 0);
  s.one = scalar_of(&s, 1);
  CALL(cusparseCreate(&s.sparse));
  CALL(cusparseSetStream(s.sparse, s.stream));
  describe_matrix(&s, t->A);

  const void *given;
  check(spry_vec_view(t->X.vector, SPRY_ON_DEVICE, &given));
  check(spry_vec_edit(t->Y.vector, SPRY_ON_DEVICE, &s.vectors[Y]));
  s.vectors[X] = (void *)given;
  CALL(cusparseCreateDnVec(&s.x, t->X.rows, s.vectors[X], s.type));
  CALL(cusparseCreateDnVec(&s.y, t->Y.rows, s.vectors[Y], s.type));
  return s;
}

static void close_state(state *s) {
  CALL(cudaStreamSynchronize(s->stream));
  for (int j = 0; j < s->part_count; j++) CALL(cusparseDestroySpMat(s->parts[j].matrix));
  CALL(cusparseDestroyDnVec(s->x));
  CALL(cusparseDestroyDnVec(s->y));
  for (int j = 0; j < s->array_count; j++) CALL(cudaFree(s->arrays[j]));
  CALL(cusparseDestroy(s->sparse));
  check(spry_mat_release(s->t->A));
  check(spry_vec_release(s->t->X.vector));
  check(spry_vec_release(s->t->Y.vector));
}

/* SpMV. Its three calls share their arguments up to the last. */

#define SPMV(call, s, p, last)                                                                 \
  call((s)->sparse, (s)->t->op == SPRY_OP_N ? PLAIN : CUSPARSE_OPERATION_TRANSPOSE, &(s)->one, \
       (p)->matrix, (s)->x, (p) == (s)->parts ? &(s)->zero : &(s)->one, (s)->y, (s)->type,     \
       (p)->algorithm, last)

static void prepare_spmv(state *s, cusparseSpMVAlg_t csr_algorithm) {
  for (part *p = s->parts; p < s->parts + s->part_count; p++) {
    size_t bytes = 0;
    p->algorithm = csr_algorithm;
#if CUDART_VERSION >= 12010
    if (p->is_sliced) p->algorithm = CUSPARSE_SPMV_SELL_ALG1;
#endif
    CALL(SPMV(cusparseSpMV_bufferSize, s, p, &bytes));
    p->workspace = allocate(s, bytes);
#if CUDART_VERSION >= 12040
    CALL(SPMV(cusparseSpMV_preprocess, s, p, p->workspace));
#endif
  }
}

static void spmv(void *data) {
  const state *s = data;
  for (const part *p = s->parts; p < s->parts + s->part_count; p++)
    CALL(SPMV(cusparseSpMV, s, p, p->workspace));
}

static timing time_spmv(const task *t, int variant) {
  state s = open_state(t);
  prepare_spmv(&s, (cusparseSpMVAlg_t)variant);
  const timing spent = {.us = median_us(t, spmv, &s)};
  close_state(&s);
  return spent;
}

/* SpMM */

#define SPMM(call, s, last)                                                                  \
  call((s)->sparse, PLAIN, PLAIN, &(s)->one, (s)->parts[0].matrix, (s)->x_block, &(s)->zero, \
       (s)->y_block, (s)->type, (s)->block_algorithm, last)

static cusparseDnMatDescr_t describe_block(const state *s, const spry_block *b, void *values) {
  const bool by_rows = b->order == SPRY_ROW_MAJOR;
  cusparseDnMatDescr_t block;
  CALL(cusparseCreateDnMat(&block, b->rows, b->cols, by_rows ? b->cols : b->rows, values, s->type,
                           by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
  return block;
}

/* An algorithm may turn a case down at any of its steps, so this takes them all once. */
static cusparseStatus_t prepare_spmm(state *s) {
  size_t bytes = 0;
  cusparseStatus_t status = SPMM(cusparseSpMM_bufferSize, s, &bytes);
  if (status != CUSPARSE_STATUS_SUCCESS) return status;
  s->parts[0].workspace = allocate(s, bytes);
  if (s->block_algorithm != CUSPARSE_SPMM_CSR_ALG2) /* which has nothing to preprocess */
    status = SPMM(cusparseSpMM_preprocess, s, s->parts[0].workspace);
  return status == CUSPARSE_STATUS_SUCCESS ? SPMM(cusparseSpMM, s, s->parts[0].workspace) : status;
}

static void spmm(void *data) {
  const state *s = data;
  CALL(SPMM(cusparseSpMM, s, s->parts[0].workspace));
}

static timing time_spmm(const task *t, int variant) {
  state s = open_state(t);
  s.x_block = describe_block(&s, &t->X, s.vectors[X]);
  s.y_block = describe_block(&s, &t->Y, s.vectors[Y]);
  s.block_algorithm = (cusparseSpMMAlg_t)variant;
  timing spent = {.us = INFINITY};
  const cusparseStatus_t status = prepare_spmm(&s);
  if (status == CUSPARSE_STATUS_SUCCESS) {
    spent.us = median_us(t, spmm, &s);
  } else {
    (void)cudaGetLastError(); /* clears a launch that was too large; worse is seen on closing */
    fprintf(stderr, "spry: cuSPARSE's SpMM algorithm %d declines %d columns: %s\n", variant,
            (int)t->X.cols, cusparseGetErrorString(status));
  }
  CALL(cusparseDestroyDnMat(s.x_block));
  CALL(cusparseDestroyDnMat(s.y_block));
  close_state(&s);
  return spent;
}

/* SpSV */

#define SPSV_ARGUMENTS(s)                                                         \
  (s)->sparse, PLAIN, &(s)->one, (s)->parts[0].matrix, (s)->x, (s)->y, (s)->type, \
      CUSPARSE_SPSV_ALG_DEFAULT, (s)->analysis

static void spsv(void *data) {
  const state *s = data;
  CALL(cusparseSpSV_solve(SPSV_ARGUMENTS(s)));
}

static timing time_spsv(const task *t, int variant) {
  (void)variant;
  state s = open_state(t);
  cusparseFillMode_t half =
      t->triangle.half == SPRY_LOWER ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
  cusparseDiagType_t diagonal =
      t->triangle.unit_diagonal ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
  cusparseSpMatDescr_t matrix = s.parts[0].matrix;
  CALL(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_FILL_MODE, &half, sizeof half));
  CALL(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
  CALL(cusparseSpSV_createDescr(&s.analysis));

  size_t bytes = 0;
  CALL(cudaStreamSynchronize(s.stream));
  const double start = wall_seconds();
  CALL(cusparseSpSV_bufferSize(SPSV_ARGUMENTS(&s), &bytes));
  void *workspace = allocate(&s, bytes);
  const double allocated = wall_seconds();
  CALL(cusparseSpSV_analysis(SPSV_ARGUMENTS(&s), workspace));
  CALL(cudaStreamSynchronize(s.stream));
  timing spent = {.plan_us = 1e6 * (wall_seconds() - allocated),
                  .allocation_us = 1e6 * (allocated - start),
                  .plan_bytes = (int64_t)bytes};
  spent.us = median_us(t, spsv, &s);
  CALL(cusparseSpSV_destroyDescr(s.analysis));
  close_state(&s);
  return spent;
}

/* CG: the textbook loop, with its scalars on the host. */

/* The real part, which is all there is on a Hermitian matrix. */
static double dot(const state *s, int x, int y) {
  scalar sum = s->zero;
  CALL((s->is_complex ? cublasDotcEx : cublasDotEx)(s->blas, (int)s->t->X.rows, s->vectors[x],
                                                    s->type, 1, s->vectors[y], s->type, 1, &sum,
                                                    s->type, s->type));
  return s->is_single ? sum.single.x : sum.wide.x;
}

static void axpy(const state *s, double alpha, int x, int y) {
  const scalar factor = scalar_of(s, alpha);
  CALL(cublasAxpyEx(s->blas, (int)s->t->X.rows, &factor, s->type, s->vectors[x], s->type, 1,
                    s->vectors[y], s->type, 1, s->type));
}

static void cg(void *data) {
  state *s = data;
  const int rows = (int)s->t->X.rows;
  const size_t bytes = (size_t)rows * s->value_bytes;
  CALL(cudaMemsetAsync(s->vectors[Y], 0, bytes, s->stream));
  for (int j = R; j <= P; j++)
    CALL(cudaMemcpyAsync(s->vectors[j], s->vectors[X], bytes, cudaMemcpyDeviceToDevice, s->stream));
  double rho = dot(s, R, R);
  for (s->iterations = 0; s->iterations < CG_ITERATIONS && rho > 0; s->iterations++) {
    spmv(s);
    const double alpha = rho / dot(s, P, AP), previous = rho;
    axpy(s, alpha, P, Y);
    axpy(s, -alpha, AP, R);
    rho = dot(s, R, R);
    const scalar beta = scalar_of(s, rho / previous);
    CALL(cublasScalEx(s->blas, rows, &beta, s->type, s->vectors[P], s->type, 1, s->type));
    axpy(s, 1, R, P);
  }
}

static timing time_cg(const task *t, int variant) {
  state s = open_state(t);
  CALL(cublasCreate(&s.blas));
  CALL(cublasSetStream(s.blas, s.stream));
  for (int j = R; j < VECTORS; j++) s.vectors[j] = allocate(&s, (size_t)t->X.rows * s.value_bytes);
  CALL(cusparseDnVecSetValues(s.x, s.vectors[P]));
  CALL(cusparseDnVecSetValues(s.y, s.vectors[AP]));
  prepare_spmv(&s, (cusparseSpMVAlg_t)variant);
  const timing spent = {.us = iteration_us(t, cg, &s, &s.iterations)};
  CALL(cublasDestroy(s.blas));
  close_state(&s);
  return spent;
}

/* The device */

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

static const algorithm algorithms[] = {
    {"cuSPARSE CSR_ALG1", time_spmv, &spmv_operation, .variant = CUSPARSE_SPMV_CSR_ALG1},
    {"cuSPARSE CSR_ALG2", time_spmv, &spmv_operation, CUSPARSE_SPMV_CSR_ALG2, .repeatable = true},
    {"cuSPARSE CSR_ALG1", time_spmm, &spmm_operation, .variant = CUSPARSE_SPMM_CSR_ALG1},
    {"cuSPARSE CSR_ALG2", time_spmm, &spmm_operation, .variant = CUSPARSE_SPMM_CSR_ALG2},
    {"cuSPARSE CSR_ALG3", time_spmm, &spmm_operation, .variant = CUSPARSE_SPMM_CSR_ALG3},
    {"cuSPARSE SpSV", time_spsv, .kind = &trsv_operation},
    {"cuSPARSE CSR_ALG1", time_cg, &cg_operation, .variant = CUSPARSE_SPMV_CSR_ALG1},
    {"cuSPARSE CSR_ALG2", time_cg, &cg_operation, .variant = CUSPARSE_SPMV_CSR_ALG2},
    {0},
};

const baseline cusparse_baseline = {algorithms, seconds, copy_rate};
