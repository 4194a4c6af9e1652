// The plans for SpMV and SpMM. doc/kernels.md compares them.
#pragma once

#include "matrix.cuh"

#include <variant>

namespace spry {

// How an SpMV is launched, where its layout leaves a choice.
struct launch_shape {
  int threads;
  bool is_deep; // whether registers go to more loads in each warp, or else to more warps
};

struct layout_plan : multiply_plan {
  using multiply_plan::multiply_plan;
  launch_shape shape{}; // of no threads if there is no choice
};

// What becomes of each row of A x.
using spmv_job = std::variant<spry_dense_operands, spry_spmv_dot_args, spry_relax_args>;

// A layout that takes the kernels of tiles.cuh, and so fuses.
struct tiled_plan : layout_plan {
  explicit tiled_plan(spry_device *device) : layout_plan(device) { fuses = true; }
  virtual spry_status spmv(const spry_sparse &A, const spmv_job &job) = 0;
  spry_status multiply(const spry_sparse &A, const spry_dense_operands &on) override {
    return spmv(A, on);
  }
  virtual spry_status run_cg(const spry_cg_args &) { return SPRY_ERR_MEMORY; }

  // A layout that has values of its own names them here, and can then round them.
  void offer_to_round(spry_array own) { values = own, can_round = true; }
  virtual spry_status round(); // in plans.cu
  bool is_rounded(const spry_sparse &A) const { return A.type != values.type; }
  void *values_for(const spry_sparse &A) const {
    return is_rounded(A) ? rounded.get() : values.data;
  }

  spry_array values{};
  bool keeps_only_constants = false;
  device_array<char> rounded{device};
};

using layout_pointer = std::unique_ptr<layout_plan>;

// Each of these makes no plan if its layout cannot hold the matrix or, when it is picky, if another
// would be faster.
using layout_maker = spry_status(spry_device *, const spry_sparse &A, bool is_picky,
                                 layout_pointer &plan);
layout_maker make_binned_plan, make_banded_plan, make_patches_plan, make_packed_plan,
    make_sorted_plan;

// Such a plan's `build` declines by leaving its summary empty.
template <class Plan>
spry_status offer(spry_device *device, const spry_sparse &A, bool is_picky, layout_pointer &plan) {
  SPRY_TRY(make_plan<Plan>(device, plan, A, is_picky));
  if (!*plan->summary) plan.reset();
  return SPRY_OK;
}

// Each lane of a kernel that builds a layout walks along a row of its own. With more blocks than
// this on a multiprocessor, the rows' cache lines would be evicted between two steps.
inline unsigned walking_blocks(const spry_device *device, int64_t threads) {
  return std::min(blocks_for(threads), 4U * gpu_of(device).multiprocessors);
}

// layouts.cu
spry_status choose_layout(spry_device *device, const spry_sparse &A, spry_task task,
                          plan_pointer &plan);

// resident_cg.cu: for a square matrix of short rows.
bool fits_resident_cg(const spry_device *device, const spry_sparse &A);
spry_status run_resident_cg(spry_device *device, spare_memory &spare, const spry_cg_args &run);

} // namespace spry
