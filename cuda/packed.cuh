// The packed layout. doc/architecture.md has a picture.
//
// A tile is one warp's work: a slice of 32 rows, or a piece of one long row. Most tiles are a run
// of strips, each with at most one entry for each lane; in a slice a lane is a row. Only entries
// that exist are stored, in lane order, so there is no padding to read and no hole that could meet
// an infinity in x.
#ifndef SPRY_CUDA_PACKED_CUH
#define SPRY_CUDA_PACKED_CUH

#include "matrix.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace spry {

// How a tile stores its columns. In a strip, an entry's column is the strip's base plus something.
enum coding : uint32_t {
  diagonal_coding, // plus its lane's number, so nothing is stored
  near_coding,     // plus a 16-bit distance
  far_coding,      // plus a 32-bit distance
  pooled_coding,   // no strips: rows of very unequal lengths lie end to end, with plain columns
};

struct alignas(8) strip {
  int32_t base;
  uint32_t lanes; // a bit for each lane that has an entry
};

// The most strips that a warp loads before it uses any.
constexpr int strips_in_a_round = 8;

// A position in each of the plan's arrays, or a length in each.
struct extent {
  uint32_t strips, entries, words;
};

struct tile_shape {
  uint32_t size : 29; // strips, or entries if pooled
  uint32_t code : 2, has_long_rows : 1;
};

struct alignas(16) tile {
  extent start;
  tile_shape shape;
};

// A tile's words hold its distances or, if pooled, a byte for each row's length and then its
// columns.
constexpr uint32_t length_words = warp_size / sizeof(uint32_t);

// One readable element follows the values, and one the words.
struct packed_view {
  int32_t rows;
  uint32_t slices, pieces, strip_count;
  int32_t longest_in_slice; // a longer row is cut into pieces
  bool loads_deep;          // whether a full round of loads pays better than more warps
  tile *tiles;              // the slices, then the pieces
  strip *strips;
  uint32_t *words;
  void *values;
  uint32_t *first_piece; // of each row, like CSR's offsets; null if there are no pieces
  void *piece_sums;
};

namespace cg = cooperative_groups;

__device__ inline auto warp() { return cg::tiled_partition<warp_size>(cg::this_thread_block()); }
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
