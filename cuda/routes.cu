// The CUDA backend's choice of a route for each operation on a matrix.
#include "spmv/layouts.cuh"

namespace spry {
namespace {

int64_t engine_for(const spry_device *device, const spry_sparse &A) {
  return cusparse_has_type_and_size(A) ? device->options->engine : int64_t{SPRY_ENGINE_NATIVE};
}

// A schedule numbers a row's entries, which holes would upset.
bool wants_csr(const spry_device *device, const spry_sparse *A, spry_task task, int64_t columns) {
  if (A->placing == SPRY_UNSLICED) return false;
  if (engine_for(device, *A) == SPRY_ENGINE_CUSPARSE)
    return !cusparse_has_layout(*A, task, columns);
  return task != SPRY_MULTIPLY && spry_has_mask(A);
}

// Where a layout has no room, auto takes cuSPARSE's sliced ELL product, which is repeatable.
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

// A solve always has a plan.
spry_status apply(spry_device *device, const spry_sparse *A, spry_plan *plan,
                  const spry_product *product) {
  return plan ? static_cast<gpu_plan *>(plan)->apply(*A, *product)
              : direct_multiply(device, *A, *product);
}

spry_status run_cg(spry_device *, const spry_sparse *A, spry_plan *plan, const spry_cg_run *run,
                   bool *has_run) {
  return static_cast<gpu_plan *>(plan)->run_cg(*A, *run, *has_run);
}

constexpr spry_matrix_kernels make_table() {
  spry_matrix_kernels table{};
  table.pass = guarded<run_pass>;
  table.scan = guarded<scan>;
  table.group = guarded<group>;
  table.multiply = table.solve = guarded<apply>;
  table.factor = guarded<factor>;
  table.build_plan = guarded<build_plan>;
  table.refresh_plan = guarded<refresh_plan>;
  table.drop_plan = guarded<drop_plan>;
  table.run_cg = guarded<run_cg>;
  table.wants_csr = wants_csr;
  table.allow_set_up = guarded<refuse_in_capture>;
  return table;
}

} // namespace
} // namespace spry

const spry_matrix_kernels spry_cuda_kernels = spry::make_table();
