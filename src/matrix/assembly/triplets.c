#include "matrix/assembly/triplets.h"
#include "context/resize.h"

void spry_triplets_free(spry_triplets *list) {
  spry_free(spry_host(list->ctx), &list->row);
  spry_free(spry_host(list->ctx), &list->col);
  spry_free(spry_host(list->ctx), &list->values);
}

spry_status spry_triplets_reserve(spry_triplets *list, int64_t capacity) {
  SPRY_TRY(spry_check_count(capacity, "entries"));
  const int64_t index_bytes = list->is_dense ? 0 : sizeof(int32_t);
  const int64_t value_bytes = list->is_pattern ? 0 : spry_type_size(list->type);
  SPRY_TRY(spry_resize(list->ctx, value_bytes, list->count, capacity, &list->values));
  SPRY_TRY(spry_resize(list->ctx, index_bytes, list->count, capacity, &list->row));
  SPRY_TRY(spry_resize(list->ctx, index_bytes, list->count, capacity, &list->col));
  list->capacity = capacity;
  return SPRY_OK;
}

/* Grows towards the header's count by factors of at most 8, and reaches it exactly. */
spry_status spry_triplets_grow(spry_triplets *list) {
  enum { LEAST = 256, STEP = 8 };
  SPRY_TRY(spry_check_count(list->count + 1, "or more entries"));
  int64_t capacity =
      list->claimed > list->count ? list->claimed : list->count + list->count / 2 + LEAST;
  while (capacity / STEP > list->count + LEAST) capacity /= STEP;
  return spry_triplets_reserve(list, capacity < INT32_MAX ? capacity : INT32_MAX);
}

spry_status spry_triplets_make_complex(spry_triplets *list) {
  if (list->type == SPRY_F64 && !list->is_pattern) {
    SPRY_TRY(
        spry_resize(list->ctx, sizeof(double), list->count, 2 * list->capacity, &list->values));
    for (int64_t k = list->count - 1; k >= 0; k--)
      spry_store(SPRY_C64, list->values.data, k, spry_load(SPRY_F64, list->values.data, k));
  }
  list->type = SPRY_C64;
  return SPRY_OK;
}

spry_status spry_triplets_to_csr(const spry_triplets *list, spry_unsorted_csr *unsorted) {
  const spry_entries entries = {list->type,     SPRY_I32,         0,     list->rows,
                                list->cols,     list->count,      false, list->row.data,
                                list->col.data, list->values.data};
  SPRY_TRY(list->is_dense ? spry_unsorted_dense(list->ctx, list->type, list->rows, list->cols,
                                                list->order, 0, list->values.data, unsorted)
                          : spry_unsorted_scatter(list->ctx, &entries, list->mirror, unsorted));
  unsorted->base = 1;
  return SPRY_OK;
}

spry_status spry_triplets_assemble(spry_triplets *list, spry_format format, spry_mat **A) {
  SPRY_UNSORTED_CSR(unsorted);
  const spry_status status = spry_triplets_to_csr(list, &unsorted);
  spry_triplets_free(list);
  SPRY_TRY(status);
  SPRY_TRY(spry_unsorted_merge(&unsorted, SPRY_REPEATS_ADD));
  return spry_unsorted_finish(&unsorted, format, A);
}
