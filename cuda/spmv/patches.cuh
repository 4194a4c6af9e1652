// The patch layout, for meshes in any numbering. A patch is a cluster of neighbouring rows. A
// thread block brings the patch's x and that of its halo into shared memory, so a column takes 16
// bits.
//
// A patch's rows are sorted by length and cut into slices of 32, with a lane for each. A link is a
// run of `width` entries in a row, which share an index. A strip has one link of each of a slice's
// rows. Padding is zeros that meet zeros, which come first in shared memory.
#pragma once

#include "runtime/warp.cuh"
#include "spmv/layouts.cuh"

namespace spry {

// A place is a row's number in the order of the patches.
struct alignas(16) patch {
  uint32_t first_place, rows;
  uint32_t first_halo, halo; // in nodes
};

struct patches_view {
  uint32_t count, width;
  uint32_t most_columns; // in shared memory, for any patch
  patch *patches;
  int32_t *order;    // the row at each place; null if vectors are in that order too
  int32_t *halos;    // the first column of each node in them
  int32_t *slices;   // the first strip of each, like CSR's offsets
  uint16_t *indices; // of each link's x, in shared memory
  void *values;
  float *remainders; // by place, if the links are short
};

// A short link is one word: a float whose last bits have given way to the index. What a row loses
// by that is its remainder, which joins the diagonal, so that it still does to a constant what it
// did.
constexpr int index_width = 13;
constexpr uint32_t index_bits = (1 << index_width) - 1;

// A patch's slices have numbers from this one on. Some numbers between patches are left empty.
__device__ inline uint32_t first_slice(uint32_t patch_number, uint32_t first_place) {
  return first_place / warp_size + patch_number;
}

// Calls visit(local_row, slice) on the whole warp, for each of its slices. The row may not exist.
template <class Visitor>
__device__ void for_each_slice(uint32_t number, const patch &p, Visitor visit) {
  for (uint32_t row = threadIdx.x; row - this_lane() < p.rows; row += blockDim.x)
    visit(row, first_slice(number, p.first_place) + row / warp_size);
}

spry_status patches_spmv(spry_device *device, spry_type type, const patches_view &V, bool is_deep,
                         const spmv_job &job);

} // namespace spry
