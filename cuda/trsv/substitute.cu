// The triangular solve, by a schedule or in the rows' own order.
#include "trsv/polling.cuh"
#include "trsv/schedule.cuh"

namespace spry {
namespace {

// Smith's method, which squares nothing, so that no pivot is too large or too small.
__device__ spry_scalar quotient(spry_scalar a, spry_scalar b) {
  if (fabs(b.re) < fabs(b.im)) a = spry_complex(a.im, -a.re), b = spry_complex(b.im, -b.re);
  const double ratio = b.im / b.re, size = b.re + b.im * ratio;
  return spry_complex((a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size);
}

// Division is slow, and every level waits for it. So a real diagonal is inverted beforehand, and
// one correction makes the product the rounded quotient, unless a number is near the type's limits.
template <class T> class divisor {
public:
  __device__ explicit divisor(T diagonal) : diagonal_(diagonal) {
    if constexpr (std::is_floating_point_v<T>) inverse_ = is_moderate(diagonal) ? 1 / diagonal : 0;
  }

  __device__ T into(T rest) const {
    if constexpr (is_complex<T>) {
      return narrow_to<T>(quotient(widen(rest), widen(diagonal_)));
    } else if constexpr (std::is_floating_point_v<T>) {
      const T rough = rest * inverse_, fine = fma(fma(-rough, diagonal_, rest), inverse_, rough);
      if (inverse_ != 0 && is_moderate(rest)) return fine;
    }
    return rest / diagonal_;
  }

private:
  static __device__ bool is_moderate(T x) {
    constexpr T edge = sizeof(T) == sizeof(float) ? 0x1p40 : 0x1p400;
    return fabs(x) > 1 / edge && fabs(x) < edge;
  }

  T diagonal_, inverse_{};
};

template <class T> struct row_job {
  __device__ T weight(int32_t slot) const { return values[slot]; }
  __device__ T merge(T a, T b) const { return a + b; }
  __device__ T join(T sum, T value, T x) const { return sum + value * x; }
  __device__ T finish(T sum) const { return is_unit ? given - sum : diagonal.into(given - sum); }
  __device__ void deliver(T x) const { blocks.store(i, c, x); }

  const typed_blocks<T> &blocks;
  const T *values;
  int32_t i, c;
  bool is_unit;
  T given;
  divisor<T> diagonal;
};

template <class T>
__global__ void __launch_bounds__(polling_block)
    in_order_kernel(flag<T> *flags, const __grid_constant__ spry_sparse A, spry_task task,
                    const __grid_constant__ typed_blocks<T> blocks) {
  await_previous_kernel();
  const T *values = static_cast<const T *>(A.values);
  const uint32_t slices = (A.rows + warp_size - 1U) / warp_size;
  flag<T> &counter = flags[int64_t{A.rows} * blocks.columns];
  for (uint32_t ticket; (ticket = take_ticket(counter)) < slices * blocks.columns;) {
    const int32_t c = ticket % blocks.columns, first = ticket / blocks.columns * warp_size;
    in_row_order(A, spry_is_upper(task), flags + int64_t{A.rows} * c, first,
                 [&](const dependencies &all, bool exists) {
                   const bool is_unit = spry_is_unit(task);
                   return row_job<T>{
                       blocks,
                       values,
                       all.row.index,
                       c,
                       is_unit,
                       exists ? blocks.given(all.row.index, c) : T{},
                       divisor<T>(exists && !is_unit ? values[all.half.diagonal_slot] : T(1))};
                 });
  }
}

// The lane's next few entries of a batch, after the `done` that it has had.
template <int count, class T>
__device__ void load_entries(const schedule_view &S, batch b, int32_t done, int32_t *needed,
                             T *values) {
  const int lane = this_lane(), width = b.rows << b.log_lanes;
#pragma unroll
  for (int d = 0; d < count; d++) {
    const bool exists = lane < width && done + d < b.depth;
    const uint32_t entry = b.first_entry + (done + d) * width + lane;
    needed[d] = exists ? load_once(S.needed + entry) : -1;
    values[d] = exists ? load_once(static_cast<const T *>(S.values) + entry) : T{};
  }
}

// Everything that does not depend on other rows is loaded before the wait.
template <class T>
__device__ void solve_batch(flag<T> *flags, const schedule_view &S, batch b,
                            const typed_blocks<T> &blocks, int32_t c) {
  const int lane = this_lane(), width = b.rows << b.log_lanes, lanes = 1 << b.log_lanes;
  const bool leads = lane < width && (lane & (lanes - 1)) == 0;
  const int32_t position = b.first_position + (lane < width ? lane >> b.log_lanes : 0);
  const int32_t i = load_once(S.row_at + position);
  const T diagonal = S.diagonal ? load_once(static_cast<const T *>(S.diagonal) + position) : T(1);
  T given{}, sum{};
  divisor<T> by(T(1));
  int32_t first = 0;
  do {
    int32_t needed[lane_entries];
    T values[lane_entries];
    load_entries<lane_entries>(S, b, first, needed, values);
    if (first == 0 && leads) given = blocks.given(i, c), by = divisor<T>(diagonal);
    // One poll for the warp, until its turn is near, leaves L2 free for the level that is running.
    if (first == 0 && b.gate >= 0) await(flags[b.gate]);
    sum += sum_when_ready<lane_entries>(flags, needed, values);
  } while ((first += lane_entries) < b.depth);

  for (int gap = 1; gap < lanes; gap *= 2) sum += warp().shfl_xor(sum, gap);
  if (!leads) return;
  const T x = S.diagonal ? by.into(given - sum) : given - sum;
  flags[position].publish(x);
  blocks.store(i, c, x);
}

// Each column has warps of its own.
template <class T>
__global__ void __launch_bounds__(polling_block)
    scheduled_kernel(flag<T> *flags, int32_t rows, schedule_view S, typed_blocks<T> blocks) {
  await_previous_kernel();
  const uint32_t step = warps_in_grid() / blocks.columns, c = this_warp() % blocks.columns;
  uint32_t index = this_warp() / blocks.columns;
  if (index >= step || index >= S.batch_count) return;
  for (batch next = S.batches[index]; index < S.batch_count; index += step) {
    const batch b = next;
    if (index + step < S.batch_count) next = S.batches[index + step];
    solve_batch(flags + int64_t{rows} * c, S, b, blocks, c);
    __syncwarp();
  }
}

// One level, after those before it. With nothing to wait for, a lane needs few registers, so more
// warps are resident, and it can read the results through L1.
template <class T>
__global__ void __launch_bounds__(polling_block)
    level_kernel(T *results, int32_t rows, schedule_view S, int32_t first, int32_t past,
                 typed_blocks<T> blocks) {
  await_previous_kernel();
  const uint32_t index = first + this_warp(), c = blockIdx.y;
  if (index >= past) return;
  results += int64_t{rows} * c;
  const batch b = S.batches[index];
  const int lane = this_lane(), width = b.rows << b.log_lanes, lanes = 1 << b.log_lanes;
  const bool leads = lane < width && (lane & (lanes - 1)) == 0;
  const int32_t position = b.first_position + (lane >> b.log_lanes);
  const int32_t i = leads ? load_once(S.row_at + position) : 0;
  constexpr int ahead = 4;
  T sum{};
  for (int32_t done = 0; done < b.depth; done += ahead) {
    int32_t needed[ahead];
    T values[ahead];
    load_entries<ahead>(S, b, done, needed, values);
#pragma unroll
    for (int d = 0; d < ahead; d++) sum += values[d] * (needed[d] >= 0 ? results[needed[d]] : T{});
  }
  for (int gap = 1; gap < lanes; gap *= 2) sum += warp().shfl_xor(sum, gap);
  if (!leads) return;
  T x = blocks.given(i, c) - sum;
  if (S.diagonal) x = divisor<T>(load_once(static_cast<const T *>(S.diagonal) + position)).into(x);
  results[position] = x;
  blocks.store(i, c, x);
}

template <class T>
spry_status launch_levels(const spry_device *device, T *results, int32_t rows,
                          const schedule_view &S, const typed_blocks<T> &blocks) {
  for (int32_t level = 0; level < S.levels; level++) {
    const int32_t first = S.level_starts[level], past = S.level_starts[level + 1];
    const dim3 grid(blocks_for(past - first, polling_block / warp_size), blocks.columns);
    SPRY_TRY(launch_as(device, level_kernel<T>, {grid, polling_block}, results, rows, S, first,
                       past, blocks));
  }
  return SPRY_OK;
}

// Enough warps to have the next levels loaded and waiting, even where they are wider than most.
int64_t warps_for(const schedule_view &S, int32_t columns) {
  constexpr int levels_ahead = 16, least = 512;
  const int64_t ahead = int64_t{S.batch_count} * levels_ahead / S.levels;
  return std::min<int64_t>(std::max<int64_t>(ahead, least), S.batch_count) * columns;
}

} // namespace

spry_status substitute(spry_device *device, const spry_sparse &A, spry_task task,
                       const schedule_view &S, void *memory, const scaled_operands &args) {
  return with_type(A.type, [&](auto zero) {
    using T = decltype(zero);
    flag<T> *flags = static_cast<flag<T> *>(memory);
    const int64_t count = int64_t{A.rows} * args.columns;
    const typed_blocks<T> blocks(args);
    if (S.batch_count == 0)
      return launch_polling(device, in_order_kernel<T>, blocks_for(count, warp_size), flags, count,
                            A, task, blocks);
    if (S.level_starts) return launch_levels(device, static_cast<T *>(memory), A.rows, S, blocks);
    return launch_polling(device, scheduled_kernel<T>, warps_for(S, args.columns), flags, count,
                          A.rows, S, blocks);
  });
}

} // namespace spry
