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
  const spry_entries entries = {list->type,
                                SPRY_I32,
                                0,
                                list->rows,
                                list->cols,
                                list->count,
                                false,
                                list->row.data,
                                list->col.data,
                                .values = list->values.data};
  SPRY_TRY(list->is_dense ? spry_unsorted_dense(list->ctx, list->type, list->rows, list->cols,
                                                list->order, 0, list->values.data, unsorted)
                          : spry_unsorted_scatter(list->ctx, &entries, unsorted));
  unsorted->base = 1;
  return SPRY_OK;
}

static spry_status spell_out_ones(spry_triplets *list) {
  if (!list->is_pattern) return SPRY_OK;
  SPRY_TRY(spry_resize(list->ctx, spry_type_size(list->type), 0, list->capacity, &list->values));
  for (int64_t k = 0; k < list->count; k++)
    spry_store(list->type, list->values.data, k, spry_real(1));
  list->is_pattern = false;
  return SPRY_OK;
}

/* Puts each entry's mirror image next to it, so that a sorted triangle gives sorted rows. */
static spry_status add_mirror_images(spry_triplets *list) {
  if (spry_is_zero(list->mirror) || list->is_dense) return SPRY_OK;
  int64_t count = list->count;
  for (int64_t k = 0; k < list->count; k++) count += spry_rows_in(list)[k] != spry_cols_in(list)[k];
  SPRY_TRY(spry_triplets_reserve(list, count));
  if (list->mirror.re != 1) SPRY_TRY(spell_out_ones(list));
  int32_t *rows = spry_rows_in(list), *cols = spry_cols_in(list);
  void *values = list->values.data;
  for (int64_t k = list->count - 1, at = count; k >= 0; k--) {
    const int32_t i = rows[k], j = cols[k];
    const spry_scalar value = values ? spry_load(list->type, values, k) : spry_real(1);
    rows[--at] = i, cols[at] = j;
    if (values) spry_store(list->type, values, at, value);
    if (i == j) continue;
    rows[--at] = j, cols[at] = i;
    if (values)
      spry_store(list->type, values, at,
                 spry_complex(list->mirror.re * value.re, list->mirror.im * value.im));
  }
  list->count = count;
  return SPRY_OK;
}

spry_status spry_triplets_assemble(spry_triplets *list, spry_format format, spry_mat **A) {
  SPRY_UNSORTED_CSR(unsorted);
  spry_status status = add_mirror_images(list);
  if (status == SPRY_OK) status = spry_triplets_to_csr(list, &unsorted);
  spry_triplets_free(list);
  SPRY_TRY(status);
  SPRY_TRY(spry_unsorted_merge(&unsorted, SPRY_REPEATS_ADD));
  return spry_unsorted_finish(&unsorted, format, A);
}
