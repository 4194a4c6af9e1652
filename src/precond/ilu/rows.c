#include "precond/ilu/rows.h"

#include <string.h>

/* Cuts an array from the front of a buffer. The widest elements go first, which aligns the rest. */
static void *cut(char **rest, int64_t bytes) {
  *rest += bytes;
  return *rest - bytes;
}

spry_status spry_rows_start(spry_context *ctx, int32_t rows, int64_t item_bytes, spry_rows *r) {
  *r = (spry_rows){.ctx = ctx, .rows = rows, .item_bytes = item_bytes};
  const int64_t indices = (rows + INT64_C(1)) * (int64_t)sizeof(int32_t);
  const int64_t flags = rows * (int64_t)sizeof(bool);
  SPRY_TRY(spry_allocate(spry_host(ctx), rows * item_bytes + 3 * indices + flags, &r->fixed));
  char *rest = memset(r->fixed.data, 0, (size_t)r->fixed.bytes);
  r->row = cut(&rest, rows * item_bytes);
  r->offsets = cut(&rest, indices);
  r->pivot_slots = cut(&rest, indices);
  r->queue = cut(&rest, indices);
  r->is_queued = cut(&rest, flags);
  return SPRY_OK;
}

void spry_rows_free(spry_rows *r) {
  if (!r->ctx) return;
  spry_free(spry_host(r->ctx), &r->fixed);
  spry_free(spry_host(r->ctx), &r->growing);
}

bool spry_rows_queue(spry_rows *r, int32_t j) {
  if (r->is_queued[j]) return false;
  int32_t place = r->queued++;
  for (; place > 0 && r->queue[(place - 1) / 2] > j; place = (place - 1) / 2)
    r->queue[place] = r->queue[(place - 1) / 2];
  r->queue[place] = j;
  return r->is_queued[j] = true;
}

int32_t spry_rows_visit(spry_rows *r) {
  const int32_t least = r->queue[0], last = r->queue[--r->queued];
  int64_t place = 0;
  for (int64_t child; (child = 2 * place + 1) < r->queued; place = child) {
    child += child + 1 < r->queued && r->queue[child + 1] < r->queue[child];
    if (last < r->queue[child]) break;
    r->queue[place] = r->queue[child];
  }
  r->queue[place] = last;
  r->is_queued[least] = false;
  return least;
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

spry_status spry_rows_keep(spry_rows *r, int32_t i, int32_t j) {
  if (r->count == r->capacity) SPRY_TRY(grow(r));
  if (j == i) r->pivot_slots[i] = (int32_t)r->count;
  r->columns[r->count] = j;
  memcpy((char *)r->items + r->count * r->item_bytes, (char *)r->row + j * r->item_bytes,
         (size_t)r->item_bytes);
  r->offsets[i + 1] = (int32_t)++r->count;
  return SPRY_OK;
}

spry_status spry_rows_to_matrix(const spry_rows *r, const spry_mat *like, spry_mat **A) {
  spry_sparse arrays;
  SPRY_TRY(spry_mat_create_csr(r->ctx, like->shape.type, r->rows, r->rows, r->count, SPRY_ON_HOST,
                               &arrays, A));
  memcpy(arrays.offsets, r->offsets, ((size_t)r->rows + 1) * sizeof(int32_t));
  memcpy(arrays.columns, r->columns, (size_t)r->count * sizeof(int32_t));
  return spry_mat_place(*A, spry_mat_placement(like));
}
