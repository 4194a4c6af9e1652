// What the parts of the CUDA backend share: its state, its errors, its memory and its entry points.
#pragma once

#include "backend/backend.h"

#include <chrono>
#include <cuda_runtime.h>
#include <memory>

struct cublasContext;
struct cusparseContext;

namespace spry {

constexpr int warp_size = 32;
constexpr int block_size = 256, warps_in_block = block_size / warp_size;
constexpr unsigned whole_warp = 0xffffffff;
constexpr unsigned max_sum_blocks = 16384; // in a kernel that has sums

struct graph_builder;
class pool_trimmer;

struct driver_calls {
  int (*get_current)(void **context);
  int (*set_current)(void *context);
  int (*get_primary_state)(int ordinal, unsigned *flags, int *is_active);
};

struct gpu {
  int ordinal, multiprocessors;
  driver_calls driver;
  void *context;          // the GPU's primary one
  bool overlaps_launches; // whether the kernels were compiled with await_previous_kernel
  cudaStream_t stream;
  graph_builder *builder;   // where work goes instead, while a graph is captured
  cudaStream_t copy_stream; // for detached copies
  cudaMemPool_t pool;       // null if the GPU has none
  pool_trimmer *trimmer;    // made once there is much to give back
  size_t freed_bytes;       // since it was last told
  spry_scalar *block_sums;  // each block's share of a reduction
  spry_scalar *host_sums;   // pinned, so that a kernel can write it
  cublasContext *cublas;    // both handles are made on first use
  cusparseContext *cusparse;
};

inline gpu &gpu_of(const spry_device *device) { return *static_cast<gpu *>(device->state); }

spry_status check(cudaError_t error, const char *what);
#define SPRY_CUDA(call) SPRY_TRY(spry::check(call, #call))

// Makes the context's GPU current for one call, and then gives the caller's back.
class device_guard {
public:
  explicit device_guard(const spry_device *device);
  ~device_guard();

private:
  const gpu &state_;
  void *their_context_;
  int their_gpu_ = -1; // only for a thread with no context
};

template <auto function, class... Arguments> auto guarded(spry_device *device, Arguments... rest) {
  const device_guard guard(device);
  return function(device, rest...);
}

// Counts its scope as time in which the host waited for the device.
class blocking {
public:
  explicit blocking(spry_device *device) : device_(device) {}
  ~blocking() {
    device_->blocked_seconds += std::chrono::duration<double>(clock::now() - began_).count();
  }

private:
  using clock = std::chrono::steady_clock;
  spry_device *device_;
  clock::time_point began_ = clock::now();
};

inline unsigned blocks_for(int64_t items, int64_t per_block = block_size) {
  return static_cast<unsigned>((items + per_block - 1) / per_block);
}

// Every kernel starts with this. From sm_90 on, a kernel is launched while the one before it still
// runs and waits here for its results, which hides most of the gap between short kernels. So
// its inputs change during its life, and may not be read by __ldg or through __restrict__.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

struct kernel_call {
  dim3 blocks, threads;
  size_t shared_bytes = 0;
  bool is_cooperative = false;
  void *kernel = nullptr, **arguments = nullptr;
};

// Launches the kernel, or adds it to the graph that is being captured.
spry_status submit(const spry_device *device, const kernel_call &call);

template <class T> struct exactly { using type = T; };

template <class... Parameters>
spry_status launch_as(const spry_device *device, void (*kernel)(Parameters...), kernel_call call,
                      typename exactly<Parameters>::type... arguments) {
  void *addresses[] = {&arguments...};
  call.kernel = reinterpret_cast<void *>(kernel);
  call.arguments = addresses;
  return submit(device, call);
}

template <class... Parameters, class... Arguments>
spry_status launch_with_memory(const spry_device *device, void (*kernel)(Parameters...),
                               dim3 blocks, int threads, size_t shared_bytes,
                               Arguments... arguments) {
  return launch_as(device, kernel, {blocks, dim3(threads), shared_bytes}, arguments...);
}

template <class... Parameters, class... Arguments>
spry_status launch(const spry_device *device, void (*kernel)(Parameters...), unsigned blocks,
                   int threads, Arguments... arguments) {
  return launch_with_memory(device, kernel, blocks, threads, 0, arguments...);
}

// Counted device memory that frees itself.
template <class T> class device_array {
public:
  explicit device_array(spry_device *device) : device_(device) {}
  device_array(const device_array &) = delete;
  device_array &operator=(const device_array &) = delete;
  ~device_array() { clear(); }

  spry_status allocate(int64_t count) {
    return spry_allocate(device_, count * sizeof(T), &buffer_);
  }
  void clear() { spry_free(device_, &buffer_); }
  T *get() const { return static_cast<T *>(buffer_.data); }

private:
  spry_device *device_;
  spry_buffer buffer_{};
};

// runtime.cu
spry_status open(spry_device *device);
void close(spry_device *device);
spry_status wait(spry_device *device);
bool is_capturing(const spry_device *device);
spry_status zero(spry_device *device, void *data, size_t bytes);

// guard.cu
void find_driver(driver_calls &driver);
void *current_context(const gpu &state);

// memory.cu
spry_status open_pool(gpu &state);
void close_pool(gpu &state);
spry_status allocate(spry_device *device, size_t bytes, void **data);
void release(spry_device *device, void *data, size_t bytes);

// graph.cu
spry_status fill(const spry_device *device, void *data, uint8_t byte, size_t bytes);
spry_status duplicate(spry_device *device, const void *source, size_t bytes, void *target);
// Fails while we build a graph, which can hold only our own work.
spry_status allow_vendor_call(const spry_device *device);
spry_status capture(spry_device *device, spry_status (*issue)(void *), void *data, void **graph);
spry_status replay(spry_device *device, void *graph);
void drop_graph(spry_device *device, void *graph);

// transfer.cu
spry_status copy(spry_device *device, spry_side to, const void *source, size_t bytes, void *target);
spry_status start_copy(spry_device *device, spry_async_copy *copy);
spry_status finish_copy(spry_device *device, spry_async_copy *copy);
spry_status pin(spry_device *device, size_t bytes, void **data);
void unpin(spry_device *device, void *data);
spry_status copy_peer(spry_device *device, const void *source, size_t bytes, void *target);
void reach(spry_device *device, int peer);
bool is_pageable(spry_device *device, const void *data);
spry_status expose(spry_device *device, size_t bytes, void **data);
void withdraw(spry_device *device, void *data);
spry_status check_array(spry_device *device, spry_side side, const void *data);

// indexed.cu
spry_status move_elements(spry_device *device, const spry_move_args *call);
spry_status find_bad_index(spry_device *device, const spry_find_bad_index_args *p);

// fused.cu
spry_status native_fused(spry_device *device, const spry_fused_args &fused);

// basis.cu
spry_status work_on_basis(spry_device *device, const spry_basis_args *call);

// cublas.cu
bool cublas_has(const spry_fused_args &fused);
spry_status cublas_fused(spry_device *device, const spry_fused_args &fused);
void cublas_close(gpu &state);

// cusparse.cu
void cusparse_close(gpu &state);
int cusparse_version();

} // namespace spry
