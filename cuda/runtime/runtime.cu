// The device and its streams.
#include "runtime/gpu.cuh"

#include <algorithm>
#include <cstdio>

namespace spry {

spry_status check(cudaError_t error, const char *what) {
  if (error == cudaSuccess) return SPRY_OK;
  cudaGetLastError(); // so that the caller's own checks do not meet it again
  const auto fail = [&](spry_status status, const char *advice = "") {
    spry_set_cause("%s, in %s%s", cudaGetErrorString(error), what, advice);
    return status;
  };
  switch (error) {
  case cudaErrorMemoryAllocation: return SPRY_PASS(fail(SPRY_ERR_MEMORY));
  case cudaErrorDevicesUnavailable:
  case cudaErrorDeviceAlreadyInUse:
  case cudaErrorMpsMaxClientsReached:
  case cudaErrorMpsMaxConnectionsReached:
    return SPRY_PASS(
        fail(SPRY_ERR_BUSY, "; a GPU in exclusive mode takes one process (ranks_per_gpu=1)"));
  case cudaErrorNoKernelImageForDevice:
    return SPRY_PASS(fail(SPRY_ERR_DEVICE, "; configure Spry with this GPU in --with-cuda-arch"));
  default: return SPRY_PASS(fail(SPRY_ERR_DEVICE));
  }
}

static __global__ void probe_kernel() {}

static spry_status inspect(spry_device *device) {
  gpu &state = gpu_of(device);
  cudaDeviceProp card;
  cudaFuncAttributes compiled;
  int driver;
  SPRY_CUDA(cudaGetDeviceProperties(&card, state.ordinal));
  SPRY_CUDA(cudaDriverGetVersion(&driver));
  SPRY_TRY(check(cudaFuncGetAttributes(&compiled, probe_kernel), "loading the kernels"));
  state.multiprocessors = card.multiProcessorCount;
  // Graphs hold overlapping launches only from CUDA 12.3.
  state.overlaps_launches = compiled.ptxVersion >= 90 && std::min(driver, CUDART_VERSION) >= 12030;

  const int sparse = cusparse_version();
  snprintf(device->name, sizeof device->name, "%s", card.name);
  snprintf(device->details, sizeof device->details,
           "sm_%d%d, %d multiprocessors, %.0f GiB; CUDA %d.%d, driver %d.%d, cuSPARSE %d.%d.%d",
           card.major, card.minor, card.multiProcessorCount, card.totalGlobalMem / 0x1p30,
           CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10, driver / 1000, driver % 1000 / 10,
           sparse / 1000, sparse % 1000 / 100, sparse % 100);
  return SPRY_OK;
}

static spry_status provide_stream(spry_device *device) {
  gpu &state = gpu_of(device);
  if (!device->borrows_stream) return check(cudaStreamCreate(&state.stream), "making a stream");
  state.stream = static_cast<cudaStream_t>(device->stream);
  if (is_capturing(device))
    return SPRY_FAIL(SPRY_ERR_ACCESS, "the stream is being captured; create the context first");
#if CUDART_VERSION >= 12080
  int owner; // an older driver cannot say
  if (cudaStreamGetDevice(state.stream, &owner) == cudaSuccess)
    SPRY_REQUIRE(owner == state.ordinal, "the stream is on GPU %d; add the option device=%d", owner,
                 owner);
  cudaGetLastError();
#endif
  return SPRY_OK;
}

spry_status open(spry_device *device) {
  gpu &state = gpu_of(device);
  SPRY_TRY(spry_gpu_make_current(state.ordinal)); // the guard would not tell of a busy GPU
  state.context = current_context(state);
  SPRY_TRY(provide_stream(device));
  SPRY_CUDA(cudaStreamCreateWithFlags(&state.copy_stream, cudaStreamNonBlocking));
  SPRY_TRY(inspect(device));
  SPRY_TRY(open_pool(state));
  // A kernel adds these up before it learns that the solver has stopped, and none was written.
  const size_t sum_bytes = SPRY_MAX_SUMS * max_sum_blocks * sizeof(spry_scalar);
  SPRY_CUDA(cudaMalloc(&state.block_sums, sum_bytes));
  SPRY_TRY(zero(device, state.block_sums, sum_bytes));
  SPRY_CUDA(cudaMallocHost(&state.host_sums, SPRY_MAX_SUMS * sizeof(spry_scalar)));
  device->stream = state.stream;
  return SPRY_OK;
}

void close(spry_device *device) {
  gpu &state = gpu_of(device);
  if (!state.copy_stream) return; // the opening failed at once
  // In an exit handler the runtime may be gone already, and has taken everything with it.
  const bool is_gone = cudaStreamSynchronize(state.stream) == cudaErrorCudartUnloading;
  close_pool(state);
  if (is_gone) return;
  cublas_close(state);
  cusparse_close(state);
  cudaFreeHost(state.host_sums);
  cudaFree(state.block_sums);
  cudaStreamDestroy(state.copy_stream);
  if (!device->borrows_stream) cudaStreamDestroy(state.stream);
}

bool is_capturing(const spry_device *device) {
  if (gpu_of(device).builder) return true;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (cudaStreamIsCapturing(gpu_of(device).stream, &capture) != cudaSuccess) cudaGetLastError();
  return capture != cudaStreamCaptureStatusNone;
}

spry_status wait(spry_device *device) {
  if (is_capturing(device)) return SPRY_FAIL(SPRY_ERR_ACCESS, "a graph cannot capture a wait");
  const blocking timer(device);
  return check(cudaStreamSynchronize(gpu_of(device).stream), "the device's work");
}

spry_status zero(spry_device *device, void *data, size_t bytes) {
  return fill(device, data, 0, bytes);
}

} // namespace spry
