// Analyses a triangle on the device: find each row's level, sort the rows, cut them into batches,
// and fill those in.
#include "trsv/polling.cuh"
#include "trsv/schedule.cuh"

#include <cstdio>

namespace spry {
namespace {

// Rows are sorted by a key: their level, and within it the logarithm of their lanes.
constexpr int lane_classes = 6;

// With fewer rows than this in the average level, the rows' own order is faster than a schedule.
constexpr int least_level_rows = 8;

// So few levels, of so many batches on average, are faster with a launch each than with polling.
constexpr int most_wide_levels = 2, wide_level_batches = 2048;

constexpr int panel_columns = 8;

struct level_job {
  __device__ int32_t weight(int32_t) const { return 1; }
  __device__ int32_t merge(int32_t a, int32_t b) const { return max(a, b); }
  __device__ int32_t join(int32_t level, int32_t, int32_t other) const {
    return max(level, other + 1);
  }
  __device__ int32_t finish(int32_t level) const { return level; }

  __device__ void deliver(int32_t level) const {
    int log_lanes = 0;
    while (log_lanes + 1 < lane_classes && lane_entries << log_lanes < length) log_lanes++;
    lengths[i] = length;
    keys[i] = static_cast<uint32_t>(level) * lane_classes + log_lanes; // unused if it wraps
    const auto together = cg::coalesced_threads();
    const int32_t highest = cg::reduce(together, level + 1, cg::greater<int32_t>());
    if (together.thread_rank() == 0 && *levels < highest) atomicMax(levels, highest);
  }

  int32_t *keys, *lengths, *levels;
  int32_t i, length;
};

__global__ void __launch_bounds__(polling_block)
    levels_kernel(flag<int32_t> *flags, const __grid_constant__ spry_sparse A, bool upper,
                  int32_t *keys, int32_t *lengths, int32_t *levels) {
  await_previous_kernel();
  for (uint32_t slice;
       (slice = take_ticket(flags[A.rows])) < (A.rows + warp_size - 1U) / warp_size;)
    in_row_order(A, upper, flags, slice * warp_size, [&](const dependencies &all, bool) {
      return level_job{keys, lengths, levels, all.row.index, all.count()};
    });
}

__device__ int rows_in_batch(int32_t key) { return warp_size >> key % lane_classes; }

__global__ void count_batches_kernel(const int32_t *first_positions, int32_t keys,
                                     int32_t *counts) {
  await_previous_kernel();
  const int64_t key = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (key >= keys) return;
  const uint32_t rows = first_positions[key + 1] - first_positions[key];
  counts[key] = (rows + rows_in_batch(key) - 1) / rows_in_batch(key);
}

// What the analysis keeps only until the schedule is filled.
struct sorting {
  int32_t keys;
  int32_t *first_positions, *first_batches; // of each key
  int32_t *lengths, *position_of;           // of each row
  int32_t *first_entries;                   // of each batch
};

__global__ void measure_batches_kernel(schedule_view S, sorting by) {
  await_previous_kernel();
  const uint32_t index = this_warp();
  if (index >= S.batch_count) return;
  int32_t key = 0;
  for (int32_t past = by.keys; past - key > 1;) {
    const int32_t middle = key + (past - key) / 2;
    (by.first_batches[middle] <= index ? key : past) = middle;
  }
  const int32_t first =
      by.first_positions[key] + (index - by.first_batches[key]) * rows_in_batch(key);
  const uint16_t rows = min(rows_in_batch(key), by.first_positions[key + 1] - first);
  const uint16_t log_lanes = key % lane_classes;
  uint32_t length = 0;
  if (this_lane() < rows) {
    const int32_t i = S.row_at[first + this_lane()];
    by.position_of[i] = first + this_lane();
    length = by.lengths[i];
  }
  const uint32_t longest = cg::reduce(warp(), length, cg::greater<uint32_t>());
  const int32_t depth = (longest + (1 << log_lanes) - 1) >> log_lanes;
  if (this_lane() > 0) return;
  S.batches[index] = {
      first, 0,    by.first_positions[max(key / lane_classes - 1, 0) * lane_classes],
      depth, rows, log_lanes};
  by.first_entries[index] = min(int64_t{depth} * (rows << log_lanes), int64_t{INT32_MAX});
}

// A batch's gate comes as the first position of the level before its own. Given no sorting, this
// writes only the values.
template <class T>
__global__ void fill_batches_kernel(const __grid_constant__ spry_sparse A, bool upper,
                                    schedule_view S, sorting by) {
  await_previous_kernel();
  const uint32_t index = this_warp();
  if (index >= S.batch_count) return;
  batch b = S.batches[index];
  if (by.first_entries) b.first_entry = by.first_entries[index];
  const int width = b.rows << b.log_lanes, lanes = 1 << b.log_lanes;
  int32_t gate = -1;
  if (this_lane() < width) {
    const T *values = static_cast<const T *>(A.values);
    const int32_t position = b.first_position + (this_lane() >> b.log_lanes),
                  i = S.row_at[position];
    const dependencies all(A, upper, upper ? A.rows - 1 - i : i);
    const int share = this_lane() & (lanes - 1);
    if (S.diagonal && share == 0)
      static_cast<T *>(S.diagonal)[position] = values[all.half.diagonal_slot];
    for (int64_t d = 0; d < b.depth; d++) {
      const int64_t n = d * lanes + share, entry = b.first_entry + d * width + this_lane();
      static_cast<T *>(S.values)[entry] = n < all.count() ? values[all.slot(n)] : T{};
      if (!by.position_of) continue;
      const int32_t needed = S.needed[entry] = n < all.count() ? by.position_of[all.column(n)] : -1;
      if (needed < b.gate) gate = max(gate, needed);
    }
  }
  b.gate = cg::reduce(warp(), gate, cg::greater<int32_t>());
  if (by.position_of && this_lane() == 0) S.batches[index] = b;
}

class solve_plan : public triangle_plan {
public:
  using triangle_plan::triangle_plan;

  spry_status build(const spry_sparse &A, spry_task task, bool frugal) {
    task_ = task;
    snprintf(summary, sizeof summary, "in row order");
    SPRY_TRY(flags_.allocate(flag_bytes(A, 1)));
    return frugal ? SPRY_OK : analyse(A);
  }

  spry_status refresh(const spry_sparse &A) override {
    return view_.batch_count > 0 ? fill(A, sorting{}) : SPRY_OK;
  }

  spry_status solve(const spry_sparse &A, spry_task task, const scaled_operands &p) override {
    ++*device->calls;
    const int64_t most = std::min(p.columns, panel_columns);
    char *flags = most > 1 ? spare_.get<char>(flag_bytes(A, most)) : nullptr;
    const int64_t width = flags ? most : 1;
    return with_type(A.type, [&](auto zero) {
      for (int64_t first = 0; first < p.columns; first += width)
        SPRY_TRY(substitute(device, A, task, view_, flags ? flags : flags_.get(),
                            columns_of<decltype(zero)>(p, first, width)));
      return SPRY_OK;
    });
  }

  const schedule_view *schedule() const override { return &view_; }

private:
  spry_status analyse(const spry_sparse &A) {
    device_array<int32_t> keys(device), lengths(device), levels(device);
    SPRY_TRY(keys.allocate(A.rows));
    SPRY_TRY(lengths.allocate(A.rows));
    SPRY_TRY(levels.allocate(1));
    SPRY_TRY(zero(device, levels.get(), sizeof(int32_t)));
    SPRY_TRY(launch_polling(device, levels_kernel, blocks_for(A.rows, warp_size),
                            reinterpret_cast<flag<int32_t> *>(flags_.get()), A.rows, A,
                            spry_is_upper(task_), keys.get(), lengths.get(), levels.get()));
    SPRY_TRY(fetch(device, levels.get(), view_.levels));
    if (A.rows / view_.levels < least_level_rows) return SPRY_OK;

    const int32_t key_count = view_.levels * lane_classes;
    device_array<int32_t> first_positions(device), first_batches(device), first_entries(device);
    SPRY_TRY(first_positions.allocate(key_count + 1));
    SPRY_TRY(first_batches.allocate(key_count + 1));
    SPRY_TRY(row_at_.allocate(A.rows));
    view_.row_at = row_at_.get();
    SPRY_TRY(sort(device, {keys.get(), A.rows, key_count, first_positions.get(), view_.row_at}));
    SPRY_TRY(cut_into_batches(first_positions.get(), key_count, first_batches.get()));
    SPRY_TRY(first_entries.allocate(view_.batch_count + int64_t{1}));
    const sorting by{key_count,  first_positions.get(), first_batches.get(), lengths.get(),
                     keys.get(), first_entries.get()};
    SPRY_TRY(allocate_entries(A, by));
    if (view_.levels <= most_wide_levels && view_.batch_count / view_.levels >= wide_level_batches)
      SPRY_TRY(fetch_level_starts(by));
    snprintf(summary, sizeof summary, "%d levels in %d batches", view_.levels, view_.batch_count);
    return fill(A, by);
  }

  spry_status cut_into_batches(const int32_t *first_positions, int32_t keys,
                               int32_t *first_batches) {
    int64_t total = 0;
    SPRY_TRY(launch(device, count_batches_kernel, blocks_for(keys), block_size, first_positions,
                    keys, first_batches));
    SPRY_TRY(scan(device, {first_batches, keys, &total}));
    SPRY_TRY(batches_.allocate(total));
    view_.batch_count = static_cast<int32_t>(total);
    view_.batches = batches_.get();
    return SPRY_OK;
  }

  unsigned batch_blocks() const { return blocks_for(view_.batch_count, block_size / warp_size); }

  spry_status allocate_entries(const spry_sparse &A, const sorting &by) {
    int64_t entries = 0;
    SPRY_TRY(launch(device, measure_batches_kernel, batch_blocks(), block_size, view_, by));
    SPRY_TRY(scan(device, {by.first_entries, view_.batch_count, &entries}));
    if (entries >= INT32_MAX)
      return SPRY_FAIL(SPRY_ERR_MEMORY, "the schedule would pass the limit of its indices");
    SPRY_TRY(needed_.allocate(entries));
    SPRY_TRY(values_.allocate(entries * spry_type_size(A.type)));
    if (!spry_is_unit(task_)) SPRY_TRY(diagonal_.allocate(A.rows * spry_type_size(A.type)));
    view_.needed = needed_.get();
    view_.values = values_.get();
    view_.diagonal = diagonal_.get();
    return SPRY_OK;
  }

  spry_status fetch_level_starts(const sorting &by) {
    int32_t of_keys[most_wide_levels * lane_classes + 1];
    SPRY_TRY(
        copy(device, SPRY_ON_HOST, by.first_batches, (by.keys + 1) * sizeof *of_keys, of_keys));
    SPRY_TRY(wait(device));
    for (int32_t level = 0; level <= view_.levels; level++)
      level_starts_[level] = of_keys[level * lane_classes];
    view_.level_starts = level_starts_;
    return SPRY_OK;
  }

  spry_status fill(const spry_sparse &A, const sorting &by) {
    return with_type(A.type, [&](auto zero) {
      return launch(device, fill_batches_kernel<decltype(zero)>, batch_blocks(), block_size, A,
                    spry_is_upper(task_), view_, by);
    });
  }

  spry_task task_{};
  schedule_view view_{};
  device_array<batch> batches_{device};
  device_array<int32_t> row_at_{device}, needed_{device};
  device_array<char> flags_{device}, values_{device}, diagonal_{device};
  int32_t level_starts_[most_wide_levels + 1];
  spare_memory spare_{device};
};

} // namespace

spry_status make_solve_plan(spry_device *device, const spry_sparse &A, spry_task task, bool frugal,
                            plan_pointer &plan) {
  return make_plan<solve_plan>(device, plan, A, task, frugal);
}

} // namespace spry
