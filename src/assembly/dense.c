/* From a dense array to a matrix. */
#include "assembly/dense.h"
#include "matrix/matrix.h"

spry_status spry_dense_steps(int64_t rows, int64_t cols, spry_order order, int64_t ld,
                             spry_steps *steps) {
  SPRY_TRY(spry_check_count(rows, "rows"));
  SPRY_TRY(spry_check_count(cols, "columns"));
  SPRY_REQUIRE(order == SPRY_COLUMN_MAJOR || order == SPRY_ROW_MAJOR,
               "order %d is neither SPRY_COLUMN_MAJOR nor SPRY_ROW_MAJOR", (int)order);
  const bool by_rows = order == SPRY_ROW_MAJOR;
  const int64_t least = by_rows ? cols : rows;
  if (ld == 0) ld = least;
  SPRY_REQUIRE(ld >= least && ld <= INT32_MAX,
               "the leading dimension is %" PRId64 ", outside %" PRId64 " to %d", ld, least,
               INT32_MAX);
  *steps = (spry_steps){by_rows ? ld : 1, by_rows ? 1 : ld, 0};
  if (rows > 0 && cols > 0) steps->extent = (rows - 1) * steps->row + (cols - 1) * steps->col + 1;
  return SPRY_OK;
}

typedef struct {
  const void *values;
  int32_t cols;
  spry_steps steps;
} array;

static int32_t row_length(const void *data, int32_t i) {
  (void)i;
  return ((const array *)data)->cols;
}

static void copy_row(const void *data, const spry_sparse *A, spry_row row) {
  const array *a = data;
  for (int32_t j = 0; j < row.length; j++) {
    const int32_t slot = spry_slot(A, row, j);
    A->columns[slot] = j;
    spry_store(A->type, A->values, slot,
               spry_load(A->type, a->values, row.index * a->steps.row + j * a->steps.col));
  }
}

spry_status spry_mat_from_dense(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                                int64_t cols, spry_order order, int64_t ld, const void *values,
                                spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  array a = {.values = values, .cols = (int32_t)cols};
  SPRY_TRY(spry_dense_steps(rows, cols, order, ld, &a.steps));
  SPRY_TRY(spry_check_count(rows * cols, "entries"));
  SPRY_REQUIRE(values || rows * cols == 0, "the value array is NULL");
  const spry_row_source source = {type, rows, cols, &a, row_length, copy_row};
  return SPRY_PASS(spry_mat_build(ctx, &source, format, A));
}
