#include "precond/ilu/rows.h"

#include <string.h>

/* Cuts an array from the front of a buffer. The widest elements go first, which aligns the rest. */
static void *cut(char **rest, int64_t bytes) {
  *rest += bytes;
  return *rest - bytes;
}

spry_status spry_rows_start(spry_context *ctx, int32_t rows, int64_t item_bytes, spry_rows *r) {
  *r = (spry_rows){.ctx = ctx, .rows = rows, .item_bytes = item_bytes, .word = rows / 64 + 1};
  const int64_t indices = (rows + INT64_C(1)) * (int64_t)sizeof(int32_t);
  int64_t words[SPRY_QUEUE_DEPTH] = {rows / 64 + 2}, all_words = words[0];
  for (r->depth = 1; words[r->depth - 1] > 1; r->depth++)
    all_words += words[r->depth] = (words[r->depth - 1] + 63) / 64;
  const int64_t bytes = all_words * (int64_t)sizeof(uint64_t) + rows * item_bytes + 2 * indices;
  SPRY_TRY(spry_allocate(spry_host(ctx), bytes, &r->fixed));
  char *rest = memset(r->fixed.data, 0, (size_t)bytes);
  for (int level = 0; level < r->depth; level++)
    r->queue[level] = cut(&rest, words[level] * (int64_t)sizeof(uint64_t));
  r->row = cut(&rest, rows * item_bytes);
  r->offsets = cut(&rest, indices);
  r->pivot_slots = cut(&rest, indices);
  return SPRY_OK;
}

void spry_rows_free(spry_rows *r) {
  if (!r->ctx) return;
  spry_free(spry_host(r->ctx), &r->fixed);
  spry_free(spry_host(r->ctx), &r->growing);
}

static spry_status grow(spry_rows *r) {
  SPRY_TRY(spry_check_count(r->count + 1, "or more entries in the factors"));
  const int64_t wanted = 2 * r->capacity + r->rows;
  const int64_t capacity = wanted < INT32_MAX ? wanted : INT32_MAX;
  spry_buffer larger;
  SPRY_TRY(spry_allocate(spry_host(r->ctx), capacity * (r->item_bytes + (int64_t)sizeof(int32_t)),
                         &larger));
  char *rest = larger.data;
  void *items = cut(&rest, capacity * r->item_bytes), *columns = rest;
  if (r->count > 0) {
    memcpy(items, r->items, (size_t)(r->count * r->item_bytes));
    memcpy(columns, r->columns, (size_t)r->count * sizeof(int32_t));
  }
  spry_free(spry_host(r->ctx), &r->growing);
  r->growing = larger;
  r->items = items;
  r->columns = columns;
  r->capacity = capacity;
  return SPRY_OK;
}

spry_status spry_rows_keep(spry_rows *r, int32_t i, int32_t j, const void *item) {
  if (r->count == r->capacity) SPRY_TRY(grow(r));
  if (j == i) r->pivot_slots[i] = (int32_t)r->count;
  r->columns[r->count] = j;
  memcpy((char *)r->items + r->count * r->item_bytes, item, (size_t)r->item_bytes);
  r->offsets[i + 1] = (int32_t)++r->count;
  return SPRY_OK;
}

spry_status spry_rows_to_matrix(const spry_rows *r, const spry_mat *like, spry_mat **A) {
  spry_sparse arrays;
  SPRY_TRY(spry_mat_new_csr(r->ctx, like->shape.type, r->rows, r->rows, r->count, A));
  SPRY_TRY(spry_mat_access_pattern(*A, SPRY_ON_HOST, SPRY_OVERWRITE, &arrays));
  memcpy(arrays.offsets, r->offsets, ((size_t)r->rows + 1) * sizeof(int32_t));
  memcpy(arrays.columns, r->columns, (size_t)r->count * sizeof(int32_t));
  return spry_mat_place(*A, spry_mat_placement(like));
}
