// Builds the patch layout on the device: survey the matrix, cluster its graph, and find the halos.
#include "backend/kernels/lookup.h"
#include "backend/kernels/setup/algebra.h"
#include "spmv/clusters.cuh"
#include "spmv/patches.cuh"

#include <cstdio>

namespace spry {
namespace {

// The x of a patch and its halo must fit a block's shared memory, beside that of a reduction.
constexpr uint32_t most_x_bytes = 46 << 10;

// The width of the dense blocks that get one index, as in elasticity.
constexpr int32_t node_width = 3;

// One lane goes along a whole row.
constexpr int32_t longest_if_picky = 512, longest_mean_if_picky = 128;

// Beyond this share of the links, gathering a halo costs more than it saves. A mesh has half of it,
// or more in the small patches of a matrix that stays in L2.
double most_halo(uint32_t rows_in_patch) { return rows_in_patch > 256 ? 1.0 / 6 : 1.0 / 3; }

struct survey {
  int32_t lacks_blocks, longest_row; // the second is 0 unless it is long
  uint32_t sampled, on_diagonals;
  uint32_t diagonals[32]; // a bit for the hash of each that the sample lies on
};

// An entry counts as on a diagonal if there is another some way along that, past any node's rows.
__global__ void survey_kernel(const __grid_constant__ spry_sparse A, survey *found) {
  constexpr uint32_t way = 6, sampled_warps = 64;
  await_previous_kernel();
  const uint32_t i = this_thread();
  const spry_row row = i < A.rows ? spry_row_at(&A, i) : spry_row{};
  if (row.length > longest_if_picky) raise_to(&found->longest_row, row.length);
  if (this_warp() % sampled_warps || i + way >= A.rows || row.length == 0) return;
  const int32_t j = spry_column(&A, row, spry_hash(i, 16) % row.length);
  if (j + node_width > i && j < i + node_width) return;
  atomicAdd(&found->sampled, 1);
  set_bit(found->diagonals + spry_hash(j - i, 10) / 32, spry_hash(j - i, 10) % 32);
  if (spry_find_slot(&A, i + way, j + way) >= 0) atomicAdd(&found->on_diagonals, 1);
}

struct halo_tally {
  unsigned long long nodes;
  int32_t most_columns;
};

struct draft {
  node_graph graph;
  patches_view V;
  const int32_t *node_order, *class_starts;
  int32_t *places;
  int32_t *halo_places; // the halos, in no order among them
  uint32_t halo_room, column_room;
  halo_tally *found;
};

__global__ void place_kernel(const __grid_constant__ draft d) {
  await_previous_kernel();
  const uint32_t place = this_thread(), node = d.graph.node_of(place);
  if (place >= d.graph.A.rows) return;
  const uint32_t i = (d.node_order[node] - node) * d.graph.size + place;
  d.V.order[place] = i, d.places[i] = place;
}

__device__ patch rows_of_patch(const draft &d) {
  const uint32_t begin = d.class_starts[blockIdx.x * link_classes] * d.graph.size,
                 end = d.class_starts[(blockIdx.x + 1) * link_classes] * d.graph.size;
  return {begin, end - begin, 0, 0};
}

__device__ spry_row row_in(const spry_sparse &A, const patches_view &V, const patch &p,
                           uint32_t local_row) {
  return local_row < p.rows ? spry_row_at(&A, V.order[p.first_place + local_row]) : spry_row{};
}

__global__ void count_strips_kernel(const __grid_constant__ draft d) {
  await_previous_kernel();
  const patch p = rows_of_patch(d);
  for_each_slice(blockIdx.x, p, [&](uint32_t local_row, uint32_t slice) {
    const uint32_t most = cg::reduce(warp(), d.graph.links(row_in(d.graph.A, d.V, p, local_row)),
                                     cg::greater<uint32_t>());
    if (this_lane() == 0) d.V.slices[slice] = most;
  });
}

// The places in a patch's halo. Those in one sector of x get neighbouring slots, and so are
// gathered together.
struct halo_table {
  static constexpr uint32_t bits = 13, slots = 1 << bits, in_sector = 8;
  static_assert(most_x_bytes / sizeof(double) + block_size < slots);

  // It takes no more once it has `most`.
  __device__ uint32_t insert(int32_t place, uint32_t most) {
    uint32_t slot = spry_hash(place / in_sector, bits) / in_sector * in_sector + place % in_sector;
    for (;; slot = (slot + in_sector + 1) % slots) {
      int32_t held = static_cast<volatile int32_t *>(places)[slot];
      if (held == SPRY_PADDING && *static_cast<volatile uint32_t *>(&count) > most) return slot;
      if (held == SPRY_PADDING) held = atomicCAS(places + slot, SPRY_PADDING, place);
      if (held == SPRY_PADDING) atomicAdd(&count, 1);
      if (held == SPRY_PADDING || held == place) return slot;
    }
  }

  int32_t places[slots];
  uint32_t count, listed, first;
};

// Until the halo is numbered, a link into it has this bit and its slot.
constexpr uint16_t in_halo = 1 << 15;

__device__ void index_links(const draft &d, const patch &p, halo_table &halo, uint32_t most) {
  constexpr int depth = 8;
  for_each_slice(blockIdx.x, p, [&](uint32_t local_row, uint32_t slice) {
    const spry_row row = row_in(d.graph.A, d.V, p, local_row);
    const uint32_t links = d.graph.links(row), strips = d.V.slices[slice + 1] - d.V.slices[slice];
    uint16_t *indices = d.V.indices + size_t{warp_size} * d.V.slices[slice] + this_lane();
    for (uint32_t first = 0; first < links; first += depth) {
      uint32_t places[depth];
#pragma unroll
      for (int k = 0; k < depth; k++) places[k] = d.graph.column(row, min(first + k, links - 1));
#pragma unroll
      for (int k = 0; k < depth; k++) places[k] = d.places[places[k]];
#pragma unroll
      for (int k = 0; k < depth; k++) {
        const uint32_t local = places[k] - p.first_place;
        if (first + k < links)
          indices[(first + k) * warp_size] =
              local < p.rows ? d.graph.size + local : in_halo | halo.insert(places[k], most);
      }
    }
    for (uint32_t k = links; k < strips; k++) indices[k * warp_size] = 0;
  });
}

// A patch that does not fit is left unfinished, which the tally shows.
__global__ void __launch_bounds__(block_size) halo_kernel(const __grid_constant__ draft d) {
  __shared__ halo_table halo;
  await_previous_kernel();
  patch p = rows_of_patch(d);
  const uint32_t width = d.graph.size, own = width + p.rows;
  for (uint32_t slot = threadIdx.x; slot < halo.slots; slot += block_size)
    halo.places[slot] = SPRY_PADDING;
  if (threadIdx.x == 0) halo.count = halo.listed = 0;
  __syncthreads();
  if (own <= d.column_room) index_links(d, p, halo, (d.column_room - own) / width);
  __syncthreads();
  p.halo = halo.count;
  if (threadIdx.x == 0) {
    halo.first = p.first_halo = min(atomicAdd(&d.found->nodes, 1ULL * p.halo), 1ULL * d.halo_room);
    raise_to(&d.found->most_columns, own + p.halo * width);
    d.V.patches[blockIdx.x] = p;
  }
  __syncthreads();
  if (own + p.halo * width > d.column_room || halo.first + p.halo > d.halo_room) return;
  for (uint32_t slot = threadIdx.x; slot < halo.slots; slot += block_size) {
    const int32_t place = halo.places[slot];
    const uint32_t holders = warp().ballot(place != SPRY_PADDING);
    const uint32_t k =
        warp().shfl(this_lane() == 0 ? atomicAdd(&halo.listed, __popc(holders)) : 0, 0) +
        rank_in(holders);
    if (place != SPRY_PADDING)
      d.halo_places[halo.first + k] = place, halo.places[slot] = own + k * width;
  }
  __syncthreads();
  const int32_t *slices = d.V.slices + first_slice(blockIdx.x, p.first_place);
  const size_t end = size_t{warp_size} * slices[(p.rows + warp_size - 1) / warp_size];
  for (size_t k = size_t{warp_size} * slices[0] + threadIdx.x; k < end; k += block_size)
    if (const uint32_t index = d.V.indices[k]; index & in_halo)
      d.V.indices[k] = halo.places[index ^ in_halo];
}

__global__ void keep_halos_kernel(const __grid_constant__ draft d, uint32_t count,
                                  int32_t *places) {
  await_previous_kernel();
  const uint32_t k = this_thread();
  if (k < count) d.V.halos[k] = d.V.order[places[k] = d.halo_places[k]];
}

template <class T>
__global__ void __launch_bounds__(block_size, 4)
    values_kernel(const __grid_constant__ spry_sparse A, const __grid_constant__ patches_view V) {
  constexpr int depth = sizeof(T) > 8 ? 4 : 8;
  await_previous_kernel();
  const patch p = V.patches[blockIdx.x];
  for_each_slice(blockIdx.x, p, [&](uint32_t local_row, uint32_t slice) {
    const spry_row row = row_in(A, V, p, local_row);
    const int32_t padded = (V.slices[slice + 1] - V.slices[slice]) * V.width;
    T *target =
        static_cast<T *>(V.values) + size_t{warp_size} * V.width * V.slices[slice] + this_lane();
    for (int32_t first = 0; first < padded; first += depth) {
      T values[depth];
#pragma unroll
      for (int d = 0; d < depth; d++)
        values[d] = static_cast<const T *>(
            A.values)[row.length > 0 ? spry_slot(&A, row, min(first + d, row.length - 1)) : 0];
#pragma unroll
      for (int d = 0; d < depth; d++)
        if (first + d < padded)
          target[(first + d) * warp_size] = first + d < row.length ? values[d] : T{};
    }
  });
}

// Each value goes to the nearest that leaves room for its index.
__global__ void __launch_bounds__(block_size)
    shorten_kernel(const __grid_constant__ patches_view V, uint32_t *links, float *remainders) {
  static_assert(most_x_bytes / sizeof(double) <= index_bits);
  await_previous_kernel();
  const patch p = V.patches[blockIdx.x];
  for_each_slice(blockIdx.x, p, [&](uint32_t local_row, uint32_t slice) {
    const size_t first = size_t{warp_size} * V.slices[slice] + this_lane();
    const int32_t strips = V.slices[slice + 1] - V.slices[slice];
    double remainder = 0;
#pragma unroll 4
    for (int32_t k = 0; k < strips; k++) {
      const size_t at = first + size_t{warp_size} * k;
      const double value = static_cast<const double *>(V.values)[at];
      const uint32_t bits =
          (__float_as_uint(static_cast<float>(value)) + index_bits / 2) & ~index_bits;
      links[at] = bits | V.indices[at];
      remainder += value - __uint_as_float(bits);
    }
    if (local_row < p.rows) remainders[p.first_place + local_row] = remainder;
  });
}

class patches_plan : public tiled_plan {
public:
  using tiled_plan::tiled_plan;

  spry_status build(const spry_sparse &A, bool is_picky) {
    if (A.rows != A.cols || spry_has_mask(&A)) return SPRY_OK;
    survey found;
    SPRY_TRY(take_survey(A, found));
    const double length = static_cast<double>(A.nnz) / A.rows;
    if (found.longest_row > UINT16_MAX || (is_picky && !suits(found, length))) return SPRY_OK;
    rows_ = A.rows;
    view_.width = found.lacks_blocks ? 1 : node_width;
    is_deep_ = length > 8;
    const node_graph graph{A, view_.width, A.rows / view_.width};
    for (uint32_t rows = mean_rows(A); !view_.count; rows /= 2) {
      clustering clusters(device);
      if (rows >= warp_size)
        SPRY_TRY(find_clusters(device, graph, rows / view_.width, is_picky ? 0.8 : 1, clusters));
      if (clusters.count == 0) return SPRY_OK;
      bool is_hopeless = false;
      SPRY_TRY(lay_out(graph, clusters, is_picky, is_hopeless));
      if (is_hopeless) return SPRY_OK;
    }
    const int64_t slots = strips_ * warp_size * view_.width;
    SPRY_TRY(values_.allocate(slots * spry_type_size(A.type)));
    offer_to_round({view_.values = values_.get(), slots, A.type});
    order = view_.order;
    return refresh(A);
  }

  spry_status refresh(const spry_sparse &A) override {
    return with_type(A.type, [&](auto zero) {
      using T = decltype(zero);
      return launch(device, values_kernel<T>, view_.count, block_size, A, view_);
    });
  }

  spry_status round() override {
    if (!has_short_links()) return tiled_plan::round();
    if (!remainders_.get()) SPRY_TRY(remainders_.allocate(rows_));
    return launch(device, shorten_kernel, view_.count, block_size, view_,
                  reinterpret_cast<uint32_t *>(rounded.get()), remainders_.get());
  }

  spry_status spmv(const spry_sparse &A, const spmv_job &job) override {
    patches_view view = view_;
    view.values = values_for(A);
    if (is_rounded(A)) view.order = nullptr, view.halos = halo_places_.get();
    if (is_rounded(A) && has_short_links()) view.remainders = remainders_.get();
    return patches_spmv(device, A.type, view, is_deep_, job);
  }

private:
  bool has_short_links() const {
    return keeps_only_constants && values.type == SPRY_F64 && view_.width == 1;
  }

  spry_status take_survey(const spry_sparse &A, survey &found) {
    device_array<survey> counters(device);
    SPRY_TRY(counters.allocate(1));
    SPRY_TRY(zero(device, counters.get(), sizeof found));
    SPRY_TRY(launch(device, survey_kernel, blocks_for(A.rows), block_size, A, counters.get()));
    const bool may_have_blocks = A.rows % node_width == 0 && A.nnz % (node_width * node_width) == 0;
    if (may_have_blocks)
      SPRY_TRY(run_setup_on(
          device, SPRY_SETUP_find_broken_block, A.rows,
          spry_find_broken_block_args{
              A, {&counters.get()->lacks_blocks, 1, SPRY_I32}, node_width, node_width}));
    SPRY_TRY(fetch(device, counters.get(), found));
    found.lacks_blocks |= !may_have_blocks;
    return SPRY_OK;
  }

  // On a grid, packed is as fast and quicker to build.
  static bool suits(const survey &found, double length) {
    int diagonals = 0;
    for (const uint32_t word : found.diagonals) diagonals += __builtin_popcount(word);
    const bool is_grid =
        2 * found.on_diagonals > found.sampled || (diagonals <= 128 && found.sampled > 512);
    return length >= 3 && length <= longest_mean_if_picky && !found.longest_row && !is_grid;
  }

  // Larger patches have less halo, but a multiprocessor needs many to even out their sizes.
  uint32_t mean_rows(const spry_sparse &A) const {
    const uint32_t most = spry_type_size(A.type) > 8     ? 256
                          : A.nnz < int64_t{16} * A.rows ? 768
                                                         : 512;
    return std::clamp<uint32_t>(A.rows / (16 * gpu_of(device).multiprocessors), 192, most);
  }

  spry_status cut_into_slices(draft &d, uint32_t count) {
    const int64_t rows = d.graph.A.rows, slices = rows / warp_size + count;
    patches_.clear(), slices_.clear(), order_.clear(), indices_.clear();
    SPRY_TRY(patches_.allocate(count));
    SPRY_TRY(slices_.allocate(slices + 1));
    SPRY_TRY(order_.allocate(rows));
    d.V.patches = patches_.get(), d.V.slices = slices_.get(), d.V.order = order_.get();
    SPRY_TRY(zero(device, d.V.slices, slices * sizeof(int32_t)));
    SPRY_TRY(launch(device, place_kernel, blocks_for(rows), block_size, d));
    SPRY_TRY(launch(device, count_strips_kernel, count, block_size, d));
    SPRY_TRY(scan(device, {d.V.slices, slices, &strips_}));
    SPRY_TRY(indices_.allocate(strips_ * warp_size));
    d.V.indices = indices_.get();
    return SPRY_OK;
  }

  // It leaves the count at 0 if a patch is too large. Smaller ones would not mend too much padding
  // or halo.
  spry_status lay_out(const node_graph &graph, const clustering &clusters, bool is_picky,
                      bool &is_hopeless) {
    const spry_sparse &A = graph.A;
    const uint32_t halo_room =
        A.nnz / graph.size * (is_picky ? most_halo(A.rows / clusters.count) : 1);
    const uint32_t column_room =
        most_x_bytes / std::max<int64_t>(spry_type_size(A.type), sizeof(double));
    device_array<int32_t> lists(device);
    device_array<halo_tally> counters(device);
    SPRY_TRY(lists.allocate(int64_t{A.rows} + halo_room));
    SPRY_TRY(counters.allocate(1));
    draft d{graph,
            view_,
            clusters.order.get(),
            clusters.starts.get(),
            lists.get(),
            lists.get() + A.rows,
            halo_room,
            column_room,
            counters.get()};
    halo_tally found;
    SPRY_TRY(cut_into_slices(d, clusters.count));
    is_hopeless = is_picky && strips_ * warp_size * graph.size > 1.5 * A.nnz;
    if (is_hopeless) return SPRY_OK;
    SPRY_TRY(zero(device, d.found, sizeof found));
    SPRY_TRY(launch(device, halo_kernel, clusters.count, block_size, d));
    SPRY_TRY(fetch(device, d.found, found));
    is_hopeless = found.nodes > halo_room;
    if (is_hopeless || static_cast<uint32_t>(found.most_columns) > column_room) return SPRY_OK;

    SPRY_TRY(halos_.allocate(found.nodes));
    SPRY_TRY(halo_places_.allocate(found.nodes));
    d.V.halos = halos_.get();
    view_ = d.V;
    view_.count = clusters.count, view_.most_columns = found.most_columns;
    snprintf(summary, sizeof summary,
             "patches: %u, with %.2f halo columns a row, %.0f%% padding and %s", view_.count,
             static_cast<double>(found.nodes) / graph.nodes,
             100.0 * strips_ * warp_size * view_.width / A.nnz - 100,
             view_.width > 1 ? "an index for 3 entries" : "an index for each entry");
    return launch(device, keep_halos_kernel, blocks_for(found.nodes + 1), block_size, d,
                  static_cast<uint32_t>(found.nodes), halo_places_.get());
  }

  patches_view view_{};
  int64_t rows_ = 0, strips_ = 0;
  device_array<float> remainders_{device};
  bool is_deep_ = false;
  device_array<patch> patches_{device};
  device_array<int32_t> order_{device}, slices_{device}, halos_{device}, halo_places_{device};
  device_array<uint16_t> indices_{device};
  device_array<char> values_{device};
};

} // namespace

spry_status make_patches_plan(spry_device *device, const spry_sparse &A, bool is_picky,
                              layout_pointer &plan) {
  return offer<patches_plan>(device, A, is_picky, plan);
}

} // namespace spry
