// The packed layout. doc/kernels.md has a picture.
//
// A tile is one warp's work: a slice of 32 rows, or a piece of one long row. Most tiles are a run
// of strips, each with at most one entry for each lane; in a slice a lane is a row. Only entries
// that exist are stored, in lane order, so there is no padding to read and no hole that could meet
// an infinity in x.
#pragma once

#include "runtime/warp.cuh"
#include "spmv/layouts.cuh"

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
  bool is_scattered;        // whether most entries lie on no diagonal
  tile *tiles;              // the slices, then the pieces
  strip *strips;
  uint32_t *words;
  void *values;
  uint32_t *first_piece; // of each row, like CSR's offsets; null if there are no pieces
  void *piece_sums;      // with room for a panel of each piece
};

// The most of a block's row that one launch multiplies.
constexpr int panel_bytes = 128;

// A block holds its place until its slowest tile is done, so blocks that share no sum are smaller.
// Any smaller, and the GPU could not start them as fast as short tiles finish.
constexpr int small_block = 128;

// How far ahead a warp fetches tiles and strips into L2: past those of all resident warps.
constexpr uint32_t tiles_ahead = 16384, strips_ahead = 131072;

// No entry can be loaded before its tile and its strips are, so later warps get theirs early.
__device__ inline tile fetch_tile(const packed_view &P, uint32_t index) {
  constexpr int strips_in_sector = 32 / sizeof(strip);
  const tile t = load_once(P.tiles + index);
  const uint32_t mine = strips_in_sector * this_lane(),
                 later = t.start.strips + strips_ahead + mine;
  if (t.shape.code != pooled_coding && mine <= t.shape.size && later < P.strip_count)
    prefetch(P.strips + later);
  if (mine == 0 && index + tiles_ahead < P.slices + P.pieces)
    prefetch(P.tiles + index + tiles_ahead);
  return t;
}

__device__ inline int32_t row_of_piece(const packed_view &P, uint32_t piece) {
  int32_t i = 0;
  for (int32_t past = P.rows; past - i > 1;) {
    const int32_t middle = i + (past - i) / 2;
    (P.first_piece[middle] <= piece ? i : past) = middle;
  }
  return i;
}

spry_status packed_spmv(spry_device *device, spry_type type, const packed_view &P,
                        launch_shape shape, const spmv_job &job);
spry_status packed_spmm(spry_device *device, const spry_sparse &A, const packed_view &P,
                        spare_memory &spare, const spry_dense_operands &args);

} // namespace spry
