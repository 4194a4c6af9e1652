#include "base/context.h"

#include "fault_fixture.h"

static const spry_backend *genuine[2];
static spry_backend faulty[2];
int64_t countdown;

static spry_status allocate(spry_device *device, size_t bytes, void **data) {
  if (--countdown == 0) return SPRY_FAIL(SPRY_ERR_MEMORY, "planted");
  return genuine[device - ctx->on]->allocate(device, bytes, data);
}

static spry_status copy(spry_device *device, spry_side to, const void *source, size_t bytes,
                        void *target) {
  if (--countdown == 0) return SPRY_FAIL(SPRY_ERR_DEVICE, "planted");
  return genuine[SPRY_ON_DEVICE]->copy(device, to, source, bytes, target);
}

static spry_status take_off(spry_device *device, spry_flight *flight) {
  if (--countdown == 0) return SPRY_FAIL(SPRY_ERR_DEVICE, "planted");
  return genuine[SPRY_ON_DEVICE]->take_off(device, flight);
}

void plant_faults(void) {
  for (int side = 0; side < 2 && ctx->on[side].backend; side++) {
    genuine[side] = ctx->on[side].backend;
    faulty[side] = *genuine[side];
    faulty[side].allocate = allocate;
    faulty[side].copy = copy;
    faulty[side].take_off = take_off;
    ctx->on[side].backend = &faulty[side];
  }
}
