// A thread's place in its warp, and moving values of any type.
#pragma once

#include "runtime/gpu.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace spry {

namespace cg = cooperative_groups;

__device__ inline auto warp() { return cg::tiled_partition<warp_size>(cg::this_thread_block()); }
__device__ inline int this_lane() { return threadIdx.x % warp_size; }
__device__ inline uint32_t this_warp() {
  return blockIdx.x * (blockDim.x / warp_size) + threadIdx.x / warp_size;
}
__device__ inline uint32_t warps_in_grid() { return gridDim.x * (blockDim.x / warp_size); }
__device__ inline uint32_t this_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline uint32_t threads_in_grid() { return gridDim.x * blockDim.x; }

__device__ inline bool has_this_lane(uint32_t lanes) { return lanes >> this_lane() & 1; }

// How many of these lanes come before this one.
__device__ inline int rank_in(uint32_t lanes) { return __popc(lanes & ((1U << this_lane()) - 1)); }

#if __CUDA_ARCH__ == 750
constexpr int most_resident_blocks = 4; // Turing holds only 1024 threads
#else
constexpr int most_resident_blocks = 6;
#endif

template <size_t bytes> struct bits_of;
template <> struct bits_of<1> { using type = uint8_t; };
template <> struct bits_of<2> { using type = uint16_t; };
template <> struct bits_of<4> { using type = uint32_t; };
template <> struct bits_of<8> { using type = uint64_t; };
template <> struct bits_of<16> { using type = uint4; };

template <class T, class Load> __device__ T load_bits(const T *address, Load load) {
  const auto bits = load(reinterpret_cast<const typename bits_of<sizeof(T)>::type *>(address));
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// A value that is read only once goes past the cache, so that x stays in it.
template <class T> __device__ T load_once(const T *address) {
  return load_bits(address, [](auto *bits) { return __ldcs(bits); });
}

// One that other blocks do change.
template <class T> __device__ T load_fresh(const T *address) {
  return load_bits(address, [](auto *bits) { return __ldcg(bits); });
}

__device__ inline void prefetch(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

} // namespace spry
