#include "io/triplets.h"
#include "assembly/ordering.h"

#include <string.h>

void spry_triplets_free(spry_triplets *list) {
  spry_free(spry_host(list->ctx), &list->indices);
  spry_free(spry_host(list->ctx), &list->values);
}

/* Moves the indices, and then the values, so that only one of them is ever held twice. */
spry_status spry_triplets_reserve(spry_triplets *list, int64_t capacity) {
  SPRY_TRY(spry_check_count(capacity, "entries"));
  if (capacity <= list->capacity) return SPRY_OK;
  spry_device *host = spry_host(list->ctx);
  spry_buffer grown;
  if (!list->is_dense) {
    SPRY_TRY(spry_allocate(host, 2 * capacity * (int64_t)sizeof(int32_t), &grown));
    int32_t *row = grown.data, *col = row + capacity;
    if (list->count > 0) {
      memcpy(row, list->row, (size_t)list->count * sizeof *row);
      memcpy(col, list->col, (size_t)list->count * sizeof *col);
    }
    spry_free(host, &list->indices);
    list->indices = grown, list->row = row, list->col = col;
  }
  const int64_t size = spry_type_size(list->type);
  SPRY_TRY(spry_allocate(host, capacity * size, &grown));
  if (list->count > 0) memcpy(grown.data, list->values.data, (size_t)(list->count * size));
  spry_free(host, &list->values);
  list->values = grown;
  list->capacity = capacity;
  return SPRY_OK;
}

/* A claim is approached in steps of at most eight times, and the last one lands on it. */
spry_status spry_triplets_grow(spry_triplets *list) {
  enum { LEAST = 256, STEP = 8 };
  if (list->claimed <= list->count)
    return spry_triplets_reserve(list, list->count + list->count / 2 + LEAST);
  int64_t capacity = list->claimed;
  while (capacity / STEP > list->count + LEAST) capacity /= STEP;
  return spry_triplets_reserve(list, capacity);
}

static spry_status make_csr(spry_triplets *list, spry_mat **A) {
  if (list->is_dense)
    return spry_mat_from_dense(list->ctx, list->type, SPRY_CSR, list->rows, list->cols, list->order,
                               0, list->values.data, A);
  const spry_entries entries = {list->type,  SPRY_I32, 0,         list->rows, list->cols,
                                list->count, false,    list->row, list->col,  list->values.data};
  spry_ordering order;
  SPRY_TRY(spry_ordering_make(list->ctx, &entries, &order));
  spry_free(spry_host(list->ctx), &list->indices);
  const spry_status status =
      spry_ordering_merge(&order, list->type, list->values.data, SPRY_REPEATS_ADD, A);
  spry_ordering_free(&order);
  return status;
}

spry_status spry_triplets_assemble(spry_triplets *list, spry_format format, spry_mat **A) {
  const spry_status status = make_csr(list, A);
  spry_triplets_free(list);
  return spry_mat_finish(status, format, A);
}
