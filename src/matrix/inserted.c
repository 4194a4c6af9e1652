/* The memory of the entries that wait to be assembled. */
#include "context/resize.h"
#include "matrix/matrix.h"

spry_status spry_inserted_resize(const spry_mat *A, int64_t capacity, spry_inserted *list) {
  spry_context *ctx = spry_mat_context(A);
  const int64_t index_bytes = spry_is_distributed(A) ? sizeof(int64_t) : sizeof(int32_t);
  if (capacity == list->capacity) return SPRY_OK;
  if (capacity < list->capacity) list->capacity = capacity;
  SPRY_TRY(spry_resize(ctx, index_bytes, list->count, capacity, &list->rows));
  SPRY_TRY(spry_resize(ctx, index_bytes, list->count, capacity, &list->columns));
  SPRY_TRY(spry_resize(ctx, spry_type_size(A->shape.type), list->count, capacity, &list->values));
  list->capacity = capacity;
  return SPRY_OK;
}

void spry_inserted_free(const spry_mat *A, spry_inserted *list) {
  spry_device *host = spry_host(spry_mat_context(A));
  spry_free(host, &list->rows);
  spry_free(host, &list->columns);
  spry_free(host, &list->values);
  list->count = list->capacity = 0;
}

spry_status spry_carry_inserted(const spry_mat *A, spry_mat *B) {
  const spry_inserted *from = &A->pending;
  spry_inserted *to = &B->pending;
  to->base = from->base;
  if (from->count == 0) return SPRY_OK;
  SPRY_TRY(spry_inserted_resize(B, from->count, to));
  memcpy(to->rows.data, from->rows.data, (size_t)from->count * sizeof(int32_t));
  memcpy(to->columns.data, from->columns.data, (size_t)from->count * sizeof(int32_t));
  memcpy(to->values.data, from->values.data, (size_t)(from->count * spry_type_size(A->shape.type)));
  to->count = from->count;
  return SPRY_OK;
}
