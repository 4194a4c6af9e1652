#include "distributed/exchanger.h"
#include "backend/kernels/setup/copies.h"
#include "matrix/workspace.h"

enum { ALIGNMENT = 256 };

static spry_device *device_of(const spry_exchanger *c) { return &c->arena.ctx->on[SPRY_ON_DEVICE]; }

/* A lent partition has another context, so this asks the one that owns the memory. */
bool spry_exchanger_is_direct(const spry_exchanger *c) {
  return c->exchange.comm && c->arena.ctx->comm && c->arena.ctx->comm->takes_device_memory;
}

static bool is_staged(const spry_exchanger *c) {
  return c->side == SPRY_ON_DEVICE && !spry_exchanger_is_direct(c);
}

/* Each side has one allocation, with our list before theirs. List 2 gives its total size. */
static int64_t start_of(const spry_exchanger *c, int list) {
  int64_t bytes = 0;
  for (int j = 0; j < list; j++)
    bytes += (c->exchange.count[j] * c->room / ALIGNMENT + 1) * ALIGNMENT;
  return bytes;
}

static char *memory_of(const spry_exchanger *c, spry_side side, spry_list list) {
  char *block = side == SPRY_ON_HOST ? c->pinned : c->exposed ? c->exposed : c->pooled.data;
  return block + start_of(c, (int)list);
}

static void drop_buffers(spry_exchanger *c) {
  for (int list = 0; list < 2; list++) {
    spry_vec_destroy(c->buffers[list].vector);
    c->buffers[list] = (spry_operand){0};
  }
}

static void drop_memory(spry_exchanger *c) {
  spry_pinned_free(c->pinned);
  if (c->exposed) device_of(c)->backend->memory.withdraw(device_of(c), c->exposed);
  spry_free(device_of(c), &c->pooled);
  c->pinned = c->exposed = NULL;
}

void spry_exchanger_free(spry_exchanger *c) {
  if (!c->arena.ctx) return;
  if (c->is_under_way) spry_exchange_finish(&c->exchange);
  drop_buffers(c);
  drop_memory(c);
  spry_arena_free(&c->arena);
  *c = (spry_exchanger){0};
}

static spry_status provide_memory(spry_exchanger *c, int64_t room) {
  spry_device *device = device_of(c);
  if (room > c->room) {
    drop_memory(c);
    c->room = room;
  }
  const int64_t bytes = start_of(c, 2);
  if (!c->pinned && (c->side == SPRY_ON_HOST || is_staged(c)))
    SPRY_TRY(spry_pinned_allocate(c->arena.ctx, bytes, &c->pinned));
  if (c->side == SPRY_ON_HOST || c->exposed || c->pooled.data) return SPRY_OK;
  if (spry_exchanger_is_direct(c) && device->backend->memory.expose)
    return device->backend->memory.expose(device, (size_t)bytes, &c->exposed);
  return spry_allocate(device, bytes, &c->pooled);
}

spry_status spry_exchanger_fit(spry_exchanger *c, spry_side side, spry_type type, int32_t width) {
  if (c->is_under_way)
    return SPRY_FAIL(SPRY_ERR_ACCESS, "an exchange of this halo is under way; end it first");
  const spry_operand *last = &c->buffers[SPRY_THEIRS];
  if (last->vector && c->side == side && last->vector->type == type && last->cols == width)
    return SPRY_OK;
  drop_buffers(c);
  c->side = side;
  SPRY_TRY(provide_memory(c, width * spry_type_size(type)));
  for (spry_list list = SPRY_OURS; list <= SPRY_THEIRS; list++) {
    const int64_t rows = c->exchange.count[list];
    spry_operand *buffer = &c->buffers[list];
    *buffer = (spry_operand){NULL, (int32_t)rows, width, width, 1, false, false};
    SPRY_TRY(spry_vec_wrap(c->arena.ctx, type, rows * width, side, memory_of(c, side, list),
                           &buffer->vector));
    if (side == SPRY_ON_HOST) SPRY_TRY(spry_vec_place(buffer->vector, SPRY_HOST_ONLY));
  }
  return SPRY_OK;
}

static spry_status start_copy(spry_exchanger *c, spry_side to, spry_list list) {
  c->copy = (spry_async_copy){.to = to, .detached = true, .is_ready = to == SPRY_ON_DEVICE};
  c->copy.source = c->copy.target = memory_of(c, SPRY_ON_DEVICE, list);
  if (is_staged(c)) {
    c->copy.source = memory_of(c, to == SPRY_ON_HOST ? SPRY_ON_DEVICE : SPRY_ON_HOST, list);
    c->copy.target = memory_of(c, to, list);
    c->copy.bytes = (size_t)spry_vec_bytes(c->buffers[list].vector);
  }
  return spry_start_copy(c->arena.ctx, &c->copy);
}

/* MPI knows nothing of streams, so even an empty copy is started. Once it has finished, the device
 * has filled the send buffer and no longer reads the receive buffer. */
static spry_status start_download(spry_exchanger *c) {
  return c->side == SPRY_ON_DEVICE ? start_copy(c, SPRY_ON_HOST, c->from) : SPRY_OK;
}

static spry_status finish_copy(spry_exchanger *c) {
  return c->side == SPRY_ON_DEVICE
             ? device_of(c)->backend->transfers.finish_copy(device_of(c), &c->copy)
             : SPRY_OK;
}

static spry_status send(spry_exchanger *c) {
  const spry_side side = is_staged(c) ? SPRY_ON_HOST : c->side;
  const spry_operand *buffer = &c->buffers[c->from];
  SPRY_TRY(spry_exchange_start(
      &c->exchange, c->from, buffer->cols * spry_type_size(buffer->vector->type),
      memory_of(c, side, c->from), memory_of(c, side, spry_other_list(c->from))));
  c->is_under_way = true;
  return SPRY_OK;
}

spry_status spry_exchanger_begin(spry_exchanger *c, spry_list from) {
  c->from = from;
  SPRY_TRY(start_download(c));
  SPRY_TRY(finish_copy(c));
  SPRY_TRY(spry_meet(c->exchange.comm));
  return send(c);
}

spry_status spry_exchanger_end(spry_exchanger *c) {
  c->is_under_way = false;
  SPRY_TRY(spry_exchange_finish(&c->exchange));
  /* The receive buffer was written directly, so any host copy that its vector has is stale. */
  if (c->side == SPRY_ON_DEVICE)
    SPRY_TRY(spry_vec_set_dev(c->buffers[spry_other_list(c->from)].vector));
  if (!is_staged(c)) return SPRY_OK;
  SPRY_TRY(start_copy(c, SPRY_ON_DEVICE, spry_other_list(c->from)));
  return finish_copy(c);
}

/* To overlap it with the messages, device work is issued before the host waits for the copy, and
 * host work runs after the sends have started. */
spry_status spry_exchanger_run(spry_exchanger *c, spry_list from,
                               spry_status (*work)(const spry_call *), const spry_call *call) {
  spry_status status = SPRY_OK;
  c->from = from;
  SPRY_TRY(start_download(c));
  if (work && c->side == SPRY_ON_DEVICE) status = work(call);
  SPRY_TRY(finish_copy(c));
  SPRY_TRY(send(c));
  if (work && c->side == SPRY_ON_HOST) status = work(call);
  SPRY_TRY(spry_exchanger_end(c));
  return status;
}

spry_status spry_index_vector(spry_context *ctx, int64_t count, spry_vec **x, int32_t **indices) {
  SPRY_TRY(spry_vec_create(ctx, SPRY_I32, count, x));
  return spry_vec_access(*x, SPRY_ON_HOST, SPRY_OVERWRITE, (void **)indices);
}

/* With an alpha, adds the buffer to rows of X. Without one, packs rows of X into the buffer. */
static spry_status move_rows(spry_side side, const spry_scalar *alpha, const spry_operand *X,
                             spry_vec *buffer, spry_vec *rows, spry_vec *next) {
  if (buffer->size == 0) return SPRY_OK;
  SPRY_WORKSPACE(w, spry_vec_context(buffer), side);
  spry_buffer_rows_args p = {
      .row_step = X->row_step, .column_step = X->column_step, .columns = X->cols};
  SPRY_TRY(spry_array_of(next, side, SPRY_READ, &p.next));
  SPRY_TRY(spry_array_of(rows, side, SPRY_READ, &p.rows));
  SPRY_TRY(spry_array_of(buffer, side, alpha ? SPRY_READ : SPRY_OVERWRITE, &p.buffer));
  SPRY_TRY(spry_array_of(X->vector, side, alpha ? SPRY_UPDATE : SPRY_READ, &p.block));
  if (!alpha) return SPRY_RUN_ON(&w, pick_row, buffer->size, &p);
  p.alpha = *alpha;
  return SPRY_RUN_ON(&w, deposit_row, buffer->size, &p);
}

spry_status spry_pick_rows(spry_side side, const spry_operand *X, spry_vec *rows,
                           const spry_operand *buffer) {
  return move_rows(side, NULL, X, buffer->vector, rows, NULL);
}

spry_status spry_deposit_rows(spry_side side, spry_scalar alpha, const spry_operand *buffer,
                              spry_vec *rows, spry_vec *next, const spry_operand *Y) {
  return move_rows(side, &alpha, Y, buffer->vector, rows, next);
}
