#include "base/mirror.h"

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

static spry_status transfer(spry_mirror *mirror, spry_side to) {
  if (mirror->bytes == 0) return SPRY_OK;
  spry_device *device = &mirror->ctx->on[SPRY_ON_DEVICE];
  const double start = spry_now();
  SPRY_TRY(device->backend->copy(device, to, mirror->on[other(to)].data, (size_t)mirror->bytes,
                                 mirror->on[to].data));
  /* The host may touch its buffer as soon as we return, and a failure must precede the flag. */
  SPRY_TRY(device->backend->wait(device));

  spry_counters *counters = device->counters;
  const bool up = to == SPRY_ON_DEVICE;
  *(up ? &counters->uploads : &counters->downloads) += 1;
  *(up ? &counters->upload_bytes : &counters->download_bytes) += mirror->bytes;
  counters->transfer_seconds += spry_now() - start;
  return SPRY_OK;
}

/* Gives the side a buffer and, if they are wanted, the current contents. */
static spry_status provide(spry_mirror *mirror, spry_side side, bool with_contents) {
  spry_device *device = &mirror->ctx->on[side];
  spry_buffer *buffer = &mirror->on[side];
  const bool fresh = !buffer->data && mirror->bytes > 0;
  if (fresh) SPRY_TRY(spry_allocate(device, mirror->bytes, buffer));
  if (!with_contents) return SPRY_OK;

  spry_status status = SPRY_OK;
  if (is_stale(mirror, side)) {
    status = transfer(mirror, side);
    if (status == SPRY_OK) mirror->state = SPRY_SYNC;
  } else if (fresh) {
    status = device->backend->zero(device, buffer->data, (size_t)buffer->bytes);
  }
  if (status != SPRY_OK && fresh) spry_free(device, buffer);
  return status;
}

static void poison(const spry_mirror *mirror, spry_side side) {
  const spry_backend *backend = mirror->ctx->on[SPRY_ON_DEVICE].backend;
  const spry_buffer *buffer = &mirror->on[side];
  if (backend && backend->poison && buffer->data && !mirror->borrowed[side])
    backend->poison(buffer->data, (size_t)buffer->bytes);
}

spry_status spry_mirror_access(spry_mirror *mirror, spry_side side, spry_intent intent,
                               void **data) {
  SPRY_TRY(resolve(mirror, &side));
  SPRY_TRY(spry_mirror_check(mirror, intent));
  if (side == SPRY_ON_DEVICE && mirror->host_only)
    return SPRY_FAIL(SPRY_ERR_ACCESS, "the object is placed host-only, and has no device copy");

  SPRY_TRY(provide(mirror, side, intent != SPRY_OVERWRITE));
  if (intent != SPRY_READ) {
    if (!is_stale(mirror, other(side))) poison(mirror, other(side));
    if (intent == SPRY_OVERWRITE) poison(mirror, side);
    mirror->state = only(side);
    mirror->version++;
  }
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
