// Kernels on a format's own arrays, which need no plan and no memory.
#include "matrix.cuh"

#include <cub/warp/warp_reduce.cuh>

namespace spry {
namespace {

constexpr int lanes_per_row = 8;
constexpr int rows_per_block = block_size / lanes_per_row;

template <class T> __global__ void spmv_kernel(spry_sparse A, typed_product<T> product) {
  using reduce = cub::WarpReduce<T, lanes_per_row>;
  __shared__ typename reduce::TempStorage storage[rows_per_block];
  await_previous_kernel();
  const int group = threadIdx.x / lanes_per_row, lane = threadIdx.x % lanes_per_row;
  const int64_t i = int64_t{blockIdx.x} * rows_per_block + group;
  const spry_row row = i < A.rows ? spry_row_at(&A, i) : spry_row{};

  T sum{};
  for (int64_t k = lane; k < row.length; k += lanes_per_row) {
    const int32_t slot = spry_slot(&A, row, k);
    sum += static_cast<const T *>(A.values)[slot] * product.x[A.columns[slot]];
  }
  sum = reduce(storage[group]).Sum(sum);
  if (lane == 0 && i < A.rows) product.store(i, sum);
}

template <class T> __global__ void diagonal_kernel(spry_sparse A, T *diagonal) {
  await_previous_kernel();
  const int64_t i = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (i >= A.rows) return;
  const int32_t slot = spry_find_slot(&A, i, i);
  diagonal[i] = slot < 0 ? T{} : static_cast<const T *>(A.values)[slot];
}

} // namespace

spry_status direct_spmv(spry_device *device, const spry_sparse &A, const spry_product &product) {
  ++*device->calls;
  return with_type(A.type, [&](auto zero) {
    using T = decltype(zero);
    return launch(device, spmv_kernel<T>, blocks_for(A.rows, rows_per_block), block_size, A,
                  typed_product<T>(product));
  });
}

spry_status diagonal(spry_device *device, const spry_sparse *A, void *diagonal) {
  ++*device->calls;
  return with_type(A->type, [&](auto zero) {
    using T = decltype(zero);
    return launch(device, diagonal_kernel<T>, blocks_for(A->rows), block_size, *A,
                  static_cast<T *>(diagonal));
  });
}

} // namespace spry
