/* The host's SpMV, SpMM and triangular solves. A row's terms always add up in the same order. */
#include "backend/host/host.h"

#include <stdlib.h>

/* How many entries ahead an SpMV prefetches the matrix, and a scattered x. */
enum { MATRIX_AHEAD = 512, X_AHEAD = 32 };

/* A smaller matrix stays in the cache, where prefetching only costs time. */
enum { CACHED_ENTRIES = 1 << 20 };

/* Whether consecutive rows mostly end far apart in x, which defeats the hardware prefetcher. */
static bool is_scattered(const spry_sparse *A, int32_t begin, int32_t end) {
  enum { SAMPLES = 16, FAR = 8192 };
  int far = 0;
  for (int64_t s = 0; s < SAMPLES; s++) {
    const int32_t *bounds = A->offsets + begin + (end - begin) * s / SAMPLES;
    far += bounds[0] > 0 && abs(A->columns[bounds[1] - 1] - A->columns[bounds[0] - 1]) > FAR;
  }
  return far > SAMPLES / 3;
}

typedef struct {
  void (*multiply)(const spry_sparse *, const spry_dense_operands *, int32_t begin, int32_t end);
  void (*multiply_csr)(const spry_sparse *, const spry_dense_operands *, int32_t begin,
                       int32_t end);
  void (*scatter)(const spry_multiply_args *, int32_t column);
  void (*solve)(const spry_solve_args *, spry_dense work, int32_t column);
} typed_kernels;

#define AT(dense, i, j) ((T *)(dense).data)[(i) * (dense).row_step + (j) * (dense).column_step]
#define TEMPLATE "backend/host/sparse.inc"
#include "backend/host/each_type.inc"

#define KERNELS(suffix, T, tag) [tag] = &kernels_##suffix,
static const typed_kernels *const kernels_of[] = {SPRY_VALUE_TYPES(KERNELS)};

static int chunks_of(const spry_sparse *A, int32_t columns) {
  return chunks_for((spry_slots(A) + A->rows) * columns);
}

/* The slots before row i, and one for each row. */
static int64_t work_before(const spry_sparse *A, int32_t i) {
  int64_t slots = A->has_tail ? A->offsets[i] : 0;
  if (A->placing != SPRY_UNSLICED)
    slots += A->pitch == SPRY_SLICE ? A->slices[i / SPRY_SLICE] : (int64_t)i * A->width;
  return slots + i;
}

/* Chunks hold equal work, as nearly as whole rows allow. */
static int32_t first_row(const spry_sparse *A, int chunk, int chunks) {
  if (chunk == 0 || chunk == chunks) return chunk ? A->rows : 0;
  const int64_t work = work_before(A, A->rows) * chunk / chunks;
  int32_t low = 0;
  for (int32_t high = A->rows; low < high;) {
    const int32_t middle = low + (high - low) / 2;
    if (work_before(A, middle) < work)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

spry_status spry_host_multiply(spry_device *device, const spry_multiply_args *call) {
  const spry_sparse *A = &call->A;
  const spry_dense_operands *on = &call->on;
  ++*device->calls;
  const typed_kernels *kernels = kernels_of[A->type];
  const int chunks = chunks_of(A, on->columns), threads = THREADS(device, chunks);
  if (call->transposed || call->conjugated) {
    for (int32_t c = 0; c < on->columns; c++) kernels->scatter(call, c);
    return SPRY_OK;
  }
  const bool is_plain = A->sliced_slots == 0 && A->tail_nnz > 0 && on->columns == 1 &&
                        on->x.row_step == 1 && on->y.row_step == 1;
  /* A thread starts on its own share, whose pages and cache lines are near it, and then helps. */
  bool taken[MAX_CHUNKS] = {0};
#pragma omp parallel for schedule(static) num_threads(threads)
  for (int thread = 0; thread < threads; thread++)
    for (int k = 0; k < chunks; k++) {
      const int c = (chunks * thread / threads + k) % chunks;
      if (__atomic_load_n(&taken[c], __ATOMIC_RELAXED) ||
          __atomic_test_and_set(&taken[c], __ATOMIC_RELAXED))
        continue;
      const int32_t begin = first_row(A, c, chunks), end = first_row(A, c + 1, chunks);
      (is_plain ? kernels->multiply_csr : kernels->multiply)(A, on, begin, end);
    }
  return SPRY_OK;
}

spry_status spry_host_solve(spry_device *device, const spry_solve_args *call) {
  const spry_sparse *A = &call->A;
  const spry_dense_operands *on = &call->on;
  ++*device->calls;
  const int32_t columns = on->columns;
  spry_buffer spare = {0};
  if (!spry_is_zero(on->beta))
    SPRY_TRY(spry_allocate(device, spry_type_size(A->type) * A->rows * columns, &spare));
  const spry_dense work = spare.data ? (spry_dense){spare.data, 1, A->rows} : on->y;
#pragma omp parallel for num_threads(THREADS(device, chunks_of(A, columns - 1)))
  for (int32_t c = 0; c < columns; c++) kernels_of[A->type]->solve(call, work, c);
  spry_free(device, &spare);
  return SPRY_OK;
}
