// Sorts every row by column. One radix sort of all entries takes rows of any lengths at one speed.
#include "core/element.h"
#include "matrix.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace spry {
namespace {

int bits_for(int32_t count) { return 32 - __builtin_clz(count); }

// A key is the entry's row and then its column.
__global__ void key_kernel(const spry_sparse A, int column_bits, uint64_t *keys, int32_t *order) {
  await_previous_kernel();
  const int64_t k = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (k >= A.nnz) return;
  int32_t row = 0;
  for (int32_t past = A.rows; past - row > 1;) {
    const int32_t middle = row + (past - row) / 2;
    if (A.offsets[middle] <= k)
      row = middle;
    else
      past = middle;
  }
  keys[k] = static_cast<uint64_t>(row) << column_bits | A.columns[k];
  order[k] = k;
}

__global__ void follow_kernel(const spry_sparse A, int column_bits, const uint64_t *keys,
                              const int32_t *order, const void *old_values) {
  await_previous_kernel();
  const int64_t k = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (k >= A.nnz) return;
  A.columns[k] = keys[k] & ((uint64_t{1} << column_bits) - 1);
  spry_store(A.type, A.values, k, spry_load(A.type, old_values, order[k]));
}

} // namespace

spry_status sort_rows(spry_device *device, const spry_sort_rows_args *p) {
  const spry_sparse &A = p->A;
  const int64_t count = A.nnz, value_bytes = count * spry_type_size(A.type);
  const int column_bits = bits_for(A.cols), bits = bits_for(A.rows) + column_bits;
  device_array<uint64_t> key_room(device);
  device_array<int32_t> order_room(device);
  device_array<char> old_values(device);
  SPRY_TRY(key_room.allocate(2 * count));
  SPRY_TRY(order_room.allocate(2 * count));
  SPRY_TRY(old_values.allocate(value_bytes));
  cub::DoubleBuffer<uint64_t> keys(key_room.get(), key_room.get() + count);
  cub::DoubleBuffer<int32_t> order(order_room.get(), order_room.get() + count);
  SPRY_TRY(launch(device, key_kernel, blocks_for(count), block_size, A, column_bits, keys.Current(),
                  order.Current()));
  SPRY_TRY(run_cub(device, [&](void *workspace, size_t &bytes, cudaStream_t stream) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, order, A.nnz, 0, bits, stream);
  }));
  SPRY_TRY(duplicate(device, A.values, value_bytes, old_values.get()));
  return launch(device, follow_kernel, blocks_for(count), block_size, A, column_bits,
                keys.Current(), order.Current(), old_values.get());
}

} // namespace spry
