/* The host's products and solves. A row's terms add up in one order, whatever the threads. */
#include "host/chunks.h"
#include "host/matrix.h"

typedef struct {
  void (*multiply)(const spry_sparse *, const spry_product *, int32_t begin, int32_t end);
  void (*scatter)(const spry_sparse *, const spry_product *, int32_t column);
  void (*solve)(const spry_sparse *, const spry_product *, spry_dense work, int32_t column);
} typed_kernels;

#define AT(dense, i, j) ((T *)(dense).data)[(i) * (dense).row_step + (j) * (dense).column_step]
#define TEMPLATE "host/product.inc"
#include "host/each_type.inc"

#define KERNELS(suffix, T, tag) [tag] = &kernels_##suffix,
static const typed_kernels *const kernels_of[] = {SPRY_VALUE_TYPES(KERNELS)};

static int chunks_of(const spry_sparse *A, int32_t columns) {
  return chunks_for((spry_slots(A) + A->rows) * columns);
}

spry_status spry_host_multiply(spry_device *device, const spry_sparse *A, spry_plan *plan,
                               const spry_product *product) {
  (void)plan;
  ++*device->calls;
  const typed_kernels *kernels = kernels_of[A->type];
  const int64_t rows = A->rows;
  const int chunks = chunks_of(A, product->columns);
  if (product->transposed || product->conjugated) {
    for (int32_t c = 0; c < product->columns; c++) kernels->scatter(A, product, c);
    return SPRY_OK;
  }
#pragma omp parallel for schedule(dynamic) num_threads(THREADS(device, chunks))
  for (int c = 0; c < chunks; c++)
    kernels->multiply(A, product, (int32_t)(rows * c / chunks), (int32_t)(rows * (c + 1) / chunks));
  return SPRY_OK;
}

spry_status spry_host_solve(spry_device *device, const spry_sparse *A, spry_plan *plan,
                            const spry_product *product) {
  (void)plan;
  ++*device->calls;
  const int32_t columns = product->columns;
  spry_buffer spare = {0};
  if (!spry_is_zero(product->beta))
    SPRY_TRY(spry_allocate(device, spry_type_size(A->type) * A->rows * columns, &spare));
  const spry_dense work = spare.data ? (spry_dense){spare.data, 1, A->rows} : product->y;
#pragma omp parallel for num_threads(THREADS(device, chunks_of(A, columns - 1)))
  for (int32_t c = 0; c < columns; c++) kernels_of[A->type]->solve(A, product, work, c);
  spry_free(device, &spare);
  return SPRY_OK;
}

const spry_matrix_kernels spry_host_kernels = {.pass = spry_host_pass,
                                               .scan = spry_host_scan,
                                               .group = spry_host_group,
                                               .multiply = spry_host_multiply,
                                               .solve = spry_host_solve,
                                               .factor = spry_host_factor};
