// Sync-free triangular work in one launch: a row polls the ready flags of the rows that it needs
// until their results are there. Each warp takes its work in an order that respects those
// dependencies, and all warps run at once, so the earliest unfinished row can always go on.
#pragma once

#include "matrix.cuh"
#include "runtime/warp.cuh"

namespace spry {

constexpr int polling_block = 128;

// A result, or all ones until there is one. Each word says so for itself, so no fence is needed.
template <class T> struct flag {
  // An integer can be all ones, so it gets a longer word.
  using word = std::conditional_t<sizeof(T) == 4 && !std::is_same_v<T, i32>, uint32_t, uint64_t>;
  static constexpr int count = sizeof(T) > sizeof(word) ? 2 : 1;
  static constexpr word vacant = ~word{0};

  static __device__ flag of(T value) {
    flag made{};
    memcpy(made.words, &value, sizeof value);
    for (word &each : made.words) each -= each == vacant; // one NaN becomes another
    return made;
  }

  __device__ T value() const {
    T held;
    memcpy(&held, words, sizeof held);
    return held;
  }

  __device__ bool is_vacant() const { return words[0] == vacant || words[count - 1] == vacant; }

  __device__ flag poll() const {
    flag seen;
    for (int k = 0; k < count; k++)
      if constexpr (sizeof(word) == 4)
        asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(seen.words[k]) : "l"(words + k));
      else
        asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(seen.words[k]) : "l"(words + k));
    return seen;
  }

  __device__ void publish(T value) {
    const flag made = of(value);
    for (int k = 0; k < count; k++)
      if constexpr (sizeof(word) == 4)
        asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(words + k), "r"(made.words[k])
                     : "memory");
      else
        asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(words + k), "l"(made.words[k])
                     : "memory");
  }

  word words[count];
};

// Empties the flags and the counter after them, and starts at most `warps` warps. A cooperative
// launch waits until all its blocks can be resident, whatever else shares the GPU.
template <int threads = polling_block, class T, class... Parameters, class... Arguments>
spry_status launch_polling(const spry_device *device, void (*kernel)(flag<T> *, Parameters...),
                           int64_t warps, flag<T> *flags, int64_t count, Arguments... arguments) {
  const gpu &state = gpu_of(device);
  int resident = 0;
  SPRY_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0));
  SPRY_TRY(fill(device, flags, 0xff, (count + 1) * sizeof *flags));
  const int64_t most_warps = int64_t{resident} * state.multiprocessors * threads / warp_size;
  const unsigned blocks = blocks_for(std::min(warps, most_warps), threads / warp_size);
  return launch_as(device, kernel, {blocks, threads, 0, true}, flags, arguments...);
}

// A row's entries within the triangle, from the one whose row comes first. Rows are numbered by
// their step in the solve, which in an upper triangle runs backwards.
class dependencies {
public:
  __device__ dependencies(const spry_sparse &A, bool upper, uint32_t step) : A_(A), upper_(upper) {
    if (step >= A.rows) return;
    row = spry_row_at(&A, flipped(step));
    half = spry_half_of(&A, row, upper);
  }

  __device__ int32_t count() const { return half.end - half.begin; }
  __device__ int32_t slot(int32_t n) const { return spry_slot(&A_, row, place(n)); }
  __device__ int32_t column(int32_t n) const { return A_.columns[slot(n)]; }
  __device__ int32_t step(int32_t n) const { return flipped(column(n)); }

  spry_row row{};
  spry_half_row half{};

private:
  __device__ int32_t flipped(int32_t i) const { return upper_ ? A_.rows - 1 - i : i; }
  __device__ int32_t place(int32_t n) const { return upper_ ? half.end - 1 - n : half.begin + n; }

  const spry_sparse &A_;
  bool upper_;
};

template <class T> __device__ T await(const flag<T> &source) {
  flag<T> seen;
  do seen = source.poll();
  while (seen.is_vacant());
  return seen.value();
}

// Waits for the lane's inputs and adds up its terms. The warp leaves the wait together: lanes that
// left one by one would run the rest once each.
template <int count, class T>
__device__ T sum_when_ready(const flag<T> *flags, const int32_t *needed, const T *values) {
  flag<T> seen[count];
#pragma unroll
  for (int d = 0; d < count; d++) {
    seen[d] = {};
    if (needed[d] >= 0) seen[d].words[0] = flag<T>::vacant;
  }
  bool waits;
  do {
#pragma unroll
    for (int d = 0; d < count; d++)
      if (seen[d].is_vacant()) seen[d] = flags[needed[d]].poll();
    waits = false;
#pragma unroll
    for (int d = 0; d < count; d++) waits |= seen[d].is_vacant();
  } while (warp().any(waits));

  T sums[2] = {}; // padding is zero times zero
#pragma unroll
  for (int d = 0; d < count; d++) sums[d % 2] += values[d] * seen[d].value();
  return sums[0] + sums[1];
}

// The warp's next number from 0 up. Warps that take work by number are not held up by each other's
// slow rows, as they would be by fixed shares.
template <class T> __device__ uint32_t take_ticket(flag<T> &counter) {
  uint32_t last = 0;
  if (this_lane() == 0) last = atomicAdd(reinterpret_cast<uint32_t *>(&counter), 1);
  return warp().shfl(last, 0) + 1;
}

// A row that has much of its warp's work gets all the lanes for its early dependencies; waiting
// like this for the warp just before would hold up the other rows. This joins their terms into
// `total`, and returns how many dependencies that took care of.
template <class T, class Job>
__device__ int32_t help_long_rows(const spry_sparse &A, bool upper, const flag<T> *flags,
                                  uint32_t first, uint32_t count, const Job &job, T &total) {
  const uint32_t in_warp = cg::reduce(warp(), uint32_t{count}, cg::plus<uint32_t>());
  int32_t taken = 0;
  for (uint32_t left = warp().ballot(count > warp_size && count > in_warp / 4); left;
       left &= left - 1) {
    const int lane = __ffs(left) - 1;
    const dependencies theirs(A, upper, first + lane);
    T part{};
    uint32_t n = this_lane();
    for (; n < theirs.count() && theirs.step(n) < first - min(first, warp_size); n += warp_size)
      part = job.join(part, job.weight(theirs.slot(n)), await(flags[theirs.step(n)]));
    n = cg::reduce(warp(), n, cg::less<uint32_t>());
    for (int gap = 1; gap < warp_size; gap *= 2) part = job.merge(part, warp().shfl_xor(part, gap));
    if (this_lane() == lane) total = part, taken = n;
  }
  return taken;
}

// Does the 32 rows from step `first` on of a triangle with no mask, with no analysis. Rows of one
// warp hand each other their results directly, which makes a chain several times faster.
//
// start(dependencies, exists) makes a row's job. From zero, its join(total, weight(slot), result)
// takes in each dependency and its merge(total, total) joins parts; then come finish(total) and
// deliver(result).
template <class T, class Start>
__device__ void in_row_order(const spry_sparse &A, bool upper, flag<T> *flags, uint32_t first,
                             Start start) {
  constexpr int depth = 4;
  constexpr unsigned least_nap = 128, most_nap = 512; // nanoseconds
  const uint32_t own = first + this_lane();
  const dependencies all(A, upper, own);
  const auto job = start(all, own < A.rows);
  bool is_done = own >= A.rows;
  T total{}; // and then the result
  int32_t next = help_long_rows(A, upper, flags, first, all.count(), job, total);

  // The next few dependencies, of which `held` are left. Past the last, a row depends on itself.
  uint32_t step[depth];
  T weight[depth];
  flag<T> seen[depth];
  int held = 0;
  const auto load = [&] {
#pragma unroll
    for (int d = 0; d < depth; d++) {
      const bool exists = d < all.count() - next;
      step[d] = exists ? all.step(next + d) : own;
      weight[d] = exists ? job.weight(all.slot(next + d)) : T{};
      seen[d].words[0] = flag<T>::vacant;
    }
    next += held = depth;
  };
  const auto take = [&](T result) {
    total = job.join(total, weight[0], result);
#pragma unroll
    for (int d = 1; d < depth; d++)
      step[d - 1] = step[d], weight[d - 1] = weight[d], seen[d - 1] = seen[d];
    step[depth - 1] = own;
    seen[depth - 1].words[0] = flag<T>::vacant;
    if (--held == 0) load();
  };
  load();

  for (;;) {
    for (bool moves = true; warp().any(moves);) {
      if (!is_done && step[0] == own) {
        total = job.finish(total);
        flags[own].publish(total);
        is_done = true;
      }
      const uint32_t done = warp().ballot(is_done), source = (step[0] - first) % warp_size;
      const T offered = warp().shfl(total, source);
      const bool is_outside = step[0] < first;
      moves = !is_done && (is_outside ? !seen[0].is_vacant() : done >> source & 1);
      if (moves) take(is_outside ? seen[0].value() : offered);
    }
    if (warp().all(is_done)) break;
    // Most warps spend most of their time here, and must leave the issue slots and L2 to the rest.
    for (unsigned nap = least_nap;; nap = min(2 * nap, most_nap)) {
#pragma unroll
      for (int d = 0; d < depth; d++)
        if (step[d] < first && seen[d].is_vacant()) seen[d] = flags[step[d]].poll();
      if (warp().any(!seen[0].is_vacant())) break;
      __nanosleep(nap);
    }
  }
  if (own < A.rows) job.deliver(total);
}

} // namespace spry
