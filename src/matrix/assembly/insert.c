/* Entries that are inserted a few at a time, and wait in a list until they are assembled. */
#include "backend/kernels/setup/assembly.h"
#include "matrix/assembly/unsorted.h"

#include <string.h>

void spry_append_entries(const spry_entries *e, spry_inserted *list) {
  if (e->count == 0 || list->capacity == 0) return;
  int32_t *rows = (int32_t *)list->rows.data + list->count;
  int32_t *columns = (int32_t *)list->columns.data + list->count;
  const spry_array row_part = spry_row_part_of(e), given_columns = spry_columns_of(e);
  for (int64_t k = 0, i = 0; k < e->count; k++) {
    while (e->compressed && index_at(row_part, i + 1) - e->base <= k) i++;
    rows[k] = (int32_t)(e->compressed ? i : index_at(row_part, k) - e->base);
    columns[k] = (int32_t)(index_at(given_columns, k) - e->base);
  }
  const int64_t size = spry_type_size(e->type);
  memcpy((char *)list->values.data + list->count * size, e->values, (size_t)(e->count * size));
  list->count += e->count;
}

spry_status spry_mat_create(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                            int64_t cols, int64_t capacity, spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(
      spry_mat_from_coo(ctx, type, format, rows, cols, 0, SPRY_I32, 0, NULL, NULL, NULL, &made));
  SPRY_TRY(spry_mat_reserve(made, capacity));
  *A = spry_mat_take(&made);
  return SPRY_OK;
}

int64_t spry_mat_capacity(const spry_mat *A) { return spry_mat_nnz(A) + A->pending.capacity; }
int64_t spry_mat_pending(const spry_mat *A) { return A->pending.count; }

spry_status spry_mat_reserve(spry_mat *A, int64_t capacity) {
  if (!spry_is_distributed(A)) SPRY_TRY(spry_mat_refuse_operator(A, "A"));
  SPRY_TRY(spry_check_count(capacity, "entries"));
  if (capacity <= spry_mat_capacity(A)) return SPRY_OK;
  return SPRY_PASS(spry_inserted_resize(A, capacity - spry_mat_nnz(A), &A->pending));
}

spry_status spry_mat_trim(spry_mat *A) {
  SPRY_NOT_NULL(A);
  return SPRY_PASS(spry_inserted_resize(A, A->pending.count, &A->pending));
}

spry_status spry_mat_discard(spry_mat *A) {
  SPRY_NOT_NULL(A);
  A->pending.count = 0;
  return SPRY_OK;
}

static spry_status make_room(spry_mat *A, int64_t count, const void *values) {
  SPRY_REQUIRE(values || count == 0, "the value array is NULL");
  SPRY_TRY(spry_mirror_check(&A->values, SPRY_UPDATE));
  const int64_t needed = spry_mat_nnz(A) + A->pending.count + count;
  SPRY_TRY(spry_check_count(needed, "entries"));
  if (needed <= spry_mat_capacity(A)) return SPRY_OK;
  const int64_t ample = needed + A->pending.count + 16;
  return spry_mat_reserve(A, ample < INT32_MAX ? ample : INT32_MAX);
}

/* The indices' range is left to the assembly, whose errors reach all ranks. */
static spry_status insert_global(spry_mat *A, spry_given_indices rows, const void *col_indices,
                                 const void *values) {
  spry_inserted *list = &A->pending;
  SPRY_TRY(A->kind->collectives->check(A, SPRY_UPDATE));
  spry_given_indices columns = rows;
  columns.array = col_indices;
  SPRY_TRY(spry_check_given(&rows, "row"));
  SPRY_TRY(spry_check_given(&columns, "column"));
  SPRY_TRY(make_room(A, rows.count, values));
  if (rows.count == 0) return SPRY_OK;
  const int64_t size = spry_type_size(A->shape.type);
  spry_widen_given(&rows, (int64_t *)list->rows.data + list->count);
  spry_widen_given(&columns, (int64_t *)list->columns.data + list->count);
  memcpy((char *)list->values.data + list->count * size, values, (size_t)(rows.count * size));
  list->count += rows.count;
  list->base = rows.base;
  return SPRY_OK;
}

spry_status spry_mat_insert(spry_mat *A, int64_t count, spry_type index_type, int base,
                            const void *row_indices, const void *col_indices, const void *values) {
  if (spry_is_distributed(A))
    return SPRY_PASS(insert_global(A, (spry_given_indices){count, index_type, base, row_indices},
                                   col_indices, values));
  SPRY_TRY(spry_mat_refuse_operator(A, "A"));
  const spry_entries e = {A->shape.type,    index_type,      base,  spry_mat_rows(A),
                          spry_mat_cols(A), count,           false, row_indices,
                          col_indices,      .values = values};
  SPRY_TRY(spry_entries_check(spry_mat_context(A), &e));
  SPRY_TRY(make_room(A, count, values));
  spry_append_entries(&e, &A->pending);
  A->pending.base = base;
  return SPRY_OK;
}
