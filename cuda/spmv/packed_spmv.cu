// SpMV on the packed layout.
#include "spmv/packed.cuh"
#include "spmv/tiles.cuh"

#include <cub/warp/warp_reduce.cuh>

namespace spry {
namespace {

constexpr int pooled_depth = 4;

template <class T> __device__ cub::WarpReduce<T> warp_reduce() {
  __shared__ typename cub::WarpReduce<T>::TempStorage storage[block_size / warp_size];
  return cub::WarpReduce<T>(storage[threadIdx.x / warp_size]);
}

// Given each lane's term, adds up those in lanes `begin` up to `end`, which are this lane's row and
// may reach outside the warp.
template <class T> __device__ T sum_of_own_row(T term, int begin, int end) {
  const int head = max(begin, 0);
  const bool is_here = head < min(end, warp_size);
  const uint32_t heads = cg::reduce(warp(), is_here ? 1U << head : 0, cg::bit_or<uint32_t>());
  const T sum = warp().shfl(warp_reduce<T>().HeadSegmentedSum(term, has_this_lane(heads)), head);
  return is_here ? sum : T{};
}

template <class T> __device__ T pooled_sum(const packed_view &P, tile t, const T *x) {
  const T *values = static_cast<const T *>(P.values);
  const int lane = this_lane(), entries = t.shape.size;
  const int length = load_once(reinterpret_cast<const uint8_t *>(P.words + t.start.words) + lane);

  T sum{};
  for (int first = 0; first < entries; first += pooled_depth * warp_size) {
    T term[pooled_depth];
    uint32_t column[pooled_depth];
#pragma unroll
    for (int d = 0; d < pooled_depth; d++) {
      const uint32_t entry = min(first + d * warp_size + lane, entries - 1);
      column[d] = load_once(P.words + (t.start.words + length_words + entry));
      term[d] = load_once(values + (t.start.entries + entry));
    }
#pragma unroll
    for (int d = 0; d < pooled_depth; d++) term[d] *= x[column[d]];
    const int end = cg::inclusive_scan(warp(), int{length});
#pragma unroll
    for (int d = 0, passed = first; d < pooled_depth; d++, passed += warp_size)
      if (passed < entries)
        sum += sum_of_own_row(passed + lane < entries ? term[d] : T{}, end - length - passed,
                              end - passed);
  }
  return sum;
}

// A lane with no entry in a strip loads its neighbour's, and x[0], and drops the product: loads
// with no branch around them are issued together, and cost no more memory traffic.
template <int depth, coding code, class T>
__device__ T coded_sum(const packed_view &P, tile t, const T *x) {
  using distance = std::conditional_t<code == near_coding, uint16_t, uint32_t>;
  constexpr uint32_t in_a_word = sizeof(uint32_t) / sizeof(distance);
  const T *values = static_cast<const T *>(P.values);
  const distance *distances = reinterpret_cast<const distance *>(P.words);
  const uint32_t to_distance = t.start.words * in_a_word - t.start.entries;
  const uint32_t lane = this_lane(), strips = t.shape.size;

  T sum{};
  uint32_t passed = t.start.entries;
  strip held{}; // the lanes hold the next 32 strips between them
  for (uint32_t first = 0; first < strips; first += depth) {
    if (first % warp_size == 0)
      held =
          first + lane < strips ? load_once(P.strips + (t.start.strips + first + lane)) : strip{};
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
    for (int d = 0; d < depth; d++) add_term(present[d], value[d], factor[d], sum);
  }
  return sum;
}

// This lane's entries in the tile's strips, times x.
template <int depth, class T> __device__ T strips_sum(const packed_view &P, tile t, const T *x) {
  switch (t.shape.code) {
  case diagonal_coding: return coded_sum<depth, diagonal_coding>(P, t, x);
  case near_coding: return coded_sum<depth, near_coding>(P, t, x);
  default: return coded_sum<depth, far_coding>(P, t, x);
  }
}

// Long tiles want deep rounds of loads. Short ones spend their time waiting for one load after
// another, and want more warps.
template <class T, bool is_deep> struct packed_layout {
  static constexpr int depth =
      is_deep && sizeof(T) <= 8 ? strips_in_a_round : strips_in_a_round / 2;
  static constexpr int resident_blocks = is_deep || sizeof(T) > 8 ? 4 : most_resident_blocks;

  struct slice {
    tile t;
    uint32_t row;
  };

  __device__ slice fetch(uint32_t index) const {
    return {fetch_tile(P, index), index * warp_size + this_lane()};
  }

  __device__ uint32_t row_in(slice s) const { return min(s.row, P.rows - 1); }

  template <class Finish> __device__ void multiply(slice s, const T *x, Finish finish) const {
    const auto [t, row] = s;
    T sum = t.shape.code == pooled_coding ? pooled_sum(P, t, x) : strips_sum<depth>(P, t, x);
    if (row >= P.rows) return;
    if (t.shape.has_long_rows)
      for (uint32_t piece = P.first_piece[row], end = P.first_piece[row + 1]; piece < end; piece++)
        sum += static_cast<const T *>(P.piece_sums)[piece];
    finish(row, sum);
  }

  packed_view P;
  uint32_t tiles;
};

template <class T, class Layout = packed_layout<T, true>>
__global__ void __launch_bounds__(block_size, Layout::resident_blocks)
    pieces_kernel(packed_view P, typed_spmv<T> args) {
  await_previous_kernel();
  const uint32_t piece = this_warp();
  if (piece >= P.pieces || (args.scalars && args.scalars->stop)) return;
  const T mine = strips_sum<Layout::depth>(P, fetch_tile(P, P.slices + piece), args.x);
  const T sum = warp_reduce<T>().Sum(mine);
  if (this_lane() == 0) static_cast<T *>(P.piece_sums)[piece] = sum;
}

template <class T>
spry_status multiply(spry_device *device, const packed_view &P, launch_shape shape,
                     const spmv_job &job) {
  if (P.pieces > 0)
    SPRY_TRY(launch(device, pieces_kernel<T>, blocks_for(P.pieces, small_block / warp_size),
                    small_block, P,
                    std::visit([](const auto &p) { return typed_spmv<T>(p); }, job)));
  const auto run = [&](auto layout) {
    return multiply_tiles<T>(device, layout, shape.threads, job);
  };
  return shape.is_deep || std::holds_alternative<spry_spmv_dot_args>(job)
             ? run(packed_layout<T, true>{P, P.slices})
             : run(packed_layout<T, false>{P, P.slices});
}

} // namespace

spry_status packed_spmv(spry_device *device, spry_type type, const packed_view &P,
                        launch_shape shape, const spmv_job &job) {
  ++*device->calls;
  return with_type(type,
                   [&](auto zero) { return multiply<decltype(zero)>(device, P, shape, job); });
}

} // namespace spry
