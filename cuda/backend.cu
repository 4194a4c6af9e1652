// The CUDA backend's table.
#include "gpu.cuh"

#include <cstdlib>

namespace spry {
namespace {

spry_status find_and_open(spry_device *device) {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  const bool absent = error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver ||
                      error == cudaErrorStubLibrary;
  if (absent) return SPRY_FAIL(SPRY_ERR_NO_DEVICE, "no GPU answers: %s", cudaGetErrorString(error));
  SPRY_TRY(check(error, "the search for a GPU"));
  const int ordinal = static_cast<int>(device->options->device);
  SPRY_REQUIRE(ordinal < count, "device=%d, but the visible GPUs are 0 to %d", ordinal, count - 1);

  device->state = spry_new(sizeof(gpu));
  if (!device->state) return SPRY_ERR_MEMORY;
  gpu_of(device).ordinal = ordinal;
  return guarded<open>(device);
}

void close_and_forget(spry_device *device) {
  if (device->state) guarded<close>(device);
  free(device->state);
}

spry_status sweep(spry_device *device, const spry_sweep *call) {
  const bool by_vendor = device->options->engine == SPRY_ENGINE_CUSPARSE && cublas_has(*call);
  return by_vendor ? cublas_sweep(device, *call) : native_sweep(device, *call);
}

constexpr spry_backend make_table() {
  spry_backend table{};
  table.name = "cuda";
  table.open = find_and_open;
  table.close = close_and_forget;
  table.wait = guarded<wait>;
  table.allocate = guarded<allocate>;
  table.release = guarded<release>;
  table.zero = guarded<zero>;
  table.copy = guarded<copy>;
  table.sweep = guarded<sweep>;
  table.matrix = &spry_cuda_kernels;
  table.record = guarded<record>;
  table.replay = guarded<replay>;
  table.drop_recording = guarded<drop_recording>;
  return table;
}

} // namespace
} // namespace spry

const spry_backend spry_cuda_backend = spry::make_table();
