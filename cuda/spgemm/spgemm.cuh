// SpGEMM on CSR. A team of lanes takes each supernode of C, which is rows with one pattern, and
// splits into groups that each take a row of B.
#pragma once

#include "backend/kernels/lookup.h"
#include "matrix.cuh"
#include "runtime/warp.cuh"

namespace spry::spgemm {

constexpr int small_team = 4, most_groups = 4;
constexpr int entries_for_lane = 6; // in a hash table, which has 8 buckets a lane

template <int lanes> __device__ auto team() {
  return cg::tiled_partition<lanes>(cg::this_thread_block());
}

struct operands {
  spry_sparse A, B, C;
  int32_t *counts; // null if C's columns are to be listed
  int supernode, log_group;
  uint32_t a_step, b_step; // between the slots that stand for a block
};

struct slots {
  uint32_t begin, end;
};

__device__ inline slots slots_of(const spry_sparse &A, int64_t i) {
  return {static_cast<uint32_t>(A.offsets[i]), static_cast<uint32_t>(A.offsets[i + 1])};
}

// The slots of A and of B whose product is a term of C.
struct term {
  uint32_t a, b;
  bool exists;
};

// Calls visit(terms) on the whole team with `depth` terms for each lane, until it returns false.
// The team takes a lane's worth of A's entries at every `stride`, and of each row of B the part
// that `trim` leaves.
template <int lanes, int depth = 1, class Trim, class Visitor>
__device__ bool for_each_term(const operands &o, slots row, uint32_t stride, Trim trim,
                              Visitor visit) {
  static_assert(depth * most_groups <= lanes);
  const auto all = team<lanes>();
  const uint32_t lane = all.thread_rank(), group = 1 << o.log_group, groups = lanes >> o.log_group;
  const uint32_t b_stride = group * o.b_step;
  for (uint32_t first = row.begin; first < row.end; first += stride * o.a_step) {
    const uint32_t a = first + lane * o.a_step;
    const slots held = a < row.end ? trim(slots_of(o.B, o.A.columns[a])) : slots{};
    const uint32_t busy = all.ballot(held.begin < held.end), end = 32 - __clz(busy);
    for (uint32_t done = (__ffs(busy) - 1) & -(depth * groups); done < end;
         done += depth * groups) {
      term terms[depth];
      uint32_t past[depth];
#pragma unroll
      for (int d = 0; d < depth; d++) {
        const uint32_t mine = done + d * groups + (lane >> o.log_group);
        terms[d] = {first + mine * o.a_step,
                    all.shfl(held.begin, mine) + (lane & (group - 1)) * o.b_step - b_stride, false};
        past[d] = all.shfl(held.end, mine);
      }
      const auto advance = [&] {
        bool has_any = false;
#pragma unroll
        for (int d = 0; d < depth; d++)
          has_any |= terms[d].exists = (terms[d].b += b_stride) < past[d];
        return all.any(has_any);
      };
      while (advance())
        if (!visit(terms)) return false;
    }
  }
  return true;
}

struct whole {
  __device__ slots operator()(slots row) const { return row; }
};

template <int lanes> __device__ int64_t row_of_team(const operands &o) {
  return (int64_t{blockIdx.x} * (blockDim.x / lanes) + threadIdx.x / lanes) * o.supernode;
}

inline double mean_length(const spry_sparse &A) {
  return A.rows > 0 ? static_cast<double>(A.nnz) / A.rows : 0;
}

// Calls work(operands, lanes) with a team that suits the rows, as a constant. A group takes a row
// of B in about three steps or fewer.
template <class Work> spry_status share_out(const spry_spgemm_args &p, Work work) {
  constexpr double steps = 3;
  operands o{p.A,
             p.B,
             p.C,
             static_cast<int32_t *>(p.counts.data),
             p.blocks.height,
             0,
             static_cast<uint32_t>(p.blocks.inner),
             static_cast<uint32_t>(p.blocks.width)};
  const bool is_short =
      o.supernode == 1 && mean_length(o.A) * mean_length(o.B) <= 2 * entries_for_lane * small_team;
  const int lanes = is_short ? small_team : warp_size;
  while (1 << o.log_group <
         std::clamp<double>(mean_length(o.B) / o.b_step / steps, lanes / most_groups, lanes))
    o.log_group++;
  return is_short ? work(o, std::integral_constant<int, small_team>{})
                  : work(o, std::integral_constant<int, warp_size>{});
}

// blocks.cu
spry_status multiply_blocks(spry_device *device, const spry_spgemm_args &p);

} // namespace spry::spgemm
