#include "context/transfer.h"
#include "context/profile.h"

#include <inttypes.h>
#include <stdlib.h>

struct spry_pending {
  spry_pending *next;
  spry_ticket ticket;
  spry_async_copy copy;
  spry_buffer snapshot;
};

/* A download from a snapshot is not affected by what happens to the original next. Taking one runs
 * at the speed of device memory, tens of times that of the bus. */
static spry_status detach(spry_device *device, spry_pending *pending) {
  spry_async_copy *copy = &pending->copy;
  const spry_status status = spry_allocate(device, (int64_t)copy->bytes, &pending->snapshot);
  if (status == SPRY_ERR_MEMORY) return SPRY_OK; /* the copy goes in the main stream instead */
  SPRY_TRY(status);
  SPRY_TRY(
      device->backend->memory.duplicate(device, copy->source, copy->bytes, pending->snapshot.data));
  copy->source = pending->snapshot.data;
  copy->detached = true;
  return SPRY_OK;
}

static void forget(spry_device *device, spry_pending *pending) {
  spry_free(device, &pending->snapshot);
  free(pending);
}

static spry_status start(spry_context *ctx, spry_async_copy copy, spry_ticket *ticket) {
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  spry_pending *pending;
  SPRY_NEW(pending);
  pending->copy = copy;
  spry_status status = copy.to == SPRY_ON_HOST ? detach(device, pending) : SPRY_OK;
  if (status == SPRY_OK) status = device->backend->transfers.start_copy(device, &pending->copy);
  if (status != SPRY_OK) {
    forget(device, pending);
    return status;
  }
  *(ctx->pending ? &ctx->last_pending->next : &ctx->pending) = pending;
  ctx->last_pending = pending;
  *ticket = pending->ticket = ++ctx->tickets;
  return SPRY_OK;
}

static spry_status refuse_capture(spry_device *device) {
  if (!spry_is_capturing(device)) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_ACCESS, "a graph cannot capture a transfer, only an operation that is "
                                    "warmed up; run it once on the same operands first");
}

static void count(spry_counters *counters, spry_side to, int64_t bytes) {
  const bool up = to == SPRY_ON_DEVICE;
  *(up ? &counters->uploads : &counters->downloads) += bytes > 0;
  *(up ? &counters->upload_bytes : &counters->download_bytes) += bytes;
}

spry_status spry_start_copy(spry_context *ctx, spry_async_copy *copy) {
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  SPRY_TRY(refuse_capture(device));
  SPRY_TRY(device->backend->transfers.start_copy(device, copy));
  count(&ctx->counters, copy->to, (int64_t)copy->bytes);
  return SPRY_OK;
}

spry_status spry_transfer(spry_context *ctx, spry_side to, const void *source, int64_t bytes,
                          void *target, spry_ticket *ticket) {
  if (bytes == 0) return SPRY_OK;
  SPRY_OPERATION(ctx, to == SPRY_ON_DEVICE ? "upload" : "download", bytes);
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  SPRY_TRY(refuse_capture(device));
  const double began = spry_now();
  const spry_async_copy copy = {
      .to = to, .source = source, .target = target, .bytes = (size_t)bytes};
  if (ticket) {
    SPRY_TRY(start(ctx, copy, ticket));
  } else if (spry_has_staging_for(ctx, &copy)) {
    SPRY_TRY(spry_copy_staged(ctx, &copy));
  } else {
    SPRY_TRY(device->backend->transfers.copy(device, to, source, (size_t)bytes, target));
    SPRY_TRY(device->backend->wait(device));
  }
  count(&ctx->counters, to, bytes);
  ctx->counters.transfer_seconds += spry_now() - began;
  return SPRY_OK;
}

spry_status spry_wait_for_transfers(spry_context *ctx, spry_ticket ticket) {
  spry_device *device = &ctx->on[SPRY_ON_DEVICE];
  spry_status status = SPRY_OK;
  while (ctx->pending && ctx->pending->ticket <= ticket) {
    spry_pending *first = ctx->pending;
    ctx->pending = first->next;
    const double began = spry_now();
    const spry_status finished = device->backend->transfers.finish_copy(device, &first->copy);
    ctx->counters.transfer_seconds += spry_now() - began;
    if (finished != SPRY_OK) status = finished;
    forget(device, first);
  }
  return status;
}

spry_status spry_context_wait_for(spry_context *ctx, spry_ticket ticket) {
  SPRY_NOT_NULL(ctx);
  SPRY_REQUIRE(ticket >= 0 && ticket <= ctx->tickets, "this context gave out no ticket %" PRId64,
               ticket);
  if (spry_is_capturing(&ctx->on[spry_main_side(ctx)]))
    return SPRY_FAIL(SPRY_ERR_ACCESS, "a graph cannot capture a wait");
  return SPRY_PASS(spry_wait_for_transfers(ctx, ticket));
}

/* Comes before pinned memory, and keeps its alignment. */
typedef union {
  spry_context *ctx;
  char padding[256];
} label;

spry_status spry_pinned_allocate(spry_context *ctx, int64_t bytes, void **data) {
  SPRY_NOT_NULL(data);
  *data = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_REQUIRE(bytes >= 0, "the number of bytes is negative (%" PRId64 ")", bytes);
  if (bytes > spry_host(ctx)->memory_limit)
    return SPRY_FAIL(SPRY_ERR_MEMORY, "%" PRId64 " bytes are more than the host has", bytes);
  spry_device *device = &ctx->on[spry_main_side(ctx)];
  const size_t whole = sizeof(label) + (size_t)bytes;
  void *block = NULL;
  if (device->backend->transfers.pin)
    SPRY_TRY(device->backend->transfers.pin(device, whole, &block));
  else
    block = spry_new(whole);
  if (!block) return SPRY_PASS(SPRY_ERR_MEMORY);
  ((label *)block)->ctx = spry_context_keep(ctx);
  *data = (label *)block + 1;
  return SPRY_OK;
}

void spry_pinned_free(void *data) {
  if (!data) return;
  label *block = (label *)data - 1;
  spry_context *ctx = block->ctx;
  spry_device *device = &ctx->on[spry_main_side(ctx)];
  spry_wait_for_transfers(ctx, ctx->tickets);
  if (device->backend->transfers.unpin)
    device->backend->transfers.unpin(device, block);
  else
    free(block);
  spry_context_destroy(ctx);
}
