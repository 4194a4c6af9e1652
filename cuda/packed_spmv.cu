// The product on the packed layout.
#include "packed.cuh"
#include "reduce.cuh"

#include <algorithm>
#include <cub/warp/warp_reduce.cuh>

namespace spry {
namespace {

// Loads a value that is read only once past the cache, so that x stays in it.
template <class T> __device__ T load_once(const T *address) {
  using bits =
      std::conditional_t<sizeof(T) == 2, uint16_t,
                         std::conditional_t<sizeof(T) == 4, uint32_t,
                                            std::conditional_t<sizeof(T) == 8, uint64_t, uint4>>>;
  const bits loaded = __ldcs(reinterpret_cast<const bits *>(address));
  T value;
  memcpy(&value, &loaded, sizeof value);
  return value;
}

constexpr int tiles_per_block = block_size / warp_size;

// A lane loads this many entries before it uses any.
constexpr int depth = 4;

// A lane with no entry in a strip loads its neighbour's, and x[0], and drops the product: loads with
// no branch around them are issued together, and cost no more memory traffic.
template <class T, coding code>
__device__ T coded_lane_sum(const packed_view &P, tile t, const T *__restrict__ x) {
  using distance = distance_t<code>;
  const T *values = static_cast<const T *>(P.values);
  const distance *distances = reinterpret_cast<const distance *>(P.distances);
  constexpr uint32_t in_a_word = sizeof(uint32_t) / sizeof(distance);
  const uint32_t to_distance = t.start.distance_words * in_a_word - t.start.entries;
  const uint32_t lane = this_lane();

  T sum{};
  uint32_t passed = t.start.entries;
  strip held{}; // the lanes hold the next 32 strips between them
  for (uint32_t first = 0; first < t.shape.strips; first += depth) {
    if (first % warp_size == 0)
      held = first + lane < t.shape.strips ? load_once(P.strips + (t.start.strips + first + lane))
                                           : strip{};
    T value[depth], factor[depth];
    uint32_t offset[depth];
    bool present[depth];
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const uint32_t lanes = __shfl_sync(whole_warp, held.lanes, first + d);
      const uint32_t entry = passed + rank_in(lanes);
      passed += __popc(lanes);
      present[d] = has_this_lane(lanes);
      offset[d] = code == diagonal_coding ? lane : load_once(distances + (entry + to_distance));
      value[d] = load_once(values + entry);
    }
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const uint32_t base = __shfl_sync(whole_warp, held.base, first + d);
      factor[d] = x[present[d] ? base + offset[d] : 0];
    }
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const T more = sum + value[d] * factor[d];
      sum = present[d] ? more : sum;
    }
  }
  return sum;
}

// This lane's entries in the tile, times x.
template <class T> __device__ T lane_sum(const packed_view &P, uint32_t index, tile t, const T *x) {
  switch (t.shape.code) {
  case diagonal_coding: return coded_lane_sum<T, diagonal_coding>(P, t, x);
  case near_coding: return coded_lane_sum<T, near_coding>(P, t, x);
  default: return coded_lane_sum<T, far_coding>(P, t, x);
  }
}

template <class T>
__global__ void __launch_bounds__(block_size)
    pieces_kernel(packed_view P, typed_product<T> product) {
  using reduce = cub::WarpReduce<T>;
  __shared__ typename reduce::TempStorage storage[tiles_per_block];
  await_previous_kernel();
  const uint32_t piece = this_warp();
  if (piece >= P.pieces || (product.scalars && product.scalars->stop)) return;
  const T mine = lane_sum(P, P.slices + piece, load_once(P.tiles + P.slices + piece), product.x);
  const T sum = reduce(storage[threadIdx.x / warp_size]).Sum(mine);
  if (this_lane() == 0) static_cast<T *>(P.piece_sums)[piece] = sum;
}

template <class T, bool projects>
__global__ void __launch_bounds__(block_size)
    slices_kernel(packed_view P, typed_product<T> product, spry_scalar *block_sums) {
  await_previous_kernel();
  if (projects && product.scalars->stop) return;
  wide<T> sums[2] = {};
  for (uint32_t slice = this_warp(); slice < P.slices; slice += warps_in_grid()) {
    const tile t = load_once(P.tiles + slice);
    T sum = lane_sum(P, slice, t, product.x);
    const uint32_t row = slice * warp_size + this_lane();
    if (row < P.rows) {
      if (t.shape.has_long_rows)
        for (uint32_t piece = P.first_piece[row], end = P.first_piece[row + 1]; piece < end;
             piece++)
          sum += static_cast<const T *>(P.piece_sums)[piece];
      const T onto = projects ? product.onto[row] : T{};
      const T y = product.store(row, sum);
      sums[0] += inner(onto, y);
      sums[1] += inner(y, y);
    }
    if (!projects) break; // then there is a warp for every slice
  }
  if constexpr (projects) leave_block_sums<2>(sums, block_sums);
}

template <class T>
spry_status multiply(spry_device *device, const packed_view &P, const spry_product &untyped) {
  const typed_product<T> product(untyped);
  if (P.pieces > 0)
    SPRY_TRY(launch(device, pieces_kernel<T>, blocks_for(P.pieces, tiles_per_block), block_size, P,
                    product));
  const unsigned blocks = blocks_for(P.slices, tiles_per_block);
  if (!product.scalars)
    return launch(device, slices_kernel<T, false>, blocks, block_size, P, product, nullptr);

  const unsigned summing = std::min(blocks, max_sum_blocks);
  SPRY_TRY(launch(device, slices_kernel<T, true>, summing, block_size, P, product,
                  gpu_of(device).block_sums));
  return finish_sums(device, summing, 2, untyped.rule, untyped.scalars);
}

} // namespace

spry_status packed_spmv(spry_device *device, spry_type type, const packed_view &P,
                        const spry_product &product) {
  ++*device->calls;
  return with_type(type, [&](auto zero) { return multiply<decltype(zero)>(device, P, product); });
}

} // namespace spry
