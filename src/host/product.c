/* The host's products. */
#include "base/matrix_kernels.h"
#include "host/chunks.h"

#define TEMPLATE "host/product.inc"
#include "host/each_type.inc"

typedef void spmv_chunk(const spry_sparse *, const spry_product *, int32_t begin, int32_t end);
#define SPMV(suffix, T, tag) [tag] = spmv_##suffix,
static spmv_chunk *const spmv_of[] = {SPRY_VALUE_TYPES(SPMV)};

static spry_status spmv(spry_device *device, const spry_sparse *A, spry_plan *plan,
                        const spry_product *product) {
  (void)plan;
  ++*device->calls;
  spmv_chunk *run = spmv_of[A->type];
  const int64_t rows = A->rows;
  const int chunks = chunks_for(spry_slots(A) + rows);
#pragma omp parallel for schedule(dynamic) num_threads(THREADS(device, chunks))
  for (int c = 0; c < chunks; c++)
    run(A, product, (int32_t)(rows * c / chunks), (int32_t)(rows * (c + 1) / chunks));
  return SPRY_OK;
}

static spry_status diagonal(spry_device *device, const spry_sparse *A, void *diagonal) {
  ++*device->calls;
  const size_t size = (size_t)spry_type_size(A->type);
#pragma omp parallel for num_threads(THREADS(device, chunks_for(A->rows)))
  for (int32_t i = 0; i < A->rows; i++) {
    const int32_t slot = spry_find_slot(A, i, i);
    char *target = (char *)diagonal + (size_t)i * size;
    if (slot < 0)
      memset(target, 0, size);
    else
      memcpy(target, (const char *)A->values + (size_t)slot * size, size);
  }
  return SPRY_OK;
}

const spry_matrix_kernels spry_host_kernels = {.diagonal = diagonal, .spmv = spmv};
