// Work on a basis. A thread keeps a few rows of u and w in registers while the columns pass by.
#include "kernels/rules.h"
#include "reduce.cuh"
#include "warp.cuh"

#include <algorithm>

namespace spry {
namespace {

static_assert(SPRY_MAX_COLUMNS == warp_size, "a lane keeps the products of one column");
constexpr unsigned max_projecting_blocks = SPRY_MAX_SUMS * max_sum_blocks / (2 * SPRY_MAX_COLUMNS);
constexpr int columns_in_flight = 4, resident_blocks = 3;

// A thread's elements of one vector. Those past its end, or of no vector, are zeros.
template <class T> struct rows {
  static constexpr int depth = std::min<int>(4, 32 / sizeof(T));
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

  __device__ wide<T> product(const rows &other) const {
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

// Every lane gets the same total.
__device__ double warp_total(double x) {
#pragma unroll
  for (int other = warp_size / 2; other > 0; other /= 2) x += __shfl_xor_sync(whole_warp, x, other);
  return x;
}

__device__ c64 warp_total(c64 z) { return {warp_total(z.real()), warp_total(z.imag())}; }

__device__ spry_scalar *shares_of(spry_scalar *block_sums, int vector, int column) {
  return block_sums + (vector * SPRY_MAX_COLUMNS + column) * max_projecting_blocks;
}

template <class T>
__global__ void __launch_bounds__(block_size, resident_blocks)
    project_kernel(const __grid_constant__ spry_basis call, spry_scalar *block_sums) {
  await_previous_kernel();
  if (call.scalars && call.scalars->stop) return;
  wide<T> mine[2] = {0, 0};
  for (int64_t first = blockIdx.x * rows<T>::span; first < call.size;
       first += gridDim.x * rows<T>::span) {
    rows<T> vectors[2], columns[columns_in_flight];
#pragma unroll
    for (int j = 0; j < 2; j++) vectors[j].load(call.vectors[j], first, call.size);
    for (int c = 0; c < call.count; c += columns_in_flight) {
#pragma unroll
      for (int g = 0; g < columns_in_flight; g++)
        columns[g].load(call.columns[c + g], first, call.size);
#pragma unroll
      for (int g = 0; g < columns_in_flight; g++)
#pragma unroll
        for (int j = 0; j < 2; j++) {
          const wide<T> total = warp_total(columns[g].product(vectors[j]));
          if (this_lane() == c + g) mine[j] += total;
        }
    }
  }

  constexpr int warps = block_size / warp_size;
  __shared__ spry_scalar of_warp[warps][2][warp_size];
  const int warp_number = threadIdx.x / warp_size;
#pragma unroll
  for (int j = 0; j < 2; j++) of_warp[warp_number][j][this_lane()] = widen(mine[j]);
  __syncthreads();
  if (warp_number >= 2 || this_lane() >= call.count) return;
  spry_scalar sum = spry_real(0); // warp j adds up the products with vector j
  for (int w = 0; w < warps; w++) sum = spry_plus(sum, of_warp[w][warp_number][this_lane()]);
  shares_of(block_sums, warp_number, this_lane())[blockIdx.x] = sum;
}

// A warp adds up each column's shares.
__global__ void __launch_bounds__(SPRY_MAX_COLUMNS *warp_size)
    finish_products_kernel(const __grid_constant__ spry_basis call, spry_scalar *block_sums,
                           unsigned blocks) {
  await_previous_kernel();
  const bool has_stopped = call.scalars && call.scalars->stop;
  const int column = threadIdx.x / warp_size;
  if (column < call.count && !has_stopped) {
    c64 sums[2] = {0, 0};
#pragma unroll 4
    for (unsigned block = this_lane(); block < blocks; block += warp_size)
      for (int j = 0; j < 2; j++)
        sums[j] += narrow_to<c64>(shares_of(block_sums, j, column)[block]);
#pragma unroll
    for (int j = 0; j < 2; j++) {
      const c64 total = warp_total(sums[j]);
      if (this_lane() == 0 && call.coefficients[j]) call.coefficients[j][column] = widen(total);
    }
  }
  __syncthreads();
  if (threadIdx.x == 0 && call.scalars)
    spry_apply_rule(call.rule, call.scalars, spry_table_of(call.scalars));
}

template <class T>
__global__ void __launch_bounds__(block_size, resident_blocks)
    subtract_kernel(const __grid_constant__ spry_basis call, spry_scalar *block_sums) {
  await_previous_kernel();
  if (call.scalars && call.scalars->stop) return;
  __shared__ T factors[2][SPRY_MAX_COLUMNS];
  if (const int j = threadIdx.x / warp_size; j < 2)
    factors[j][this_lane()] = call.coefficients[j] && this_lane() < call.count
                                  ? narrow_to<T>(call.coefficients[j][this_lane()])
                                  : T(0);
  __syncthreads();

  const bool scales = call.task == SPRY_SUBTRACT_AND_SCALE;
  wide<T> squares = 0;
  for (int64_t first = blockIdx.x * rows<T>::span; first < call.size;
       first += gridDim.x * rows<T>::span) {
    rows<T> u, w, columns[columns_in_flight];
    u.load(call.vectors[0], first, call.size);
    w.load(call.vectors[1], first, call.size);
    // Backwards, because the projection has just left the last columns in the cache.
    for (int c = (call.count - 1) & -columns_in_flight; c >= 0; c -= columns_in_flight) {
#pragma unroll
      for (int g = 0; g < columns_in_flight; g++)
        columns[g].load(call.columns[c + g], first, call.size);
#pragma unroll
      for (int g = 0; g < columns_in_flight; g++) {
        u.subtract(factors[0][c + g], columns[g]);
        w.subtract(factors[1][c + g], columns[g]);
      }
    }
    if (scales) {
      u.scale(narrow_to<T>(call.scalars->k[SPRY_ALPHA]));
      w.subtract(narrow_to<T>(call.scalars->k[SPRY_OMEGA]), u);
      w.scale(narrow_to<T>(call.scalars->k[SPRY_BETA]));
      squares += w.product(w);
    }
    u.store(call.vectors[0], first, call.size);
    w.store(call.vectors[1], first, call.size);
  }
  if (scales) leave_block_sums<1>(&squares, block_sums);
}

template <class T> spry_status run(spry_device *device, const spry_basis &call) {
  const gpu &state = gpu_of(device);
  const unsigned wanted = std::max(blocks_for(call.size, rows<T>::span), 1U);
  if (call.task == SPRY_PROJECT) {
    const unsigned resident = resident_blocks * state.multiprocessors;
    const unsigned blocks = std::min({wanted, resident, max_projecting_blocks});
    SPRY_TRY(launch(device, project_kernel<T>, blocks, block_size, call, state.block_sums));
    return launch(device, finish_products_kernel, 1, SPRY_MAX_COLUMNS * warp_size, call,
                  state.block_sums, blocks);
  }
  const unsigned blocks = std::min(wanted, max_sum_blocks);
  SPRY_TRY(launch(device, subtract_kernel<T>, blocks, block_size, call, state.block_sums));
  return call.task == SPRY_SUBTRACT ? SPRY_OK
                                    : finish_sums(device, blocks, 1, call.rule, call.scalars);
}

} // namespace

spry_status work_on_basis(spry_device *device, const spry_basis *call) {
  ++*device->calls;
  return with_float_type(call->type, [&](auto zero) { return run<decltype(zero)>(device, *call); });
}

} // namespace spry
