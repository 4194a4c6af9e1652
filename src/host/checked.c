/* The checked backend finds state bugs without a GPU. Its device is a second heap that runs the
 * host's kernels, memory that must not be read is poisoned, and a copy lands as late as it may: at
 * the next wait, or when an array is next used. */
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

static void catch_up(spry_device *device) { land_copies(device); }

/* A detached copy lands only when it is waited for, and until then its target is spoilt. */
static spry_status take_off(spry_device *device, spry_flight *flight) {
  if (!flight->detached)
    SPRY_TRY(queue_copy(device, flight->to, flight->source, flight->bytes, flight->target));
  if (flight->to == SPRY_ON_HOST) poison(flight->target, flight->bytes);
  return SPRY_OK;
}

static spry_status land(spry_device *device, spry_flight *flight) {
  if (!flight->detached) return land_copies(device);
  memmove(flight->target, flight->source, flight->bytes);
  return SPRY_OK;
}

static bool is_pageable(spry_device *device, const void *data) {
  (void)device, (void)data;
  return true;
}

static void unpin(spry_device *device, void *data) { spry_host_release(device, data, 0); }

static spry_status allocate(spry_device *device, size_t bytes, void **data) {
  SPRY_TRY(spry_host_allocate(device, bytes, data));
  poison(*data, bytes);
  return SPRY_OK;
}

static void release(spry_device *device, void *data, size_t bytes) {
  land_copies(device);
  spry_host_release(device, data, bytes);
}

const spry_backend spry_checked_backend = {
    .name = "checked",
    .open = open_checked,
    .close = catch_up,
    .wait = land_copies,
    .allocate = allocate,
    .release = release,
    .zero = spry_host_zero,
    .duplicate = spry_host_duplicate,
    .copy = queue_copy,
    .take_off = take_off,
    .land = land,
    .pin = spry_host_allocate,
    .unpin = unpin,
    .is_pageable = is_pageable,
    .poison = poison,
    .catch_up = catch_up,
    .sweep = spry_host_sweep,
    .basis = spry_host_basis,
    .move = spry_host_move,
    .find_bad_index = spry_host_find_bad_index,
    .matrix = &spry_checked_kernels,
};
