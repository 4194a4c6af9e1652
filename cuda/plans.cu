// The CUDA backend's choice of a plan for each task.
#include "backend/kernels/setup/copies.h"
#include "spmv/layouts.cuh"

namespace spry {
namespace {

int64_t engine_for(const spry_device *device, const spry_sparse &A) {
  return cusparse_has_type_and_size(A) ? device->options->engine : int64_t{SPRY_ENGINE_NATIVE};
}

// Where a layout has no room, auto takes cuSPARSE's sliced ELL SpMV, which is repeatable.
spry_status choose_plan(spry_device *device, const spry_sparse &A, spry_task task, bool frugal,
                        plan_pointer &plan) {
  if (task == SPRY_MULTIPLY_BLOCKS) return frugal ? SPRY_OK : choose_layout(device, A, task, plan);
  const int64_t engine =
      cusparse_has_layout(A, task, 1) ? engine_for(device, A) : int64_t{SPRY_ENGINE_NATIVE};
  if (task != SPRY_MULTIPLY)
    return engine == SPRY_ENGINE_CUSPARSE && !frugal
               ? make_cusparse_solve_plan(device, A, task, plan)
               : make_solve_plan(device, A, task, frugal, plan);
  if (engine == SPRY_ENGINE_CUSPARSE || (engine == SPRY_AUTO && frugal && A.tail_nnz == 0))
    return make_cusparse_plan(device, A, plan);
  return frugal ? SPRY_OK : choose_layout(device, A, task, plan);
}

} // namespace

// A schedule numbers a row's entries, which holes would upset.
bool wants_csr(const spry_device *device, const spry_sparse *A, spry_task task, int64_t columns) {
  if (A->placing == SPRY_UNSLICED) return false;
  if (engine_for(device, *A) == SPRY_ENGINE_CUSPARSE)
    return !cusparse_has_layout(*A, task, columns);
  return task != SPRY_MULTIPLY && spry_has_mask(A);
}

spry_status build_plan(spry_device *device, const spry_sparse *A, spry_task task, bool frugal,
                       spry_plan **built) {
  plan_pointer plan;
  SPRY_TRY(choose_plan(device, *A, task, frugal, plan));
  *built = plan.release();
  return SPRY_OK;
}

spry_status refresh_plan(spry_device *, const spry_sparse *A, spry_plan *plan) {
  SPRY_TRY(static_cast<gpu_plan *>(plan)->refresh(*A));
  return plan->rounded_as ? static_cast<tiled_plan *>(plan)->round() : SPRY_OK;
}

spry_status tiled_plan::round() {
  const spry_array to{rounded.get(), values.count, spry_single_type(values.type)};
  return run_setup_on(device, SPRY_SETUP_cast, to.count, spry_cast_args{values, to, {}, 1});
}

spry_status round_plan(spry_device *, const spry_sparse *A, bool keeps_only_constants,
                       spry_plan *any) {
  tiled_plan &plan = *static_cast<tiled_plan *>(any);
  if (!plan.rounded.get())
    SPRY_TRY(plan.rounded.allocate(plan.values.count * spry_type_size(A->type) / 2));
  plan.keeps_only_constants = keeps_only_constants;
  return plan.round();
}

void drop_plan(spry_device *, spry_plan *plan) { delete static_cast<gpu_plan *>(plan); }

} // namespace spry
