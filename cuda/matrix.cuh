// What the CUDA backend's matrix kernels share.
#ifndef SPRY_CUDA_MATRIX_CUH
#define SPRY_CUDA_MATRIX_CUH

#include "base/matrix_kernels.h"
#include "value.cuh"

namespace spry {

// One route for the products of one matrix.
struct gpu_plan : spry_plan {
  explicit gpu_plan(spry_device *device) : spry_plan{}, device(device) {}
  virtual ~gpu_plan() = default;
  virtual spry_status refresh(const spry_sparse &A) = 0;
  virtual spry_status multiply(const spry_product &product) = 0;

  spry_device *const device;
};

template <class Plan, class... Arguments>
spry_status make_plan(spry_device *device, std::unique_ptr<gpu_plan> &made,
                      Arguments &&...arguments) {
  std::unique_ptr<Plan> plan(new (std::nothrow) Plan(device));
  if (!plan) return SPRY_FAIL(SPRY_ERR_MEMORY, "out of host memory");
  SPRY_TRY(plan->build(arguments...));
  made = std::move(plan);
  return SPRY_OK;
}

// A product's operands in their own type.
template <class T> struct typed_product {
  explicit typed_product(const spry_product &p)
      : alpha(narrow_to<T>(p.alpha)), beta(narrow_to<T>(p.beta)), x(static_cast<const T *>(p.x)),
        onto(static_cast<const T *>(p.onto)), y(static_cast<T *>(p.y)), scalars(p.scalars) {}

  // Writes one row of y, given that row of A x.
  __device__ T store(int64_t row, T sum) const {
    return y[row] = beta == T{} ? alpha * sum : alpha * sum + beta * y[row];
  }

  T alpha, beta;
  const T *x, *onto;
  T *y;
  const spry_scalars *scalars;
};

// direct.cu
spry_status direct_spmv(spry_device *device, const spry_sparse &A, const spry_product &product);
spry_status diagonal(spry_device *device, const spry_sparse *A, void *diagonal);

// pack.cu
spry_status make_packed_plan(spry_device *device, const spry_sparse &A,
                             std::unique_ptr<gpu_plan> &plan);

// cusparse.cu
bool cusparse_has(const spry_sparse &A);
spry_status make_cusparse_plan(spry_device *device, const spry_sparse &A, bool repeatable,
                               std::unique_ptr<gpu_plan> &plan);

} // namespace spry

#endif
