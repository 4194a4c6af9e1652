// The kernel that carries every set-up kernel's body, and the scans and sorts between them.
#include "backend/kernels/setup/all.h"
#include "matrix.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

namespace spry {
namespace {

// Multigrid's set-up spends its time in these, so they are compiled once more for a first matrix in
// f64. With no choice of type in its loop, a thread can have several loads in flight.
constexpr bool has_own_f64(spry_setup_id id) {
  return id == SPRY_SETUP_weigh_row || id == SPRY_SETUP_rate_row || id == SPRY_SETUP_filter_row ||
         id == SPRY_SETUP_lump_row || id == SPRY_SETUP_join_neighbour ||
         id == SPRY_SETUP_smooth_and_truncate;
}

template <class Arguments, auto body, bool is_f64>
__global__ void __launch_bounds__(block_size)
    setup_kernel(const __grid_constant__ Arguments arguments, int64_t items, int log_lanes) {
  await_previous_kernel();
  const int64_t thread = int64_t{blockIdx.x} * block_size + threadIdx.x, i = thread >> log_lanes;
  const int lanes = 1 << log_lanes;
  if (i >= items) return;
  const worker w{i, static_cast<int>(threadIdx.x) & (lanes - 1), lanes};
  if constexpr (is_f64) {
    Arguments known = arguments;
    reinterpret_cast<spry_sparse &>(known).type = SPRY_F64;
    body(&known, w);
  } else {
    body(&arguments, w);
  }
}

// Neighbouring lanes should touch neighbouring slots: in a slice those are in different rows, and
// in the tail they are in one.
// A lane takes less than its share if the GPU would be short of threads.
int log_lanes_for(const void *arguments, int64_t items, int share) {
  constexpr int64_t filling_threads = 1 << 18;
  if (share == 0) return 0;
  const spry_sparse &A = *static_cast<const spry_sparse *>(arguments);
  int log_lanes = A.tail_nnz > 0 && share == 1 ? 2 : 0;
  for (; log_lanes < 5; log_lanes++) {
    const int64_t threads = items << (log_lanes + 1);
    if (threads * (threads > filling_threads ? share : 1) > A.tail_nnz) break;
  }
  return log_lanes;
}

int log_lanes_for(const spry_dense_systems_args *p, int64_t, int) { return p->is_shared ? 5 : 0; }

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

spry_status run_setup(spry_device *device, const spry_setup_args *call) {
  const auto run = [&](auto kernel, auto f64_kernel, const auto *arguments, int share) {
    if (kernel != f64_kernel && static_cast<const spry_sparse *>(call->arguments)->type == SPRY_F64)
      kernel = f64_kernel;
    const int log_lanes = log_lanes_for(arguments, call->items, share);
    return launch(device, kernel, blocks_for(call->items << log_lanes), block_size, *arguments,
                  call->items, log_lanes);
  };
#define CASE(name, share)                                                                       \
  case SPRY_SETUP_##name:                                                                       \
    return run(setup_kernel<spry_##name##_args, name##_kernel, false>,                          \
               setup_kernel<spry_##name##_args, name##_kernel, has_own_f64(SPRY_SETUP_##name)>, \
               static_cast<const spry_##name##_args *>(call->arguments), share);
  switch (call->id) { SPRY_SETUP_KERNELS(CASE) }
  __builtin_unreachable();
}

spry_status scan(spry_device *device, const spry_scan_args &p) {
  int32_t *const counts = p.counts;
  const int64_t count = p.count;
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
  return fetch(device, sum.get(), *p.total);
}

spry_status sort(spry_device *device, const spry_sort_args &p) {
  if (p.count == 0) return zero(device, p.offsets, (p.groups + size_t{1}) * sizeof *p.offsets);
  device_array<int32_t> numbers(device), sorted(device);
  SPRY_TRY(numbers.allocate(p.count));
  SPRY_TRY(sorted.allocate(p.count));
  SPRY_TRY(launch(device, number_kernel, blocks_for(p.count), block_size, p.count, numbers.get()));
  const int bits = 32 - __builtin_clz(p.groups);
  SPRY_TRY(run_cub(device, [&](void *workspace, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, p.keys, sorted.get(), numbers.get(),
                                           p.order, p.count, 0, bits, stream);
  }));
  return launch(device, bounds_kernel, blocks_for(p.groups + int64_t{1}), block_size, sorted.get(),
                p.count, p.groups, p.offsets);
}

} // namespace spry
