// The CUDA backend's choice of a plan for each task.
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
  return static_cast<gpu_plan *>(plan)->refresh(*A);
}

void drop_plan(spry_device *, spry_plan *plan) { delete static_cast<gpu_plan *>(plan); }

} // namespace spry
