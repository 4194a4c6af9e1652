/* The baseline's descriptors, its SpMV and SpMM, and its clock. */
#include "vendor.h"

#include <complex.h>
#include <math.h>

scalar scalar_of(const state *s, spry_c64 value) {
  const double re = creal(value), im = cimag(value);
  return s->is_single ? (scalar){.single = {(float)re, (float)im}} : (scalar){.wide = {re, im}};
}

void *allocate(state *s, size_t bytes) {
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

/* Making a handle takes longer than all the timings of a small matrix, so one serves the run. */
static cusparseHandle_t handle_on(cudaStream_t stream) {
  static cusparseHandle_t handle;
  if (!handle) CALL(cusparseCreate(&handle));
  CALL(cusparseSetStream(handle, stream));
  return handle;
}

state open_state(const task *t) {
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
  s.sparse = handle_on(s.stream);
  describe_matrix(&s, t->A);

  const void *given;
  check(spry_vec_view(t->X.vector, SPRY_ON_DEVICE, &given));
  check(spry_vec_edit(t->Y.vector, SPRY_ON_DEVICE, &s.result));
  s.given = (void *)given;
  CALL(cusparseCreateDnVec(&s.x, t->X.rows, s.given, s.type));
  CALL(cusparseCreateDnVec(&s.y, t->Y.rows, s.result, s.type));
  return s;
}

void close_state(state *s) {
  CALL(cudaStreamSynchronize(s->stream));
  for (int j = 0; j < s->part_count; j++) CALL(cusparseDestroySpMat(s->parts[j].matrix));
  CALL(cusparseDestroyDnVec(s->x));
  CALL(cusparseDestroyDnVec(s->y));
  if (s->x_block) CALL(cusparseDestroyDnMat(s->x_block));
  if (s->y_block) CALL(cusparseDestroyDnMat(s->y_block));
  for (int j = 0; j < s->array_count; j++) CALL(cudaFree(s->arrays[j]));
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

#if CUDART_VERSION >= 12010
static timing time_sliced(const task *t) { return time_spmv(t, CUSPARSE_SPMV_SELL_ALG1); }
#else
#define time_sliced NULL
#endif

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
static cusparseStatus_t prepare_spmm(state *s, cusparseSpMMAlg_t block_algorithm) {
  s->x_block = describe_block(s, &s->t->X, s->given);
  s->y_block = describe_block(s, &s->t->Y, s->result);
  s->block_algorithm = block_algorithm;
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
  timing spent = {.us = INFINITY};
  const cusparseStatus_t status = prepare_spmm(&s, (cusparseSpMMAlg_t)variant);
  if (status == CUSPARSE_STATUS_SUCCESS) {
    spent.us = median_us(t, spmm, &s);
  } else {
    (void)cudaGetLastError(); /* clears a launch that was too large; worse is seen on closing */
    fprintf(stderr, "spry: cuSPARSE's SpMM algorithm %d declines %d columns: %s\n", variant,
            (int)t->X.cols, cusparseGetErrorString(status));
  }
  close_state(&s);
  return spent;
}

/* The SpMV inside a solver. Its vectors may change after preprocessing. */

state open_product(const task *t) {
  task product = *t;
  product.kind = product_for(t);
  const mark fastest = race(&product);
  spry_vec_destroy(fastest.result);
  state s = open_state(t);
  if (product.kind == &spmm_operation)
    CALL(prepare_spmm(&s, (cusparseSpMMAlg_t)fastest.variant));
  else
    prepare_spmv(&s, (cusparseSpMVAlg_t)fastest.variant);
  return s;
}

void multiply(const state *s, void *x, void *y) {
  if (s->x_block) {
    CALL(cusparseDnMatSetValues(s->x_block, x));
    CALL(cusparseDnMatSetValues(s->y_block, y));
    spmm((void *)s);
  } else {
    CALL(cusparseDnVecSetValues(s->x, x));
    CALL(cusparseDnVecSetValues(s->y, y));
    spmv((void *)s);
  }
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

typedef struct {
  void *on[2]; /* by side */
  spry_side to;
  size_t bytes;
  cudaStream_t stream;
} crossing;

static void cross(void *data) {
  const crossing *c = data;
  CALL(cudaMemcpyAsync(c->on[c->to], c->on[!c->to], c->bytes, cudaMemcpyDefault, c->stream));
}

static double pinned_us(const task *t, spry_side to, int64_t bytes) {
  crossing c = {.to = to, .bytes = (size_t)bytes, .stream = spry_context_stream(t->ctx)};
  CALL(cudaMallocHost(&c.on[SPRY_ON_HOST], c.bytes));
  CALL(cudaMalloc(&c.on[SPRY_ON_DEVICE], c.bytes));
  const double us = median_us(t, cross, &c);
  CALL(cudaFree(c.on[SPRY_ON_DEVICE]));
  CALL(cudaFreeHost(c.on[SPRY_ON_HOST]));
  return us;
}

static const algorithm algorithms[] = {
    {"cuSPARSE CSR_ALG1", time_spmv, &spmv_operation, .variant = CUSPARSE_SPMV_CSR_ALG1},
    {"cuSPARSE CSR_ALG2", time_spmv, &spmv_operation, CUSPARSE_SPMV_CSR_ALG2, .repeatable = true},
    {"cuSPARSE CSR_ALG1", time_spmm, &spmm_operation, .variant = CUSPARSE_SPMM_CSR_ALG1},
    {"cuSPARSE CSR_ALG2", time_spmm, &spmm_operation, .variant = CUSPARSE_SPMM_CSR_ALG2},
    {"cuSPARSE CSR_ALG3", time_spmm, &spmm_operation, .variant = CUSPARSE_SPMM_CSR_ALG3},
    {"cuSPARSE SpSV", time_spsv, .kind = &trsv_operation},
    {"cuSPARSE and cuBLAS", time_method, &cg_operation, .variant = CG},
    {"cuSPARSE and cuBLAS", time_method, &ilu_operation, .variant = ILU_CG},
    {"cuSPARSE and cuBLAS", time_method, &bicgstab_operation, .variant = BICGSTAB},
    {"cuSPARSE and cuBLAS", time_method, &gmres_operation, .variant = GMRES},
    {0},
};

const baseline cusparse_baseline = {algorithms, seconds, copy_rate, time_sliced,
                                    .pinned_us = pinned_us};
