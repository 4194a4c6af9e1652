#include "io/triplets.h"

#include <string.h>

spry_status spry_triplets_reserve(spry_triplets *list, int64_t capacity) {
  const int64_t value_bytes = spry_type_size(list->type), index_bytes = sizeof(int32_t);
  spry_triplets grown = *list;
  SPRY_TRY(spry_allocate(spry_host(list->ctx), capacity * (value_bytes + 2 * index_bytes),
                         &grown.values));
  grown.capacity = capacity;
  grown.row = (int32_t *)((char *)grown.values.data + capacity * value_bytes);
  grown.col = grown.row + capacity;
  if (list->count > 0) {
    memcpy(grown.values.data, list->values.data, (size_t)(list->count * value_bytes));
    memcpy(grown.row, list->row, (size_t)(list->count * index_bytes));
    memcpy(grown.col, list->col, (size_t)(list->count * index_bytes));
  }
  spry_triplets_free(list);
  *list = grown;
  return SPRY_OK;
}

spry_status spry_triplets_add(spry_triplets *list, int64_t i, int64_t j, spry_scalar value) {
  SPRY_TRY(spry_check_count(list->count + 1, "entries"));
  SPRY_TRY(spry_check_fits(list->type, value, "the value"));
  if (list->count == list->capacity)
    SPRY_TRY(spry_triplets_reserve(list, list->capacity + list->capacity / 2 + 1024));
  list->row[list->count] = (int32_t)i;
  list->col[list->count] = (int32_t)j;
  spry_store(list->type, list->values.data, list->count++, value);
  return SPRY_OK;
}

spry_status spry_triplets_assemble(const spry_triplets *list, spry_format format, spry_mat **A) {
  return spry_mat_from_coo(list->ctx, list->type, format, list->rows, list->cols, list->count,
                           SPRY_I32, 0, list->row, list->col, list->values.data, A);
}

void spry_triplets_free(spry_triplets *list) { spry_free(spry_host(list->ctx), &list->values); }
