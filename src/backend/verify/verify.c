/* The verifying layer, and what its checks share. */
#include "backend/verify/verify.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  spry_backend layer;
  const spry_backend *genuine;
  const spry_device *host;
} verifier;

struct spry_trial_block {
  struct spry_trial_block *next;
  max_align_t memory[];
};

const spry_backend **spry_verified_backend(spry_device *device) {
  return &((verifier *)device->verifier)->genuine;
}

static void begin(spry_device *device, spry_trial *trial) {
  const verifier *v = device->verifier;
  *trial = (spry_trial){.device = device, .genuine = v->genuine, .host = *v->host};
  trial->host.counters = &trial->counters;
  trial->host.memory = &trial->counters.host;
  trial->host.calls = &trial->counters.host_calls;
}

static spry_status end(spry_trial *trial, spry_status status) {
  for (struct spry_trial_block *block; (block = trial->blocks); free(block))
    trial->blocks = block->next;
  return status;
}

/* What a graph captures does not run now, and so passes unchecked. */
#define DEFINE_CHECKED(job)                                                                    \
  static spry_status verified_##job(spry_device *device, const spry_##job##_args *arguments) { \
    spry_trial trial;                                                                          \
    begin(device, &trial);                                                                     \
    if (spry_is_capturing(device)) return trial.genuine->kernels.job(device, arguments);       \
    return end(&trial, spry_verify_##job(&trial, arguments));                                  \
  }
SPRY_JOBS(DEFINE_CHECKED)

#define SLOT(job) .job = verified_##job,
spry_status spry_start_verifying(spry_device *device, const spry_device *host) {
  verifier *v;
  SPRY_NEW(v);
  *v = (verifier){*device->backend, device->backend, host};
  v->layer.kernels = (spry_kernels){SPRY_JOBS(SLOT)};
  v->layer.plans.round = NULL;    /* a check needs the values that a kernel uses */
  v->layer.graphs.capture = NULL; /* a replay would go past the layer */
  device->verifier = v;
  device->backend = &v->layer;
  return SPRY_OK;
}

spry_status spry_trial_memory(spry_trial *trial, int64_t bytes, void **memory) {
  struct spry_trial_block *block = spry_new(sizeof *block + (size_t)bytes);
  if (!block) return SPRY_FAIL(SPRY_ERR_MEMORY, "%s, for verify=1", spry_cause());
  block->next = trial->blocks;
  trial->blocks = block;
  *memory = block->memory;
  return SPRY_OK;
}

spry_status spry_fetch(spry_trial *trial, const void *array, int64_t bytes, void **copy) {
  *copy = NULL;
  if (!array) return SPRY_OK;
  SPRY_TRY(spry_trial_memory(trial, bytes, copy));
  if (bytes > 0)
    SPRY_TRY(
        trial->genuine->transfers.copy(trial->device, SPRY_ON_HOST, array, (size_t)bytes, *copy));
  return trial->genuine->wait(trial->device);
}

spry_status spry_fetch_matrix(spry_trial *trial, const spry_sparse *A, spry_sparse *copy) {
  *copy = *A;
  for (int which = 0; which < SPRY_PATTERN_ARRAYS; which++) {
    void **array = spry_array_in(copy, which);
    SPRY_TRY(
        spry_fetch(trial, *array, spry_array_length(A, which) * (int64_t)sizeof(int32_t), array));
  }
  return spry_fetch(trial, A->values, spry_slots(A) * spry_type_size(A->type), &copy->values);
}

double spry_slack(spry_type type, double roundings, double scale) {
  if (type == SPRY_I32 || type == SPRY_I64) return 0;
  const bool single = spry_is_single(type);
  if (!(scale < (single ? FLT_MAX : DBL_MAX) / 4)) return INFINITY;
  return roundings * (single ? FLT_EPSILON * scale + FLT_MIN : DBL_EPSILON * scale + DBL_MIN);
}

double spry_finite_size(spry_scalar z) { return spry_is_finite(z) ? spry_abs(z) : 0; }

bool spry_agree(spry_scalar on_device, spry_scalar on_host, double slack) {
  if (!isfinite(slack) || (!spry_is_finite(on_device) && !spry_is_finite(on_host))) return true;
  return hypot(on_device.re - on_host.re, on_device.im - on_host.im) <= slack;
}

spry_status spry_disagree(const char *kernel, const char *what, int64_t index,
                          spry_scalar on_device, spry_scalar on_host) {
  const spry_scalar values[] = {on_device, on_host};
  char text[2][64];
  for (int j = 0; j < 2; j++)
    if (values[j].im == 0)
      snprintf(text[j], sizeof text[j], "%.17g", values[j].re);
    else
      snprintf(text[j], sizeof text[j], "%.17g%+.17gi", values[j].re, values[j].im);
  return SPRY_FAIL(SPRY_ERR_DEVICE,
                   "verify=1: in %s, %s %" PRId64 " is %s on the device and %s on the host", kernel,
                   what, index, text[0], text[1]);
}

spry_status spry_expect_same(spry_trial *trial, const char *kernel, spry_type type, int64_t count,
                             const void *array, const void *on_host) {
  const int64_t size = spry_type_size(type);
  void *got;
  SPRY_TRY(spry_fetch(trial, array, count * size, &got));
  for (int64_t i = 0; got && i < count; i++)
    if (memcmp((char *)got + i * size, (const char *)on_host + i * size, (size_t)size) != 0)
      return spry_disagree(kernel, "element", i, spry_load(type, got, i),
                           spry_load(type, on_host, i));
  return SPRY_OK;
}
