// SpMM on the packed layout, a panel of columns at a time.
//
// A warp loads its tile as for a vector, a row to a lane. If x has its columns apart, each lane
// then gathers for its own row. If a row of x lies together, several lanes share each row of the
// tile and load 16 bytes each, so that a load touches few cache lines. If it fills a line, tiles
// gain nothing.
#include "spmv/packed.cuh"

namespace spry {
namespace {

constexpr int vector_bytes = 16;
constexpr int depth = 4; // strips in a round
constexpr int resident_blocks = 4;

template <class T, int count>
struct alignas(count * sizeof(T) == vector_bytes ? vector_bytes : sizeof(T)) some {
  T of[count];
};

// Each lane takes `count` columns, at any distance from each other.
template <class T, int count> struct strided_reader {
  static constexpr int lanes_in_row = 1, lane_columns = count;

  static __device__ some<T, count> read(const typed_blocks<T> &blocks, uint32_t j) {
    some<T, count> x;
#pragma unroll
    for (int c = 0; c < count; c++) x.of[c] = at<T>(blocks.x, j, min(c, blocks.columns - 1));
    return x;
  }
};

// Each of `lanes` lanes takes 16 aligned bytes of a row.
template <class T, int lanes> struct row_reader {
  static constexpr int lanes_in_row = lanes, lane_columns = vector_bytes / sizeof(T);

  static __device__ some<T, lane_columns> read(const typed_blocks<T> &blocks, uint32_t j) {
    const int first = this_lane() % lanes * lane_columns;
    const T *row = static_cast<const T *>(blocks.x.data) + (first < blocks.columns ? first : 0);
    return *reinterpret_cast<const some<T, lane_columns> *>(
        row + uint64_t{j} * static_cast<uint32_t>(blocks.x.row_step));
  }
};

// A lane's entries in a few strips. One that is absent has a negative column.
template <class T> struct round {
  T value[depth];
  int32_t column[depth];
};

template <class T, class Visitor>
__device__ void for_each_pooled_round(const packed_view &P, tile t, Visitor visit) {
  const int length =
      load_once(reinterpret_cast<const uint8_t *>(P.words + t.start.words) + this_lane());
  const int start = cg::exclusive_scan(warp(), int{length});
  for (int first = 0; warp().any(first < length); first += depth) {
    round<T> r;
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const bool present = first + d < length;
      const uint32_t entry = present ? start + first + d : 0;
      const int32_t column = P.words[t.start.words + length_words + entry];
      r.value[d] = static_cast<const T *>(P.values)[t.start.entries + entry];
      r.column[d] = present ? column : -1;
    }
    visit(r);
  }
}

template <class T, class Visitor>
__device__ void for_each_coded_round(const packed_view &P, tile t, Visitor visit) {
  const uint32_t lane = this_lane(), strips = t.shape.size;
  const uint32_t *words = P.words + t.start.words;
  uint32_t passed = 0;
  strip held{};
  for (uint32_t first = 0; first < strips; first += depth) {
    if (first % warp_size == 0)
      held =
          first + lane < strips ? load_once(P.strips + (t.start.strips + first + lane)) : strip{};
    round<T> r;
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const uint32_t lanes = __shfl_sync(whole_warp, held.lanes, first + d);
      const uint32_t entry = passed + rank_in(lanes);
      passed += __popc(lanes);
      uint32_t offset = lane;
      if (t.shape.code == near_coding)
        offset = load_once(reinterpret_cast<const uint16_t *>(words) + entry);
      if (t.shape.code == far_coding) offset = load_once(words + entry);
      r.value[d] = load_once(static_cast<const T *>(P.values) + (t.start.entries + entry));
      const uint32_t base = __shfl_sync(whole_warp, held.base, first + d);
      r.column[d] = has_this_lane(lanes) ? static_cast<int32_t>(base + offset) : -1;
    }
    visit(r);
  }
}

// In step s, this lane works on the row that this lane of the tile loaded.
template <class Reader> __device__ int row_in_step(int s) {
  return (s * warp_size + this_lane()) / Reader::lanes_in_row;
}

// A choice, not a branch, so that the loads before it are issued together.
template <class T, int count>
__device__ void add_if(bool present, T value, const some<T, count> &x, some<T, count> &sums) {
#pragma unroll
  for (int c = 0; c < count; c++) {
    const T more = sums.of[c] + value * x.of[c];
    sums.of[c] = present ? more : sums.of[c];
  }
}

template <class T, class Reader, class Sums>
__device__ void add_round(const typed_blocks<T> &blocks, const round<T> &r, Sums &sums) {
  constexpr int steps = Reader::lanes_in_row;
  const auto from_row = [](auto mine, int s) {
    return steps == 1 ? mine : warp().shfl(mine, row_in_step<Reader>(s));
  };
#pragma unroll
  for (int d = 0; d < depth; d++)
#pragma unroll
    for (int s = 0; s < steps; s++) {
      const int32_t j = from_row(r.column[d], s);
      const auto x = Reader::read(blocks, max(j, 0));
      const T value = from_row(r.value[d], s);
      add_if(j >= 0, value, x, sums[s]);
    }
}

// Separate stores would each write half of every sector.
template <class T, int count>
__device__ void store(const typed_blocks<T> &blocks, uint32_t row, int first, some<T, count> sums) {
  T *y = &at<T>(blocks.y, row, first);
  if (sizeof sums == vector_bytes && blocks.y.column_step == 1 && blocks.beta == T{} &&
      first + count <= blocks.columns && reinterpret_cast<uintptr_t>(y) % vector_bytes == 0) {
    for (T &sum : sums.of) sum *= blocks.alpha;
    *reinterpret_cast<some<T, count> *>(y) = sums;
    return;
  }
#pragma unroll
  for (int c = 0; c < count; c++)
    if (first + c < blocks.columns) blocks.store(row, first + c, sums.of[c]);
}

// A piece leaves its sums, and a slice adds them to its own.
template <class T, class Reader>
__global__ void __launch_bounds__(small_block, resident_blocks)
    spmm_kernel(packed_view P, typed_blocks<T> blocks, uint32_t first_tile, uint32_t end_tile) {
  constexpr int steps = Reader::lanes_in_row, count = Reader::lane_columns;
  await_previous_kernel();
  const uint32_t index = first_tile + this_warp();
  if (index >= end_tile) return;
  const tile t = fetch_tile(P, index);
  some<T, count> sums[steps] = {};
  const auto add = [&](const round<T> &r) { add_round<T, Reader>(blocks, r, sums); };
  if (t.shape.code == pooled_coding)
    for_each_pooled_round<T>(P, t, add);
  else
    for_each_coded_round<T>(P, t, add);

  const int first_column = this_lane() % steps * count;
  const auto piece_sum = [&](uint64_t piece, int c) -> T & {
    return static_cast<T *>(P.piece_sums)[piece * (steps * count) + first_column + c];
  };
  if (index >= P.slices) {
#pragma unroll
    for (int c = 0; c < count; c++) {
      T sum{};
#pragma unroll
      for (int s = 0; s < steps; s++) sum += sums[s].of[c];
      for (int gap = steps; gap < warp_size; gap *= 2) sum += warp().shfl_xor(sum, gap);
      if (this_lane() < steps) piece_sum(index - P.slices, c) = sum;
    }
    return;
  }
#pragma unroll
  for (int s = 0; s < steps; s++) {
    const uint32_t row = index * warp_size + row_in_step<Reader>(s);
    if (row >= P.rows) return;
    if (t.shape.has_long_rows)
#pragma unroll 1
      for (uint32_t piece = P.first_piece[row]; piece < P.first_piece[row + 1]; piece++)
#pragma unroll
        for (int c = 0; c < count; c++) sums[s].of[c] += piece_sum(piece, c);
    store(blocks, row, first_column, sums[s]);
  }
}

// Long rows of x keep the lanes busy by themselves, so here a few lanes go along one row of the
// format's own arrays, or one piece of it. `piece_sums` has an element for each piece and lane.
template <class T>
__global__ void __launch_bounds__(block_size)
    wide_kernel(const __grid_constant__ spry_sparse A, packed_view P, typed_blocks<T> blocks,
                int log_lanes, bool on_pieces, some<T, vector_bytes / sizeof(T)> *piece_sums) {
  constexpr int count = vector_bytes / sizeof(T);
  await_previous_kernel();
  const uint64_t thread = uint64_t{blockIdx.x} * block_size + threadIdx.x,
                 item = thread >> log_lanes;
  const int lane = thread & ((1 << log_lanes) - 1), first_column = lane * count;
  if (item >= (on_pieces ? P.pieces : P.rows) || first_column >= blocks.columns) return;
  const int32_t i = on_pieces ? row_of_piece(P, item) : item;
  const uint32_t first_piece = P.first_piece ? P.first_piece[i] : 0;
  const uint32_t pieces = P.first_piece ? P.first_piece[i + 1] - first_piece : 0;
  const spry_row row = spry_row_at(&A, i);
  const uint64_t length = row.length, part = item - first_piece;
  const uint32_t begin = on_pieces ? length * part / pieces : 0;
  const uint32_t end = on_pieces ? length * (part + 1) / pieces : pieces > 0 ? 0 : length;

  some<T, count> sums{};
  const T *x = static_cast<const T *>(blocks.x.data) + first_column;
  for (uint32_t first = begin; first < end; first += depth) {
    T value[depth];
    some<T, count> factors[depth];
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const int32_t slot = spry_slot(&A, row, min(first + d, end - 1));
      value[d] = static_cast<const T *>(A.values)[slot];
      factors[d] = *reinterpret_cast<const some<T, count> *>(
          x + uint64_t{static_cast<uint32_t>(A.columns[slot])} *
                  static_cast<uint32_t>(blocks.x.row_step));
    }
#pragma unroll
    for (int d = 0; d < depth; d++) add_if(first + d < end, value[d], factors[d], sums);
  }
  if (on_pieces) {
    piece_sums[thread] = sums;
    return;
  }
  for (uint64_t piece = first_piece; piece < first_piece + pieces; piece++)
    for (int c = 0; c < count; c++) sums.of[c] += piece_sums[(piece << log_lanes) + lane].of[c];
  store(blocks, i, first_column, sums);
}

template <class T>
spry_status run_wide(spry_device *device, const spry_sparse &A, const packed_view &P,
                     void *piece_sums, const spry_dense_operands &p) {
  constexpr int count = vector_bytes / sizeof(T), width = warp_size * count;
  for (int64_t first = 0; first < p.columns; first += width) {
    const typed_blocks<T> panel(columns_of<T>(p, first, width));
    int log_lanes = 0;
    while (count << log_lanes < panel.columns) log_lanes++;
    for (const bool on_pieces : {true, false})
      if (const int64_t items = on_pieces ? P.pieces : P.rows)
        SPRY_TRY(launch(device, wide_kernel<T>, blocks_for(items << log_lanes), block_size, A, P,
                        panel, log_lanes, on_pieces, static_cast<some<T, count> *>(piece_sums)));
  }
  return SPRY_OK;
}

// Copies a panel of x into rows of `vectors` times 16 bytes.
template <class T>
__global__ void regroup_kernel(int32_t rows, typed_blocks<T> blocks, uint32_t vectors, T *copy) {
  constexpr int count = vector_bytes / sizeof(T);
  await_previous_kernel();
  const uint64_t k = uint64_t{blockIdx.x} * block_size + threadIdx.x, j = k >> (__ffs(vectors) - 1);
  if (j >= rows) return;
  const int first = (k & (vectors - 1)) * count;
  some<T, count> x;
#pragma unroll
  for (int c = 0; c < count; c++) x.of[c] = at<T>(blocks.x, j, min(first + c, blocks.columns - 1));
  reinterpret_cast<some<T, count> *>(copy)[k] = x;
}

template <class T, class Reader>
spry_status run(spry_device *device, const packed_view &P, const spry_dense_operands &panel) {
  const auto on_tiles = [&](uint32_t first, uint32_t count) {
    return launch(device, spmm_kernel<T, Reader>, blocks_for(count, small_block / warp_size),
                  small_block, P, typed_blocks<T>(panel), first, first + count);
  };
  if (P.pieces > 0) SPRY_TRY(on_tiles(P.slices, P.pieces));
  return on_tiles(0, P.slices);
}

constexpr int most_strided = 8;

template <class T>
spry_status run_strided(spry_device *device, const packed_view &P,
                        const spry_dense_operands &panel) {
  if (panel.columns <= 2) return run<T, strided_reader<T, 2>>(device, P, panel);
  if (panel.columns <= 4) return run<T, strided_reader<T, 4>>(device, P, panel);
  return run<T, strided_reader<T, most_strided>>(device, P, panel);
}

// The lanes that a row of a panel needs: 1, 2, 4 or 8.
template <class T> int lanes_for(int64_t columns) {
  int lanes = 1;
  while (lanes * vector_bytes < std::min<int64_t>(columns * sizeof(T), panel_bytes)) lanes *= 2;
  return lanes;
}

template <class T>
spry_status run_by_rows(spry_device *device, const packed_view &P,
                        const spry_dense_operands &panel) {
  switch (lanes_for<T>(panel.columns)) {
  case 1: return run<T, row_reader<T, 1>>(device, P, panel);
  case 2: return run<T, row_reader<T, 2>>(device, P, panel);
  case 4: return run<T, row_reader<T, 4>>(device, P, panel);
  default: return run<T, row_reader<T, 8>>(device, P, panel);
  }
}

template <class T>
spry_status regroup(spry_device *device, int32_t rows, T *copy, spry_dense_operands &panel) {
  const int vectors = lanes_for<T>(panel.columns);
  SPRY_TRY(launch(device, regroup_kernel<T>, blocks_for(int64_t{rows} * vectors), block_size, rows,
                  typed_blocks<T>(panel), vectors, copy));
  panel.x = {copy, vectors * vector_bytes / int64_t{sizeof(T)}, 1};
  return SPRY_OK;
}

template <class T>
spry_status multiply(spry_device *device, const spry_sparse &A, const packed_view &P,
                     spare_memory &spare, const spry_dense_operands &p) {
  constexpr int64_t size = sizeof(T);
  const bool is_by_rows = p.x.column_step == 1;
  const bool has_whole_vectors = is_by_rows && is_aligned(p.x.data) &&
                                 p.x.row_step * size % vector_bytes == 0 &&
                                 p.columns * size % vector_bytes == 0;
  if (has_whole_vectors && !spry_has_mask(&A) && p.columns * size >= panel_bytes)
    if (void *piece_sums = spare.get<char>(int64_t{P.pieces} * warp_size * vector_bytes))
      return run_wide<T>(device, A, P, piece_sums, p);

  // A copy of x pays if each of its columns would cost a lane another cache line.
  const bool wants_copy = !has_whole_vectors && (is_by_rows ? p.columns * size > 2 * vector_bytes
                                                            : P.is_scattered && p.columns > 1);
  const int64_t row_bytes = lanes_for<T>(p.columns) * vector_bytes;
  T *copy = wants_copy ? spare.get<T>(A.cols * row_bytes / size) : nullptr;

  const bool reads_rows = has_whole_vectors || copy;
  const int64_t width = reads_rows ? row_bytes / size : most_strided;
  for (int64_t first = 0; first < p.columns; first += width) {
    spry_dense_operands panel = columns_of<T>(p, first, width);
    if (copy) SPRY_TRY(regroup(device, A.cols, copy, panel));
    SPRY_TRY(reads_rows ? run_by_rows<T>(device, P, panel) : run_strided<T>(device, P, panel));
  }
  return SPRY_OK;
}

} // namespace

spry_status packed_spmm(spry_device *device, const spry_sparse &A, const packed_view &P,
                        spare_memory &spare, const spry_dense_operands &args) {
  ++*device->calls;
  return with_type(A.type,
                   [&](auto zero) { return multiply<decltype(zero)>(device, A, P, spare, args); });
}

} // namespace spry
