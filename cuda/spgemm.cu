// The product of two CSR matrices. A team of lanes takes each bunch of rows of C, and splits into
// groups that each take a row of B. The team finds C's columns with a hash table in shared memory,
// and leaves a bunch that outgrows it to a whole block, which marks columns in a bitmap.
#include "kernels/lookup.h"
#include "matrix.cuh"
#include "warp.cuh"

#include <cub/block/block_scan.cuh>

namespace spry {
namespace {

constexpr int small_team = 4, most_groups = 4;
constexpr int entries_for_lane = 6; // in a hash table, which has 8 cells a lane
constexpr int window_words = 8192;
constexpr int summing_block = 128;

template <int lanes> __device__ auto team() {
  return cg::tiled_partition<lanes>(cg::this_thread_block());
}

struct operands {
  spry_sparse A, B, C;
  int32_t *counts; // null if C's columns are to be listed
  int bunch, log_group;
};

struct slots {
  uint32_t begin, end;
};

__device__ slots slots_of(const spry_sparse &A, int64_t i) {
  return {static_cast<uint32_t>(A.offsets[i]), static_cast<uint32_t>(A.offsets[i + 1])};
}

// The slots of A and of B whose product is a term of C.
struct term {
  uint32_t a, b;
  bool exists;
};

// Calls visit(terms) on the whole team with `depth` terms for each lane, until it returns false.
// The team takes a lane's worth of A's entries at every `stride`, and of each row of B the part
// that `trim` leaves.
template <int lanes, int depth = 1, class Trim, class Visitor>
__device__ bool for_each_term(const operands &o, slots row, uint32_t stride, Trim trim,
                              Visitor visit) {
  static_assert(depth * most_groups <= lanes);
  const auto all = team<lanes>();
  const uint32_t lane = all.thread_rank(), group = 1 << o.log_group, groups = lanes >> o.log_group;
  for (uint32_t first = row.begin; first < row.end; first += stride) {
    const slots held =
        first + lane < row.end ? trim(slots_of(o.B, o.A.columns[first + lane])) : slots{};
    const uint32_t busy = all.ballot(held.begin < held.end), end = 32 - __clz(busy);
    for (uint32_t done = (__ffs(busy) - 1) & -(depth * groups); done < end;
         done += depth * groups) {
      term terms[depth];
      uint32_t past[depth];
#pragma unroll
      for (int d = 0; d < depth; d++) {
        const uint32_t mine = done + d * groups + (lane >> o.log_group);
        terms[d] = {first + mine, all.shfl(held.begin, mine) + (lane & (group - 1)) - group, false};
        past[d] = all.shfl(held.end, mine);
      }
      const auto advance = [&] {
        bool has_any = false;
#pragma unroll
        for (int d = 0; d < depth; d++)
          has_any |= terms[d].exists = (terms[d].b += group) < past[d];
        return all.any(has_any);
      };
      while (advance())
        if (!visit(terms)) return false;
    }
  }
  return true;
}

struct whole {
  __device__ slots operator()(slots row) const { return row; }
};

template <int lanes> __device__ int64_t row_of_team(const operands &o) {
  return (int64_t{blockIdx.x} * (blockDim.x / lanes) + threadIdx.x / lanes) * o.bunch;
}

// Gives all rows of the bunch that starts at row i their k-th column, or their count.
__device__ void put_column(const operands &o, int64_t i, int32_t k, int32_t column) {
  for (int r = 0; r < o.bunch; r++) o.C.columns[o.C.offsets[i + r] + k] = column;
}

__device__ void put_count(const operands &o, int64_t i, int32_t count) {
  for (int r = 0; r < o.bunch; r++) o.counts[i + r] = count;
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
  const int64_t i = row_of_team<lanes>(o);
  await_previous_kernel();
  if (i >= o.A.rows) return;
  for (int cell = lane; cell < cells; cell += lanes) table[cell] = SPRY_PADDING;
  all.sync();

  int found = 0;
  const bool fits = for_each_term<lanes>(o, slots_of(o.A, i), lanes, whole{}, [&](const term *t) {
    const int32_t column = t->exists ? o.B.columns[t->b] : 0;
    const bool is_new = t->exists && insert<cells>(table, column);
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
  row.begin += threadIdx.x - this_lane();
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
    for (int32_t c = threadIdx.x; c < found && !o.counts && o.bunch > 1; c += block_size)
      put_column(o, i, c, o.C.columns[o.C.offsets[i] + c]);
    if (threadIdx.x == 0 && o.counts) put_count(o, i, found);
  }
}

// Some consecutive entries of each row of a bunch.
template <class T> struct segment {
  int32_t length;
  const int32_t *columns;
  T *sums; // row after row
};

// spry_place_among for several columns, whose loads then overlap.
template <int depth>
__device__ void find_places(const int32_t *columns, int32_t count, const int32_t *wanted,
                            int32_t *places) {
  for (int32_t half = count >> 1; count > 1; count -= half, half = count >> 1)
#pragma unroll
    for (int d = 0; d < depth; d++) places[d] += columns[places[d] + half] <= wanted[d] ? half : 0;
}

// Adds a lane's terms to so many rows of the bunch, from `first` on; those past its end just repeat
// the last one's work. A group's terms fall in distinct columns, so the groups take turns and no
// sum needs an atomic.
template <int lanes, int depth, int rows, class T>
__device__ void add_terms(const operands &o, slots row, int first, const term *terms,
                          const T *factors, const int32_t *places, segment<T> s) {
  const auto all = team<lanes>();
  const auto row_at = [&](int r) { return rows == 1 ? 0 : min(first + r, o.bunch - 1); };
  T addends[depth][rows];
#pragma unroll
  for (int k = 0; k < depth * rows; k++) {
    const int d = k / rows, r = k % rows;
    const uint32_t a =
        (terms[d].exists ? terms[d].a : row.begin) + row_at(r) * (row.end - row.begin);
    addends[d][r] = static_cast<const T *>(o.A.values)[a] * factors[d];
  }
  for (uint32_t turn = 0; turn < lanes >> o.log_group; turn++)
#pragma unroll
    for (int d = 0; d < depth; d++) {
      if (terms[d].exists && turn == all.thread_rank() >> o.log_group) {
#pragma unroll
        for (int r = 0; r < rows; r++) addends[d][r] += s.sums[row_at(r) * s.length + places[d]];
#pragma unroll
        for (int r = 0; r < rows; r++) s.sums[row_at(r) * s.length + places[d]] = addends[d][r];
      }
      all.sync();
    }
}

template <int lanes, int rows, class T, class Trim>
__device__ void sum_terms(const operands &o, int64_t i, segment<T> s, Trim trim) {
  constexpr int depth = lanes == warp_size ? 4 : 1;
  const auto all = team<lanes>();
  const slots row = slots_of(o.A, i);
  for (uint32_t k = all.thread_rank(); k < s.length * o.bunch; k += lanes) s.sums[k] = T{};
  all.sync();
  for_each_term<lanes, depth>(o, row, lanes, trim, [&](const term *terms) {
    T factors[depth];
    int32_t columns[depth], places[depth] = {};
#pragma unroll
    for (int d = 0; d < depth; d++) {
      factors[d] = terms[d].exists ? static_cast<const T *>(o.B.values)[terms[d].b] : T{};
      columns[d] = terms[d].exists ? o.B.columns[terms[d].b] : 0;
    }
    find_places<depth>(s.columns, s.length, columns, places);
    for (int first = 0; first < (rows == 1 ? 1 : o.bunch); first += rows)
      add_terms<lanes, depth, rows>(o, row, first, terms, factors, places, s);
    return true;
  });
}

// The first of B's slots in this range whose column is beyond the given one.
__device__ uint32_t first_beyond(const spry_sparse &B, slots row, int32_t column) {
  if (row.begin == row.end || B.columns[row.begin] > column) return row.begin;
  if (B.columns[row.end - 1] <= column) return row.end;
  return row.begin + spry_place_among(B.columns + row.begin, row.end - row.begin, column) + 1;
}

// A team sums `room` entries of each row at a time in shared memory, and the grid's second
// dimension shares out those segments. Each of them goes through A's row, so a row of C that is
// longer than `longest` is summed where it lies instead.
template <class T, int lanes, int rows>
__global__ void __launch_bounds__(summing_block, rows > 1        ? 3
                                                 : sizeof(T) > 8 ? 6
                                                                 : 8)
    sum_kernel(const __grid_constant__ operands o, int room, int longest) {
  extern __shared__ uint4 memory[];
  const int teams = summing_block / lanes, own = threadIdx.x / lanes, lane = threadIdx.x % lanes;
  T *sums = reinterpret_cast<T *>(memory) + own * room * o.bunch;
  int32_t *columns =
      reinterpret_cast<int32_t *>(reinterpret_cast<T *>(memory) + teams * room * o.bunch) +
      own * room;
  const int64_t i = row_of_team<lanes>(o);
  await_previous_kernel();
  if (i >= o.A.rows) return;
  const int32_t first = o.C.offsets[i], length = o.C.offsets[i + 1] - first;
  T *target = static_cast<T *>(o.C.values) + first;
  if (length > longest) {
    if (blockIdx.y == 0)
      sum_terms<lanes, rows>(o, i, segment<T>{length, o.C.columns + first, target}, whole{});
    return;
  }
  for (int32_t start = blockIdx.y * room; start < length; start += gridDim.y * room) {
    const segment<T> s{min(room, length - start), columns, sums};
    for (int k = lane; k < s.length; k += lanes) columns[k] = o.C.columns[first + start + k];
    sum_terms<lanes, rows>(o, i, s, [&](slots row) {
      if (length <= room) return row;
      return slots{first_beyond(o.B, row, columns[0] - 1),
                   first_beyond(o.B, row, columns[s.length - 1])};
    });
    for (int r = 0; r < o.bunch; r++)
      for (int k = lane; k < s.length; k += lanes)
        target[r * length + start + k] = sums[r * s.length + k];
    team<lanes>().sync();
  }
}

double mean_length(const spry_sparse &A) {
  return A.rows > 0 ? static_cast<double>(A.nnz) / A.rows : 0;
}

template <class T, int lanes> spry_status sum(spry_device *device, const operands &o) {
  constexpr int teams = summing_block / lanes, most_bytes = 48 << 10;
  const int entry_bytes = teams * (sizeof(int32_t) + sizeof(T) * o.bunch);
  const double length = mean_length(o.C);
  const int room =
      static_cast<int>(std::min<double>(1.5 * length + lanes, most_bytes / entry_bytes));
  const double segments = std::clamp(mean_length(o.B), 4.0, 1024.0);
  const dim3 blocks(blocks_for(o.A.rows / o.bunch, teams),
                    static_cast<unsigned>(std::min(length / room + 1, segments)));
  constexpr int rows_at_once = lanes < warp_size ? 1 : sizeof(T) > 8 ? 3 : 6;
  return launch_with_memory(
      device, o.bunch > 1 ? sum_kernel<T, lanes, rows_at_once> : sum_kernel<T, lanes, 1>, blocks,
      summing_block, room * entry_bytes, o, room, static_cast<int>(segments) * room);
}

template <int lanes> spry_status outline(spry_device *device, const operands &o) {
  constexpr int resident_windows = 6;
  const int32_t bunches = o.A.rows / o.bunch;
  device_array<int32_t> long_rows(device);
  SPRY_TRY(long_rows.allocate(bunches + int64_t{1}));
  SPRY_TRY(zero(device, long_rows.get(), sizeof(int32_t)));
  SPRY_TRY(launch(device, outline_kernel<lanes>, blocks_for(bunches, block_size / lanes),
                  block_size, o, long_rows.get()));
  return launch(device, outline_long_kernel, gpu_of(device).multiprocessors * resident_windows,
                block_size, o, long_rows.get());
}

// A group takes a row of B in about three steps or fewer. In a bunch each turn costs more, so there
// it takes one.
template <int lanes> spry_status run(spry_device *device, spry_pass_id id, operands o) {
  const double steps = id == SPRY_PASS_sum_product && o.bunch > 1 ? 1 : 3;
  while (1 << o.log_group <
         std::clamp<double>(mean_length(o.B) / steps, lanes / most_groups, lanes))
    o.log_group++;
  if (id != SPRY_PASS_sum_product) return outline<lanes>(device, o);
  return with_type(o.A.type, [&](auto zero) { return sum<decltype(zero), lanes>(device, o); });
}

} // namespace

spry_status spgemm(spry_device *device, const spry_pass &pass) {
  const operands o{pass.A,
                   pass.B,
                   pass.C,
                   static_cast<int32_t *>(pass.arrays[0].data),
                   static_cast<int>(pass.steps[0]),
                   0};
  const bool is_short =
      o.bunch == 1 && mean_length(o.A) * mean_length(o.B) <= 2 * entries_for_lane * small_team;
  return (is_short ? run<small_team> : run<warp_size>)(device, pass.id, o);
}

} // namespace spry
