/* The checked backend finds state bugs without a GPU. Its device is a second heap that runs the
 * host's kernels, memory that must not be read is poisoned, and a copy completes as late as it may:
 * at the next wait, or when an array is next used. */
#include "backend/checked/checked.h"
#include "backend/host/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct spry_checked_copy {
  struct spry_checked_copy *next;
  const void *source;
  void *target;
  size_t bytes;
} pending_copy;

/* With no source, the target is filled with the byte. */
typedef struct {
  const void *source;
  void *target;
  size_t bytes;
  int byte;
} overwriting;

static spry_status write_bytes(spry_device *device, const void *arguments) {
  (void)device;
  const overwriting *o = arguments;
  if (o->source)
    memcpy(o->target, o->source, o->bytes);
  else
    memset(o->target, o->byte, o->bytes);
  return SPRY_OK;
}

static spry_status overwrite(spry_device *device, overwriting o) {
  return spry_checked_launch(device, write_bytes, &o, sizeof o);
}

static spry_status duplicate(spry_device *device, const void *source, size_t bytes, void *target) {
  return overwrite(device, (overwriting){source, target, bytes, 0});
}

static spry_status zero(spry_device *device, void *data, size_t bytes) {
  return overwrite(device, (overwriting){NULL, data, bytes, 0});
}

/* These bytes are NaN in every floating type, and -1 as an integer. */
static void poison(spry_device *device, void *data, size_t bytes) {
  overwrite(device, (overwriting){NULL, data, bytes, 0xff});
}

static spry_status open_checked(spry_device *device) {
  snprintf(device->name, sizeof device->name, "checked device");
  snprintf(device->details, sizeof device->details, "a second heap, for finding state bugs");
  device->state = spry_new(sizeof(spry_checked_state));
  return device->state ? SPRY_OK : SPRY_PASS(SPRY_ERR_MEMORY);
}

static spry_status queue_copy(spry_device *device, spry_side to, const void *source, size_t bytes,
                              void *target) {
  (void)to;
  pending_copy **end = &spry_checked_of(device)->copies;
  SPRY_TRY(spry_allow_set_up(device));
  while (*end) end = &(*end)->next;
  SPRY_NEW(*end);
  **end = (pending_copy){NULL, source, target, bytes};
  return SPRY_OK;
}

static void catch_up(spry_device *device) {
  spry_checked_state *state = spry_checked_of(device);
  for (pending_copy *copy; (copy = state->copies); free(copy)) {
    memcpy(copy->target, copy->source, copy->bytes);
    state->copies = copy->next;
  }
}

static spry_status wait_checked(spry_device *device) {
  catch_up(device);
  return spry_allow_set_up(device);
}

static void close_checked(spry_device *device) {
  if (device->state) catch_up(device);
  free(device->state);
}

/* A detached copy happens only when it is waited for. A download's target is poisoned until
 * then. */
static spry_status start_copy(spry_device *device, spry_async_copy *copy) {
  if (!copy->detached)
    SPRY_TRY(queue_copy(device, copy->to, copy->source, copy->bytes, copy->target));
  if (copy->to == SPRY_ON_HOST) poison(device, copy->target, copy->bytes);
  return SPRY_OK;
}

static spry_status finish_copy(spry_device *device, spry_async_copy *copy) {
  if (!copy->detached) return wait_checked(device);
  memmove(copy->target, copy->source, copy->bytes);
  return SPRY_OK;
}

static bool is_pageable(spry_device *device, const void *data) {
  (void)device, (void)data;
  return true;
}

static void unpin(spry_device *device, void *data) { spry_host_release(device, data, 0); }

static spry_status allocate(spry_device *device, size_t bytes, void **data) {
  SPRY_TRY(spry_allow_set_up(device));
  SPRY_TRY(spry_host_allocate(device, bytes, data));
  poison(device, *data, bytes);
  return SPRY_OK;
}

static void release(spry_device *device, void *data, size_t bytes) {
  catch_up(device);
  spry_host_release(device, data, bytes);
}

#define SLOT(job) .job = spry_checked_##job,
const spry_backend spry_checked_backend = {
    .name = "checked",
    .open = open_checked,
    .close = close_checked,
    .wait = wait_checked,
    .kernels = {SPRY_JOBS(SLOT)},
    .memory = {allocate, release, zero, duplicate, .poison = poison},
    .transfers = {queue_copy, start_copy, finish_copy, spry_host_allocate, unpin, is_pageable,
                  .catch_up = catch_up},
    .plans = {spry_checked_build_plan, spry_checked_refresh_plan, spry_checked_drop_plan,
              spry_checked_round_plan, NULL},
    .graphs = {spry_checked_capture, spry_checked_replay, spry_checked_drop_graph,
               spry_checked_is_capturing},
};
