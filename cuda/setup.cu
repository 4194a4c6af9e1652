// The kernel that carries every pass of backend/kernels/setup.inc, and the scans and sorts between
// them.
#include "backend/kernels/lookup.h"
#include "backend/kernels/norm.h"
#include "core/element.h"
#include "core/random.h"
#include "matrix.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

namespace spry {
namespace {

// Looking first spares most threads a turn at one contended address.
__device__ void raise_to(int32_t *target, int32_t value) {
  if (*static_cast<volatile int32_t *>(target) < value) atomicMax(target, value);
}

__device__ void set_bit(uint32_t *word, int bit) { atomicOr(word, 1U << bit); }

__device__ double sum_of_lanes(int lanes, double term) {
  const unsigned sharers = whole_warp >> (warp_size - lanes) << (threadIdx.x % warp_size & -lanes);
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    term += __shfl_xor_sync(sharers, term, distance);
  return term;
}

#include "backend/kernels/setup.inc"

template <auto body>
__global__ void __launch_bounds__(block_size)
    pass_kernel(const __grid_constant__ spry_pass pass, int log_lanes) {
  await_previous_kernel();
  const int64_t thread = int64_t{blockIdx.x} * block_size + threadIdx.x, i = thread >> log_lanes;
  const int lanes = 1 << log_lanes;
  if (i < pass.items) body(&pass, worker{i, static_cast<int>(threadIdx.x) & (lanes - 1), lanes});
}

// Neighbouring lanes should touch neighbouring slots: in a slice those are in different rows, and
// in the tail they are in one.
int log_lanes_for(const spry_sparse &A) {
  int log_lanes = A.tail_nnz > 0 ? 2 : 0;
  while (log_lanes < 5 && int64_t{A.rows} << (log_lanes + 1) <= A.tail_nnz) log_lanes++;
  return log_lanes;
}

__global__ void number_kernel(int32_t count, int32_t *numbers) {
  await_previous_kernel();
  const int64_t k = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (k < count) numbers[k] = k;
}

__global__ void bounds_kernel(const int32_t *sorted, int32_t count, int32_t groups,
                              int32_t *offsets) {
  await_previous_kernel();
  const int64_t g = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (g > groups) return;
  int32_t low = 0;
  for (int32_t high = count; low < high;) {
    const int32_t middle = low + (high - low) / 2;
    if (sorted[middle] < g)
      low = middle + 1;
    else
      high = middle;
  }
  offsets[g] = low;
}

} // namespace

spry_status run_pass(spry_device *device, const spry_pass *pass) {
  if (pass->id == SPRY_PASS_sum_product) return sum_product(device, *pass);
  if (spry_is_product_pass(pass->id)) return outline_product(device, *pass);
#define KERNEL(name, shares) {pass_kernel<name##_pass>, shares},
  static const struct {
    void (*kernel)(spry_pass, int);
    bool shares;
  } table[] = {SPRY_PASSES(KERNEL)};
  const int log_lanes =
      table[pass->id].shares ? log_lanes_for(pass->A.rows ? pass->A : pass->C) : 0;
  return launch(device, table[pass->id].kernel, blocks_for(pass->items << log_lanes), block_size,
                *pass, log_lanes);
}

spry_status scan(spry_device *device, int32_t *counts, int64_t count, int64_t *total) {
  device_array<int64_t> sum(device);
  SPRY_TRY(sum.allocate(1));
  SPRY_TRY(zero(device, counts + count, sizeof *counts));
  SPRY_TRY(run_cub(device, [&](void *workspace, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(workspace, bytes, counts, sum.get(), count + 1, stream);
  }));
  uint32_t *wrapping = reinterpret_cast<uint32_t *>(counts);
  SPRY_TRY(run_cub(device, [&](void *workspace, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, wrapping, wrapping, count + 1, stream);
  }));
  return fetch(device, sum.get(), *total);
}

spry_status group(spry_device *device, const int32_t *keys, int32_t count, int32_t groups,
                  int32_t *offsets, int32_t *order) {
  if (count == 0) return zero(device, offsets, (groups + size_t{1}) * sizeof *offsets);
  device_array<int32_t> numbers(device), sorted(device);
  SPRY_TRY(numbers.allocate(count));
  SPRY_TRY(sorted.allocate(count));
  SPRY_TRY(launch(device, number_kernel, blocks_for(count), block_size, count, numbers.get()));
  const int bits = 32 - __builtin_clz(groups);
  SPRY_TRY(run_cub(device, [&](void *workspace, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, sorted.get(), numbers.get(),
                                           order, count, 0, bits, stream);
  }));
  return launch(device, bounds_kernel, blocks_for(groups + int64_t{1}), block_size, sorted.get(),
                count, groups, offsets);
}

} // namespace spry
