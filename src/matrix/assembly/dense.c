/* From a dense array to a matrix. */
#include "matrix/assembly/unsorted.h"
#include "matrix/operand.h"

spry_status spry_unsorted_dense(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                spry_order order, int64_t ld, const void *values,
                                spry_unsorted_csr *unsorted) {
  spry_steps steps;
  SPRY_TRY(spry_dense_steps(rows, cols, order, ld, &steps));
  SPRY_REQUIRE(values || rows * cols == 0, "the value array is NULL");
  SPRY_TRY(spry_mat_create_csr(ctx, type, rows, cols, rows * cols, SPRY_ON_HOST, &unsorted->arrays,
                               &unsorted->matrix));
  const spry_sparse *D = &unsorted->arrays;
  D->offsets[rows] = D->nnz;
#pragma omp parallel for num_threads(spry_threads(ctx, D->nnz))
  for (int32_t i = 0; i < D->rows; i++) {
    const int32_t first = D->offsets[i] = i * D->cols;
    for (int32_t j = 0; j < D->cols; j++) {
      D->columns[first + j] = j;
      spry_store(type, D->values, first + j,
                 spry_load(type, values, i * steps.row + j * steps.col));
    }
  }
  return SPRY_OK;
}

spry_status spry_mat_from_dense(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                                int64_t cols, spry_order order, int64_t ld, const void *values,
                                spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_UNSORTED_CSR(unsorted);
  SPRY_TRY(spry_unsorted_dense(ctx, type, rows, cols, order, ld, values, &unsorted));
  return SPRY_PASS(spry_unsorted_finish(&unsorted, format, A));
}
