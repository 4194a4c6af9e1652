#include "context/mirror.h"

#include <string.h>

const char *spry_state_name(spry_state state) {
  switch (state) {
  case SPRY_HOST: return "host";
  case SPRY_SYNC: return "sync";
  case SPRY_DEV: return "dev";
  default: return "unknown";
  }
}

static spry_side other(spry_side side) {
  return side == SPRY_ON_HOST ? SPRY_ON_DEVICE : SPRY_ON_HOST;
}

static spry_state only(spry_side side) { return side == SPRY_ON_HOST ? SPRY_HOST : SPRY_DEV; }

static bool is_stale(const spry_mirror *mirror, spry_side side) {
  return mirror->state == only(other(side));
}

spry_mirror spry_mirror_make(spry_context *ctx, int64_t bytes) {
  return (spry_mirror){
      .ctx = ctx, .bytes = bytes, .state = SPRY_SYNC, .host_only = !spry_has_device(ctx)};
}

void spry_mirror_free(spry_mirror *mirror) {
  for (int side = 0; side < 2; side++)
    if (!mirror->borrowed[side]) spry_free(&mirror->ctx->on[side], &mirror->on[side]);
}

/* Without a device, the host stands for both sides. */
static spry_status resolve(const spry_mirror *mirror, spry_side *side) {
  SPRY_REQUIRE(*side == SPRY_ON_HOST || *side == SPRY_ON_DEVICE,
               "side %d is neither SPRY_ON_HOST nor SPRY_ON_DEVICE", (int)*side);
  if (!spry_has_device(mirror->ctx)) *side = SPRY_ON_HOST;
  return SPRY_OK;
}

spry_status spry_mirror_wrap(spry_mirror *mirror, spry_side side, void *data) {
  SPRY_TRY(resolve(mirror, &side));
  if (mirror->bytes > 0) {
    SPRY_REQUIRE(data, "the array to wrap is NULL");
    spry_device *device = &mirror->ctx->on[spry_main_side(mirror->ctx)];
    if (device->backend->memory.check_array)
      SPRY_TRY(device->backend->memory.check_array(device, side, data));
    mirror->on[side] = (spry_buffer){data, mirror->bytes};
    mirror->borrowed[side] = true;
  }
  mirror->state = only(side);
  mirror->version++;
  return SPRY_OK;
}

spry_state spry_mirror_state(const spry_mirror *mirror) {
  return spry_has_device(mirror->ctx) ? mirror->state : SPRY_SYNC;
}

spry_status spry_mirror_check(const spry_mirror *mirror, spry_intent intent) {
  if (mirror->writing)
    return SPRY_FAIL(SPRY_ERR_ACCESS, "an operand is open for writing; release it first");
  if (mirror->views > 0 && intent != SPRY_READ)
    return SPRY_FAIL(SPRY_ERR_ACCESS,
                     "an object with an open view cannot change; release it first");
  return SPRY_OK;
}

static void catch_up(const spry_mirror *mirror) {
  spry_device *device = &mirror->ctx->on[SPRY_ON_DEVICE];
  if (device->backend && device->backend->transfers.catch_up)
    device->backend->transfers.catch_up(device);
}

/* A page lies near the core that first touches it. So each thread touches the share that it will
 * work on, whoever then fills the array. */
static void place_pages(const spry_context *ctx, const spry_buffer *buffer) {
  enum { PAGE = 4096 };
  const int threads = spry_threads(ctx, buffer->bytes / PAGE);
  if (threads == 1) return;
#pragma omp parallel for schedule(static) num_threads(threads)
  for (int64_t at = 0; at < buffer->bytes; at += PAGE) ((char *)buffer->data)[at] = 0;
}

/* Gives the side a buffer and, if they are wanted, the current contents. */
static spry_status provide(spry_mirror *mirror, spry_side side, bool with_contents) {
  spry_device *device = &mirror->ctx->on[side];
  spry_buffer *buffer = &mirror->on[side];
  const bool fresh = !buffer->data && mirror->bytes > 0;
  if (fresh) SPRY_TRY(spry_allocate(device, mirror->bytes, buffer));
  if (fresh && side == SPRY_ON_HOST) place_pages(mirror->ctx, buffer);
  if (!with_contents) return SPRY_OK;

  spry_status status = SPRY_OK;
  if (is_stale(mirror, side)) {
    mirror->has_checksum &= !mirror->borrowed[side];
    /* It blocks: the host may touch its buffer at once, and a failure must precede the flag. */
    status = spry_transfer(mirror->ctx, side, mirror->on[other(side)].data, mirror->bytes,
                           buffer->data, NULL);
    if (status == SPRY_OK) mirror->state = SPRY_SYNC;
  } else if (fresh) {
    status = device->backend->memory.zero(device, buffer->data, (size_t)buffer->bytes);
  }
  if (status != SPRY_OK && fresh) spry_free(device, buffer);
  return status;
}

static void poison(const spry_mirror *mirror, spry_side side) {
  spry_device *device = &mirror->ctx->on[SPRY_ON_DEVICE];
  const spry_backend *backend = device->backend;
  const spry_buffer *buffer = &mirror->on[side];
  if (backend && backend->memory.poison && buffer->data && !mirror->borrowed[side])
    backend->memory.poison(device, buffer->data, (size_t)buffer->bytes);
}

static void mark_written(spry_mirror *mirror, spry_side side) {
  if (!is_stale(mirror, other(side))) poison(mirror, other(side));
  mirror->state = only(side);
  mirror->version++;
  mirror->has_checksum &= !mirror->borrowed[side];
}

/* Whether a use of this side would miss what the program has written to a wrapped array. */
static bool goes_past_wrap(const spry_mirror *mirror, spry_side side) {
  return !mirror->borrowed[side] || is_stale(mirror, side) || mirror->has_caches;
}

spry_status spry_mirror_access(spry_mirror *mirror, spry_side side, spry_intent intent,
                               void **data) {
  SPRY_TRY(resolve(mirror, &side));
  SPRY_TRY(spry_mirror_check(mirror, intent));
  if (side == SPRY_ON_DEVICE && mirror->host_only)
    return SPRY_FAIL(SPRY_ERR_ACCESS, "the object is placed host-only, and has no device copy");

  if (intent == SPRY_OVERWRITE) mirror->has_checksum = false;
  if (goes_past_wrap(mirror, side)) SPRY_TRY(spry_watch_check(mirror));
  SPRY_TRY(provide(mirror, side, intent != SPRY_OVERWRITE));
  catch_up(mirror);
  if (!mirror->borrowed[side] ||
      (intent == SPRY_READ && (mirror->state == SPRY_SYNC || mirror->has_caches)))
    SPRY_TRY(spry_watch_begin(mirror));
  if (intent == SPRY_OVERWRITE) poison(mirror, side);
  if (intent != SPRY_READ) mark_written(mirror, side);
  *data = mirror->on[side].data;
  return SPRY_OK;
}

spry_status spry_mirror_open(spry_mirror *mirror, spry_side side, spry_intent intent, void **data) {
  SPRY_TRY(spry_mirror_access(mirror, side, intent, data));
  if (intent == SPRY_READ)
    mirror->views++;
  else
    mirror->writing = true;
  return SPRY_OK;
}

spry_status spry_mirror_release(spry_mirror *mirror) {
  if (mirror->writing)
    mirror->writing = false;
  else if (mirror->views > 0)
    mirror->views--;
  else
    return SPRY_FAIL(SPRY_ERR_ACCESS, "no view, edit or overwrite is open");
  return SPRY_OK;
}

spry_status spry_mirror_freshen(spry_mirror *mirror, spry_side side) {
  void *data;
  if (is_stale(mirror, side)) return spry_mirror_access(mirror, side, SPRY_READ, &data);
  return spry_mirror_check(mirror, SPRY_READ);
}

spry_status spry_mirror_relabel(spry_mirror *mirror, spry_state state) {
  SPRY_TRY(spry_mirror_check(mirror, SPRY_UPDATE));
  if (spry_has_device(mirror->ctx)) {
    const bool no_host = !mirror->on[SPRY_ON_HOST].data && mirror->bytes > 0;
    const bool no_device = !mirror->on[SPRY_ON_DEVICE].data && mirror->bytes > 0;
    if (state != SPRY_DEV && no_host)
      return SPRY_FAIL(SPRY_ERR_ACCESS, "the host side holds no data");
    if (state != SPRY_HOST && (no_device || mirror->host_only))
      return SPRY_FAIL(SPRY_ERR_ACCESS, "the device side holds no data");
    mirror->state = state;
  }
  mirror->has_checksum = false;
  mirror->version++;
  return SPRY_OK;
}

spry_status spry_mirror_place(spry_mirror *mirror, spry_placement placement) {
  SPRY_REQUIRE(placement == SPRY_ANYWHERE || placement == SPRY_HOST_ONLY,
               "placement %d is neither SPRY_ANYWHERE nor SPRY_HOST_ONLY", (int)placement);
  SPRY_TRY(spry_mirror_check(mirror, SPRY_UPDATE));
  const bool host_only = placement == SPRY_HOST_ONLY;
  if (!spry_has_device(mirror->ctx) || host_only == mirror->host_only) return SPRY_OK;
  if (host_only) {
    SPRY_REQUIRE(!mirror->borrowed[SPRY_ON_DEVICE],
                 "an object that wraps a device array cannot be placed host-only");
    SPRY_TRY(provide(mirror, SPRY_ON_HOST, true));
    spry_free(&mirror->ctx->on[SPRY_ON_DEVICE], &mirror->on[SPRY_ON_DEVICE]);
    mirror->state = SPRY_HOST;
  }
  mirror->host_only = host_only;
  mirror->version++;
  return SPRY_OK;
}

/* Whether the side is current and has a buffer. If neither is, the mirror is all zeros. */
static bool holds_data(const spry_mirror *mirror, spry_side side) {
  return !is_stale(mirror, side) && mirror->on[side].data;
}

static char *at(const spry_mirror *mirror, spry_side side, int64_t start) {
  return (char *)mirror->on[side].data + start;
}

static spry_status upload_range(spry_mirror *mirror, int64_t start, int64_t bytes,
                                const void *source, spry_ticket *ticket) {
  spry_buffer *buffer = &mirror->on[SPRY_ON_DEVICE];
  const bool fresh = !buffer->data;
  SPRY_TRY(provide(mirror, SPRY_ON_DEVICE, bytes < mirror->bytes));
  const spry_status status = spry_transfer(mirror->ctx, SPRY_ON_DEVICE, source, bytes,
                                           at(mirror, SPRY_ON_DEVICE, start), ticket);
  if (status != SPRY_OK && fresh) spry_free(&mirror->ctx->on[SPRY_ON_DEVICE], buffer);
  return status;
}

spry_status spry_mirror_load(spry_mirror *mirror, int64_t start, int64_t bytes, const void *source,
                             spry_ticket *ticket) {
  SPRY_TRY(spry_mirror_check(mirror, SPRY_UPDATE));
  if (bytes == 0) return SPRY_OK;
  if (bytes < mirror->bytes) SPRY_TRY(spry_watch_check(mirror));
  mirror->has_checksum = false;
  const bool to_host =
      mirror->host_only || (bytes < mirror->bytes && holds_data(mirror, SPRY_ON_HOST));
  const bool to_device = !to_host || holds_data(mirror, SPRY_ON_DEVICE);
  catch_up(mirror);
  if (to_host) SPRY_TRY(provide(mirror, SPRY_ON_HOST, bytes < mirror->bytes));
  if (to_device) SPRY_TRY(upload_range(mirror, start, bytes, source, ticket));
  if (to_host) memmove(at(mirror, SPRY_ON_HOST, start), source, (size_t)bytes);
  if (to_host && to_device)
    mirror->version++;
  else
    mark_written(mirror, to_host ? SPRY_ON_HOST : SPRY_ON_DEVICE);
  return SPRY_OK;
}

spry_status spry_mirror_store(spry_mirror *mirror, int64_t start, int64_t bytes, void *target,
                              spry_ticket *ticket) {
  SPRY_TRY(spry_mirror_check(mirror, SPRY_READ));
  if (bytes == 0) return SPRY_OK;
  if (goes_past_wrap(mirror, mirror->state == SPRY_DEV ? SPRY_ON_DEVICE : SPRY_ON_HOST))
    SPRY_TRY(spry_watch_check(mirror));
  catch_up(mirror);
  if (mirror->state == SPRY_DEV)
    return spry_transfer(mirror->ctx, SPRY_ON_HOST, at(mirror, SPRY_ON_DEVICE, start), bytes,
                         target, ticket);
  if (holds_data(mirror, SPRY_ON_HOST))
    memmove(target, at(mirror, SPRY_ON_HOST, start), (size_t)bytes);
  else
    memset(target, 0, (size_t)bytes);
  return SPRY_OK;
}

spry_status spry_mirror_copy(const spry_mirror *mirror, int64_t start, spry_mirror *copy) {
  SPRY_TRY(spry_mirror_check(mirror, SPRY_READ));
  SPRY_TRY(spry_watch_check(mirror));
  const int64_t left = mirror->bytes - start, bytes = left < copy->bytes ? left : copy->bytes;
  catch_up(mirror);
  for (spry_side side = SPRY_ON_HOST; side <= SPRY_ON_DEVICE; side++) {
    if (!holds_data(mirror, side) && mirror->state != only(side)) continue;
    spry_device *device = &mirror->ctx->on[side];
    SPRY_TRY(provide(copy, side, bytes < copy->bytes));
    if (bytes > 0)
      SPRY_TRY(device->backend->memory.duplicate(device, at(mirror, side, start), (size_t)bytes,
                                                 copy->on[side].data));
  }
  copy->state = mirror->state;
  copy->host_only = mirror->host_only;
  copy->version = mirror->version + 1;
  return SPRY_OK;
}
