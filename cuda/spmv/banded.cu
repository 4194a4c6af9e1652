// Builds the banded layout on the device, from any format: find the diagonals, lay out the masks
// and the values, and see which diagonals need not read their own.
#include "runtime/warp.cuh"
#include "spmv/banded.cuh"

#include <cstdio>

namespace spry {
namespace {

// Below the first, holes cost more than indices would. Below the second, they take too much memory.
constexpr double least_fill_if_picky = 0.75, least_fill = 0.25;

// A hash table of the diagonals that have entries, with a row that has each.
struct diagonal_set {
  static constexpr uint32_t log_size = 9, size = 1 << log_size;
  uint32_t count, keys[size], rows[size]; // a key is the offset plus the matrix's rows, so never 0
};

// Returns whether there are still at most so many. Nearly always the key is there already, and in
// this multiprocessor's cache.
__device__ bool insert(diagonal_set *found, uint32_t most, uint32_t key, uint32_t i) {
  uint32_t place = key * 0x9e3779b1 >> (32 - diagonal_set::log_size);
  for (int step = 0; step <= most_diagonals && found->keys[place] != 0; step++) {
    if (found->keys[place] == key) return true;
    place = (place + 1) % diagonal_set::size;
  }
  for (; load_fresh(&found->count) <= most; place = (place + 1) % diagonal_set::size) {
    uint32_t seen = load_fresh(found->keys + place);
    if (seen == 0 && (seen = atomicCAS(found->keys + place, 0, key)) == 0) {
      found->rows[place] = i;
      return atomicAdd(&found->count, 1) < most;
    }
    if (seen == key) return true;
  }
  return false;
}

__global__ void diagonals_kernel(const __grid_constant__ spry_sparse A, uint32_t most,
                                 diagonal_set *found) {
  await_previous_kernel();
  for (uint32_t i = this_thread(); i < A.rows; i += threads_in_grid()) {
    const spry_row row = spry_row_at(&A, i);
    for (int32_t k = 0; k < row.length; k++) {
      const int32_t j = spry_column(&A, row, k);
      if (j != SPRY_PADDING && !insert(found, most, j - i + A.rows, i)) return;
    }
  }
}

__device__ spry_row row_or_none(const spry_sparse &A, uint32_t i) {
  return i < A.rows ? spry_row_at(&A, i) : spry_row{};
}

// What the pattern says of a diagonal, and which ways to share storage its values rule out.
struct alignas(16) diagonal_info {
  int32_t offset, mirror; // the number of the diagonal opposite a lower one, or -1
  uint32_t some_row, ruled_out;
};
enum : uint32_t { as_constant = 1, as_mirror = 2, as_conjugate = 4 };

__global__ void masks_kernel(const __grid_constant__ spry_sparse A,
                             const __grid_constant__ banded_view B, uint32_t count) {
  await_previous_kernel();
  for (uint32_t i = this_thread(); i < B.pitch; i += threads_in_grid()) {
    const spry_row row = row_or_none(A, i);
    int32_t k = 0;
    for (uint32_t band = 0; band < B.band_count; band++) {
      uint32_t present = 0;
      for (uint32_t n = band * band_diagonals; n < min(count, (band + 1) * band_diagonals); n++) {
        while (k < row.length && spry_is_hole(&A, spry_slot(&A, row, k))) k++;
        if (k == row.length || spry_place_column(&A, row, k) - i != B.offsets[n]) continue;
        present |= 1 << n % band_diagonals;
        k++;
      }
      B.masks[band * B.pitch + i] = present;
    }
  }
}

template <class T>
__global__ void values_kernel(const __grid_constant__ spry_sparse A, banded_view B,
                              uint32_t count) {
  await_previous_kernel();
  for (uint32_t i = this_thread(); i < B.pitch; i += threads_in_grid()) {
    const spry_row row = row_or_none(A, i);
    int32_t k = 0;
    const auto take = [&] {
      while (spry_is_hole(&A, spry_slot(&A, row, k))) k++;
      return spry_slot(&A, row, k++);
    };
    for (uint32_t band = 0; band < B.band_count; band++) {
      const uint32_t present = B.masks[band * B.pitch + i], first = band * band_diagonals;
      T value[band_diagonals];
#pragma unroll
      for (int d = 0; d < band_diagonals; d++)
        value[d] = static_cast<const T *>(A.values)[present >> d & 1 ? take() : 0];
#pragma unroll
      for (int d = 0; d < band_diagonals; d++)
        if (first + d < count)
          static_cast<T *>(B.values)[(first + d) * B.pitch + i] = present >> d & 1 ? value[d] : T{};
    }
  }
}

// A block takes a stretch of rows, and a warp a diagonal at a time. A diagonal with nothing left to
// rule out is not read, and in a general matrix that is soon all of them.
constexpr int compared_rows = 8 * warp_size;

template <class T>
__global__ void compare_kernel(banded_view B, diagonal_info *infos, uint32_t count) {
  await_previous_kernel();
  const T *values = static_cast<const T *>(B.values);
  for (uint32_t n = threadIdx.x / warp_size; n < count; n += warps_in_block) {
    const diagonal_info l = load_fresh(infos + n);
    if (l.ruled_out == (as_constant | as_mirror | as_conjugate)) continue;
    const T *own = values + n * B.pitch;
    const T *opposite = l.mirror < 0 ? own : values + l.mirror * B.pitch + l.offset;
    const T constant = own[l.some_row];
    uint32_t ruled_out = l.mirror < 0 ? as_mirror | as_conjugate : 0;
#pragma unroll
    for (int first = 0; first < compared_rows; first += warp_size) {
      const uint32_t i = min(blockIdx.x * compared_rows + first + this_lane(), B.rows - 1);
      const T value = own[i], across = opposite[i];
      const uint32_t differs = (value != constant) * as_constant | (value != across) * as_mirror |
                               (value != narrow_to<T>(spry_conj(widen(across)))) * as_conjugate;
      if (B.masks[n / band_diagonals * B.pitch + i] >> n % band_diagonals & 1) ruled_out |= differs;
    }
    ruled_out = cg::reduce(warp(), ruled_out, cg::bit_or<uint32_t>());
    if (this_lane() == 0 && ruled_out & ~l.ruled_out) atomicOr(&infos[n].ruled_out, ruled_out);
  }
}

// A thread for each band. Diagonals that only fill the last one read one value, and have no bits.
__global__ void share_kernel(banded_view B, diagonal_info *infos, uint32_t count) {
  await_previous_kernel();
  band b{};
  for (uint32_t d = 0, n = threadIdx.x * band_diagonals; d < band_diagonals; d++, n++) {
    const diagonal_info l = n < count ? infos[n] : diagonal_info{};
    if (n < count) infos[n].ruled_out = 0;
    b.starts[d] = n < count ? n * B.pitch : 0;
    if (~l.ruled_out & as_constant) {
      b.starts[d] = ~(b.starts[d] + l.some_row);
    } else if (~l.ruled_out & (as_mirror | as_conjugate)) {
      b.starts[d] = l.mirror * B.pitch + l.offset;
      b.conjugated |= (l.ruled_out & as_mirror ? 1 : 0) << d;
    }
  }
  B.bands[threadIdx.x] = b;
}

class banded_plan : public tiled_plan {
public:
  using tiled_plan::tiled_plan;

  spry_status build(const spry_sparse &A, bool is_picky) {
    diagonal_set found;
    const double full_diagonals = static_cast<double>(A.nnz) / A.rows;
    const uint32_t most = std::min<double>(
        most_diagonals, full_diagonals / (is_picky ? least_fill_if_picky : least_fill));
    SPRY_TRY(find_diagonals(A, most, found));
    count_ = found.count;
    view_.rows = A.rows, view_.cols = A.cols;
    view_.pitch = blocks_for(A.rows, warp_size) * warp_size;
    view_.band_count = blocks_for(count_, band_diagonals);
    if (count_ > most || int64_t{count_} * view_.pitch > INT32_MAX) return SPRY_OK;
    SPRY_TRY(lay_out(A, found));
    SPRY_TRY(refresh(A));
    return assess(A, full_diagonals / count_, is_picky);
  }

  spry_status refresh(const spry_sparse &A) override {
    SPRY_TRY(with_type(A.type, [&](auto zero) {
      using T = decltype(zero);
      SPRY_TRY(launch(device, values_kernel<T>, walking_blocks(device, A.rows), block_size, A,
                      view_, count_));
      return launch(device, compare_kernel<T>, blocks_for(A.rows, compared_rows), block_size, view_,
                    infos_.get(), count_);
    }));
    return launch(device, share_kernel, 1, view_.band_count, view_, infos_.get(), count_);
  }

  spry_status spmv(const spry_sparse &A, const spmv_job &job) override {
    ++*device->calls;
    banded_view view = view_;
    view.values = values_for(A);
    return banded_spmv(device, A.type, view, shape, job);
  }

private:
  spry_status find_diagonals(const spry_sparse &A, uint32_t most, diagonal_set &found) {
    device_array<diagonal_set> table(device);
    SPRY_TRY(table.allocate(1));
    SPRY_TRY(zero(device, table.get(), sizeof found));
    SPRY_TRY(launch(device, diagonals_kernel, walking_blocks(device, A.rows), block_size, A, most,
                    table.get()));
    return fetch(device, table.get(), found);
  }

  spry_status lay_out(const spry_sparse &A, const diagonal_set &found) {
    diagonal_info all[most_diagonals], *end = all;
    for (uint32_t k = 0; k < diagonal_set::size; k++)
      if (found.keys[k])
        *end++ = {static_cast<int32_t>(found.keys[k] - A.rows), -1, found.rows[k], 0};
    std::sort(all, end, [](diagonal_info a, diagonal_info b) { return a.offset < b.offset; });
    std::transform(all, end, view_.offsets, [](diagonal_info l) { return l.offset; });
    for (diagonal_info *low = all; low < end; low++)
      for (const diagonal_info *high = low + 1; high < end; high++)
        if (high->offset == -low->offset) low->mirror = high - all;

    SPRY_TRY(infos_.allocate(count_));
    SPRY_TRY(bands_.allocate(view_.band_count));
    SPRY_TRY(masks_.allocate(int64_t{view_.band_count} * view_.pitch));
    SPRY_TRY(values_.allocate(int64_t{count_} * view_.pitch * spry_type_size(A.type)));
    view_.bands = bands_.get(), view_.masks = masks_.get(), view_.values = values_.get();
    offer_to_round({view_.values, int64_t{count_} * view_.pitch, A.type});
    SPRY_TRY(copy(device, SPRY_ON_DEVICE, all, count_ * sizeof *all, infos_.get()));
    SPRY_TRY(wait(device)); // the source is on the stack
    return launch(device, masks_kernel, walking_blocks(device, A.rows), block_size, A, view_,
                  count_);
  }

  spry_status assess(const spry_sparse &A, double fill, bool is_picky) {
    band all[most_diagonals / band_diagonals];
    SPRY_TRY(copy(device, SPRY_ON_HOST, view_.bands, view_.band_count * sizeof *all, all));
    SPRY_TRY(wait(device));
    int constant = 0, own = 0;
    for (uint32_t n = 0; n < count_; n++) {
      const int32_t start = all[n / band_diagonals].starts[n % band_diagonals];
      constant += start < 0;
      own += start == int64_t{n} * view_.pitch;
    }
    constexpr double packed_index_bytes = 0.5; // an entry, on such a matrix
    const double size = spry_type_size(A.type);
    if (is_picky && own * size * A.rows > (size + packed_index_bytes) * A.nnz) return SPRY_OK;
    shape = {block_size, count_ > 4 * band_diagonals};
    snprintf(summary, sizeof summary,
             "banded: %u diagonals, %.0f%% full, of which the first values made %d constant and %d "
             "mirrored",
             count_, 100 * fill, constant, count_ - constant - own);
    return SPRY_OK;
  }

  uint32_t count_ = 0;
  banded_view view_{};
  device_array<diagonal_info> infos_{device};
  device_array<band> bands_{device};
  device_array<uint8_t> masks_{device};
  device_array<char> values_{device};
};

} // namespace

spry_status make_banded_plan(spry_device *device, const spry_sparse &A, bool is_picky,
                             layout_pointer &plan) {
  return offer<banded_plan>(device, A, is_picky, plan);
}

} // namespace spry
