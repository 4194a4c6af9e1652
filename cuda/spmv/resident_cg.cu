// CG in one launch, for a system so small that the gaps between kernels would take most of its
// time. A thread keeps one row in its registers. Directions and partial sums pass through ready
// flags, of which each iteration has its own, and every block applies the scalar updates to its own
// copy of the scalars.
#include "spmv/layouts.cuh"
#include "trsv/polling.cuh"
#include "vector/elements.cuh"
#include "vector/near_scalars.cuh"

#include <cub/block/block_reduce.cuh>

namespace spry {
namespace {

constexpr int copies = 4; // of each block's sums, so that fewer blocks poll any one cache line
constexpr int sums_in_iteration = 3;
constexpr int held_entries = 8;
constexpr int resident_blocks = 2;

template <class T> struct row_part {
  int32_t columns[held_entries];
  T values[held_entries];

  __device__ row_part(const spry_sparse &A, spry_row row, int32_t first) {
#pragma unroll
    for (int d = 0; d < held_entries; d++) {
      columns[d] = first + d < row.length ? spry_column(&A, row, first + d) : SPRY_PADDING;
      values[d] = columns[d] == SPRY_PADDING
                      ? T{}
                      : static_cast<const T *>(A.values)[spry_slot(&A, row, first + d)];
    }
  }

  __device__ T times(const flag<T> *x) const {
    return sum_when_ready<held_entries>(x, columns, values);
  }
};

template <class Wide, int count> struct sums {
  Wide of[count];

  __device__ sums operator+(sums other) const {
    for (int j = 0; j < count; j++) other.of[j] += of[j];
    return other;
  }
};

// Adds up all threads' terms, in the same order in every block, and applies the scalar update.
// `flags` moves past those that were used.
template <spry_scalar_update update, class Wide, int count>
__device__ void reduce_and_update(sums<Wide, count> terms, flag<Wide> *&flags) {
  using reduce = cub::BlockReduce<sums<Wide, count>, block_size>;
  __shared__ typename reduce::TempStorage storage[2];
  const sums<Wide, count> own = reduce(storage[0]).Sum(terms);
  const uint32_t copy_flags = gridDim.x * count;
  for (int copy = 0; copy < copies && threadIdx.x == 0; copy++)
    for (int j = 0; j < count; j++)
      flags[copy * copy_flags + blockIdx.x * count + j].publish(own.of[j]);

  const flag<Wide> *copy = flags + blockIdx.x % copies * copy_flags;
  sums<Wide, count> some{};
  for (uint32_t block = threadIdx.x; block < gridDim.x; block += block_size) {
    flag<Wide> seen[count];
    for (bool waits = true; waits;) {
      waits = false;
#pragma unroll
      for (int j = 0; j < count; j++) seen[j] = copy[block * count + j].poll();
      for (int j = 0; j < count; j++) waits |= seen[j].is_vacant();
    }
    for (int j = 0; j < count; j++) some.of[j] += seen[j].value();
  }
  flags += copies * copy_flags;
  const sums<Wide, count> total = reduce(storage[1]).Sum(some);
  if (threadIdx.x == 0) {
    for (int j = 0; j < count; j++) near_scalars::get()->sum[j] = widen(total.of[j]);
    spry_update_scalars(update, near_scalars::get(), nullptr);
  }
  __syncthreads();
}

__host__ __device__ int64_t reduction_flags(unsigned blocks, int iterations) {
  return int64_t{sums_in_iteration} * copies * blocks * iterations;
}

template <class T>
__global__ void __launch_bounds__(block_size, resident_blocks)
    cg_kernel(flag<T> *flags, const __grid_constant__ spry_cg_args run) {
  const spry_sparse &A = run.A;
  await_previous_kernel();
  const near_scalars near(run.scalars);
  const uint32_t i = this_thread();
  const bool exists = i < A.rows;
  const spry_row row = exists ? spry_row_at(&A, i) : spry_row{};
  const row_part<T> held(A, row, 0);
  const auto own = [&](const void *vector) -> T & { return ((T *)vector)[i]; };
  const T m = exists && run.diagonal ? own(run.diagonal) : T(1);
  T d{}, r{}, p{}, ap{};
  if (exists) d = own(run.d), r = own(run.r), p = own(run.p);
  if (near.arrive()) return;

  const spry_scalars &s = *near.get();
  auto *sum_at = reinterpret_cast<flag<wide<T>> *>(flags);
  flags = reinterpret_cast<flag<T> *>(sum_at + reduction_flags(gridDim.x, run.iterations));
  for (int step = 0; step < run.iterations && !s.stop; step++, flags += A.rows) {
    T k[] = {narrow_to<T>(s.k[SPRY_ALPHA]), narrow_to<T>(s.k[SPRY_BETA])};
    T directed[] = {m, r, p, d};
    elements<T>::cg_direction(directed, k, nullptr, i);
    p = directed[2], d = directed[3];
    if (exists) flags[i].publish(p);
    ap = held.times(flags);
    for (int32_t first = held_entries; warp().any(first < row.length); first += held_entries)
      ap += row_part<T>(A, row, first).times(flags);
    reduce_and_update<SPRY_UPDATE_cg_alpha>(sums<wide<T>, 1>{{inner(p, ap)}}, sum_at);
    if (s.stop) break;

    k[SPRY_ALPHA] = narrow_to<T>(s.k[SPRY_ALPHA]);
    T advanced[] = {m, ap, r, T(1)}; // with no weight
    sums<wide<T>, 2> norms{};
    elements<T>::cg_residual(advanced, k, norms.of, i);
    r = advanced[2];
    reduce_and_update<SPRY_UPDATE_cg_end>(exists ? norms : decltype(norms){}, sum_at);
  }
  if (exists) own(run.d) = d, own(run.r) = r, own(run.p) = p, own(run.ap) = ap;
  if (blockIdx.x == 0) near.leave();
}

template <class T>
spry_status iterate(spry_device *device, spare_memory &spare, const spry_cg_args &run) {
  const spry_sparse &A = run.A;
  const unsigned blocks = blocks_for(A.rows);
  const auto flags_for = [&](int64_t iterations) {
    return reduction_flags(blocks, iterations) * sizeof(wide<T>) / sizeof(T) + iterations * A.rows;
  };
  flag<T> *flags = spare.get<flag<T>>(flags_for(SPRY_MAX_BATCH) + 1);
  if (!flags) return SPRY_ERR_MEMORY;
  ++*device->calls;
  return launch_polling<block_size>(device, cg_kernel<T>, blocks * warps_in_block, flags,
                                    flags_for(run.iterations), run);
}

} // namespace

bool fits_resident_cg(const spry_device *device, const spry_sparse &A) {
  return A.rows == A.cols &&
         A.rows <= gpu_of(device).multiprocessors * resident_blocks * block_size;
}

spry_status run_resident_cg(spry_device *device, spare_memory &spare, const spry_cg_args &run) {
  const spry_sparse &A = run.A;
  return with_float_type(A.type,
                         [&](auto zero) { return iterate<decltype(zero)>(device, spare, run); });
}

} // namespace spry
