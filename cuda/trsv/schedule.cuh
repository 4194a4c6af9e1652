// A triangle stored in the order of its levels. doc/kernels.md describes it.
#pragma once

#include "matrix.cuh"

namespace spry {

// The entries that a lane holds while it waits. A longer row is shared by 2, 4, ... or 32 lanes.
constexpr int lane_entries = 8;

// One warp's work: rows of one level that take equally many lanes. Its entries are `depth` runs of
// one for each of those lanes.
struct batch {
  int32_t first_position, first_entry;
  int32_t gate; // the latest position that it needs from before the previous level, or -1
  int32_t depth;
  uint16_t rows, log_lanes;
};

// A row's position is its place in the order. With no batches, the rows go in their own order.
struct schedule_view {
  int32_t levels, batch_count;
  batch *batches;
  int32_t *row_at; // by position
  void *diagonal;  // by position; null if it is ones
  int32_t *needed; // for each entry, the position of its column's row; -1 in padding
  void *values;
  // On the host, each level's first batch and then their count. Null if the solve polls.
  const int32_t *level_starts;
};

// `flags` has flag_bytes for the columns of x.
spry_status substitute(spry_device *device, const spry_sparse &A, spry_task task,
                       const schedule_view &S, void *flags, const scaled_operands &args);

inline int64_t flag_bytes(const spry_sparse &A, int64_t columns) {
  return (A.rows * columns + 1) * (A.type == SPRY_I32 ? 8 : spry_type_size(A.type));
}

} // namespace spry
