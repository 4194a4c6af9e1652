/* Reading a matrix's entries out as a list. */
#include "matrix/assembly/unsorted.h"
#include "matrix/format.h"

#include <string.h>

typedef struct {
  spry_type index_type;
  int base;
  void *rows, *columns, *values;
  int64_t count;
} listing;

static void put_index(const listing *list, void *array, int64_t index) {
  if (!array) return;
  if (list->index_type == SPRY_I32)
    ((int32_t *)array)[list->count] = (int32_t)(index + list->base);
  else
    ((int64_t *)array)[list->count] = index + list->base;
}

static void put(listing *list, int64_t i, int64_t j, int64_t size, const void *values, int64_t k) {
  put_index(list, list->rows, i);
  put_index(list, list->columns, j);
  if (list->values)
    memcpy((char *)list->values + list->count * size, (const char *)values + k * size,
           (size_t)size);
  list->count++;
}

static bool only_counts(const listing *list) {
  return !list->rows && !list->columns && !list->values;
}

/* Sets the count at once if nothing else is wanted, and otherwise checks the capacity. */
static spry_status expect(int64_t needed, int64_t capacity, listing *list) {
  if (only_counts(list)) list->count = needed;
  SPRY_REQUIRE(only_counts(list) || needed <= capacity,
               "there are %" PRId64 " entries, but room for %" PRId64, needed, capacity);
  return SPRY_OK;
}

/* Row `first` of the arrays is the matrix's row `first + shift`. */
static spry_status list_rows(const spry_sparse *S, int32_t first, int32_t rows, int64_t shift,
                             int64_t capacity, listing *list) {
  int64_t needed = 0;
  for (int32_t i = first; i < first + rows; i++) {
    const spry_row row = spry_row_at(S, i);
    needed += spry_entries_in(S, row, 0, row.length);
  }
  SPRY_TRY(expect(needed, capacity, list));
  if (only_counts(list)) return SPRY_OK;
  const int64_t size = spry_type_size(S->type);
  for (int32_t i = first; i < first + rows; i++) {
    const spry_row row = spry_row_at(S, i);
    for (int32_t k = 0; k < row.length; k++) {
      const int32_t j = spry_column(S, row, k);
      if (j != SPRY_PADDING) put(list, i + shift, j, size, S->values, spry_slot(S, row, k));
    }
  }
  return SPRY_OK;
}

static spry_status list_local(spry_mat *A, int32_t first, int32_t rows, int64_t capacity,
                              listing *list) {
  spry_sparse S;
  if (!spry_is_by_columns(A)) {
    SPRY_TRY(spry_mat_arrays(A, SPRY_ON_HOST, &S));
    return list_rows(&S, first, rows, 0, capacity, list);
  }
  SPRY_LOCAL_MAT *transposed = NULL;
  spry_selection part = spry_all_of(A, spry_transposition_for(SPRY_OP_N, A));
  part.window.first_col = first;
  part.window.cols = rows;
  SPRY_TRY(spry_mat_select(A, SPRY_ON_HOST, &part, &transposed));
  SPRY_TRY(spry_mat_arrays(transposed, SPRY_ON_HOST, &S));
  return list_rows(&S, 0, rows, first, capacity, list);
}

static spry_status list_global(spry_mat *A, int64_t rows, int64_t capacity, listing *list) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  spry_global_entries all;
  SPRY_REQUIRE(rows == spry_mat_rows(A), "A is distributed, so ask for all of this rank's rows");
  SPRY_REQUIRE(list->index_type == SPRY_I64, "A is distributed, so its indices need type i64");
  SPRY_TRY(expect(spry_mat_nnz(A), capacity, list));
  if (only_counts(list)) return SPRY_OK;
  SPRY_TRY(A->kind->collectives->list_entries(A, &scratch, &all));
  for (int64_t k = 0; k < all.count; k++)
    put(list, all.rows[k], all.columns[k], spry_type_size(A->shape.type), all.values, k);
  return SPRY_OK;
}

spry_status spry_mat_entries(spry_mat *A, int64_t first_row, int64_t rows, int64_t capacity,
                             spry_type index_type, int base, void *row_indices, void *col_indices,
                             void *values, int64_t *count) {
  SPRY_NOT_NULL(count);
  *count = 0;
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  SPRY_TRY(spry_check_index_form(index_type, base));
  SPRY_REQUIRE(first_row >= 0 && rows >= 0 && rows <= spry_mat_rows(A) - first_row,
               "%" PRId64 " rows from %" PRId64 " on do not lie within the matrix's %" PRId64, rows,
               first_row, spry_mat_rows(A));
  listing list = {index_type, base, row_indices, col_indices, values, 0};
  SPRY_TRY(spry_is_distributed(A)
               ? list_global(A, rows, capacity, &list)
               : list_local(A, (int32_t)first_row, (int32_t)rows, capacity, &list));
  *count = list.count;
  return SPRY_OK;
}
