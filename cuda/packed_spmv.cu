// The product on the packed layout.
#include "packed.cuh"
#include "reduce.cuh"

#include <algorithm>
#include <cub/warp/warp_reduce.cuh>

namespace spry {
namespace {

// A lane loads this many entries before it uses any, which takes 64 registers.
template <class T> constexpr int depth = sizeof(T) > 8 ? 4 : 8;
constexpr int resident_blocks = 4;

// A block holds its place until its slowest tile is done, so blocks that share no sum are smaller.
constexpr int small_block = 128;

// How far ahead a warp fetches tiles and strips into L2: past those of all resident warps.
constexpr uint32_t tiles_ahead = 16384, strips_ahead = 131072;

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

__device__ void prefetch(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// No entry can be loaded before its tile and its strips are, so later warps get theirs early.
__device__ tile fetch_tile(const packed_view &P, uint32_t index) {
  constexpr int strips_in_sector = 32 / sizeof(strip);
  const tile t = load_once(P.tiles + index);
  const uint32_t mine = strips_in_sector * this_lane(),
                 later = t.start.strips + strips_ahead + mine;
  if (mine <= t.shape.strips && later < P.strip_count) prefetch(P.strips + later);
  if (mine == 0 && index + tiles_ahead < P.slices + P.pieces)
    prefetch(P.tiles + index + tiles_ahead);
  return t;
}

template <class T> __device__ cub::WarpReduce<T> warp_reduce() {
  __shared__ typename cub::WarpReduce<T>::TempStorage storage[block_size / warp_size];
  return cub::WarpReduce<T>(storage[threadIdx.x / warp_size]);
}

// Given each lane's term in a pooled strip, adds up those in lanes `begin` up to `end`, which are
// this lane's row and may reach outside the strip.
template <class T> __device__ T sum_of_own_row(T term, int begin, int end) {
  const int head = max(begin, 0);
  const bool is_here = head < min(end, warp_size);
  const uint32_t heads = cg::reduce(warp(), is_here ? 1U << head : 0, cg::bit_or<uint32_t>());
  const T sum = warp().shfl(warp_reduce<T>().HeadSegmentedSum(term, has_this_lane(heads)), head);
  return is_here ? sum : T{};
}

// A lane with no entry in a strip loads its neighbour's, and x[0], and drops the product: loads
// with no branch around them are issued together, and cost no more memory traffic.
template <class T, coding code, bool pooled>
__device__ T coded_lane_sum(const packed_view &P, tile t, const T *__restrict__ x) {
  using distance = std::conditional_t<code == near_coding, uint16_t, uint32_t>;
  constexpr uint32_t in_a_word = sizeof(uint32_t) / sizeof(distance);
  const T *values = static_cast<const T *>(P.values);
  const distance *distances = reinterpret_cast<const distance *>(P.words);
  const uint32_t to_distance =
      (t.start.words + pooled * length_words) * in_a_word - t.start.entries;
  const uint32_t lane = this_lane();
  const int length =
      pooled ? load_once(reinterpret_cast<const uint8_t *>(P.words + t.start.words) + lane) : 0;

  T sum{};
  uint32_t passed = t.start.entries;
  strip held{}; // the lanes hold the next 32 strips between them
  for (uint32_t first = 0; first < t.shape.strips; first += depth<T>) {
    if (first % warp_size == 0)
      held = first + lane < t.shape.strips ? load_once(P.strips + (t.start.strips + first + lane))
                                           : strip{};
    T value[depth<T>], factor[depth<T>];
    uint32_t offset[depth<T>];
    bool present[depth<T>];
#pragma unroll
    for (int d = 0; d < depth<T>; d++) {
      const uint32_t lanes = __shfl_sync(whole_warp, held.lanes, first + d);
      const uint32_t entry = passed + rank_in(lanes);
      passed += __popc(lanes);
      present[d] = has_this_lane(lanes);
      offset[d] = code == diagonal_coding ? lane : load_once(distances + (entry + to_distance));
      value[d] = load_once(values + entry);
    }
#pragma unroll
    for (int d = 0; d < depth<T>; d++) {
      const uint32_t base = __shfl_sync(whole_warp, held.base, first + d);
      factor[d] = x[present[d] ? base + offset[d] : 0];
    }
    if constexpr (pooled) {
      const int end = cg::inclusive_scan(warp(), length) - static_cast<int>(first) * warp_size;
#pragma unroll
      for (int d = 0; d < depth<T>; d++) value[d] = present[d] ? value[d] * factor[d] : T{};
#pragma unroll
      for (int d = 0; d < depth<T> && first + d < t.shape.strips; d++)
        sum += sum_of_own_row(value[d], end - length - d * warp_size, end - d * warp_size);
    } else {
#pragma unroll
      for (int d = 0; d < depth<T>; d++) {
        const T more = sum + value[d] * factor[d];
        sum = present[d] ? more : sum;
      }
    }
  }
  return sum;
}

// This lane's row of a slice, or its entries in a piece, times x.
template <class T, bool pooled> __device__ T lane_sum(const packed_view &P, tile t, const T *x) {
  if (!pooled && t.shape.code == diagonal_coding)
    return coded_lane_sum<T, diagonal_coding, false>(P, t, x);
  return t.shape.code == near_coding ? coded_lane_sum<T, near_coding, pooled>(P, t, x)
                                     : coded_lane_sum<T, far_coding, pooled>(P, t, x);
}

template <class T>
__global__ void __launch_bounds__(block_size, resident_blocks)
    pieces_kernel(packed_view P, typed_product<T> product) {
  await_previous_kernel();
  const uint32_t piece = this_warp();
  if (piece >= P.pieces || (product.scalars && product.scalars->stop)) return;
  const T sum =
      warp_reduce<T>().Sum(lane_sum<T, false>(P, fetch_tile(P, P.slices + piece), product.x));
  if (this_lane() == 0) static_cast<T *>(P.piece_sums)[piece] = sum;
}

template <class T, bool projects>
__global__ void __launch_bounds__(block_size, resident_blocks)
    slices_kernel(packed_view P, typed_product<T> product, spry_scalar *block_sums) {
  await_previous_kernel();
  if (projects && product.scalars->stop) return;
  wide<T> sums[2] = {};
  for (uint32_t slice = this_warp(); slice < P.slices; slice += warps_in_grid()) {
    const tile t = fetch_tile(P, slice);
    const uint32_t row = slice * warp_size + this_lane();
    T sum = t.shape.is_pooled ? lane_sum<T, true>(P, t, product.x)
                              : lane_sum<T, false>(P, t, product.x);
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
    SPRY_TRY(launch(device, pieces_kernel<T>, blocks_for(P.pieces, small_block / warp_size),
                    small_block, P, product));
  if (!product.scalars)
    return launch(device, slices_kernel<T, false>, blocks_for(P.rows, small_block), small_block, P,
                  product, nullptr);

  const unsigned blocks = std::min(blocks_for(P.rows), max_sum_blocks);
  SPRY_TRY(launch(device, slices_kernel<T, true>, blocks, block_size, P, product,
                  gpu_of(device).block_sums));
  return finish_sums(device, blocks, 2, untyped.rule, untyped.scalars);
}

} // namespace

spry_status packed_spmv(spry_device *device, spry_type type, const packed_view &P,
                        const spry_product &product) {
  ++*device->calls;
  return with_type(type, [&](auto zero) { return multiply<decltype(zero)>(device, P, product); });
}

} // namespace spry
