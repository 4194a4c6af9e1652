/* Under backend=checked and verify=1, a checksum of a wrapped array finds a write that the program
 * did not announce. It is taken only while a copy or a cache depends on the array's contents. */
#include "context/mirror.h"

#include <zlib.h>

static spry_side wrapped_side(const spry_mirror *mirror) {
  return mirror->borrowed[SPRY_ON_HOST] ? SPRY_ON_HOST : SPRY_ON_DEVICE;
}

static bool is_watched(const spry_mirror *mirror) {
  spry_context *ctx = mirror->ctx;
  return mirror->borrowed[wrapped_side(mirror)] && spry_has_device(ctx) &&
         (ctx->options.backend == SPRY_BACKEND_CHECKED || ctx->options.verify) &&
         !spry_is_capturing(&ctx->on[SPRY_ON_DEVICE]);
}

/* A device array comes over in pieces, which are not counted as transfers. */
static spry_status find_checksum(const spry_mirror *mirror, unsigned long *checksum) {
  const spry_side side = wrapped_side(mirror);
  spry_device *device = &mirror->ctx->on[SPRY_ON_DEVICE];
  const unsigned char *array = mirror->on[side].data;
  unsigned char piece[1 << 16];
  *checksum = side == SPRY_ON_HOST ? crc32_z(0, array, (size_t)mirror->bytes) : 0;
  for (int64_t at = 0; side == SPRY_ON_DEVICE && at < mirror->bytes; at += sizeof piece) {
    const size_t left = (size_t)(mirror->bytes - at),
                 bytes = left < sizeof piece ? left : sizeof piece;
    SPRY_TRY(device->backend->transfers.copy(device, SPRY_ON_HOST, array + at, bytes, piece));
    SPRY_TRY(device->backend->wait(device));
    *checksum = crc32_z(*checksum, piece, bytes);
  }
  return SPRY_OK;
}

spry_status spry_watch_check(const spry_mirror *mirror) {
  if (!mirror->has_checksum || !is_watched(mirror)) return SPRY_OK;
  unsigned long checksum;
  SPRY_TRY(find_checksum(mirror, &checksum));
  if (checksum == mirror->checksum) return SPRY_OK;
  const bool on_host = wrapped_side(mirror) == SPRY_ON_HOST;
  return SPRY_FAIL(SPRY_ERR_ACCESS,
                   "a wrapped %s array has changed unannounced; call spry_%s_set_%s after a write",
                   on_host ? "host" : "device", mirror->has_caches ? "mat" : "vec",
                   on_host ? "host" : "dev");
}

spry_status spry_watch_begin(spry_mirror *mirror) {
  if (mirror->has_checksum || !is_watched(mirror)) return SPRY_OK;
  SPRY_TRY(find_checksum(mirror, &mirror->checksum));
  mirror->has_checksum = true;
  return SPRY_OK;
}
