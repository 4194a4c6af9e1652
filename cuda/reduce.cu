#include "kernels/rules.h"
#include "reduce.cuh"

namespace spry {
namespace {

constexpr int finish_threads = 256;

struct sums {
  spry_scalar of[SPRY_MAX_SUMS];

  __device__ sums operator+(sums other) const {
    for (int j = 0; j < SPRY_MAX_SUMS; j++) other.of[j] = spry_plus(of[j], other.of[j]);
    return other;
  }
};

__global__ void __launch_bounds__(finish_threads)
    finish_kernel(const spry_scalar *block_sums, unsigned blocks, int count, spry_rule rule,
                  spry_scalars *scalars, spry_scalar *host_sums) {
  await_previous_kernel();
  // Loaded early and kept in registers: a solver's iteration waits on this kernel's latency.
  spry_scalars state{};
  if (scalars && threadIdx.x == 0) state = *scalars;

  sums mine{};
#pragma unroll 8
  for (unsigned block = threadIdx.x; block < blocks; block += finish_threads)
    for (int j = 0; j < SPRY_MAX_SUMS; j++)
      if (j < count) mine.of[j] = spry_plus(mine.of[j], block_sums[j * max_sum_blocks + block]);
  using reduce = cub::BlockReduce<sums, finish_threads>;
  __shared__ reduce::TempStorage storage;
  const sums total = reduce(storage).Sum(mine);
  if (threadIdx.x > 0 || state.stop) return;

  if (scalars) {
    for (int j = 0; j < SPRY_MAX_SUMS; j++) state.sum[j] = total.of[j];
    spry_apply_rule(rule, &state);
    *scalars = state;
  } else {
    for (int j = 0; j < SPRY_MAX_SUMS; j++) host_sums[j] = total.of[j];
  }
}

} // namespace

spry_status finish_sums(spry_device *device, unsigned blocks, int count, spry_rule rule,
                        spry_scalars *scalars) {
  const gpu &state = gpu_of(device);
  return launch(device, finish_kernel, 1, finish_threads, state.block_sums, blocks, count, rule,
                scalars, state.host_sums);
}

} // namespace spry
