// Builds the packed layout on the device, from any format: cut the long rows into pieces, measure
// each tile, and fill in the pattern and then the values.
#include "spmv/packed.cuh"

#include <cstdio>
#include <cub/device/device_scan.cuh>

namespace spry {
namespace {

// The longest row that stays in its slice. A matrix too small to fill the GPU takes as long as its
// longest tile, so it cuts more rows into pieces.
constexpr int longest_if_large = 128, longest_if_small = 32;
constexpr int piece_entries = 512;
constexpr int max_pieces = 1024; // of one row, since one lane adds up their sums

// A slice is pooled if it would have more strips than one round of loads takes, mostly of holes.
constexpr int least_percent_filled = 50;

constexpr int strip_cost = 64; // of one more strip, in bytes that could be read in that time
constexpr int entry_group = 8; // a tile's values start at a multiple, to keep to whole sectors

// With more index bytes an entry, most columns are far apart or most slices are mostly holes.
constexpr double most_index_bytes_if_picky = 3.25;

__device__ int32_t entries_in(const spry_sparse &A, spry_row row) {
  return spry_entries_in(&A, row, 0, row.length);
}

__global__ void count_pieces_kernel(spry_sparse A, int32_t longest_in_slice, uint32_t *pieces) {
  await_previous_kernel();
  const int64_t i = int64_t{blockIdx.x} * block_size + threadIdx.x;
  if (i > A.rows) return;
  const int32_t length = i < A.rows ? entries_in(A, spry_row_at(&A, i)) : 0;
  pieces[i] = length > longest_in_slice ? min((length - 1) / piece_entries + 1, max_pieces) : 0;
}

// The places of a row that one lane of a tile takes: next, next + step, and so on up to end.
struct lane_share {
  spry_row row;
  uint32_t next, end, step;
  bool is_left_to_pieces;
};

__device__ lane_share share_of_slice(const spry_sparse &A, const packed_view &P, uint32_t slice) {
  const uint32_t i = slice * warp_size + this_lane();
  const spry_row row = i < A.rows ? spry_row_at(&A, i) : spry_row{};
  const bool is_long =
      row.length > P.longest_in_slice && P.first_piece && P.first_piece[i + 1] > P.first_piece[i];
  return {row, 0, is_long ? 0 : static_cast<uint32_t>(row.length), 1, is_long};
}

__device__ lane_share share_of_piece(const spry_sparse &A, const packed_view &P, uint32_t piece) {
  const int32_t i = row_of_piece(P, piece);
  const spry_row row = spry_row_at(&A, i);
  const uint32_t length = row.length, pieces = P.first_piece[i + 1] - P.first_piece[i];
  const uint32_t each = ((length - 1) / (pieces * warp_size) + 1) * warp_size;
  const uint32_t first = (piece - P.first_piece[i]) * each;
  return {row, first + this_lane(), min(first + each, length), warp_size, false};
}

__device__ lane_share share_of(const spry_sparse &A, const packed_view &P, uint32_t index) {
  return index < P.slices ? share_of_slice(A, P, index) : share_of_piece(A, P, index - P.slices);
}

__device__ void skip_holes(const spry_sparse &A, lane_share &share) {
  if (!spry_has_mask(&A)) return;
  while (share.next < share.end && spry_is_hole(&A, spry_slot(&A, share.row, share.next)))
    share.next += share.step;
}

// The slot of the lane's next entry, which must exist.
__device__ int32_t take_slot(const spry_sparse &A, lane_share &share) {
  skip_holes(A, share);
  const int32_t slot = spry_slot(&A, share.row, share.next);
  share.next += share.step;
  return slot;
}

// Calls visit(strip, distance) for each of the tile's strips, until it returns false. Every
// lane with entries left offers its next; a diagonal strip takes only those on the lowest diagonal.
template <class Visitor>
__device__ void for_each_strip(const spry_sparse &A, lane_share share, bool diagonals,
                               Visitor visit) {
  for (;;) {
    skip_holes(A, share);
    const bool offers = share.next < share.end;
    if (!warp().any(offers)) return;
    const int32_t key =
        offers ? spry_place_column(&A, share.row, share.next) - (diagonals ? this_lane() : 0)
               : INT32_MAX;
    const int32_t base = cg::reduce(warp(), key, cg::less<int32_t>());
    const bool taken = offers && (!diagonals || key == base);
    if (!visit(strip{base, warp().ballot(taken)}, taken ? key - base : 0)) return;
    if (taken) share.next += share.step;
  }
}

struct choice {
  coding code;
  extent size;
};

__device__ choice cheapest_coding(const spry_sparse &A, const lane_share &share, bool is_slice) {
  uint32_t strips = 0, entries = 0;
  bool is_near = true;
  for_each_strip(A, share, false, [&](strip s, int32_t distance) {
    strips++;
    entries += __popc(s.lanes);
    is_near &= distance <= UINT16_MAX;
    return true;
  });
  if (is_slice && strips > strips_in_a_round &&
      100 * entries < least_percent_filled * strips * warp_size)
    return {pooled_coding, {0, entries, length_words + entries}};
  const choice indexed = warp().all(is_near)
                             ? choice{near_coding, {strips, entries, (entries + 1) / 2}}
                             : choice{far_coding, {strips, entries, entries}};

  const uint32_t affordable = strips + indexed.size.words * sizeof(uint32_t) / strip_cost;
  uint32_t diagonals = 0;
  for_each_strip(A, share, true, [&](strip, int32_t) { return ++diagonals <= affordable; });
  return diagonals <= affordable ? choice{diagonal_coding, {diagonals, entries, 0}} : indexed;
}

// The tile's size goes into the next tile's start, ready for a scan.
__device__ void measure_tile(const spry_sparse &A, const packed_view &P, uint32_t index) {
  const lane_share share = share_of(A, P, index);
  auto [code, size] = cheapest_coding(A, share, index < P.slices);
  const bool has_long_rows = warp().any(share.is_left_to_pieces);
  if (this_lane() > 0) return;
  P.tiles[index].shape = {code == pooled_coding ? size.entries : size.strips, code, has_long_rows};
  size.entries = (size.entries + entry_group - 1) / entry_group * entry_group;
  P.tiles[index + 1].start = size;
}

struct accumulate_starts {
  __device__ tile operator()(tile before, tile t) const {
    t.start.strips += before.start.strips;
    t.start.entries += before.start.entries;
    t.start.words += before.start.words;
    return t;
  }
};

__device__ void fill_pattern(const spry_sparse &A, const packed_view &P, uint32_t index) {
  const lane_share share = share_of(A, P, index);
  const tile t = P.tiles[index];
  strip *strips = P.strips + t.start.strips;
  uint32_t *words = P.words + t.start.words;
  if (t.shape.code == pooled_coding) {
    const uint32_t length = spry_entries_in(&A, share.row, 0, share.end);
    reinterpret_cast<uint8_t *>(words)[this_lane()] = length;
    uint32_t entry = cg::exclusive_scan(warp(), uint32_t{length});
    for (uint32_t k = 0; k < share.end; k++) {
      const int32_t j = spry_column(&A, share.row, k);
      if (j != SPRY_PADDING) words[length_words + entry++] = j;
    }
    return;
  }

  uint32_t passed = 0;
  for_each_strip(A, share, t.shape.code == diagonal_coding, [&](strip s, int32_t distance) {
    if (this_lane() == 0) *strips++ = s;
    if (has_this_lane(s.lanes)) {
      const uint32_t entry = passed + rank_in(s.lanes);
      if (t.shape.code == near_coding) reinterpret_cast<uint16_t *>(words)[entry] = distance;
      if (t.shape.code == far_coding) words[entry] = distance;
    }
    passed += __popc(s.lanes);
    return true;
  });
}

// Without holes, a lane can find any entry's slot, so the lanes share the entries out evenly.
template <class T>
__device__ void pool_values(const spry_sparse &A, lane_share share, uint32_t entries, T *target) {
  const T *values = static_cast<const T *>(A.values);
  const uint32_t length = spry_entries_in(&A, share.row, 0, share.end);
  const uint32_t start = cg::exclusive_scan(warp(), uint32_t{length});
  if (spry_has_mask(&A)) {
    for (uint32_t k = 0; k < length; k++) target[start + k] = values[take_slot(A, share)];
    return;
  }
  for (uint32_t first = 0; first < entries; first += warp_size) {
    const uint32_t entry = first + this_lane();
    int owner = 0;
    for (int step = warp_size / 2; step > 0; step /= 2)
      if (warp().shfl(start, owner + step) <= entry) owner += step;
    const spry_row row = warp().shfl(share.row, owner);
    const uint32_t k = entry - warp().shfl(start, owner);
    if (entry < entries) target[entry] = values[spry_slot(&A, row, k)];
  }
}

// The strips' masks say which lanes take their next value, so a round of loads waits for nothing.
template <class T>
__global__ void values_kernel(const __grid_constant__ spry_sparse A, packed_view P) {
  await_previous_kernel();
  const uint32_t index = this_warp();
  if (index >= P.slices + P.pieces) return;
  const tile t = P.tiles[index];
  lane_share share = share_of(A, P, index);
  T *target = static_cast<T *>(P.values) + t.start.entries;
  if (t.shape.code == pooled_coding) return pool_values(A, share, t.shape.size, target);

  uint32_t held = 0;
  for (uint32_t first = 0; first < t.shape.size; first += strips_in_a_round) {
    const uint32_t mine = first + this_lane();
    if (first % warp_size == 0)
      held = mine < t.shape.size ? P.strips[t.start.strips + mine].lanes : 0;
    uint32_t lanes[strips_in_a_round];
    T value[strips_in_a_round];
#pragma unroll
    for (int d = 0; d < strips_in_a_round; d++) {
      lanes[d] = __shfl_sync(whole_warp, held, first + d);
      value[d] =
          static_cast<const T *>(A.values)[has_this_lane(lanes[d]) ? take_slot(A, share) : 0];
    }
#pragma unroll
    for (int d = 0; d < strips_in_a_round; d++) {
      if (has_this_lane(lanes[d])) target[rank_in(lanes[d])] = value[d];
      target += __popc(lanes[d]);
    }
  }
}

template <auto visit> __global__ void tiles_kernel(spry_sparse A, packed_view P) {
  await_previous_kernel();
  for (uint32_t index = this_warp(); index < P.slices + P.pieces; index += warps_in_grid())
    visit(A, P, index);
}

class packed_plan : public tiled_plan {
public:
  using tiled_plan::tiled_plan;

  spry_status build(const spry_sparse &A, bool is_picky) {
    takes_blocks = true;
    type_ = A.type;
    view_.rows = A.rows;
    view_.slices = blocks_for(A.rows, warp_size);
    view_.longest_in_slice = is_small() ? longest_if_small : longest_if_large;
    SPRY_TRY(cut_long_rows(A));
    extent total;
    SPRY_TRY(measure(A, total));
    const double index_bytes = (total.strips * double{sizeof(strip)} + total.words * 4.0) / A.nnz;
    if (is_picky && index_bytes > most_index_bytes_if_picky) return SPRY_OK;
    if (total.words > INT32_MAX) // the SpMV counts half words in 32 bits
      return SPRY_FAIL(SPRY_ERR_MEMORY, "the packed layout would pass the limit of its indices");
    SPRY_TRY(allocate_arrays(total));
    view_.is_scattered = total.words > total.entries / 4;
    snprintf(summary, sizeof summary, "packed: %.2f index bytes an entry, %u pieces of long rows",
             index_bytes, view_.pieces);
    SPRY_TRY(for_each_tile(tiles_kernel<fill_pattern>, A));
    return refresh(A);
  }

  spry_status refresh(const spry_sparse &A) override {
    return with_type(type_, [&](auto zero) {
      return launch(device, values_kernel<decltype(zero)>,
                    blocks_for(view_.slices + view_.pieces, small_block / warp_size), small_block,
                    A, view_);
    });
  }

  spry_status spmv(const spry_sparse &A, const spmv_job &job) override {
    packed_view view = view_;
    view.values = values_for(A);
    return packed_spmv(device, A.type, view, shape, job);
  }

  spry_status multiply(const spry_sparse &A, const spry_dense_operands &on) override {
    return is_on_vectors(on) ? spmv(A, on) : packed_spmm(device, A, view_, spare_, on);
  }

private:
  bool is_small() const {
    constexpr int resident_warps = 32;
    return view_.slices <= static_cast<uint32_t>(gpu_of(device).multiprocessors * resident_warps);
  }

  spry_status for_each_tile(void (*kernel)(spry_sparse, packed_view), const spry_sparse &A) {
    const int64_t threads = (int64_t{view_.slices} + view_.pieces) * warp_size;
    return launch(device, kernel, walking_blocks(device, threads), block_size, A, view_);
  }

  spry_status cut_long_rows(const spry_sparse &A) {
    const uint32_t count = A.rows + 1U;
    SPRY_TRY(first_piece_.allocate(count));
    uint32_t *first = first_piece_.get();
    SPRY_TRY(launch(device, count_pieces_kernel, blocks_for(count), block_size, A,
                    view_.longest_in_slice, first));
    const auto sum = [&](void *workspace, size_t &bytes, cudaStream_t stream) {
      return cub::DeviceScan::ExclusiveSum(workspace, bytes, first, first, count, stream);
    };
    SPRY_TRY(run_cub(device, sum));
    SPRY_TRY(fetch(device, first + A.rows, view_.pieces));
    if (view_.pieces == 0) first_piece_.clear();
    view_.first_piece = first_piece_.get();
    return SPRY_OK;
  }

  spry_status measure(const spry_sparse &A, extent &total) {
    const uint32_t count = view_.slices + view_.pieces + 1;
    SPRY_TRY(tiles_.allocate(count));
    tile *tiles = view_.tiles = tiles_.get();
    SPRY_TRY(zero(device, tiles, count * sizeof(tile)));
    SPRY_TRY(for_each_tile(tiles_kernel<measure_tile>, A));
    const auto sum = [&](void *workspace, size_t &bytes, cudaStream_t stream) {
      return cub::DeviceScan::InclusiveScan(workspace, bytes, tiles, tiles, accumulate_starts{},
                                            count, stream);
    };
    SPRY_TRY(run_cub(device, sum));
    uint32_t slice_strips = 0;
    SPRY_TRY(fetch(device, &tiles[view_.slices].start.strips, slice_strips));
    shape = {small_block, is_small() || slice_strips > view_.slices * strips_in_a_round};
    return fetch(device, &tiles[count - 1].start, total);
  }

  spry_status allocate_arrays(extent total) {
    const int64_t value_bytes = spry_type_size(type_);
    SPRY_TRY(strips_.allocate(total.strips));
    SPRY_TRY(words_.allocate(total.words + 1));
    SPRY_TRY(values_.allocate((total.entries + 1) * value_bytes));
    SPRY_TRY(piece_sums_.allocate(int64_t{view_.pieces} * panel_bytes));
    // Lanes with no entry read into the gaps between tiles, and drop what they find there.
    SPRY_TRY(zero(device, words_.get(), (total.words + 1) * sizeof(uint32_t)));
    SPRY_TRY(zero(device, values_.get(), (total.entries + 1) * value_bytes));
    view_.strip_count = total.strips;
    view_.strips = strips_.get();
    view_.words = words_.get();
    view_.values = values_.get();
    offer_to_round({view_.values, total.entries + int64_t{1}, type_});
    view_.piece_sums = piece_sums_.get();
    return SPRY_OK;
  }

  spry_type type_{};
  packed_view view_{};
  device_array<tile> tiles_{device};
  device_array<strip> strips_{device};
  device_array<uint32_t> words_{device}, first_piece_{device};
  device_array<char> values_{device}, piece_sums_{device};
  spare_memory spare_{device};
};

} // namespace

spry_status make_packed_plan(spry_device *device, const spry_sparse &A, bool is_picky,
                             layout_pointer &plan) {
  return offer<packed_plan>(device, A, is_picky, plan);
}

} // namespace spry
