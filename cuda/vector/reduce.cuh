// Sums in a fixed order and without atomics: each block of a kernel leaves its own, and one more
// block adds those up.
#pragma once

#include "runtime/value.cuh"

#include <cub/block/block_reduce.cuh>

namespace spry {

// Every thread of the block must call this.
template <int count, class Wide>
__device__ void leave_block_sums(const Wide *sum, spry_scalar *block_sums, bool maxima = false) {
  using reduce = cub::BlockReduce<Wide, block_size>;
  __shared__ typename reduce::TempStorage storage[count];
  const auto merge = [maxima](Wide a, Wide b) {
    return narrow_to<Wide>(spry_merge(maxima, widen(a), widen(b)));
  };
#pragma unroll
  for (int j = 0; j < count; j++) {
    const Wide total = reduce(storage[j]).Reduce(sum[j], merge);
    if (threadIdx.x == 0) block_sums[j * max_sum_blocks + blockIdx.x] = widen(total);
  }
}

// Adds up what the last kernel's blocks left. The totals go into the scalars and the scalar update
// follows; without scalars they go to the gpu's host_sums.
spry_status finish_sums(spry_device *device, unsigned blocks, int count, spry_scalar_update update,
                        spry_scalars *scalars, bool maxima = false);

} // namespace spry
