// The values of an SpGEMM whose operands have dense blocks. A thread sums a column of one of C's
// blocks in registers. For each block in its row of A, it searches a row of B for the one that it
// needs.
#include "spgemm/spgemm.cuh"

namespace spry::spgemm {
namespace {

constexpr int threads = 128;

// A row of B. The lanes hold the columns at which 32 of its blocks start.
struct row_of_blocks {
  __device__ void load(const spry_spgemm_args &p, uint32_t first) {
    const uint32_t own = first + this_lane();
    column = own < blocks ? p.B.columns[begin + own * p.blocks.width] : INT32_MAX;
  }

  // Where the block that starts at this lane's column is, or -1.
  __device__ int32_t find(const spry_spgemm_args &p, int32_t wanted) {
    int32_t place = -1;
    for (uint32_t first = 0; first < blocks; first += warp_size) {
      if (first > 0) load(p, first);
      int lane = 0;
#pragma unroll
      for (int step = warp_size / 2; step > 0; step /= 2)
        lane += __shfl_sync(whole_warp, column, lane + step) <= wanted ? step : 0;
      if (__shfl_sync(whole_warp, column, lane) == wanted) place = (first + lane) * p.blocks.width;
    }
    return place;
  }

  uint32_t begin, blocks;
  int32_t column = 0;
};

// It takes so many rows of a block from `first` on, and those past its end repeat the last one's
// work. A block's inner size is a multiple of `depth`.
template <class T, int rows, int depth>
__device__ void sum_column(const spry_spgemm_args &p, int64_t i, int first, uint32_t k) {
  const uint32_t inner = p.blocks.inner, width = p.blocks.width;
  const slots of_A = slots_of(p.A, i), of_C = slots_of(p.C, i);
  const uint32_t a_length = of_A.end - of_A.begin, c_length = of_C.end - of_C.begin,
                 within = k % width;
  const int32_t column = k < c_length ? p.C.columns[of_C.begin + k - within] : SPRY_PADDING;
  const auto row_at = [&](int r) { return min(first + r, p.blocks.height - 1); };
  T sums[rows] = {};
  for (uint32_t start = of_A.begin; start < of_A.end; start += warp_size * inner) {
    const uint32_t own = start + this_lane() * inner;
    const slots held = own < of_A.end ? slots_of(p.B, p.A.columns[own]) : slots{};
    const uint32_t held_blocks = (held.end - held.begin) / width;
    const auto fetch = [&](uint32_t n) {
      row_of_blocks row{__shfl_sync(whole_warp, held.begin, n),
                        __shfl_sync(whole_warp, held_blocks, n)};
      row.load(p, 0);
      return row;
    };
    row_of_blocks next = fetch(0);
    for (uint32_t n = 0, a = start; n < warp_size && a < of_A.end; n++, a += inner) {
      row_of_blocks row = next;
      next = fetch(n + 1);
      const int32_t place = row.find(p, column);
      if (!__any_sync(whole_warp, place >= 0)) continue;
      const T *left = static_cast<const T *>(p.A.values) + a;
      const T *right = static_cast<const T *>(p.B.values) + (row.begin + max(place, 0) + within);
      for (uint32_t done = 0; done < inner; done += depth) {
        T factors[depth], entries[rows][depth];
#pragma unroll
        for (int d = 0; d < depth; d++) {
          factors[d] = right[(done + d) * row.blocks * width];
#pragma unroll
          for (int r = 0; r < rows; r++) entries[r][d] = left[row_at(r) * a_length + done + d];
        }
        __syncwarp(); // or the compiler would trade loads in flight for registers
#pragma unroll
        for (int d = 0; d < rows * depth; d++)
          if (place >= 0) sums[d % rows] += entries[d % rows][d / rows] * factors[d / rows];
      }
    }
  }
#pragma unroll
  for (int r = 0; r < rows; r++)
    if (k < c_length) static_cast<T *>(p.C.values)[of_C.begin + row_at(r) * c_length + k] = sums[r];
}

// So many warps share each row of blocks.
template <class T, int rows, int depth>
__global__ void __launch_bounds__(threads)
    blocks_kernel(const __grid_constant__ spry_spgemm_args p, uint32_t warps) {
  await_previous_kernel();
  const int64_t i = int64_t{this_warp() / warps} * p.blocks.height;
  if (i >= p.A.rows) return;
  const uint32_t length = p.C.offsets[i + 1] - p.C.offsets[i];
  for (uint32_t k = this_warp() % warps * warp_size; k < length; k += warps * warp_size)
    for (int first = 0; first < p.blocks.height; first += rows)
      sum_column<T, rows, depth>(p, i, first, k + this_lane());
}

} // namespace

spry_status multiply_blocks(spry_device *device, const spry_spgemm_args &p) {
  const uint32_t warps = static_cast<uint32_t>(mean_length(p.C) / warp_size) + 1;
  const unsigned blocks =
      blocks_for(int64_t{warps} * (p.A.rows / p.blocks.height), threads / warp_size);
  return with_float_type(p.A.type, [&](auto zero) {
    using T = decltype(zero);
    const auto kernel = p.blocks.inner % 3    ? blocks_kernel<T, 6, 1>
                        : p.blocks.height > 3 ? blocks_kernel<T, 6, 3>
                                              : blocks_kernel<T, 3, 3>;
    return launch(device, kernel, blocks, threads, p, warps);
  });
}

} // namespace spry::spgemm
