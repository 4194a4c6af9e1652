/* Triangles and submatrices. */
#include "context/profile.h"
#include "matrix/format.h"
#include "matrix/workspace.h"

static spry_status start(const spry_mat *A, spry_mat **part, spry_window *window) {
  SPRY_REQUIRE(part, "the result is NULL");
  *part = NULL;
  SPRY_TRY(spry_mat_check(A, "A"));
  const int32_t rows = (int32_t)spry_mat_rows(A), cols = (int32_t)spry_mat_cols(A);
  *window = (spry_window){0, rows, 0, cols, -rows, cols};
  return SPRY_OK;
}

static spry_status extract(spry_mat *A, spry_window w, spry_mat **part) {
  SPRY_OPERATION(spry_mat_context(A), "mat_part", 0);
  spry_selection selection = {w, spry_transposition_for(SPRY_OP_N, A), A->shape.type};
  if (spry_is_by_columns(A))
    selection.window =
        (spry_window){w.first_col, w.cols, w.first_row, w.rows, -w.highest, -w.lowest};
  spry_count_call(spry_mat_context(A), spry_mat_side(A));
  return spry_mat_extract(A, spry_mat_side(A), selection, A->format, -1, part);
}

spry_status spry_mat_triangle(spry_mat *A, spry_half half, int64_t diagonal, spry_mat **T) {
  spry_window w;
  SPRY_TRY(start(A, T, &w));
  SPRY_TRY(spry_check_half(half));
  const int64_t bound = diagonal < w.lowest    ? w.lowest
                        : diagonal > w.highest ? w.highest
                                               : diagonal;
  *(half == SPRY_LOWER ? &w.highest : &w.lowest) = bound;
  return SPRY_PASS(extract(A, w, T));
}

static spry_status narrow(const char *what, int64_t first, int64_t count, int32_t *first_kept,
                          int32_t *size) {
  SPRY_REQUIRE(first >= 0 && count >= 0 && first <= *size && count <= *size - first,
               "%" PRId64 " %s from %" PRId64 " on do not lie within the matrix's %d", count, what,
               first, *size);
  *first_kept = (int32_t)first;
  *size = (int32_t)count;
  return SPRY_OK;
}

spry_status spry_mat_submatrix(spry_mat *A, int64_t first_row, int64_t rows, int64_t first_col,
                               int64_t cols, spry_mat **S) {
  spry_window w;
  SPRY_TRY(start(A, S, &w));
  SPRY_TRY(narrow("rows", first_row, rows, &w.first_row, &w.rows));
  SPRY_TRY(narrow("columns", first_col, cols, &w.first_col, &w.cols));
  return SPRY_PASS(extract(A, w, S));
}
