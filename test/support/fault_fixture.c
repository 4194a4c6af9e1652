#include "context/context.h"

#include "fault_fixture.h"

static const spry_backend *genuine[2];
static spry_backend faulty[2];
static bool are_planted, is_in_check;
int64_t countdown;
planted_fault fault;
bool fails_checks;

static spry_status strike(spry_status status) {
  if (is_in_check) return SPRY_OK;
  if (countdown > 0) {
    if (--countdown > 0) return SPRY_OK;
    fault.status = status;
    return SPRY_FAIL(status, "planted");
  }
  if (fault.status != status) return SPRY_OK;
  fault.has_successor = true;
  return fault.lasts ? SPRY_FAIL(status, "planted") : SPRY_OK;
}

#define STRIKE_OR(status, entry, ...) \
  SPRY_TRY(strike(status));           \
  return genuine[device->backend - faulty]->entry(device, __VA_ARGS__)

static spry_status allocate(spry_device *device, size_t bytes, void **data) {
  STRIKE_OR(SPRY_ERR_MEMORY, memory.allocate, bytes, data);
}

static spry_status pin(spry_device *device, size_t bytes, void **data) {
  STRIKE_OR(SPRY_ERR_MEMORY, transfers.pin, bytes, data);
}

static spry_status expose(spry_device *device, size_t bytes, void **data) {
  STRIKE_OR(SPRY_ERR_MEMORY, memory.expose, bytes, data);
}

static spry_status copy(spry_device *device, spry_side to, const void *source, size_t bytes,
                        void *target) {
  STRIKE_OR(SPRY_ERR_DEVICE, transfers.copy, to, source, bytes, target);
}

static spry_status start_copy(spry_device *device, spry_async_copy *copy) {
  STRIKE_OR(SPRY_ERR_DEVICE, transfers.start_copy, copy);
}

static spry_status duplicate(spry_device *device, const void *source, size_t bytes, void *target) {
  STRIKE_OR(SPRY_ERR_DEVICE, memory.duplicate, source, bytes, target);
}

#define DEFINE_SPARED(job)                                                                   \
  static spry_status spared_##job(spry_device *device, const spry_##job##_args *arguments) { \
    is_in_check = !fails_checks;                                                             \
    const spry_status status = genuine[SPRY_ON_DEVICE]->kernels.job(device, arguments);      \
    is_in_check = false;                                                                     \
    return status;                                                                           \
  }
SPRY_JOBS(DEFINE_SPARED)
#define SPARED(job) .job = spared_##job,

/* The linker's --wrap gives these two their names. */
void *genuine_new(size_t bytes) __asm__("__real_spry_new");
void *faulty_new(size_t bytes) __asm__("__wrap_spry_new");

void *faulty_new(size_t bytes) {
  return are_planted && strike(SPRY_ERR_MEMORY) != SPRY_OK ? NULL : genuine_new(bytes);
}

void stop_faults(void) {
  countdown = 0;
  fault = (planted_fault){0};
}

static void stop_at_the_end(void *unused) {
  (void)unused;
  are_planted = false;
  stop_faults();
}

void plant_faults(void) {
  own(NULL, stop_at_the_end);
  are_planted = true;
  if (spry_host(ctx)->backend == faulty) return;
  for (int side = 0; side < 2 && ctx->on[side].backend; side++) {
    genuine[side] = ctx->on[side].backend;
    faulty[side] = *genuine[side];
    faulty[side].memory.allocate = allocate;
    ctx->on[side].backend = &faulty[side];
  }
  spry_backend *device = &faulty[SPRY_ON_DEVICE];
  if (ctx->on[SPRY_ON_DEVICE].verifier) device->kernels = (spry_kernels){SPRY_JOBS(SPARED)};
  device->transfers.pin = pin;
  if (device->memory.expose) device->memory.expose = expose;
  device->transfers.copy = copy;
  device->transfers.start_copy = start_copy;
  device->memory.duplicate = duplicate;
}

static const spry_backend *sound;
int64_t kernels_left;

static spry_status fused(spry_device *device, const spry_fused_args *call) {
  if (--kernels_left == 0) return SPRY_FAIL(SPRY_ERR_DEVICE, "planted");
  return sound->kernels.fused(device, call);
}

void plant_kernel_faults(spry_context *victim) {
  static spry_backend failing;
  spry_device *device = &victim->on[spry_main_side(victim)];
  failing = *(sound = device->backend);
  failing.kernels.fused = fused;
  device->backend = &failing;
  kernels_left = 0;
}
