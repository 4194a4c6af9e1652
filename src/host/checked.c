/* The checked backend finds state bugs without a GPU. Its device is a second heap that runs the
 * host's kernels, memory that must not be read is poisoned, and a copy lands only at the next wait.
 */
#include "host/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct pending_copy {
  struct pending_copy *next;
  const void *source;
  void *target;
  size_t bytes;
} pending_copy;

/* These bytes are NaN in every floating type, and -1 as an integer. */
static void poison(void *data, size_t bytes) { memset(data, 0xff, bytes); }

static spry_status open_checked(spry_device *device) {
  snprintf(device->name, sizeof device->name, "checked device");
  snprintf(device->details, sizeof device->details, "a second heap, for finding state bugs");
  return SPRY_OK;
}

static spry_status queue_copy(spry_device *device, spry_side to, const void *source, size_t bytes,
                              void *target) {
  (void)to;
  pending_copy *copy, *last = device->state;
  SPRY_NEW(copy);
  *copy = (pending_copy){NULL, source, target, bytes};
  while (last && last->next) last = last->next;
  if (last)
    last->next = copy;
  else
    device->state = copy;
  return SPRY_OK;
}

static spry_status land_copies(spry_device *device) {
  for (pending_copy *copy; (copy = device->state); free(copy)) {
    memcpy(copy->target, copy->source, copy->bytes);
    device->state = copy->next;
  }
  return SPRY_OK;
}

static void close_checked(spry_device *device) { land_copies(device); }

static spry_status allocate(spry_device *device, size_t bytes, void **data) {
  SPRY_TRY(spry_host_allocate(device, bytes, data));
  poison(*data, bytes);
  return SPRY_OK;
}

const spry_backend spry_checked_backend = {
    .name = "checked",
    .open = open_checked,
    .close = close_checked,
    .wait = land_copies,
    .allocate = allocate,
    .release = spry_host_release,
    .zero = spry_host_zero,
    .copy = queue_copy,
    .poison = poison,
    .sweep = spry_host_sweep,
    .matrix = &spry_checked_kernels,
};
