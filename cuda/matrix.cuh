// What the CUDA backend's matrix kernels share.
#pragma once

#include "backend/backend.h"
#include "runtime/value.cuh"

#include <algorithm>
#include <cstdlib>

namespace spry {

struct schedule_view;

// `new` allocates it as every handle is allocated, and gives null if there is no room.
struct host_object {
  static void *operator new(size_t bytes) noexcept { return spry_new(bytes); }
  static void operator delete(void *object) { free(object); }
};

// One way to do one task with one matrix. Its calls run once y has been marked as overwritten, so
// where memory is short or a graph is being captured they take a path that allocates nothing.
struct gpu_plan : spry_plan, host_object {
  explicit gpu_plan(spry_device *device) : spry_plan{}, device(device) {}
  virtual ~gpu_plan() = default;
  virtual spry_status refresh(const spry_sparse &A) = 0;

  spry_device *const device;
};

struct multiply_plan : gpu_plan {
  using gpu_plan::gpu_plan;
  virtual spry_status multiply(const spry_sparse &A, const spry_dense_operands &on) = 0;
};

// y = alpha left F right x + beta y, for two diagonals that may be null.
struct scaled_operands : spry_dense_operands {
  scaled_operands(const spry_dense_operands &on, const void *left = nullptr,
                  const void *right = nullptr)
      : spry_dense_operands(on), left(left), right(right) {}
  const void *left, *right;
};

struct triangle_plan : gpu_plan {
  using gpu_plan::gpu_plan;
  virtual spry_status solve(const spry_sparse &A, spry_task task, const scaled_operands &on) = 0;
  virtual const schedule_view *schedule() const { return nullptr; }
};

using plan_pointer = std::unique_ptr<gpu_plan>;

template <class Plan, class Pointer, class... Arguments>
spry_status make_plan(spry_device *device, Pointer &made, Arguments &&...arguments) {
  std::unique_ptr<Plan> plan(new Plan(device));
  if (!plan) return SPRY_PASS(SPRY_ERR_MEMORY);
  SPRY_TRY(plan->build(arguments...));
  made = std::move(plan);
  return SPRY_OK;
}

// Memory that a plan takes only once a call needs it. A captured graph may still use a buffer that
// was outgrown, so those are kept; each is at most half the next.
class spare_memory {
public:
  explicit spare_memory(spry_device *device) : device_(device) {}
  spare_memory(const spare_memory &) = delete;
  spare_memory &operator=(const spare_memory &) = delete;
  ~spare_memory() {
    for (spry_buffer &buffer : buffers_) spry_free(device_, &buffer);
  }

  // Null if there is none to be had just now.
  template <class T> T *get(int64_t count) {
    const int64_t bytes = std::max<int64_t>(count * sizeof(T), 1), held = buffers_[latest_].bytes;
    if (bytes > held) {
      if (spry_allocate(device_, std::max(bytes, 2 * held), &buffers_[latest_ + 1]) != SPRY_OK)
        return nullptr;
      latest_++;
    }
    return static_cast<T *>(buffers_[latest_].data);
  }

private:
  spry_device *device_;
  spry_buffer buffers_[64] = {};
  int latest_ = 0;
};

template <class T>
spry_status fetch(spry_device *device, const std::remove_extent_t<T> *source, T &value) {
  SPRY_TRY(copy(device, SPRY_ON_HOST, source, sizeof value, &value));
  return wait(device);
}

// Runs one of CUB's algorithms, which first asks for a workspace.
template <class Algorithm> spry_status run_cub(spry_device *device, Algorithm run) {
  size_t bytes = 0;
  device_array<char> workspace(device);
  SPRY_TRY(check(run(nullptr, bytes, gpu_of(device).stream), "CUB"));
  SPRY_TRY(workspace.allocate(std::max<size_t>(bytes, 1)));
  return check(run(workspace.get(), bytes, gpu_of(device).stream), "CUB");
}

inline bool is_on_vectors(const spry_dense_operands &p) {
  return p.columns == 1 && p.x.row_step == 1 && p.y.row_step == 1;
}

inline bool is_aligned(const void *address) {
  return reinterpret_cast<uintptr_t>(address) % 16 == 0;
}

// The same call on at most `most` of its columns.
template <class T, class Operands> Operands columns_of(Operands p, int64_t first, int64_t most) {
  p.columns = static_cast<int32_t>(std::min(most, p.columns - first));
  for (spry_dense *each : {&p.x, &p.y})
    each->data = static_cast<T *>(each->data) + first * each->column_step;
  return p;
}

// The operands of an SpMV, in their own type.
template <class T> struct typed_spmv {
  explicit typed_spmv(const spry_dense_operands &p)
      : alpha(narrow_to<T>(p.alpha)), beta(narrow_to<T>(p.beta)),
        x(static_cast<const T *>(p.x.data)), y(static_cast<T *>(p.y.data)) {}
  explicit typed_spmv(const spry_relax_args &p)
      : alpha(narrow_to<T>(p.step)), x(static_cast<const T *>(p.x)), y(static_cast<T *>(p.y)) {}
  explicit typed_spmv(const spry_spmv_dot_args &p)
      : x(static_cast<const T *>(p.x)), onto(static_cast<const T *>(p.onto)),
        y(static_cast<T *>(p.y)), scalars(p.scalars) {}

  // Writes one row of y, given that row of A x.
  __device__ T store(int64_t row, T sum) const {
    return y[row] = beta == T{} ? alpha * sum : alpha * sum + beta * y[row];
  }

  T alpha{}, beta{};
  const T *x, *onto{};
  T *y;
  const spry_scalars *scalars{};
};

template <class T> __device__ T &at(const spry_dense &block, int64_t i, int64_t c) {
  return static_cast<T *>(block.data)[i * block.row_step + c * block.column_step];
}

// The same for an SpMM or a solve on blocks.
template <class T> struct typed_blocks {
  explicit typed_blocks(const scaled_operands &p)
      : alpha(narrow_to<T>(p.alpha)), beta(narrow_to<T>(p.beta)), x(p.x), y(p.y),
        left(static_cast<const T *>(p.left)), right(static_cast<const T *>(p.right)),
        columns(p.columns) {}

  __device__ T given(int64_t i, int64_t c) const {
    return right ? right[i] * at<T>(x, i, c) : at<T>(x, i, c);
  }

  __device__ void store(int64_t i, int64_t c, T result) const {
    if (left) result = left[i] * result;
    at<T>(y, i, c) = beta == T{} ? alpha * result : alpha * result + beta * at<T>(y, i, c);
  }

  T alpha, beta;
  spry_dense x, y;
  const T *left, *right;
  int32_t columns;
};

// plans.cu
bool wants_csr(const spry_device *device, const spry_sparse *A, spry_task task, int64_t columns);
spry_status build_plan(spry_device *device, const spry_sparse *A, spry_task task, bool frugal,
                       spry_plan **built);
spry_status refresh_plan(spry_device *device, const spry_sparse *A, spry_plan *plan);
spry_status round_plan(spry_device *device, const spry_sparse *A, bool keeps_only_constants,
                       spry_plan *plan);
void drop_plan(spry_device *device, spry_plan *plan);

// setup.cu
spry_status run_setup(spry_device *device, const spry_setup_args *call);
template <class Arguments>
spry_status run_setup_on(spry_device *device, spry_setup_id id, int64_t items,
                         const Arguments &arguments) {
  const spry_setup_args call{id, items, &arguments};
  return run_setup(device, &call);
}
spry_status sort_rows(spry_device *device, const spry_sort_rows_args *p);
spry_status scan(spry_device *device, const spry_scan_args &p);
spry_status sort(spry_device *device, const spry_sort_args &p);

// spgemm/
spry_status spgemm_symbolic(spry_device *device, const spry_spgemm_args &p);
spry_status spgemm_numeric(spry_device *device, const spry_spgemm_args &p);
spry_status triple_product(spry_device *device, const spry_triple_product_args *p);

// direct.cu
spry_status direct_multiply(spry_device *device, const spry_sparse &A,
                            const spry_dense_operands &on, bool transposed = false,
                            bool conjugated = false);
// With the identity for F, so y = alpha left right x + beta y.
spry_status blend(spry_device *device, spry_type type, int32_t rows, const scaled_operands &on);

// schedule.cu
spry_status make_solve_plan(spry_device *device, const spry_sparse &A, spry_task task, bool frugal,
                            plan_pointer &plan);

// colour.cu
spry_status colour(spry_device *device, const spry_colour_args *p);

// factor.cu
spry_status factor(spry_device *device, const spry_factor_args *p);

// cusparse.cu
bool cusparse_has_type_and_size(const spry_sparse &A);
bool cusparse_has_layout(const spry_sparse &A, spry_task task, int64_t columns);
spry_status make_cusparse_plan(spry_device *device, const spry_sparse &A, plan_pointer &plan);

// cusparse_solve.cu
spry_status make_cusparse_solve_plan(spry_device *device, const spry_sparse &A, spry_task task,
                                     plan_pointer &plan);

} // namespace spry
