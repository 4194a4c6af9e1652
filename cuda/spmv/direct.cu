// Kernels on a format's own arrays, which need no plan and no memory.
#include "matrix.cuh"

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

namespace spry {
namespace {

constexpr int usual_lanes = 8;                    // for each row
constexpr int longest_for_lanes = 4 * block_size; // a longer row takes its whole block

template <int lanes> __device__ int64_t own_row() {
  return int64_t{blockIdx.x} * (block_size / lanes) + threadIdx.x / lanes;
}

// Calls visit(column, value) for this lane's share of a row.
template <class T, int lanes = usual_lanes, class Visitor>
__device__ void for_own_entries(const spry_sparse &A, spry_row row, Visitor visit) {
  for (int64_t k = threadIdx.x % lanes; k < row.length; k += lanes) {
    const int32_t j = spry_column(&A, row, k);
    if (j != SPRY_PADDING) visit(j, static_cast<const T *>(A.values)[spry_slot(&A, row, k)]);
  }
}

template <class T, int lanes>
__device__ T own_sum(const spry_sparse &A, spry_row row, const typed_blocks<T> &blocks, int32_t c) {
  T sum{};
  for_own_entries<T, lanes>(A, row, [&](int32_t j, T a) { sum += a * at<T>(blocks.x, j, c); });
  return sum;
}

// Only in the tail do a row's entries lie side by side, for a block to load together.
__device__ bool is_long(spry_row row) { return row.length - row.sliced_length > longest_for_lanes; }

template <class T>
__device__ void multiply_long_rows(const spry_sparse &A, const typed_blocks<T> &blocks,
                                   int rows_per_block) {
  using reduce = cub::BlockReduce<T, block_size>;
  __shared__ typename reduce::TempStorage storage;
  const int64_t first = int64_t{blockIdx.x} * rows_per_block;
  for (int64_t i = first; i < first + rows_per_block && i < A.rows; i++) {
    const spry_row row = spry_row_at(&A, i);
    for (int32_t c = 0; c < blocks.columns && is_long(row); c++) {
      const T sum = reduce(storage).Sum(own_sum<T, block_size>(A, row, blocks, c));
      if (threadIdx.x == 0) blocks.store(i, c, sum);
      __syncthreads();
    }
  }
}

// Knowing that a call is plain, on CSR and two vectors, lets the compiler drop all the other cases.
template <class T, bool is_plain, int lanes>
__global__ void multiply_kernel(spry_sparse A, typed_blocks<T> blocks) {
  if constexpr (is_plain) {
    A.placing = SPRY_UNSLICED, A.has_tail = true, A.sliced_slots = 0;
    blocks.columns = 1, blocks.x.row_step = blocks.y.row_step = 1;
  }
  using reduce = cub::WarpReduce<T, usual_lanes>;
  [[maybe_unused]] __shared__ typename reduce::TempStorage storage[block_size / usual_lanes];
  await_previous_kernel();
  const int64_t i = own_row<lanes>();
  const spry_row row = i < A.rows ? spry_row_at(&A, i) : spry_row{};
  for (int32_t c = 0; c < blocks.columns; c++) {
    T sum = is_long(row) ? T{} : own_sum<T, lanes>(A, row, blocks, c);
    if constexpr (lanes > 1) sum = reduce(storage[threadIdx.x / lanes]).Sum(sum);
    if (threadIdx.x % lanes == 0 && i < A.rows && !is_long(row)) blocks.store(i, c, sum);
    __syncwarp();
  }
  if (__syncthreads_or(is_long(row))) multiply_long_rows(A, blocks, block_size / lanes);
}

template <class T> __device__ void add_atomically(T &target, T term) {
  if constexpr (is_complex<T>) {
    auto *parts = reinterpret_cast<typename T::value_type *>(&target);
    atomicAdd(parts, term.real());
    atomicAdd(parts + 1, term.imag());
  } else {
    atomicAdd(&target, term);
  }
}

// The terms arrive in no fixed order, so the last bits of y may differ from run to run.
template <class T>
__global__ void scatter_kernel(spry_sparse A, typed_blocks<T> blocks, bool transposed,
                               bool conjugated) {
  await_previous_kernel();
  const int64_t i = own_row<usual_lanes>();
  if (i >= A.rows) return;
  for_own_entries<T>(A, spry_row_at(&A, i), [&](int32_t j, T value) {
    if (conjugated) value = narrow_to<T>(spry_conj(widen(value)));
    for (int32_t c = 0; c < blocks.columns; c++)
      add_atomically(at<T>(blocks.y, transposed ? j : i, c),
                     blocks.alpha * value * at<T>(blocks.x, transposed ? i : j, c));
  });
}

template <class T> __global__ void blend_kernel(int32_t rows, typed_blocks<T> blocks) {
  await_previous_kernel();
  const int64_t k = int64_t{blockIdx.x} * block_size + threadIdx.x, i = k % rows, c = k / rows;
  if (c < blocks.columns) blocks.store(i, c, blocks.alpha == T{} ? T{} : blocks.given(i, c));
}

} // namespace

spry_status blend(spry_device *device, spry_type type, int32_t rows, const scaled_operands &args) {
  return with_type(type, [&](auto zero) {
    using T = decltype(zero);
    return launch(device, blend_kernel<T>, blocks_for(int64_t{rows} * args.columns), block_size,
                  rows, typed_blocks<T>(args));
  });
}

spry_status direct_multiply(spry_device *device, const spry_sparse &A,
                            const spry_dense_operands &args, bool transposed, bool conjugated) {
  ++*device->calls;
  const bool scatters = transposed || conjugated;
  spry_dense_operands rescaling = args;
  rescaling.alpha = spry_real(0);
  if (scatters) SPRY_TRY(blend(device, A.type, transposed ? A.cols : A.rows, rescaling));
  return with_type(A.type, [&](auto zero) {
    using T = decltype(zero);
    const unsigned blocks = blocks_for(A.rows, block_size / usual_lanes);
    const typed_blocks<T> typed(args);
    const bool is_plain = A.placing == SPRY_UNSLICED && A.has_tail && is_on_vectors(args);
    if (is_plain && !scatters && A.nnz <= A.rows) // as in a permutation or a prolongation
      return launch(device, multiply_kernel<T, true, 1>, blocks_for(A.rows), block_size, A, typed);
    const auto multiply =
        is_plain ? multiply_kernel<T, true, usual_lanes> : multiply_kernel<T, false, usual_lanes>;
    return scatters ? launch(device, scatter_kernel<T>, blocks, block_size, A, typed, transposed,
                             conjugated)
                    : launch(device, multiply, blocks, block_size, A, typed);
  });
}

} // namespace spry
