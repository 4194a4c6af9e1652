// The binned layout, for a matrix so small that an SpMV lasts as long as its longest chain of
// loads. The entries stay where they are, and each row gets enough lanes to load all of them at
// once.
#include "spmv/tiles.cuh"

#include <cstdio>

namespace spry {
namespace {

constexpr int depth = 4; // entries that a lane loads at once

// Rows are sorted into bins, the longest first. Those of the first two take a whole block.
enum { huge_bin, block_bin, warp_bin, bins = warp_bin + 6 };
constexpr int longest_for_block = 8 * depth * block_size, log_block = 8;
static_assert(1 << log_block == block_size);

// A multiprocessor's share of a matrix that is no longer small.
constexpr int64_t filling_entries = 8192;

__host__ __device__ constexpr int log_lanes_in(int bin) {
  return bin < warp_bin ? log_block : bins - 1 - bin;
}

__global__ void bin_rows_kernel(spry_sparse A, int32_t *bin_of) {
  await_previous_kernel();
  const int64_t i = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (i >= A.rows) return;
  const int32_t length = spry_row_at(&A, i).length;
  int bin = bins - 1;
  while (bin > block_bin && length > depth << log_lanes_in(bin)) bin--;
  bin_of[i] = length > longest_for_block ? huge_bin : bin;
}

struct binned_view {
  spry_sparse A;
  const int32_t *order;
  int32_t first_position[bins + 1];
  uint32_t first_tile[bins], tiles;
};

template <class T> struct binned_layout : binned_view {
  static constexpr int resident_blocks = 4;

  struct tile {
    spry_row row;
    bool exists;
    uint32_t lanes, place;
    int32_t columns[depth];
  };

  __device__ tile fetch(uint32_t index) const {
    int bin = 0;
#pragma unroll
    for (int b = 1; b < bins; b++) bin += index >= first_tile[b];
    const uint64_t thread = uint64_t{index - first_tile[bin]} * warp_size + this_lane();
    const uint32_t position = first_position[bin] + (thread >> log_lanes_in(bin));
    tile t{{}, position < first_position[bin + 1], 1U << log_lanes_in(bin)};
    t.place = thread & (t.lanes - 1);
    if (t.exists) t.row = spry_row_at(&A, order[position]);
    load_columns(t);
    return t;
  }

  __device__ uint32_t row_in(const tile &t) const { return t.row.index; }

  template <class Finish> __device__ void multiply(tile t, const T *x, Finish finish) const {
    const bool leads = t.exists && t.place == 0;
    T sum{};
    for (add_round(t, x, sum); (t.place += depth * t.lanes) < t.row.length; add_round(t, x, sum))
      load_columns(t);
    if (t.lanes == block_size) {
      using reduce = cub::BlockReduce<T, block_size>;
      __shared__ typename reduce::TempStorage storage;
      sum = reduce(storage).Sum(sum);
      __syncthreads();
    } else {
      for (int gap = 1; gap < t.lanes; gap *= 2) sum += warp().shfl_xor(sum, gap);
    }
    if (leads) finish(t.row.index, sum);
  }

private:
  __device__ void load_columns(tile &t) const {
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const uint32_t k = t.place + d * t.lanes;
      t.columns[d] = k < t.row.length ? spry_column(&A, t.row, k) : SPRY_PADDING;
    }
  }

  __device__ void add_round(const tile &t, const T *x, T &sum) const {
    T value[depth], factor[depth];
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const bool present = t.columns[d] != SPRY_PADDING;
      const int32_t slot = present ? spry_slot(&A, t.row, t.place + d * t.lanes) : 0;
      value[d] = static_cast<const T *>(A.values)[slot];
      factor[d] = x[max(t.columns[d], 0)];
    }
#pragma unroll
    for (int d = 0; d < depth; d++)
      add_term(t.columns[d] != SPRY_PADDING, value[d], factor[d], sum);
  }
};

class binned_plan : public tiled_plan {
public:
  using tiled_plan::tiled_plan;

  spry_status build(const spry_sparse &A, bool is_picky) {
    const int64_t most = filling_entries * gpu_of(device).multiprocessors;
    if (is_picky && std::max<int64_t>(spry_slots(&A), A.rows) > most) return SPRY_OK;
    SPRY_TRY(sort_rows(A));
    const int32_t *first = view_.first_position;
    if (is_picky && first[huge_bin + 1] > 0) return SPRY_OK;
    for (int bin = 0; bin < bins; bin++) {
      view_.first_tile[bin] = view_.tiles;
      view_.tiles +=
          blocks_for(int64_t{first[bin + 1] - first[bin]} << log_lanes_in(bin), warp_size);
    }
    constexpr int first_short_bin = bins - 4; // of up to 32 entries
    holds_cg = first[first_short_bin] == 0 && fits_resident_cg(device, A);
    snprintf(summary, sizeof summary, "binned: %.1f lanes a row, on the format's own arrays",
             double{warp_size} * view_.tiles / A.rows);
    return SPRY_OK;
  }

  spry_status refresh(const spry_sparse &) override { return SPRY_OK; }

  spry_status spmv(const spry_sparse &A, const spmv_job &job) override {
    ++*device->calls;
    view_.A = A;
    return with_type(A.type, [&](auto zero) {
      using T = decltype(zero);
      return multiply_tiles<T>(device, binned_layout<T>{view_}, block_size, job);
    });
  }

  spry_status run_cg(const spry_cg_args &run) override {
    return run_resident_cg(device, spare_, run);
  }

private:
  spry_status sort_rows(const spry_sparse &A) {
    device_array<int32_t> scratch(device);
    SPRY_TRY(order_.allocate(A.rows));
    SPRY_TRY(scratch.allocate(int64_t{A.rows} + bins + 1));
    int32_t *bin_of = scratch.get(), *first_position = bin_of + A.rows;
    SPRY_TRY(launch(device, bin_rows_kernel, blocks_for(A.rows), block_size, A, bin_of));
    SPRY_TRY(sort(device, {bin_of, A.rows, bins, first_position, order_.get()}));
    view_.order = order_.get();
    return fetch(device, first_position, view_.first_position);
  }

  binned_view view_{};
  device_array<int32_t> order_{device};
  spare_memory spare_{device};
};

} // namespace

spry_status make_binned_plan(spry_device *device, const spry_sparse &A, bool is_picky,
                             layout_pointer &plan) {
  return offer<binned_plan>(device, A, is_picky, plan);
}

} // namespace spry
