// Device memory. It comes from a pool, since the driver takes milliseconds to map a large block.
// What the pool has not needed for a while goes back, so that other programs can have it.
#include "runtime/gpu.cuh"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace spry {

// A program may destroy its objects and then make no more calls, so this needs a thread.
class pool_trimmer {
public:
  pool_trimmer(int ordinal, cudaMemPool_t pool, cudaEvent_t freed)
      : ordinal_(ordinal), pool_(pool), freed_(freed), thread_([this] { run(); }) {}

  ~pool_trimmer() {
    raise(is_closing_);
    thread_.join();
    cudaEventDestroy(freed_);
  }

  void notice_frees(cudaStream_t stream) {
    cudaEventRecord(freed_, stream);
    raise(has_work_);
  }

private:
  static constexpr std::chrono::seconds period{2};

  void raise(bool &flag) {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(flag, true)) news_.notify_one();
  }

  uint64_t read(cudaMemPoolAttr attribute) const {
    uint64_t bytes = 0;
    cudaMemPoolGetAttribute(pool_, attribute, &bytes);
    return bytes;
  }

  // Keeps the period's peak, and an eighth more for the gaps between blocks. Returns whether
  // the next period may find more. The driver counts a block as free only after a wait for it.
  bool trim() const {
    if (cudaEventQuery(freed_) == cudaErrorNotReady) return true;
    cudaEventSynchronize(freed_);
    const uint64_t used = read(cudaMemPoolAttrUsedMemCurrent);
    const uint64_t peak = std::max(used, read(cudaMemPoolAttrUsedMemHigh));
    if (read(cudaMemPoolAttrReservedMemCurrent) > peak + peak / 8) cudaMemPoolTrimTo(pool_, peak);
    return peak > used;
  }

  void run() {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed; // spares the program's own captures
    cudaThreadExchangeStreamCaptureMode(&mode);
    cudaSetDevice(ordinal_);
    std::unique_lock lock(mutex_);
    for (;;) {
      news_.wait(lock, [&] { return has_work_ || is_closing_; });
      has_work_ = false;
      uint64_t zero = 0;
      cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrUsedMemHigh, &zero);
      if (news_.wait_for(lock, period, [&] { return is_closing_; })) return;
      lock.unlock();
      const bool goes_on = trim();
      lock.lock();
      has_work_ |= goes_on;
    }
  }

  const int ordinal_;
  const cudaMemPool_t pool_;
  const cudaEvent_t freed_;
  std::mutex mutex_;
  std::condition_variable news_;
  bool has_work_ = false, is_closing_ = false;
  std::thread thread_;
};

// A virtual GPU may have no pools. Each block then comes from the driver.
spry_status open_pool(gpu &state) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, state.ordinal};
  cudaMemPool_t pool;
  const cudaError_t error = cudaMemPoolCreate(&pool, &properties);
  if (error == cudaErrorNotSupported) return cudaGetLastError(), SPRY_OK;
  SPRY_TRY(check(error, "making a memory pool"));
  state.pool = pool;
  uint64_t keep_all = UINT64_MAX;
  SPRY_CUDA(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
  return SPRY_OK;
}

void close_pool(gpu &state) {
  delete state.trimmer;
  if (state.pool) cudaMemPoolDestroy(state.pool);
}

spry_status allocate(spry_device *device, size_t bytes, void **data) {
  SPRY_TRY(spry_allow_set_up(device));
  const gpu &state = gpu_of(device);
  const spry_status status =
      check(state.pool ? cudaMallocFromPoolAsync(data, bytes, state.pool, state.stream)
                       : cudaMalloc(data, bytes),
            "an allocation");
  if (status == SPRY_ERR_MEMORY)
    return SPRY_FAIL(status, "out of memory on %s: %zu bytes are needed", device->name, bytes);
  if (status != SPRY_OK || !device->options->verify) return status;
  // Verifying copies whole arrays, written or not. These bytes are NaN, or -1 as an integer.
  const spry_status filled = fill(device, *data, 0xff, bytes);
  if (filled != SPRY_OK) release(device, std::exchange(*data, nullptr), bytes);
  return filled;
}

// If no thread can be had, the pool stays as it is until a later try.
static void start_trimmer(gpu &state) {
  cudaEvent_t freed;
  if (cudaEventCreateWithFlags(&freed, cudaEventDisableTiming) != cudaSuccess) return;
  try {
    state.trimmer = new pool_trimmer(state.ordinal, state.pool, freed);
  } catch (const std::exception &) {
    cudaEventDestroy(freed);
  }
}

void release(spry_device *device, void *data, size_t bytes) {
  constexpr size_t worth_trimming = 32 << 20;
  gpu &state = gpu_of(device);
  const cudaError_t error = state.pool ? cudaFreeAsync(data, state.stream) : cudaFree(data);
  if (!state.pool || error != cudaSuccess || (state.freed_bytes += bytes) < worth_trimming) return;
  state.freed_bytes = 0;
  if (!state.trimmer) start_trimmer(state);
  if (state.trimmer) state.trimmer->notice_frees(state.stream);
}

} // namespace spry
