// A thread's place in its warp, and moving values of any type.
#ifndef SPRY_CUDA_WARP_CUH
#define SPRY_CUDA_WARP_CUH

#include "gpu.cuh"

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

template <size_t bytes> struct bits_of;
template <> struct bits_of<1> { using type = uint8_t; };
template <> struct bits_of<2> { using type = uint16_t; };
template <> struct bits_of<4> { using type = uint32_t; };
template <> struct bits_of<8> { using type = uint64_t; };
template <> struct bits_of<16> { using type = uint4; };

// Loads a value that is read only once past the cache, so that x stays in it.
template <class T> __device__ T load_once(const T *address) {
  const auto bits = __ldcs(reinterpret_cast<const typename bits_of<sizeof(T)>::type *>(address));
  T value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

} // namespace spry

#endif
