// SpGEMM's symbolic phase. A team finds C's columns with a hash table in shared memory, and leaves
// a supernode that outgrows it to a whole block, which marks columns in a bitmap.
#include "spgemm/spgemm.cuh"

#include <cub/block/block_scan.cuh>

namespace spry {
namespace {

using namespace spgemm;

constexpr int window_words = 8192;

// Gives all rows of the supernode that starts at row i their k-th block of columns, or their count
// of blocks.
__device__ void put_column(const operands &o, int64_t i, int32_t k, int32_t column) {
  for (int r = 0; r < o.supernode; r++)
    for (uint32_t c = 0; c < o.b_step; c++)
      o.C.columns[o.C.offsets[i + r] + k * o.b_step + c] = column + c;
}

__device__ void put_count(const operands &o, int64_t i, int32_t count) {
  for (int r = 0; r < o.supernode; r++) o.counts[i + r] = count * o.b_step;
}

// Returns whether the column is new.
template <int buckets> __device__ bool insert(int32_t *table, int32_t column) {
  for (uint32_t bucket = spry_hash(column, __popc(buckets - 1));; bucket = (bucket + 1) % buckets) {
    const int32_t held = atomicCAS(table + bucket, SPRY_PADDING, column);
    if (held == SPRY_PADDING || held == column) return held == SPRY_PADDING;
  }
}

// `long_rows` gets their count, and then their numbers in any order.
template <int lanes>
__global__ void __launch_bounds__(block_size)
    symbolic_kernel(const __grid_constant__ operands o, int32_t *long_rows) {
  constexpr int teams = block_size / lanes, buckets = 8 * lanes, most = entries_for_lane * lanes;
  __shared__ int32_t tables[teams][buckets + 1], lists[teams][most + lanes + 1];
  int32_t *table = tables[threadIdx.x / lanes], *list = lists[threadIdx.x / lanes];
  const auto all = team<lanes>();
  const int lane = all.thread_rank();
  const int64_t i = row_of_team<lanes>(o);
  await_previous_kernel();
  if (i >= o.A.rows) return;
  for (int bucket = lane; bucket < buckets; bucket += lanes) table[bucket] = SPRY_PADDING;
  all.sync();

  int found = 0;
  const bool fits = for_each_term<lanes>(o, slots_of(o.A, i), lanes, whole{}, [&](const term *t) {
    const int32_t column = t->exists ? o.B.columns[t->b] : 0;
    const bool is_new = t->exists && insert<buckets>(table, column);
    const uint32_t finders = all.ballot(is_new);
    if (is_new) list[found + __popc(finders & ((1U << lane) - 1))] = column;
    found += __popc(finders);
    return found <= most;
  });
  if (lane == 0 && !fits) long_rows[1 + atomicAdd(long_rows, 1)] = i;
  if (lane == 0 && o.counts) put_count(o, i, found);
  if (!fits || o.counts) return;
  all.sync();
  for (int k = lane; k < found; k += lanes) {
    int smaller = 0;
    for (int other = 0; other < found; other++) smaller += list[other] < list[k];
    put_column(o, i, smaller, list[k]);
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
  slots row = slots_of(o.A, i);
  row.begin += (threadIdx.x - this_lane()) * o.a_step;
  for_each_term<warp_size>(o, row, block_size, whole{}, [&](const term *t) {
    const int32_t bit = t->exists ? o.B.columns[t->b] - base : -1;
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

// Lists the window's columns after the `found` that row i has, and clears it. Returns their count.
__device__ int32_t empty_window(const operands &o, int32_t i, int32_t found, bitmap &window,
                                int used, int32_t base) {
  using scan = cub::BlockScan<int32_t, block_size>;
  __shared__ scan::TempStorage storage;
  const int share = (used / block_size + 1) | 1; // odd, to spread the threads over the banks
  const int first = threadIdx.x * share, end = min(first + share, used);
  int32_t mine = 0, before, total;
  for (int word = first; word < end; word++) mine += __popc(window.words[word]);
  scan(storage).ExclusiveSum(mine, before, total);
  for (int word = first; word < end; window.words[word++] = 0)
    for (uint32_t bits = window.words[word]; bits && !o.counts; bits &= bits - 1)
      put_column(o, i, found + before++, base + 32 * word + (__ffs(bits) - 1));
  __syncthreads();
  return total;
}

__device__ int32_t least_column(const operands &o, int32_t i, bitmap &window) {
  if (threadIdx.x == 0) window.next = INT32_MAX;
  __syncthreads();
  for (int64_t a = int64_t{o.A.offsets[i]} + threadIdx.x * o.a_step; a < o.A.offsets[i + 1];
       a += block_size * o.a_step) {
    const int32_t *offsets = o.B.offsets + o.A.columns[a];
    if (offsets[0] < offsets[1]) atomicMin(&window.next, o.B.columns[offsets[0]]);
  }
  __syncthreads();
  const int32_t least = window.next;
  __syncthreads();
  return least;
}

__global__ void __launch_bounds__(block_size)
    symbolic_long_kernel(const __grid_constant__ operands o, const int32_t *long_rows) {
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
      found += empty_window(o, i, found, window, used, base);
    }
    if (threadIdx.x == 0 && o.counts) put_count(o, i, found);
  }
}

template <int lanes> spry_status symbolic(spry_device *device, const operands &o) {
  constexpr int resident_windows = 6;
  const int32_t supernodes = o.A.rows / o.supernode;
  device_array<int32_t> long_rows(device);
  SPRY_TRY(long_rows.allocate(supernodes + int64_t{1}));
  SPRY_TRY(zero(device, long_rows.get(), sizeof(int32_t)));
  SPRY_TRY(launch(device, symbolic_kernel<lanes>, blocks_for(supernodes, block_size / lanes),
                  block_size, o, long_rows.get()));
  return launch(device, symbolic_long_kernel, gpu_of(device).multiprocessors * resident_windows,
                block_size, o, long_rows.get());
}

} // namespace

spry_status spgemm_symbolic(spry_device *device, const spry_spgemm_args &p) {
  return share_out(p, [&](const operands &o, auto lanes) {
    return symbolic<decltype(lanes)::value>(device, o);
  });
}

} // namespace spry
