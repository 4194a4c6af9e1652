#include "backend/backend.h"

#include <inttypes.h>
#include <stdlib.h>

spry_status spry_allocate(spry_device *device, int64_t bytes, spry_buffer *buffer) {
  *buffer = (spry_buffer){0};
  if (bytes == 0) return SPRY_OK;
  spry_memory_use *use = device->memory;
  if (device->memory_limit && use->bytes + bytes > device->memory_limit)
    return SPRY_FAIL(SPRY_ERR_MEMORY,
                     "out of memory on %s: %" PRId64 " bytes are needed, with %" PRId64
                     " of %" PRId64 " in use",
                     device->name, bytes, use->bytes, device->memory_limit);
  void *data = NULL;
  SPRY_TRY(device->backend->memory.allocate(device, (size_t)bytes, &data));
  *buffer = (spry_buffer){data, bytes};
  use->allocations++;
  use->bytes += bytes;
  if (use->bytes > use->peak_bytes) use->peak_bytes = use->bytes;
  return SPRY_OK;
}

void spry_free(spry_device *device, spry_buffer *buffer) {
  if (!buffer->data) return;
  device->backend->memory.release(device, buffer->data, (size_t)buffer->bytes);
  device->memory->bytes -= buffer->bytes;
  *buffer = (spry_buffer){0};
}

void *spry_new(size_t bytes) {
  void *handle = calloc(1, bytes);
  if (!handle) spry_set_cause("out of host memory");
  return handle;
}

spry_status spry_allow_set_up(spry_device *device) {
  if (!spry_is_capturing(device)) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_ACCESS, "a graph can capture only an operation that is warmed up; "
                                    "run it once on the same operands first");
}
