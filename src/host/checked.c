/* The checked backend finds state bugs without a GPU. Its device is a second heap that runs the
 * host's kernels, memory that must not be read is poisoned, a copy lands only at the next wait, and
 * a plan keeps its own values, so that a missed refresh gives a wrong product. */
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

typedef struct {
  spry_plan plan;
  spry_buffer values;
} snapshot;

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

static spry_status refresh_plan(spry_device *device, const spry_sparse *A, spry_plan *plan) {
  (void)device;
  const spry_buffer *values = &((snapshot *)plan)->values;
  memcpy(values->data, A->values, (size_t)values->bytes);
  return SPRY_OK;
}

static void drop_plan(spry_device *device, spry_plan *plan) {
  spry_free(device, &((snapshot *)plan)->values);
  free(plan);
}

static spry_status build_plan(spry_device *device, const spry_sparse *A, bool frugal,
                              spry_plan **plan) {
  if (frugal) return SPRY_OK;
  snapshot *built;
  SPRY_NEW(built);
  const spry_status status =
      spry_allocate(device, spry_slots(A) * spry_type_size(A->type), &built->values);
  if (status != SPRY_OK) {
    free(built);
    return status;
  }
  snprintf(built->plan.summary, sizeof built->plan.summary, "a copy of the values");
  *plan = &built->plan;
  return refresh_plan(device, A, *plan);
}

static spry_status spmv(spry_device *device, const spry_sparse *A, spry_plan *plan,
                        const spry_product *product) {
  spry_sparse planned = *A;
  if (plan) planned.values = ((snapshot *)plan)->values.data;
  return spry_host_spmv(device, &planned, NULL, product);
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
    .diagonal = spry_host_diagonal,
    .spmv = spmv,
    .build_plan = build_plan,
    .refresh_plan = refresh_plan,
    .drop_plan = drop_plan,
};
