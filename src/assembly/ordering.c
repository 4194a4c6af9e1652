#include "assembly/ordering.h"

#include <stdlib.h>
#include <string.h>

static spry_key key_at(const spry_entries *e, int64_t k) {
  return (spry_key)(spry_index_at(e, e->columns, k) - e->base) << 32 | (spry_key)k;
}

static void group_by_row(const spry_entries *e, const spry_ordering *order) {
  int32_t *starts = order->starts;
  if (e->compressed) {
    for (int64_t i = 0; i <= e->rows; i++)
      starts[i] = (int32_t)(spry_index_at(e, e->row_part, i) - e->base);
    for (int64_t k = 0; k < e->count; k++) order->keys[k] = key_at(e, k);
    return;
  }
  /* A counting sort, from the back: each start begins as its row's end. */
  memset(starts, 0, (size_t)(e->rows + 1) * sizeof *starts);
  for (int64_t k = 0; k < e->count; k++) starts[spry_index_at(e, e->row_part, k) - e->base]++;
  for (int64_t i = 0; i < e->rows; i++) starts[i + 1] += starts[i];
  for (int64_t k = e->count - 1; k >= 0; k--)
    order->keys[--starts[spry_index_at(e, e->row_part, k) - e->base]] = key_at(e, k);
}

static int compare_keys(const void *a, const void *b) {
  const spry_key first = *(const spry_key *)a, second = *(const spry_key *)b;
  return (first > second) - (first < second);
}

/* Most rows are short or nearly in order, where insertion is several times faster than qsort. */
static void sort_keys(spry_key *keys, int32_t count) {
  int64_t moves_left = 32 * (int64_t)count;
  for (int32_t sorted = 1; sorted < count && moves_left >= 0; sorted++) {
    const spry_key key = keys[sorted];
    int32_t k = sorted;
    for (; k > 0 && keys[k - 1] > key; k--) keys[k] = keys[k - 1];
    keys[k] = key;
    moves_left -= sorted - k;
  }
  if (moves_left < 0) qsort(keys, (size_t)count, sizeof *keys, compare_keys);
}

spry_status spry_ordering_make(spry_context *ctx, const spry_entries *e, spry_ordering *order) {
  *order = (spry_ordering){.ctx = ctx, .rows = e->rows, .cols = e->cols, .base = e->base};
  const int64_t key_bytes = e->count * (int64_t)sizeof(spry_key);
  const int64_t start_bytes = (e->rows + 1) * (int64_t)sizeof(int32_t);
  SPRY_TRY(spry_allocate(spry_host(ctx), key_bytes + start_bytes, &order->memory));
  order->keys = order->memory.data;
  order->starts = (int32_t *)(order->keys + e->count);
  group_by_row(e, order);
#pragma omp parallel for schedule(dynamic, 1024) num_threads(spry_threads(ctx, e->rows))
  for (int64_t i = 0; i < e->rows; i++)
    sort_keys(order->keys + order->starts[i], order->starts[i + 1] - order->starts[i]);
  return SPRY_OK;
}

void spry_ordering_free(spry_ordering *order) { spry_free(spry_host(order->ctx), &order->memory); }
