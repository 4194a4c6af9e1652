// Copies between the host and the device, and the memory that they go through.
#include "runtime/gpu.cuh"

namespace spry {

static spry_status enqueue(const spry_async_copy &copy, cudaStream_t stream) {
  if (copy.bytes == 0) return SPRY_OK; // its two addresses may be on one side
  const auto kind = copy.to == SPRY_ON_DEVICE ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  return check(cudaMemcpyAsync(copy.target, copy.source, copy.bytes, kind, stream), "a copy");
}

spry_status copy(spry_device *device, spry_side to, const void *source, size_t bytes,
                 void *target) {
  SPRY_TRY(spry_allow_set_up(device));
  const blocking timer(device); // as it is, with memory that is not pinned
  return enqueue({to, source, target, bytes, false, false, nullptr}, gpu_of(device).stream);
}

static spry_status start_with_event(const gpu &state, const spry_async_copy &copy,
                                    cudaEvent_t event) {
  const cudaStream_t stream = copy.detached ? state.copy_stream : state.stream;
  if (copy.detached && !copy.is_ready) {
    // A wait holds on to what the event meant at the time, so the event can serve again below.
    SPRY_CUDA(cudaEventRecord(event, state.stream));
    SPRY_CUDA(cudaStreamWaitEvent(stream, event));
  }
  SPRY_TRY(enqueue(copy, stream));
  return check(cudaEventRecord(event, stream), "a copy");
}

spry_status start_copy(spry_device *device, spry_async_copy *copy) {
  cudaEvent_t event;
  SPRY_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  copy->state = event;
  const spry_status status = start_with_event(gpu_of(device), *copy, event);
  if (status != SPRY_OK) cudaEventDestroy(event);
  return status;
}

spry_status finish_copy(spry_device *device, spry_async_copy *copy) {
  const blocking timer(device);
  const auto event = static_cast<cudaEvent_t>(copy->state);
  const cudaError_t error = cudaEventSynchronize(event);
  cudaEventDestroy(event);
  return check(error, "an asynchronous copy");
}

spry_status copy_peer(spry_device *device, const void *source, size_t bytes, void *target) {
  const blocking timer(device);
  const cudaStream_t stream = gpu_of(device).copy_stream;
  SPRY_CUDA(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream));
  return check(cudaStreamSynchronize(stream), "a copy between GPUs");
}

// It is refused for the GPU itself, for one that is open already, and where there is no link.
void reach(spry_device *, int peer) {
  if (cudaDeviceEnablePeerAccess(peer, 0) != cudaSuccess) cudaGetLastError();
}

spry_status pin(spry_device *device, size_t bytes, void **data) {
  if (is_capturing(device))
    return SPRY_FAIL(SPRY_ERR_ACCESS, "memory cannot be pinned during a capture");
  return check(cudaHostAlloc(data, bytes, cudaHostAllocPortable), "pinning host memory");
}

void unpin(spry_device *, void *data) { cudaFreeHost(data); }

bool is_pageable(spry_device *, const void *data) {
  cudaPointerAttributes found;
  return cudaPointerGetAttributes(&found, data) == cudaSuccess &&
         found.type == cudaMemoryTypeUnregistered;
}

spry_status expose(spry_device *, size_t bytes, void **data) {
  return check(cudaMalloc(data, bytes), "an allocation for messages");
}

void withdraw(spry_device *, void *data) { cudaFree(data); }

// A kernel that met the wrong kind of memory would end all of the program's work on the GPU.
spry_status check_array(spry_device *device, spry_side side, const void *data) {
  const int ordinal = gpu_of(device).ordinal;
  cudaPointerAttributes found;
  SPRY_CUDA(cudaPointerGetAttributes(&found, data));
  if (found.type == cudaMemoryTypeDevice) {
    SPRY_REQUIRE(side == SPRY_ON_DEVICE,
                 "the array is in device memory; give it with SPRY_ON_DEVICE");
    SPRY_REQUIRE(found.device == ordinal, "the array is on GPU %d, and the context on GPU %d",
                 found.device, ordinal);
  }
  SPRY_REQUIRE(side == SPRY_ON_HOST || found.type != cudaMemoryTypeUnregistered,
               "the array is in host memory; give it with SPRY_ON_HOST");
  return SPRY_OK;
}

} // namespace spry
