// Kernels on a basis. A thread keeps a few rows of u and w in registers while it reads the columns.
#include "runtime/value.cuh"
#include "runtime/warp.cuh"
#include "vector/near_scalars.cuh"

#include <algorithm>

namespace spry {
namespace {

static_assert(SPRY_MAX_COLUMNS == warp_size);
constexpr int max_dots = 2 * SPRY_MAX_COLUMNS;
constexpr unsigned max_dot_blocks = SPRY_MAX_SUMS * max_sum_blocks / max_dots;
constexpr int columns_in_flight = 4, resident_blocks = 3;

// A thread's elements of one vector. Those past its end, or of no vector, are zeros.
template <class T> struct rows {
  static constexpr int depth = 32 / sizeof(wide<T>);
  static constexpr int64_t span = block_size * depth;
  T at[depth];

  static __device__ int64_t index(int64_t first, int d) {
    return first + threadIdx.x + d * block_size;
  }

  __device__ void load(const void *vector, int64_t first, int64_t size) {
#pragma unroll
    for (int d = 0; d < depth; d++)
      at[d] =
          vector && index(first, d) < size ? static_cast<const T *>(vector)[index(first, d)] : T(0);
  }

  __device__ void store(void *vector, int64_t first, int64_t size) const {
#pragma unroll
    for (int d = 0; d < depth; d++)
      if (vector && index(first, d) < size) static_cast<T *>(vector)[index(first, d)] = at[d];
  }

  __device__ wide<T> dot(const rows &other) const {
    wide<T> sum = 0;
#pragma unroll
    for (int d = 0; d < depth; d++) sum += inner(at[d], other.at[d]);
    return sum;
  }

  __device__ void subtract(T factor, const rows &other) {
#pragma unroll
    for (int d = 0; d < depth; d++) at[d] -= factor * other.at[d];
  }

  __device__ void scale(T factor) {
#pragma unroll
    for (int d = 0; d < depth; d++) at[d] *= factor;
  }
};

// Adds up each of the values over the warp. Every exchange halves the values that a lane carries,
// and in the end each of `count` runs of lanes has one total.
template <int count, int lanes = warp_size / 2> __device__ double warp_totals(double *values) {
  constexpr int half = count / 2;
  const bool is_upper = this_lane() & lanes;
  if constexpr (count == 1) values[0] += __shfl_xor_sync(whole_warp, values[0], lanes);
#pragma unroll
  for (int i = 0; i < half; i++) {
    const double lower = values[i], upper = values[half + i];
    values[i] =
        (is_upper ? upper : lower) + __shfl_xor_sync(whole_warp, is_upper ? lower : upper, lanes);
  }
  if constexpr (lanes == 1)
    return values[0];
  else
    return warp_totals<count - half, lanes / 2>(values);
}

template <int count> __device__ c64 warp_totals(const c64 *values) {
  double re[count], im[count];
#pragma unroll
  for (int i = 0; i < count; i++) re[i] = values[i].real(), im[i] = values[i].imag();
  return {warp_totals<count>(re), warp_totals<count>(im)};
}

// Each block's share of dot product number 2 * column + vector.
template <class Wide> __device__ Wide *shares_of(spry_scalar *block_sums, int dot) {
  return reinterpret_cast<Wide *>(block_sums + dot * max_dot_blocks);
}

template <class T>
__global__ void __launch_bounds__(block_size, resident_blocks)
    multi_dot_kernel(const __grid_constant__ spry_basis_args call, spry_scalar *block_sums) {
  constexpr int warps = block_size / warp_size, at_once = 2 * columns_in_flight,
                run = warp_size / at_once;
  __shared__ wide<T> of_warp[warps][max_dots];
  wide<T> *const ours = of_warp[threadIdx.x / warp_size];
  for (int dot = this_lane(); dot < max_dots; dot += warp_size) ours[dot] = 0;
  __syncwarp();
  await_previous_kernel();
  if (call.scalars && call.scalars->stop) return;

  for (int64_t first = blockIdx.x * rows<T>::span; first < call.size;
       first += gridDim.x * rows<T>::span) {
    rows<T> vectors[2], columns[columns_in_flight];
#pragma unroll
    for (int j = 0; j < 2; j++) vectors[j].load(call.vectors[j], first, call.size);
    for (int c = 0; c < call.count; c += columns_in_flight) {
      wide<T> dots[at_once];
#pragma unroll
      for (int g = 0; g < columns_in_flight; g++)
        columns[g].load(call.columns[c + g], first, call.size);
#pragma unroll
      for (int p = 0; p < at_once; p++) dots[p] = columns[p / 2].dot(vectors[p % 2]);
      const wide<T> total = warp_totals<at_once>(dots);
      if (this_lane() % run == 0) ours[2 * c + this_lane() / run] += total;
    }
  }

  __syncthreads();
  if (threadIdx.x >= 2 * call.count) return;
  wide<T> sum = 0;
  for (int w = 0; w < warps; w++) sum += of_warp[w][threadIdx.x];
  shares_of<wide<T>>(block_sums, threadIdx.x)[blockIdx.x] = sum;
}

// A scalar update is one thread's walk over the new dot products and the start of the table.
// Loading them all at once leaves them in L1, which spares it a wait at each step.
__device__ void load_for_update(const spry_basis_args &call) {
  __shared__ volatile double sink[3][warp_size];
  const int list = threadIdx.x / warp_size, lane = this_lane();
  __syncthreads();
  if (list > 2 || lane >= call.count || !call.update || !call.scalars) return;
  const spry_scalar *values = list < 2 ? call.coefficients[list] : spry_table_of(call.scalars);
  if (values) sink[list][lane] = values[lane].re;
}

// A warp adds up the shares of one column's two dot products.
template <class Wide>
__global__ void __launch_bounds__(SPRY_MAX_COLUMNS *warp_size)
    finish_dots_kernel(const __grid_constant__ spry_basis_args call, spry_scalar *block_sums,
                       unsigned blocks) {
  await_previous_kernel();
  const near_scalars near(call.scalars);
  const int column = threadIdx.x / warp_size, vector = this_lane() / (warp_size / 2);
  Wide sums[2] = {0, 0};
#pragma unroll 8
  for (unsigned block = this_lane(); block < blocks && column < call.count; block += warp_size)
    for (int j = 0; j < 2; j++) sums[j] += shares_of<Wide>(block_sums, 2 * column + j)[block];
  const Wide total = warp_totals<2>(sums);
  if (near.arrive()) return;
  if (this_lane() % (warp_size / 2) == 0 && column < call.count && call.coefficients[vector])
    call.coefficients[vector][column] = widen(total);
  load_for_update(call);
  near.update_and_leave(call.update);
}

template <class T>
__global__ void __launch_bounds__(block_size, resident_blocks)
    subtract_kernel(const __grid_constant__ spry_basis_args call) {
  const int64_t first = blockIdx.x * rows<T>::span;
  rows<T> u, w, columns[columns_in_flight];
  const auto load_columns = [&](int c) {
#pragma unroll
    for (int g = 0; g < columns_in_flight && c >= 0; g++)
      columns[g].load(call.columns[c + g], first, call.size);
  };
  // Backwards, because the multi-dot has just left the last columns in the cache. They can come
  // while its one last block is still at work.
  const int last = (call.count - 1) & -columns_in_flight;
  const bool follows_dots = call.task == SPRY_SUBTRACT_AND_SCALE;
  if (follows_dots) load_columns(last);
  await_previous_kernel();
  if (!follows_dots) load_columns(last);

  // All of these loads are in flight at once: on a short basis their latency would add up.
  u.load(call.vectors[0], first, call.size);
  w.load(call.vectors[1], first, call.size);
  __shared__ T factors[2][SPRY_MAX_COLUMNS], k[SPRY_COEFFICIENTS];
  const int j = threadIdx.x / warp_size, lane = this_lane();
  const bool has_stopped = call.scalars && call.scalars->stop;
  if (j < 2)
    factors[j][lane] =
        call.coefficients[j] && lane < call.count ? narrow_to<T>(call.coefficients[j][lane]) : T(0);
  if (j == 2 && lane < SPRY_COEFFICIENTS && call.scalars)
    k[lane] = narrow_to<T>(call.scalars->k[lane]);
  __syncthreads();
  if (has_stopped) return;

  for (int c = last; c >= 0; c -= columns_in_flight) {
#pragma unroll
    for (int g = 0; g < columns_in_flight; g++) {
      u.subtract(factors[0][c + g], columns[g]);
      w.subtract(factors[1][c + g], columns[g]);
    }
    load_columns(c - columns_in_flight);
  }
  if (call.task == SPRY_SUBTRACT_AND_SCALE) {
    u.scale(k[SPRY_ALPHA]);
    w.subtract(k[SPRY_OMEGA], u);
    w.scale(k[SPRY_BETA]);
  }
  u.store(call.vectors[0], first, call.size);
  w.store(call.vectors[1], first, call.size);
}

template <class T> spry_status run(spry_device *device, const spry_basis_args &call) {
  const gpu &state = gpu_of(device);
  const unsigned wanted = std::max(blocks_for(call.size, rows<T>::span), 1U);
  if (call.task != SPRY_MULTI_DOT)
    return launch(device, subtract_kernel<T>, wanted, block_size, call);
  const unsigned resident = resident_blocks * state.multiprocessors;
  const unsigned blocks = std::min({wanted, resident, max_dot_blocks});
  SPRY_TRY(launch(device, multi_dot_kernel<T>, blocks, block_size, call, state.block_sums));
  return launch(device, finish_dots_kernel<wide<T>>, 1, SPRY_MAX_COLUMNS * warp_size, call,
                state.block_sums, blocks);
}

} // namespace

spry_status work_on_basis(spry_device *device, const spry_basis_args *call) {
  ++*device->calls;
  return with_float_type(call->type, [&](auto zero) { return run<decltype(zero)>(device, *call); });
}

} // namespace spry
