// Products through cuSPARSE's generic API, on the format's own arrays. The ELL part is a sliced ELL
// matrix of one slice, and the tail is a CSR matrix.
#include "matrix.cuh"

#define DISABLE_CUSPARSE_DEPRECATED
#include <cstdio>
#include <cusparse.h>

namespace spry {
namespace {

spry_status check_sparse(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_SUCCESS) return SPRY_OK;
  return SPRY_FAIL(status == CUSPARSE_STATUS_ALLOC_FAILED ? SPRY_ERR_MEMORY : SPRY_ERR_DEVICE,
                   "cuSPARSE failed: %s", cusparseGetErrorString(status));
}
#define SPRY_CUSPARSE(call) SPRY_TRY(check_sparse(call))

constexpr cusparseIndexType_t int32 = CUSPARSE_INDEX_32I;
constexpr cusparseIndexBase_t base0 = CUSPARSE_INDEX_BASE_ZERO;
constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

template <class T>
constexpr cudaDataType data_type = std::is_same_v<T, float>    ? CUDA_R_32F
                                   : std::is_same_v<T, double> ? CUDA_R_64F
                                   : std::is_same_v<T, c32>    ? CUDA_C_32F
                                                               : CUDA_C_64F;

template <class T> class cusparse_plan : public gpu_plan {
public:
  using gpu_plan::gpu_plan;

  ~cusparse_plan() override {
    for (const part *each : {&ell_, &tail_})
      if (each->matrix) cusparseDestroySpMat(each->matrix);
    for (cusparseDnVecDescr_t vector : {x_, y_})
      if (vector) cusparseDestroyDnVec(vector);
  }

  spry_status build(const spry_sparse &A, bool repeatable) {
    tail_.algorithm = repeatable ? CUSPARSE_SPMV_CSR_ALG2 : CUSPARSE_SPMV_CSR_ALG1;
    gpu &state = gpu_of(device);
    if (!state.cusparse) SPRY_CUSPARSE(cusparseCreate(&state.cusparse));
    // The vectors' addresses are set at each product; until then any address will do.
    SPRY_CUSPARSE(cusparseCreateDnVec(&x_, A.cols, A.values, data_type<T>));
    SPRY_CUSPARSE(cusparseCreateDnVec(&y_, A.rows, A.values, data_type<T>));
    if (A.width > 0) SPRY_TRY(describe_ell(A));
    if (A.tail_nnz > 0) SPRY_TRY(describe_tail(A));
    const char *layout = !tail_.matrix ? "sliced ELL" : ell_.matrix ? "sliced ELL and CSR" : "CSR";
    snprintf(summary, sizeof summary, "cuSPARSE %s%s", layout, repeatable ? ", repeatable" : "");
    return SPRY_OK;
  }

  // The descriptors borrow the values, and preprocessing looks only at the pattern.
  spry_status refresh(const spry_sparse &) override { return SPRY_OK; }

  spry_status multiply(const spry_product &untyped) override {
    const typed_product<T> product(untyped);
    const gpu &state = gpu_of(device);
    device->counters->cusparse_calls++;
    SPRY_CUSPARSE(cusparseSetStream(state.cusparse, state.stream));
    SPRY_CUSPARSE(cusparseDnVecSetValues(x_, const_cast<T *>(product.x)));
    SPRY_CUSPARSE(cusparseDnVecSetValues(y_, product.y));
    if (ell_.matrix) SPRY_TRY(apply(ell_, product.alpha, product.beta));
    if (tail_.matrix) SPRY_TRY(apply(tail_, product.alpha, ell_.matrix ? T(1) : product.beta));
    return SPRY_OK;
  }

private:
  // Preprocessing ties a workspace to its descriptor, so each has its own.
  struct part {
    device_array<char> workspace;
    cusparseSpMatDescr_t matrix = nullptr;
    cusparseSpMVAlg_t algorithm{};
    bool preprocessed = false;
  };

  spry_status describe_ell(const spry_sparse &A) {
    const int32_t bounds[] = {0, static_cast<int32_t>(spry_ell_slots(&A))};
    SPRY_TRY(slice_bounds_.allocate(2));
    SPRY_TRY(copy(device, SPRY_ON_DEVICE, bounds, sizeof bounds, slice_bounds_.get()));
    SPRY_TRY(wait(device));
#if CUDART_VERSION >= 12010
    ell_.algorithm = CUSPARSE_SPMV_SELL_ALG1;
    SPRY_CUSPARSE(cusparseCreateSlicedEll(&ell_.matrix, A.rows, A.cols, A.nnz - A.tail_nnz,
                                          bounds[1], A.pitch, slice_bounds_.get(), A.columns,
                                          A.values, int32, int32, base0, data_type<T>));
#endif
    return reserve(ell_);
  }

  spry_status describe_tail(const spry_sparse &A) {
    const int64_t first = spry_ell_slots(&A);
    SPRY_CUSPARSE(cusparseCreateCsr(&tail_.matrix, A.rows, A.cols, A.tail_nnz, A.offsets,
                                    A.columns + first, static_cast<T *>(A.values) + first, int32,
                                    int32, base0, data_type<T>));
    return reserve(tail_);
  }

  spry_status reserve(part &each) {
    const T one(1);
    size_t bytes = 0;
    SPRY_CUSPARSE(cusparseSpMV_bufferSize(gpu_of(device).cusparse, plain, &one, each.matrix, x_,
                                          &one, y_, data_type<T>, each.algorithm, &bytes));
    return each.workspace.allocate(bytes);
  }

  spry_status apply(part &each, T alpha, T beta) {
    const auto call = [&](auto routine) {
      return check_sparse(routine(gpu_of(device).cusparse, plain, &alpha, each.matrix, x_, &beta,
                                  y_, data_type<T>, each.algorithm, each.workspace.get()));
    };
#if CUDART_VERSION >= 12040
    if (!each.preprocessed) SPRY_TRY(call(cusparseSpMV_preprocess));
    each.preprocessed = true;
#endif
    return call(cusparseSpMV);
  }

  part ell_{device_array<char>(device)}, tail_{device_array<char>(device)};
  device_array<int32_t> slice_bounds_{device};
  cusparseDnVecDescr_t x_ = nullptr, y_ = nullptr;
};

} // namespace

bool cusparse_has(const spry_sparse &A) {
  constexpr int64_t most_slots = INT32_MAX - (1 << 24); // before CUDA 13.1 it fails close to 2^31
  return A.type != SPRY_I32 && spry_slots(&A) <= most_slots &&
         (A.width == 0 || CUDART_VERSION >= 12010);
}

spry_status make_cusparse_plan(spry_device *device, const spry_sparse &A, bool repeatable,
                               std::unique_ptr<gpu_plan> &plan) {
  return with_float_type(A.type, [&](auto zero) {
    return make_plan<cusparse_plan<decltype(zero)>>(device, plan, A, repeatable);
  });
}

void cusparse_close(gpu &state) {
  if (state.cusparse) cusparseDestroy(state.cusparse);
}

int cusparse_version() {
  int major = 0, minor = 0, patch = 0;
  cusparseGetProperty(MAJOR_VERSION, &major);
  cusparseGetProperty(MINOR_VERSION, &minor);
  cusparseGetProperty(PATCH_LEVEL, &patch);
  return major * 1000 + minor * 100 + patch;
}

} // namespace spry
