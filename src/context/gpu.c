/* The visible GPUs. */
#include "backend/backend.h"
#include "config.h"

#include <inttypes.h>

spry_status spry_gpu_count(int64_t *count) {
  SPRY_NOT_NULL(count);
  int found = 0;
#ifdef SPRY_HAVE_CUDA
  const spry_status status = spry_cuda_count(&found);
  if (status != SPRY_ERR_NO_DEVICE) SPRY_TRY(status);
#endif
  *count = found;
  return SPRY_OK;
}

spry_status spry_gpu_describe(int64_t index, spry_gpu *gpu) {
  SPRY_NOT_NULL(gpu);
  int64_t count = 0;
  SPRY_TRY(spry_gpu_count(&count));
#ifdef SPRY_HAVE_CUDA
  if (index >= 0 && index < count) return SPRY_PASS(spry_cuda_describe((int)index, gpu));
#endif
  return SPRY_FAIL(count > 0 ? SPRY_ERR_ARGUMENT : SPRY_ERR_NO_DEVICE,
                   "there is no GPU %" PRId64 " among the %" PRId64 " that are visible", index,
                   count);
}

#ifndef SPRY_HAVE_CUDA /* else cuda/backend.cu has these */
spry_status spry_gpu_identify(int ordinal, int *identity) {
  return (void)ordinal, (void)identity, spry_lack_cuda();
}
spry_status spry_gpu_make_current(int ordinal) { return (void)ordinal, spry_lack_cuda(); }
bool spry_gpu_pin(void *data, size_t bytes) { return (void)data, (void)bytes, false; }
void spry_gpu_unpin(void *data) { (void)data; }
#endif
