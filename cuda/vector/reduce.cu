#include "vector/near_scalars.cuh"
#include "vector/reduce.cuh"

namespace spry {
namespace {

template <bool maxima> struct sums {
  spry_scalar of[SPRY_MAX_SUMS];

  __device__ sums operator+(sums other) const {
    for (int j = 0; j < SPRY_MAX_SUMS; j++) other.of[j] = spry_merge(maxima, of[j], other.of[j]);
    return other;
  }
};

template <int threads, bool maxima>
__global__ void __launch_bounds__(threads)
    finish_kernel(const spry_scalar *block_sums, unsigned blocks, int count,
                  spry_scalar_update update, spry_scalars *scalars, spry_scalar *host_sums) {
  await_previous_kernel();
  const near_scalars near(scalars);

  sums<maxima> mine;
  for (spry_scalar &sum : mine.of) sum = spry_no_terms(maxima);
#pragma unroll 8
  for (unsigned block = threadIdx.x; block < blocks; block += threads)
    for (int j = 0; j < SPRY_MAX_SUMS; j++)
      if (j < count)
        mine.of[j] = spry_merge(maxima, mine.of[j], block_sums[j * max_sum_blocks + block]);
  using reduce = cub::BlockReduce<sums<maxima>, threads>;
  __shared__ typename reduce::TempStorage storage;
  const sums<maxima> total = reduce(storage).Sum(mine);
  if (near.arrive()) return;
  for (int j = 0; j < SPRY_MAX_SUMS && threadIdx.x == 0; j++)
    (scalars ? near.get()->sum : host_sums)[j] = total.of[j];
  near.update_and_leave(update);
}

} // namespace

spry_status finish_sums(spry_device *device, unsigned blocks, int count, spry_scalar_update update,
                        spry_scalars *scalars, bool maxima) {
  const gpu &state = gpu_of(device);
  constexpr int few = 256, many = 1024; // few threads start sooner, and many read faster
  const bool is_short = blocks <= 8 * few;
  const auto kernel = maxima ? (is_short ? finish_kernel<few, true> : finish_kernel<many, true>)
                             : (is_short ? finish_kernel<few, false> : finish_kernel<many, false>);
  return launch(device, kernel, 1, is_short ? few : many, state.block_sums, blocks, count, update,
                scalars, state.host_sums);
}

} // namespace spry
