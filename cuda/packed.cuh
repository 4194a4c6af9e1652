// The packed layout. doc/architecture.md has a picture.
//
// A tile is one warp's work. It is either a slice, which is 32 rows with a lane for each, or a
// piece of a row too long for one lane, which the lanes share. A tile is a run of strips, and a
// strip holds at most one entry for each lane. Only entries that exist are stored, in lane order,
// so there is no padding to read and no hole that could meet an infinity in x.
#ifndef SPRY_CUDA_PACKED_CUH
#define SPRY_CUDA_PACKED_CUH

#include "gpu.cuh"

namespace spry {

// What an entry adds to its strip's base to get its column. Each tile takes the cheapest that
// works.
enum coding : uint32_t {
  diagonal_coding, // its lane's number, so nothing is stored
  near_coding,     // a 16-bit distance
  far_coding,      // a 32-bit distance
  coding_count
};

template <coding code>
using distance_t = std::conditional_t<code == near_coding, uint16_t, int32_t>;

struct alignas(8) strip {
  int32_t base;
  uint32_t lanes; // a bit for each lane that has an entry
};

// A tile's entries start at a multiple of this, which keeps full strips within whole sectors.
constexpr int entry_group = 4;

// A position in each of the plan's arrays, or a length in each.
struct extent {
  uint32_t strips, entries, distance_words;
};

struct tile_shape {
  uint32_t strips : 29, code : 2, has_long_rows : 1;
};

struct alignas(16) tile {
  extent start;
  tile_shape shape;
};

struct packed_view {
  int32_t rows;
  uint32_t slices, pieces, strip_count;
  tile *tiles; // the slices, then the pieces
  strip *strips;
  uint32_t *distances;
  void *values;
  uint32_t *first_piece; // of each row, like CSR's offsets; null if there are no pieces
  void *piece_sums;
};

__device__ inline int this_lane() { return threadIdx.x % warp_size; }
__device__ inline uint32_t this_warp() {
  return blockIdx.x * (blockDim.x / warp_size) + threadIdx.x / warp_size;
}
__device__ inline uint32_t warps_in_grid() { return gridDim.x * (blockDim.x / warp_size); }

__device__ inline bool has_this_lane(uint32_t lanes) { return lanes >> this_lane() & 1; }

// How many of a strip's entries come before this lane's.
__device__ inline int rank_in(uint32_t lanes) { return __popc(lanes & ((1U << this_lane()) - 1)); }

spry_status packed_spmv(spry_device *device, spry_type type, const packed_view &P,
                        const spry_product &product);

} // namespace spry

#endif
