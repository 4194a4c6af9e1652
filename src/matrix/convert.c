/* From one format, or value type, to another. */
#include "matrix/matrix.h"

static int32_t row_length(const void *source, int32_t i) { return spry_row_at(source, i).length; }

static void copy_row(const void *source, const spry_sparse *B, spry_row row) {
  const spry_sparse *A = source;
  const spry_row original = spry_row_of_length(A, row.index, row.length);
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t from = spry_slot(A, original, k), to = spry_slot(B, row, k);
    B->columns[to] = A->columns[from];
    spry_store(B->type, B->values, to, spry_load(A->type, A->values, from));
  }
}

static spry_status check_values_fit(const spry_sparse *A, spry_type type) {
  for (int32_t i = 0; i < A->rows; i++) {
    const spry_row row = spry_row_at(A, i);
    for (int32_t k = 0; k < row.length; k++)
      SPRY_TRY(
          spry_check_fits(type, spry_load(A->type, A->values, spry_slot(A, row, k)), "the value"));
  }
  return SPRY_OK;
}

spry_status spry_mat_recast(spry_mat *A, spry_type type, spry_format format, int64_t hyb_width,
                            spry_mat **B) {
  spry_sparse arrays;
  SPRY_TRY(spry_mat_arrays(A, SPRY_ON_HOST, &arrays));
  if (type != arrays.type) SPRY_TRY(check_values_fit(&arrays, type));
  const spry_row_source rows = {type, arrays.rows, arrays.cols, &arrays, row_length, copy_row};
  return spry_mat_build(spry_mat_context(A), &rows, format, hyb_width, B);
}

spry_status spry_mat_convert(spry_mat *A, spry_format format, spry_mat **B) {
  SPRY_NOT_NULL(A);
  SPRY_NOT_NULL(B);
  return SPRY_PASS(spry_mat_recast(A, A->shape.type, format, -1, B));
}

spry_status spry_mat_convert_hyb(spry_mat *A, int64_t width, spry_mat **B) {
  SPRY_NOT_NULL(A);
  SPRY_NOT_NULL(B);
  SPRY_TRY(spry_check_count(width, "ELL columns"));
  return SPRY_PASS(spry_mat_recast(A, A->shape.type, SPRY_HYB, width, B));
}
