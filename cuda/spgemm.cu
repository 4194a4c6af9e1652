// The product of two CSR matrices. A team of lanes takes each row of C, and splits into groups that
// each take a row of B. The team finds C's columns with a hash table in shared memory, and leaves a
// row that outgrows it to a whole block, which marks columns in a bitmap.
#include "kernels/lookup.h"
#include "matrix.cuh"
#include "warp.cuh"

#include <cub/block/block_scan.cuh>

namespace spry {
namespace {

constexpr int small_team = 4;
constexpr int entries_for_lane = 6; // of a row in shared memory, whose table has 8 cells a lane
constexpr int window_words = 8192;

template <int lanes> __device__ auto team() {
  return cg::tiled_partition<lanes>(cg::this_thread_block());
}

struct operands {
  spry_sparse A, B, C;
  int32_t *counts; // null if C's columns are to be listed
  int log_group;
};

// Calls visit(a, b, has_term) on the whole team with the slots of each lane's term, until it
// returns false. The team takes a lane's worth of A's entries from `first`, and then from every
// `stride` on.
template <int lanes, class Visitor>
__device__ bool for_each_term(const operands &o, uint32_t first, uint32_t end, uint32_t stride,
                              Visitor visit) {
  const auto all = team<lanes>();
  const uint32_t lane = all.thread_rank(), group = 1 << o.log_group;
  for (; first < end; first += stride) {
    uint32_t begin = 0, past = 0;
    if (first + lane < end) {
      const int32_t *offsets = o.B.offsets + o.A.columns[first + lane];
      begin = offsets[0], past = offsets[1];
    }
    for (uint32_t done = 0; done < min(end - first, lanes); done += lanes >> o.log_group) {
      const uint32_t mine = done + (lane >> o.log_group), my_past = all.shfl(past, mine);
      for (uint32_t b = all.shfl(begin, mine) + (lane & (group - 1)); all.any(b < my_past);
           b += group)
        if (!visit(first + mine, b, b < my_past)) return false;
    }
  }
  return true;
}

template <int lanes, class Visitor>
__device__ bool for_each_term(const operands &o, int64_t i, Visitor visit) {
  return for_each_term<lanes>(o, o.A.offsets[i], o.A.offsets[i + 1], lanes, visit);
}

template <int lanes> __device__ int64_t row_of_team() {
  return int64_t{blockIdx.x} * (block_size / lanes) + threadIdx.x / lanes;
}

// Returns whether the column is new.
template <int cells> __device__ bool insert(int32_t *table, int32_t column) {
  for (uint32_t cell = spry_hash(column, __popc(cells - 1));; cell = (cell + 1) % cells) {
    const int32_t held = atomicCAS(table + cell, SPRY_PADDING, column);
    if (held == SPRY_PADDING || held == column) return held == SPRY_PADDING;
  }
}

// `long_rows` gets their count, and then their numbers in any order.
template <int lanes>
__global__ void __launch_bounds__(block_size)
    outline_kernel(const __grid_constant__ operands o, int32_t *long_rows) {
  constexpr int teams = block_size / lanes, cells = 8 * lanes, most = entries_for_lane * lanes;
  __shared__ int32_t tables[teams][cells + 1], lists[teams][most + lanes + 1];
  int32_t *table = tables[threadIdx.x / lanes], *list = lists[threadIdx.x / lanes];
  const auto all = team<lanes>();
  const int lane = all.thread_rank();
  const int64_t i = row_of_team<lanes>();
  await_previous_kernel();
  if (i >= o.A.rows) return;
  for (int cell = lane; cell < cells; cell += lanes) table[cell] = SPRY_PADDING;
  all.sync();

  int found = 0;
  const bool fits = for_each_term<lanes>(o, i, [&](uint32_t, uint32_t b, bool has_term) {
    const int32_t column = has_term ? o.B.columns[b] : 0;
    const bool is_new = has_term && insert<cells>(table, column);
    const uint32_t finders = all.ballot(is_new);
    if (is_new) list[found + __popc(finders & ((1U << lane) - 1))] = column;
    found += __popc(finders);
    return found <= most;
  });
  if (lane == 0 && !fits) long_rows[1 + atomicAdd(long_rows, 1)] = i;
  if (lane == 0 && o.counts) o.counts[i] = found;
  if (!fits || o.counts) return;
  all.sync();
  for (int k = lane; k < found; k += lanes) {
    int smaller = 0;
    for (int other = 0; other < found; other++) smaller += list[other] < list[k];
    o.C.columns[o.C.offsets[i] + smaller] = list[k];
  }
}

// A window on the columns of one row.
struct bitmap {
  uint32_t words[window_words];
  int32_t next; // the least column past the window
  int32_t last; // in the window
};

// Returns the number of words that are in use.
__device__ int mark_window(const operands &o, int32_t i, int32_t base, bitmap &window) {
  if (threadIdx.x == 0) window.next = INT32_MAX, window.last = 0;
  __syncthreads();
  int32_t next = INT32_MAX, last = 0;
  const uint32_t first = o.A.offsets[i] + (threadIdx.x - this_lane());
  for_each_term<warp_size>(o, first, o.A.offsets[i + 1], block_size,
                           [&](uint32_t, uint32_t b, bool has_term) {
                             const int32_t bit = has_term ? o.B.columns[b] - base : -1;
                             if (bit >= 32 * window_words) {
                               next = min(next, base + bit);
                             } else if (bit >= 0) {
                               atomicOr(window.words + bit / 32, 1U << bit % 32);
                               last = max(last, bit);
                             }
                             return true;
                           });
  atomicMin(&window.next, next);
  atomicMax(&window.last, last);
  __syncthreads();
  return window.last / 32 + 1;
}

// Lists the window's columns, if there is a target, and clears it. Returns their count.
__device__ int32_t empty_window(bitmap &window, int used, int32_t base, int32_t *target) {
  using scan = cub::BlockScan<int32_t, block_size>;
  __shared__ scan::TempStorage storage;
  const int share = (used / block_size + 1) | 1; // odd, to spread the threads over the banks
  const int first = threadIdx.x * share, end = min(first + share, used);
  int32_t mine = 0, before, total;
  for (int word = first; word < end; word++) mine += __popc(window.words[word]);
  scan(storage).ExclusiveSum(mine, before, total);
  for (int word = first; word < end; window.words[word++] = 0)
    for (uint32_t bits = window.words[word]; bits && target; bits &= bits - 1)
      target[before++] = base + 32 * word + (__ffs(bits) - 1);
  __syncthreads();
  return total;
}

__device__ int32_t least_column(const operands &o, int32_t i, bitmap &window) {
  if (threadIdx.x == 0) window.next = INT32_MAX;
  __syncthreads();
  for (int64_t a = int64_t{o.A.offsets[i]} + threadIdx.x; a < o.A.offsets[i + 1]; a += block_size) {
    const int32_t *offsets = o.B.offsets + o.A.columns[a];
    if (offsets[0] < offsets[1]) atomicMin(&window.next, o.B.columns[offsets[0]]);
  }
  __syncthreads();
  const int32_t least = window.next;
  __syncthreads();
  return least;
}

__global__ void __launch_bounds__(block_size)
    outline_long_kernel(const __grid_constant__ operands o, const int32_t *long_rows) {
  __shared__ bitmap window;
  await_previous_kernel();
  if (blockIdx.x >= long_rows[0]) return;
  for (int word = threadIdx.x; word < window_words; word += block_size) window.words[word] = 0;
  for (uint32_t k = blockIdx.x; k < long_rows[0]; k += gridDim.x) {
    const int32_t i = long_rows[1 + k];
    int32_t found = 0;
    for (int32_t base = least_column(o, i, window), next; base < INT32_MAX; base = next) {
      const int used = mark_window(o, i, base, window);
      next = window.next;
      found += empty_window(window, used, base,
                            o.counts ? nullptr : o.C.columns + o.C.offsets[i] + found);
    }
    if (threadIdx.x == 0 && o.counts) o.counts[i] = found;
  }
}

// A group's terms fall in distinct columns, so the groups take turns and no sum needs an atomic.
template <class T, int lanes>
__device__ void sum_row(const operands &o, int64_t i, int32_t length, const int32_t *columns,
                        T *sums) {
  const auto all = team<lanes>();
  for (uint32_t k = all.thread_rank(); k < length; k += lanes) sums[k] = T{};
  all.sync();
  for_each_term<lanes>(o, i, [&](uint32_t a, uint32_t b, bool has_term) {
    T term{};
    int32_t place = 0;
    if (has_term) {
      term = static_cast<const T *>(o.A.values)[a] * static_cast<const T *>(o.B.values)[b];
      place = spry_place_among(columns, length, o.B.columns[b]);
    }
    const int my_turn = all.thread_rank() >> o.log_group;
    for (int turn = 0; turn < lanes >> o.log_group; turn++) {
      if (has_term && turn == my_turn) sums[place] += term;
      all.sync();
    }
    return true;
  });
}

// A row too long for shared memory is summed where it lies.
template <class T, int lanes>
__global__ void __launch_bounds__(block_size) sum_kernel(const __grid_constant__ operands o) {
  constexpr int teams = block_size / lanes, most = entries_for_lane * lanes;
  __shared__ int32_t all_columns[teams][most + 1];
  __shared__ T all_sums[teams][most + 1];
  const int64_t i = row_of_team<lanes>();
  await_previous_kernel();
  if (i >= o.A.rows) return;
  const int32_t first = o.C.offsets[i], length = o.C.offsets[i + 1] - first;
  T *target = static_cast<T *>(o.C.values) + first;
  if (length > most) return sum_row<T, lanes>(o, i, length, o.C.columns + first, target);
  int32_t *columns = all_columns[threadIdx.x / lanes];
  T *sums = all_sums[threadIdx.x / lanes];
  for (int k = threadIdx.x % lanes; k < length; k += lanes) columns[k] = o.C.columns[first + k];
  sum_row<T, lanes>(o, i, length, columns, sums);
  for (int k = threadIdx.x % lanes; k < length; k += lanes) target[k] = sums[k];
}

template <int lanes> spry_status run(spry_device *device, const spry_pass &pass, double b_length) {
  operands o{pass.A, pass.B, pass.C, static_cast<int32_t *>(pass.arrays[0].data), 0};
  while (1 << o.log_group < std::min<double>(b_length, lanes)) o.log_group++;
  const unsigned blocks = blocks_for(pass.items, block_size / lanes);
  if (pass.id == SPRY_PASS_sum_product)
    return with_type(pass.A.type, [&](auto zero) {
      return launch(device, sum_kernel<decltype(zero), lanes>, blocks, block_size, o);
    });

  constexpr int resident_windows = 6;
  device_array<int32_t> long_rows(device);
  SPRY_TRY(long_rows.allocate(pass.items + 1));
  SPRY_TRY(zero(device, long_rows.get(), sizeof(int32_t)));
  SPRY_TRY(launch(device, outline_kernel<lanes>, blocks, block_size, o, long_rows.get()));
  return launch(device, outline_long_kernel, gpu_of(device).multiprocessors * resident_windows,
                block_size, o, long_rows.get());
}

double mean_length(const spry_sparse &A) {
  return A.rows > 0 ? static_cast<double>(A.nnz) / A.rows : 0;
}

} // namespace

spry_status spgemm(spry_device *device, const spry_pass &pass) {
  const double b_length = mean_length(pass.B);
  const bool is_short = mean_length(pass.A) * b_length <= 2 * entries_for_lane * small_team;
  return (is_short ? run<small_team> : run<warp_size>)(device, pass, b_length);
}

} // namespace spry
