// C = R A P in one kernel. A warp sums a row of R A in a hash table in shared memory, and passes it
// through P into a second table, whenever the first is full and at the row's end. A row that
// outgrows the second is done again, with a larger one in global memory.
#include "backend/kernels/lookup.h"
#include "matrix.cuh"
#include "runtime/warp.cuh"

namespace spry {
namespace {

constexpr int depth = 4; // terms that a lane loads at once

// Sums by column. `used` lists the slots as their columns first came.
template <class T, class Slot> struct table {
  static constexpr size_t slot_bytes = sizeof(T) + sizeof(int32_t) + sizeof(Slot);

  __device__ table(char *memory, int bits)
      : sums(reinterpret_cast<T *>(memory)),
        columns(reinterpret_cast<int32_t *>(sums + (1U << bits))),
        used(reinterpret_cast<Slot *>(columns + (1U << bits))), bits(bits) {
    for (uint32_t slot = this_lane(); slot < 1U << bits; slot += warp_size)
      columns[slot] = SPRY_PADDING, sums[slot] = T{};
    __syncwarp();
  }

  __device__ bool has_room_for(uint32_t more) const { return count + more <= (1U << bits) / 4 * 3; }

  // Each lane brings a term, or SPRY_PADDING. Every loop here is the whole warp's: lanes that left
  // one early would go on apart. `is_ordered` says that no race may decide the order of `used`.
  template <bool is_ordered> __device__ void add(int32_t column, T term, int source) {
    constexpr int32_t fresh =
        is_ordered ? INT32_MIN : 0; // a bit in a column that this call has entered
    uint32_t slot = spry_hash(column, bits), step = 0;
    int32_t held = column;
    bool seeks = column != SPRY_PADDING;
    do {
      slot = seeks ? (slot + step++) & ((1U << bits) - 1) : slot;
      if (seeks) held = atomicCAS(columns + slot, SPRY_PADDING, column | fresh);
      seeks = seeks && held != SPRY_PADDING && (held & ~fresh) != column;
    } while (__any_sync(whole_warp, seeks));
    bool is_new = held != column;
    if constexpr (is_ordered) { // the last of the lanes that brought a column lists it
      __syncwarp();
      if (is_new) atomicMax(columns + slot, this_lane());
      __syncwarp();
      is_new = is_new && columns[slot] == this_lane();
      __syncwarp();
      if (is_new) columns[slot] = column;
    }
    const uint32_t finders = __ballot_sync(whole_warp, is_new);
    if (is_new) used[count + rank_in(finders)] = slot;
    count += __popc(finders);

    // The terms of one source fall in distinct columns, so the sources, which ascend with the
    // lanes, take turns and no sum needs an atomic.
    const int own_turn = column == SPRY_PADDING ? -1 : source;
    const int last = __shfl_sync(whole_warp, source, warp_size - 1);
    for (int turn = __shfl_sync(whole_warp, source, 0); turn <= last; turn++) {
      if (turn == own_turn) sums[slot] += term;
      __syncwarp();
    }
  }

  __device__ int32_t column(uint32_t k) const {
    return static_cast<volatile int32_t *>(columns)[used[k]];
  }

  // A bitonic sort whose comparisons all ascend, so that any count will do.
  __device__ void sort() {
    for (uint32_t half = 1; half < count; half *= 2)
      for (uint32_t gap = half; gap > 0; gap /= 2)
        for (uint32_t done = 0; 2 * done - (done & (gap - 1)) < count; done += warp_size) {
          const uint32_t pair = done + this_lane(), low = 2 * pair - (pair & (gap - 1));
          const uint32_t high = gap == half ? low ^ (2 * half - 1) : low + gap;
          if (high < count && column(low) > column(high)) {
            const Slot first = used[low];
            used[low] = used[high], used[high] = first;
          }
          __syncwarp();
        }
  }

  __device__ void clear() {
    __syncwarp();
    for (uint32_t k = this_lane(); k < count; k += warp_size)
      columns[used[k]] = SPRY_PADDING, sums[used[k]] = T{};
    count = 0;
    __syncwarp();
  }

  T *sums;
  int32_t *columns;
  Slot *used;
  int bits;
  uint32_t count = 0;
};

template <class T> struct entry {
  int32_t column;
  T value;
};

// The product of a row, whose entries are entry_at(0) on, with B. Its terms are dealt out to the
// lanes with no regard to B's rows. It calls prepare() and then add(column, term, source) up to
// `depth` times.
template <class T, class Entries, class Prepare, class Add>
__device__ void multiply_row(uint32_t length, Entries entry_at, const spry_sparse &B,
                             Prepare prepare, Add add) {
  for (uint32_t first = 0; first < length; first += warp_size) {
    const bool has_entry = first + this_lane() < length;
    const entry<T> own = has_entry ? entry_at(first + this_lane()) : entry<T>{};
    const uint32_t past = has_entry ? B.offsets[own.column + 1] : 0;
    const uint32_t end = cg::inclusive_scan(warp(), has_entry ? past - B.offsets[own.column] : 0U);
    const uint32_t terms = warp().shfl(end, warp_size - 1);
    for (uint32_t done = 0; done < terms; done += depth * warp_size) {
      entry<T> of_B[depth];
      int sources[depth];
#pragma unroll
      for (int d = 0; d < depth; d++) {
        if (done + d * warp_size >= terms) continue;
        const uint32_t wanted = done + d * warp_size + this_lane(), term = min(wanted, terms - 1);
        int source = 0;
#pragma unroll
        for (int step = warp_size / 2; step > 0; step /= 2)
          source += warp().shfl(end, source + step - 1) <= term ? step : 0;
        const uint32_t slot = warp().shfl(past - end, source) + term;
        of_B[d] = {B.columns[slot], static_cast<const T *>(B.values)[slot]};
        sources[d] = source;
      }
      prepare();
#pragma unroll
      for (int d = 0; d < depth; d++)
        if (done + d * warp_size < terms)
          add(done + d * warp_size + this_lane() < terms ? of_B[d].column : SPRY_PADDING,
              warp().shfl(own.value, sources[d]) * of_B[d].value, sources[d]);
    }
  }
}

// Rows that have been counted wait here, in any order, until C exists.
template <class T> struct stash {
  T *values;
  int32_t *columns, *starts;
  int64_t room;
};

struct progress {
  unsigned long long stashed;
  uint32_t overflows;
};

template <class T> struct task {
  spry_triple_product_args of;
  stash<T> kept;
  progress *made;
  const int32_t *rows; // null for all
  int32_t *overflowed;
  uint32_t count;
  int first_bits, second_bits;
  char *large_tables = nullptr;
};

template <class T, class Table> __device__ void store_row(const task<T> &t, int32_t i, Table &row) {
  int32_t *columns = t.of.C.columns, *counts = static_cast<int32_t *>(t.of.counts.data);
  T *values = static_cast<T *>(t.of.C.values);
  int64_t start = counts ? 0 : t.of.C.offsets[i];
  if (counts) {
    if (this_lane() == 0)
      counts[i] = row.count, start = atomicAdd(&t.made->stashed, 1ULL * row.count);
    start = warp().shfl(start, 0);
    if (start + row.count >= t.kept.room) return;
    if (this_lane() == 0) t.kept.starts[i] = start;
    columns = t.kept.columns, values = t.kept.values;
  }
  row.sort();
  for (uint32_t k = this_lane(); k < row.count; k += warp_size)
    columns[start + k] = row.column(k), values[start + k] = row.sums[row.used[k]];
}

template <class T, bool is_large>
__global__ void __launch_bounds__(warp_size)
    triple_product_kernel(const __grid_constant__ task<T> t) {
  using small_table = table<T, uint16_t>;
  using second_table = std::conditional_t<is_large, table<T, uint32_t>, small_table>;
  extern __shared__ uint4 memory[];
  char *shared = reinterpret_cast<char *>(memory);
  await_previous_kernel();
  small_table RA(shared, t.first_bits);
  second_table C(is_large
                     ? t.large_tables + (blockIdx.x * second_table::slot_bytes << t.second_bits)
                     : shared + (small_table::slot_bytes << t.first_bits),
                 t.second_bits);
  const spry_sparse &R = t.of.R;
  for (uint32_t k = blockIdx.x; k < t.count; k += gridDim.x) {
    const int32_t i = t.rows ? t.rows[k] : k, first = R.offsets[i];
    bool fits = true;
    const auto flush = [&] {
      multiply_row<T>(
          fits ? RA.count : 0,
          [&](uint32_t n) {
            return entry<T>{RA.column(n), RA.sums[RA.used[n]]};
          },
          t.of.P, [] {},
          [&](int32_t column, T term, int source) {
            fits = fits && C.has_room_for(warp_size);
            if (fits) C.template add<false>(column, term, source);
          });
      RA.clear();
    };
    multiply_row<T>(
        R.offsets[i + 1] - first,
        [&](uint32_t n) {
          return entry<T>{R.columns[first + n], static_cast<const T *>(R.values)[first + n]};
        },
        t.of.A,
        [&] {
          if (!RA.has_room_for(depth * warp_size)) flush();
        },
        [&](int32_t column, T term, int source) { RA.template add<true>(column, term, source); });
    flush();
    if (fits)
      store_row(t, i, C);
    else if (this_lane() == 0)
      t.overflowed[atomicAdd(&t.made->overflows, 1)] = i;
    C.clear();
  }
}

constexpr int copying_lanes = 16;

template <class T> __global__ void unstash_kernel(spry_sparse C, stash<T> kept) {
  await_previous_kernel();
  const int64_t i =
      int64_t{blockIdx.x} * (block_size / copying_lanes) + threadIdx.x / copying_lanes;
  if (i >= C.rows) return;
  const uint32_t from = kept.starts[i], to = C.offsets[i], length = C.offsets[i + 1] - to;
  for (uint32_t k = threadIdx.x % copying_lanes; k < length; k += copying_lanes) {
    C.columns[to + k] = kept.columns[from + k];
    static_cast<T *>(C.values)[to + k] = kept.values[from + k];
  }
}

double mean_length(const spry_sparse &A) { return A.nnz / std::max(1.0, 1.0 * A.rows); }

// On a mesh, a coarse row is up to five times as long as a fine one.
int64_t stash_room(const spry_triple_product_args &p) {
  const double length = std::min(5.5 * mean_length(p.A), 60 + 2 * mean_length(p.A));
  return static_cast<int64_t>(std::min<double>(p.R.rows * length + 1, INT32_MAX));
}

template <class T> stash<T> stash_in(const spry_triple_product_args &p) {
  if (!p.kept || !p.kept->data) return {};
  const int64_t room = stash_room(p);
  T *values = static_cast<T *>(p.kept->data);
  int32_t *columns = reinterpret_cast<int32_t *>(values + room);
  return {values, columns, columns + room, room};
}

template <class T, bool is_large>
spry_status run_rows(spry_device *device, task<T> t, progress &made) {
  constexpr size_t small_slot = table<T, uint16_t>::slot_bytes, large_bytes = 64 << 20;
  const size_t shared_bytes =
      (small_slot << t.first_bits) + (is_large ? 0 : small_slot << t.second_bits);
  const size_t table_bytes = table<T, uint32_t>::slot_bytes << t.second_bits;
  int resident;
  SPRY_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &resident, triple_product_kernel<T, is_large>, warp_size, shared_bytes));
  size_t blocks = std::min<size_t>(t.count, resident * gpu_of(device).multiprocessors);
  if (is_large) blocks = std::clamp<size_t>(large_bytes / table_bytes, 1, blocks);
  device_array<char> tables(device);
  SPRY_TRY(tables.allocate(is_large ? blocks * table_bytes : 0));
  t.large_tables = tables.get();
  SPRY_TRY(zero(device, &t.made->overflows, sizeof made.overflows));
  SPRY_TRY(launch_with_memory(device, triple_product_kernel<T, is_large>, blocks, warp_size,
                              shared_bytes, t));
  return fetch(device, t.made, made);
}

// Smaller tables let more warps run.
int first_bits(const spry_triple_product_args &p, size_t value_bytes) {
  const double terms = mean_length(p.R) * mean_length(p.A);
  const bool has_few_rows = p.R.rows < 1000;
  return terms < 150 ? 8 : terms < 1200 ? 9 : has_few_rows && value_bytes <= 8 ? 11 : 10;
}

template <class T>
spry_status run_all_rows(spry_device *device, const spry_triple_product_args &p) {
  const double length = mean_length(p.A);
  device_array<progress> counters(device);
  device_array<int32_t> lists(device);
  SPRY_TRY(counters.allocate(1));
  SPRY_TRY(lists.allocate(2 * int64_t{p.R.rows}));
  SPRY_TRY(zero(device, counters.get(), sizeof(progress)));
  task<T> t{p,
            stash_in<T>(p),
            counters.get(),
            nullptr,
            lists.get(),
            static_cast<uint32_t>(p.R.rows),
            first_bits(p, sizeof(T)),
            length < 12   ? 7
            : length < 40 ? 8
                          : 9};
  progress made;
  SPRY_TRY((run_rows<T, false>(device, t, made)));
  while (made.overflows > 0) {
    t.rows = t.overflowed, t.count = made.overflows;
    t.overflowed = lists.get() + (t.rows == lists.get() ? p.R.rows : 0);
    t.second_bits = std::min(t.second_bits + 3, 31);
    SPRY_TRY((run_rows<T, true>(device, t, made)));
  }
  if (p.kept && made.stashed >= static_cast<uint64_t>(t.kept.room)) spry_free(device, p.kept);
  return SPRY_OK;
}

} // namespace

// With no room for a stash, or with one that proves too small, the rows are summed twice.
spry_status triple_product(spry_device *device, const spry_triple_product_args *p) {
  return with_float_type(p->A.type, [&](auto zero) {
    using T = decltype(zero);
    if (p->kept && p->kept->data)
      return launch(device, unstash_kernel<T>, blocks_for(p->C.rows, block_size / copying_lanes),
                    block_size, p->C, stash_in<T>(*p));
    if (p->kept && p->counts.data)
      spry_allocate(device,
                    stash_room(*p) * (sizeof(T) + sizeof(int32_t)) + p->R.rows * sizeof(int32_t),
                    p->kept);
    return run_all_rows<T>(device, *p);
  });
}

} // namespace spry
