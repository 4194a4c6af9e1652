// SpGEMM's numeric phase: the values, on a pattern that is known.
#include "spgemm/spgemm.cuh"

namespace spry {
namespace {

using namespace spgemm;

constexpr int summing_block = 128;

// Some consecutive entries of a row.
template <class T> struct segment {
  int32_t length;
  const int32_t *columns;
  T *sums;
};

// spry_place_among for several columns, whose loads then overlap.
template <int depth>
__device__ void find_places(const int32_t *columns, int32_t count, const int32_t *wanted,
                            int32_t *places) {
  for (int32_t half = count >> 1; count > 1; count -= half, half = count >> 1)
#pragma unroll
    for (int d = 0; d < depth; d++) places[d] += columns[places[d] + half] <= wanted[d] ? half : 0;
}

// A group's terms fall in distinct columns, so the groups take turns and no sum needs an atomic.
template <int lanes, class T, class Trim>
__device__ void sum_terms(const operands &o, int64_t i, segment<T> s, Trim trim) {
  constexpr int depth = lanes == warp_size ? 4 : 1;
  const auto all = team<lanes>();
  const slots row = slots_of(o.A, i);
  for (uint32_t k = all.thread_rank(); k < s.length; k += lanes) s.sums[k] = T{};
  all.sync();
  for_each_term<lanes, depth>(o, row, lanes, trim, [&](const term *terms) {
    T addends[depth];
    int32_t columns[depth], places[depth] = {};
#pragma unroll
    for (int d = 0; d < depth; d++) {
      addends[d] = terms[d].exists ? static_cast<const T *>(o.B.values)[terms[d].b] : T{};
      columns[d] = terms[d].exists ? o.B.columns[terms[d].b] : 0;
    }
    find_places<depth>(s.columns, s.length, columns, places);
#pragma unroll
    for (int d = 0; d < depth; d++)
      addends[d] =
          static_cast<const T *>(o.A.values)[terms[d].exists ? terms[d].a : row.begin] * addends[d];
    for (uint32_t turn = 0; turn < lanes >> o.log_group; turn++)
#pragma unroll
      for (int d = 0; d < depth; d++) {
        if (terms[d].exists && turn == all.thread_rank() >> o.log_group)
          s.sums[places[d]] += addends[d];
        all.sync();
      }
    return true;
  });
}

// The first of B's slots in this range whose column is beyond the given one.
__device__ uint32_t first_beyond(const spry_sparse &B, slots row, int32_t column) {
  if (row.begin == row.end || B.columns[row.begin] > column) return row.begin;
  if (B.columns[row.end - 1] <= column) return row.end;
  return row.begin + spry_place_among(B.columns + row.begin, row.end - row.begin, column) + 1;
}

// A team sums `room` entries of its row at a time in shared memory, and the grid's second
// dimension shares out those segments. Each of them goes through A's row, so a row of C that is
// longer than `longest` is summed where it lies instead.
template <class T, int lanes>
__global__ void __launch_bounds__(summing_block, sizeof(T) > 8 ? 6 : 8)
    sum_kernel(const __grid_constant__ operands o, int room, int longest) {
  extern __shared__ uint4 memory[];
  const int teams = summing_block / lanes, own = threadIdx.x / lanes, lane = threadIdx.x % lanes;
  T *sums = reinterpret_cast<T *>(memory) + own * room;
  int32_t *columns =
      reinterpret_cast<int32_t *>(reinterpret_cast<T *>(memory) + teams * room) + own * room;
  const int64_t i = row_of_team<lanes>(o);
  await_previous_kernel();
  if (i >= o.A.rows) return;
  const int32_t first = o.C.offsets[i], length = o.C.offsets[i + 1] - first;
  T *target = static_cast<T *>(o.C.values) + first;
  if (length > longest) {
    if (blockIdx.y == 0)
      sum_terms<lanes>(o, i, segment<T>{length, o.C.columns + first, target}, whole{});
    return;
  }
  for (int32_t start = blockIdx.y * room; start < length; start += gridDim.y * room) {
    const segment<T> s{min(room, length - start), columns, sums};
    for (int k = lane; k < s.length; k += lanes) columns[k] = o.C.columns[first + start + k];
    sum_terms<lanes>(o, i, s, [&](slots row) {
      if (length <= room) return row;
      return slots{first_beyond(o.B, row, columns[0] - 1),
                   first_beyond(o.B, row, columns[s.length - 1])};
    });
    for (int k = lane; k < s.length; k += lanes) target[start + k] = sums[k];
    team<lanes>().sync();
  }
}

template <class T, int lanes> spry_status sum(spry_device *device, const operands &o) {
  constexpr int teams = summing_block / lanes, most_bytes = 48 << 10;
  const int entry_bytes = teams * (sizeof(int32_t) + sizeof(T));
  const double length = mean_length(o.C);
  const int room =
      static_cast<int>(std::min<double>(1.5 * length + lanes, most_bytes / entry_bytes));
  const double segments = std::clamp(mean_length(o.B), 4.0, 1024.0);
  const dim3 blocks(blocks_for(o.A.rows, teams),
                    static_cast<unsigned>(std::min(length / room + 1, segments)));
  return launch_with_memory(device, sum_kernel<T, lanes>, blocks, summing_block, room * entry_bytes,
                            o, room, static_cast<int>(segments) * room);
}

} // namespace

spry_status spgemm_numeric(spry_device *device, const spry_spgemm_args &p) {
  if (p.blocks.width > 1) return multiply_blocks(device, p);
  return share_out(p, [&](const operands &o, auto lanes) {
    return with_type(o.A.type, [&](auto zero) {
      return sum<decltype(zero), decltype(lanes)::value>(device, o);
    });
  });
}

} // namespace spry
