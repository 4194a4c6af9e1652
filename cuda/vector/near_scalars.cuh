// A solver's scalars in the shared memory of the one block that applies a scalar update. An
// iteration waits on it, so they are loaded once, during the reduction, and stored once.
#pragma once

#include "backend/kernels/scalar_updates.h"
#include "runtime/gpu.cuh"

namespace spry {

// Every thread of the block must make each call, in this order. The scalars may be NULL.
class near_scalars {
public:
  __device__ explicit near_scalars(spry_scalars *far)
      : far_(far), carries_(far && threadIdx.x < words), word_(carries_ ? *word_of(far) : 0) {}

  // Returns whether the solver has stopped.
  __device__ bool arrive() const {
    if (carries_) *word_of(get()) = word_;
    __syncthreads();
    return far_ && get()->stop;
  }

  static __device__ spry_scalars *get() {
    __shared__ spry_scalars scalars;
    return &scalars;
  }

  __device__ void update_and_leave(spry_scalar_update update) const {
    __syncthreads();
    if (far_ && threadIdx.x == 0) spry_update_scalars(update, get(), spry_table_of(far_));
    leave();
  }

  __device__ void leave() const {
    __syncthreads();
    if (carries_) *word_of(far_) = *word_of(get());
  }

private:
  static constexpr int words = sizeof(spry_scalars) / sizeof(uint64_t);
  static_assert(words <= block_size);
  static __device__ uint64_t *word_of(spry_scalars *scalars) {
    return reinterpret_cast<uint64_t *>(scalars) + threadIdx.x;
  }

  spry_scalars *far_;
  bool carries_;
  uint64_t word_;
};

} // namespace spry
