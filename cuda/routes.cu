// The CUDA backend's choice of a route for each operation on a matrix.
#include "matrix.cuh"

namespace spry {
namespace {

// cuSPARSE's repeatable algorithms beat ours clearly only on a matrix that leaves no room for the
// packed layout. doc/performance.md has the figures.
spry_status build_plan(spry_device *device, const spry_sparse *A, bool frugal, spry_plan **built) {
  SPRY_TRY(refuse_in_capture(device));
  const int64_t engine = cusparse_has(*A) ? device->options->engine : int64_t{SPRY_ENGINE_NATIVE};
  std::unique_ptr<gpu_plan> plan;
  if (engine == SPRY_ENGINE_CUSPARSE || (engine == SPRY_AUTO && frugal))
    SPRY_TRY(make_cusparse_plan(device, *A, engine == SPRY_AUTO, plan));
  else if (!frugal)
    SPRY_TRY(make_packed_plan(device, *A, plan));
  *built = plan.release();
  return SPRY_OK;
}

spry_status refresh_plan(spry_device *device, const spry_sparse *A, spry_plan *plan) {
  SPRY_TRY(refuse_in_capture(device));
  return static_cast<gpu_plan *>(plan)->refresh(*A);
}

void drop_plan(spry_device *, spry_plan *plan) { delete static_cast<gpu_plan *>(plan); }

spry_status spmv(spry_device *device, const spry_sparse *A, spry_plan *plan,
                 const spry_product *product) {
  return plan ? static_cast<gpu_plan *>(plan)->multiply(*product)
              : direct_spmv(device, *A, *product);
}

} // namespace
} // namespace spry

using namespace spry;
const spry_matrix_kernels spry_cuda_kernels = {guarded<diagonal>, guarded<spmv>,
                                               guarded<build_plan>, guarded<refresh_plan>,
                                               guarded<drop_plan>};
