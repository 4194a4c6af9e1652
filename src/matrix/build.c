/* New CSR matrices: blank ones, and those that wrap the caller's arrays. */
#include "backend/kernels/setup/search.h"
#include "matrix/workspace.h"

spry_status spry_mat_new_csr(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                             int64_t nnz, spry_mat **A) {
  SPRY_TRY(spry_check_type(type));
  SPRY_TRY(spry_check_count(rows, "rows"));
  SPRY_TRY(spry_check_count(cols, "columns"));
  SPRY_TRY(spry_check_count(nnz, "entries"));
  const spry_sparse shape = {type,         (int32_t)rows,    (int32_t)cols,
                             (int32_t)nnz, .has_tail = true, .tail_nnz = (int32_t)nnz};
  return spry_mat_new(ctx, SPRY_CSR, &shape, A);
}

spry_status spry_mat_create_csr(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                int64_t nnz, spry_side side, spry_sparse *arrays, spry_mat **A) {
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(spry_mat_new_csr(ctx, type, rows, cols, nnz, &made));
  SPRY_TRY(spry_mat_blank(made, side, arrays));
  *A = spry_mat_take(&made);
  return SPRY_OK;
}

/* The arrays are checked where they are: a bad index would end the CUDA context. */
static spry_status check_rows(spry_mat *A, spry_side side) {
  SPRY_WORKSPACE(w, spry_mat_context(A), side);
  spry_sparse arrays;
  spry_array found;
  spry_scalar rows_left, first, last;
  SPRY_TRY(spry_mat_arrays(A, side, &arrays));
  const spry_array offsets = spry_i32_array(arrays.offsets, arrays.rows + INT64_C(1));
  SPRY_TRY(spry_peek(&w, offsets, 0, &first));
  SPRY_TRY(spry_peek(&w, offsets, arrays.rows, &last));
  SPRY_REQUIRE(first.re == 0 && last.re == arrays.nnz,
               "the row offsets run from %.0f to %.0f, and not from 0 to nnz, which is %d",
               first.re, last.re, arrays.nnz);

  SPRY_TRY(spry_scratch_mark(&w, &found));
  SPRY_TRY(SPRY_RUN(&w, find_bad_row, arrays.rows, .A = arrays, .found = found));
  SPRY_TRY(spry_peek(&w, found, 0, &rows_left));
  SPRY_REQUIRE(rows_left.re == 0,
               "row %.0f (counting from 0) has offsets out of order, or columns that do not ascend "
               "within 0 to %d; spry_mat_from_csr takes any order",
               arrays.rows - rows_left.re, arrays.cols - 1);
  return SPRY_OK;
}

spry_status spry_mat_wrap_csr(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                              int64_t nnz, spry_side side, const int32_t *row_offsets,
                              const int32_t *col_indices, void *values, spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(spry_mat_new_csr(ctx, type, rows, cols, nnz, &made));
  SPRY_TRY(spry_check_aligned(SPRY_I32, side, row_offsets));
  SPRY_TRY(spry_check_aligned(SPRY_I32, side, col_indices));
  SPRY_TRY(spry_check_aligned(type, side, values));
  SPRY_TRY(spry_mirror_wrap(&made->pattern[SPRY_OFFSETS], side, (void *)row_offsets));
  SPRY_TRY(spry_mirror_wrap(&made->pattern[SPRY_COLUMNS], side, (void *)col_indices));
  SPRY_TRY(spry_mirror_wrap(&made->values, side, values));
  SPRY_TRY(check_rows(made, spry_mat_current_side(made)));
  made->values.has_caches = true;
  *A = spry_mat_take(&made);
  return SPRY_OK;
}
