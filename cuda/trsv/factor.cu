// Incomplete LU in one launch. A few lanes share a row, and eliminate its entries from left to
// right as the rows above become final. A final row's ready flag holds the slot of its pivot.
#include "backend/kernels/eliminate.h"
#include "trsv/polling.cuh"
#include "trsv/schedule.cuh"

#include <cuda/atomic>

namespace spry {
namespace {

// A row of at most this many entries for each of its lanes is worked on in shared memory.
constexpr int staged_entries = 4;

template <class T>
constexpr spry_type tag_of = std::is_same_v<T, float>    ? SPRY_F32
                             : std::is_same_v<T, double> ? SPRY_F64
                             : std::is_same_v<T, c32>    ? SPRY_C32
                                                         : SPRY_C64;

// Unlike a solve's flag, this one says that other memory is ready, so its accesses must order that.
__device__ auto ordered(flag<int32_t> &pivot) {
  return cuda::atomic_ref<uint32_t, cuda::thread_scope_device>(pivot.words[0]);
}

// The lanes that share a row.
struct team {
  uint32_t lane, lanes;

  __device__ bool leads() const { return lane == 0; }
  __device__ int32_t from_leader(int32_t x) const { return warp().shfl(x, this_lane() - lane); }

  template <class T> __device__ void copy(const T *source, uint32_t count, T *target) const {
    for (uint32_t n = lane; n < count; n += lanes) target[n] = source[n];
  }
};

// Does a row for each team of the warp; a team with none has row -1. The teams go in step, and none
// blocks, because one may need another's row.
template <class T>
__device__ void factor_rows(flag<int32_t> *pivots, const spry_sparse &A, double relax, int32_t i,
                            team us, int32_t *staged_columns, T *staged_values) {
  constexpr unsigned nap = 100; // nanoseconds
  bool is_final = i < 0;
  const int32_t begin = is_final ? 0 : A.offsets[i], end = is_final ? 0 : A.offsets[i + 1];
  T *stored = static_cast<T *>(A.values) + begin;
  spry_span own = spry_span_of(&A, begin, end);
  const bool is_staged = own.length <= us.lanes * staged_entries;
  if (is_staged) {
    us.copy(own.columns, own.length, staged_columns);
    us.copy(stored, own.length, staged_values);
    own.columns = staged_columns;
    own.values = staged_values;
  }

  for (int32_t place = 0; !warp().all(is_final);) {
    __syncwarp();
    const int32_t k = place < own.length ? own.columns[place] : INT32_MAX;
    const bool finishes = !is_final && k >= i;
    if (finishes && is_staged) us.copy(staged_values, own.length, stored);
    __syncwarp();
    if (finishes && us.leads())
      ordered(pivots[i]).store(k == i ? begin + place : end, cuda::memory_order_release);
    is_final |= finishes;

    const int32_t above_end = is_final ? 0 : A.offsets[k + 1];
    int32_t pivot = -1; // as a vacant flag reads
    if (!is_final && us.leads()) pivot = ordered(pivots[k]).load(cuda::memory_order_acquire);
    __syncwarp();
    pivot = us.from_leader(pivot);

    const bool moves = pivot >= 0, eliminates = moves && pivot < above_end;
    spry_scalar multiple{};
    if (eliminates)
      multiple = spry_eliminate(spry_span_of(&A, pivot, above_end), spry_span_from(own, place),
                                us.lane, us.lanes);
    __syncwarp();
    if (eliminates && us.leads()) {
      spry_compensate(relax, multiple, spry_span_of(&A, pivot, above_end),
                      spry_span_from(own, place), i);
      spry_store(A.type, own.values, place, multiple);
    }
    place += moves;
    if (!warp().any(moves || finishes)) __nanosleep(nap);
  }
}

// Even an unused compensation would cost the plain factorisation a seventh of its speed.
template <class T, bool relaxes>
__global__ void __launch_bounds__(polling_block)
    factor_kernel(flag<int32_t> *pivots, spry_sparse A, double relax, const int32_t *row_at,
                  int log_lanes) {
  await_previous_kernel();
  __shared__ int32_t columns[polling_block * staged_entries];
  __shared__ typename bits_of<sizeof(T)>::type values[polling_block * staged_entries];
  A.type = tag_of<T>; // so that the choices by type are made at compile time
  const uint32_t lanes = 1U << log_lanes, teams = warp_size >> log_lanes;
  const team us{threadIdx.x & (lanes - 1), lanes};
  const uint32_t room = (threadIdx.x - us.lane) * staged_entries;
  for (uint32_t ticket; (ticket = take_ticket(pivots[A.rows])) < (A.rows + teams - 1) / teams;) {
    const uint32_t position = ticket * teams + (this_lane() >> log_lanes);
    int32_t i = -1;
    if (position < A.rows) i = row_at ? row_at[position] : position;
    factor_rows(pivots, A, relaxes ? relax : 0, i, us, columns + room,
                reinterpret_cast<T *>(values) + room);
  }
}

// A lane for each entry of the average row of U.
int log_lanes_for(const spry_sparse &A) {
  int log_lanes = 2;
  while (log_lanes < 5 && int64_t{A.rows} << (log_lanes + 1) < A.nnz) log_lanes++;
  return log_lanes;
}

} // namespace

// Without a schedule the rows go in their own order, which is slower.
spry_status factor(spry_device *device, const spry_factor_args *p) {
  const spry_sparse *A = &p->A;
  constexpr int levels_ahead = 8, least_warps = 512; // warps further ahead would only poll
  ++*device->calls;
  const schedule_view *S = p->plan ? static_cast<triangle_plan *>(p->plan)->schedule() : nullptr;
  const int32_t *row_at = S ? S->row_at : nullptr;
  const int log_lanes = log_lanes_for(*A);
  int64_t warps = blocks_for(A->rows, warp_size >> log_lanes);
  if (row_at)
    warps = std::min(warps, std::max<int64_t>(warps * levels_ahead / S->levels, least_warps));
  return with_float_type(A->type, [&](auto zero) {
    using T = decltype(zero);
    return launch_polling(device, p->relax != 0 ? factor_kernel<T, true> : factor_kernel<T, false>,
                          warps, reinterpret_cast<flag<int32_t> *>(p->work), A->rows, *A, p->relax,
                          row_at, log_lanes);
  });
}

} // namespace spry
