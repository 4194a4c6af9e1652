/* Large copies of ordinary host memory. The driver moves it through pinned memory on one thread, at
 * a fraction of the bus's speed; here all threads fill one slot while the bus empties another. */
#include "context/transfer.h"

#include <string.h>

/* Slots of a quarter the size reach half the speed. */
enum { SLOTS = 3, SLOT_BYTES = 16 << 20, STRETCH = 128 << 10 };

/* Pinning the slots takes about as long as the driver does over the first of these. */
enum { LEAST_BYTES = 64 << 20, LEAST_ONCE_PINNED = 2 << 20 };

bool spry_has_staging_for(spry_context *ctx, const spry_async_copy *copy) {
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  const spry_backend *backend = device->backend;
  if (copy->bytes < (ctx->staging ? LEAST_ONCE_PINNED : LEAST_BYTES) || ctx->options.threads < 2 ||
      !backend->transfers.is_pageable ||
      !backend->transfers.is_pageable(device,
                                      copy->to == SPRY_ON_DEVICE ? copy->source : copy->target))
    return false;
  return ctx->staging ||
         backend->transfers.pin(device, (size_t)SLOTS * SLOT_BYTES, &ctx->staging) == SPRY_OK;
}

void spry_drop_staging(spry_context *ctx) {
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  if (ctx->staging) device->backend->transfers.unpin(device, ctx->staging);
}

static void copy_on_threads(const spry_context *ctx, const char *source, size_t bytes,
                            char *target) {
#pragma omp parallel for schedule(dynamic) num_threads((int)ctx->options.threads)
  for (size_t at = 0; at < bytes; at += STRETCH)
    memcpy(target + at, source + at, bytes - at < STRETCH ? bytes - at : STRETCH);
}

static spry_status send_part(spry_context *ctx, const spry_async_copy *whole, size_t part,
                             spry_async_copy *copy) {
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  const size_t start = part * SLOT_BYTES, left = whole->bytes - start;
  char *slot = (char *)ctx->staging + part % SLOTS * SLOT_BYTES;
  *copy = (spry_async_copy){whole->to, (const char *)whole->source + start, slot,
                            .bytes = left < SLOT_BYTES ? left : SLOT_BYTES};
  if (whole->to == SPRY_ON_DEVICE) {
    copy_on_threads(ctx, copy->source, copy->bytes, slot);
    copy->source = slot, copy->target = (char *)whole->target + start;
  }
  return device->backend->transfers.start_copy(device, copy);
}

static spry_status receive_part(spry_context *ctx, const spry_async_copy *whole, size_t part,
                                spry_async_copy *copy) {
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  SPRY_TRY(device->backend->transfers.finish_copy(device, copy));
  if (whole->to == SPRY_ON_HOST)
    copy_on_threads(ctx, copy->target, copy->bytes, (char *)whole->target + part * SLOT_BYTES);
  return SPRY_OK;
}

/* After a failure no more parts start, but those under way are still waited for. */
spry_status spry_copy_staged(spry_context *ctx, const spry_async_copy *copy) {
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  const size_t parts = (copy->bytes + SLOT_BYTES - 1) / SLOT_BYTES;
  spry_async_copy copies[SLOTS];
  spry_status status = device->backend->wait(device); /* earlier work may use the host's array */
  for (size_t sent = 0, received = 0; received < sent || (status == SPRY_OK && sent < parts);)
    if (status == SPRY_OK && sent < parts && sent - received < SLOTS) {
      status = send_part(ctx, copy, sent, &copies[sent % SLOTS]);
      sent += status == SPRY_OK;
    } else {
      const spry_status finished = receive_part(ctx, copy, received, &copies[received % SLOTS]);
      if (finished != SPRY_OK) status = finished;
      received++;
    }
  return status;
}
