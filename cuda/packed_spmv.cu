// The product on the packed layout.
#include "packed.cuh"
#include "reduce.cuh"

#include <algorithm>
#include <cub/warp/warp_reduce.cuh>

namespace spry {
namespace {

#if __CUDA_ARCH__ == 750
constexpr int most_blocks = 4; // Turing holds only 1024 threads
#else
constexpr int most_blocks = 6;
#endif

// Registers go either to loads in flight in each warp or to more warps. Long tiles want the first,
// and short ones, which spend their time waiting for one load after another, want the second.
template <class T, bool deep> struct tuning {
  static constexpr bool is_wide = sizeof(T) > 8;
  static constexpr int depth = deep && !is_wide ? strips_in_a_round : strips_in_a_round / 2;
  static constexpr int resident_blocks = deep || is_wide ? 4 : most_blocks;
};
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

template <class T> __device__ T pooled_sum(const packed_view &P, tile t, const T *__restrict__ x) {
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
__device__ T coded_sum(const packed_view &P, tile t, const T *__restrict__ x) {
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
    for (int d = 0; d < depth; d++) {
      const T more = sum + value[d] * factor[d];
      sum = present[d] ? more : sum;
    }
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

// Calls finish(row, sum) with this lane's row of A x.
template <int depth, class T, class Finish>
__device__ void multiply_slice(const packed_view &P, uint32_t slice, const T *x, Finish finish) {
  const tile t = fetch_tile(P, slice);
  T sum = t.shape.code == pooled_coding ? pooled_sum(P, t, x) : strips_sum<depth>(P, t, x);
  const uint32_t row = slice * warp_size + this_lane();
  if (row >= P.rows) return;
  if (t.shape.has_long_rows)
    for (uint32_t piece = P.first_piece[row], end = P.first_piece[row + 1]; piece < end; piece++)
      sum += static_cast<const T *>(P.piece_sums)[piece];
  finish(row, sum);
}

template <class T, class Tuning>
__global__ void __launch_bounds__(block_size, Tuning::resident_blocks)
    pieces_kernel(packed_view P, typed_product<T> product) {
  await_previous_kernel();
  const uint32_t piece = this_warp();
  if (piece >= P.pieces || (product.scalars && product.scalars->stop)) return;
  const T mine = strips_sum<Tuning::depth>(P, fetch_tile(P, P.slices + piece), product.x);
  const T sum = warp_reduce<T>().Sum(mine);
  if (this_lane() == 0) static_cast<T *>(P.piece_sums)[piece] = sum;
}

template <class T, class Tuning>
__global__ void __launch_bounds__(block_size, Tuning::resident_blocks)
    slices_kernel(packed_view P, typed_product<T> product) {
  await_previous_kernel();
  if (this_warp() >= P.slices) return;
  multiply_slice<Tuning::depth>(P, this_warp(), product.x,
                                [&](uint32_t row, T sum) { product.store(row, sum); });
}

template <class T> struct relaxation {
  T keep;
  const T *weights, *b;
};

// The row's own operands are fetched into L2 meanwhile, since no register is free to hold them.
template <class T, class Tuning>
__global__ void __launch_bounds__(block_size, Tuning::resident_blocks)
    relaxing_kernel(packed_view P, typed_product<T> product, relaxation<T> r) {
  await_previous_kernel();
  if (this_warp() >= P.slices) return;
  const uint32_t own = min(this_warp() * warp_size + this_lane(), P.rows - 1);
  prefetch(r.b + own);
  if (r.weights) prefetch(r.weights + own);
  multiply_slice<Tuning::depth>(P, this_warp(), product.x, [&](uint32_t row, T sum) {
    const T step = r.weights ? product.alpha * load_once(r.weights + row) : product.alpha;
    product.y[row] = r.keep * product.x[row] + step * (load_once(r.b + row) - sum);
  });
}

template <class T, class Tuning>
__global__ void __launch_bounds__(block_size, Tuning::resident_blocks)
    projecting_kernel(packed_view P, typed_product<T> product, spry_scalar *block_sums) {
  __shared__ wide<T> onto_y[block_size], y_y[block_size]; // registers are all spent on loads
  onto_y[threadIdx.x] = y_y[threadIdx.x] = 0;
  await_previous_kernel();
  if (product.scalars->stop) return;
  for (uint32_t slice = this_warp(); slice < P.slices; slice += warps_in_grid())
    multiply_slice<Tuning::depth>(P, slice, product.x, [&](uint32_t row, T sum) {
      onto_y[threadIdx.x] += inner(product.onto[row], sum);
      y_y[threadIdx.x] += inner(sum, sum);
      product.y[row] = sum;
    });
  const wide<T> sums[] = {onto_y[threadIdx.x], y_y[threadIdx.x]};
  leave_block_sums<2>(sums, block_sums);
}

// Each warp takes a few slices, so that there are few sums to add up, unless that would leave room
// for more blocks than there are.
unsigned projecting_blocks(const packed_view &P, unsigned resident) {
  const unsigned most = blocks_for(P.rows);
  const unsigned slices_for_warp = std::max(4U, blocks_for(most, max_sum_blocks));
  return std::max(blocks_for(most, slices_for_warp), std::min(most, resident));
}

template <class T>
spry_status multiply(spry_device *device, const packed_view &P, const spry_product &untyped) {
  using deep = tuning<T, true>;
  using shallow = tuning<T, false>;
  const typed_product<T> product(untyped);
  if (P.pieces > 0)
    SPRY_TRY(launch(device, pieces_kernel<T, deep>, blocks_for(P.pieces, small_block / warp_size),
                    small_block, P, product));
  if (untyped.relaxes)
    return launch(device, P.loads_deep ? relaxing_kernel<T, deep> : relaxing_kernel<T, shallow>,
                  blocks_for(P.rows, small_block), small_block, P, product,
                  relaxation<T>{narrow_to<T>(untyped.keep), static_cast<const T *>(untyped.left),
                                static_cast<const T *>(untyped.right)});
  if (!product.scalars)
    return launch(device, P.loads_deep ? slices_kernel<T, deep> : slices_kernel<T, shallow>,
                  blocks_for(P.rows, small_block), small_block, P, product);

  const gpu &state = gpu_of(device);
  const unsigned blocks = projecting_blocks(P, state.multiprocessors * deep::resident_blocks);
  SPRY_TRY(
      launch(device, projecting_kernel<T, deep>, blocks, block_size, P, product, state.block_sums));
  return finish_sums(device, blocks, 2, untyped.rule, untyped.scalars);
}

} // namespace

spry_status packed_spmv(spry_device *device, spry_type type, const packed_view &P,
                        const spry_product &product) {
  ++*device->calls;
  return with_type(type, [&](auto zero) { return multiply<decltype(zero)>(device, P, product); });
}

} // namespace spry
