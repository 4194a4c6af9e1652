// The CUDA backend's table, and its choice of a route for each operation.
#include "gpu.cuh"

#include <cstdlib>

namespace spry {
namespace {

// Makes the context's GPU current for one call, and then gives the caller's back.
class device_guard {
public:
  explicit device_guard(const spry_device *device) : ours_(gpu_of(device).ordinal) {
    if (cudaGetDevice(&theirs_) == cudaSuccess && theirs_ != ours_) cudaSetDevice(ours_);
    cudaGetLastError(); // an error that the caller left pending would be taken for ours
  }
  ~device_guard() {
    if (theirs_ != ours_) cudaSetDevice(theirs_);
  }

private:
  int ours_, theirs_ = ours_;
};

template <auto function, class... Arguments> auto guarded(spry_device *device, Arguments... rest) {
  const device_guard guard(device);
  return function(device, rest...);
}

spry_status find_and_open(spry_device *device) {
  int count = 0;
  const cudaError_t error = cudaGetDeviceCount(&count);
  const bool absent = error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver ||
                      error == cudaErrorStubLibrary;
  if (absent) return SPRY_FAIL(SPRY_ERR_NO_DEVICE, "no GPU answers: %s", cudaGetErrorString(error));
  SPRY_TRY(check(error, "the search for a GPU"));
  const int ordinal = static_cast<int>(device->options->device);
  SPRY_REQUIRE(ordinal < count, "device=%d, but the visible GPUs are 0 to %d", ordinal, count - 1);

  device->state = spry_new(sizeof(gpu));
  if (!device->state) return SPRY_ERR_MEMORY;
  gpu_of(device).ordinal = ordinal;
  return guarded<open>(device);
}

void close_and_forget(spry_device *device) {
  if (device->state) guarded<close>(device);
  free(device->state);
}

spry_status sweep(spry_device *device, const spry_sweep *call) {
  const bool by_vendor = device->options->engine == SPRY_ENGINE_CUSPARSE && cublas_has(*call);
  return by_vendor ? cublas_sweep(device, *call) : native_sweep(device, *call);
}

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

constexpr spry_backend make_table() {
  spry_backend table{};
  table.name = "cuda";
  table.open = find_and_open;
  table.close = close_and_forget;
  table.wait = guarded<wait>;
  table.allocate = guarded<allocate>;
  table.release = guarded<release>;
  table.zero = guarded<zero>;
  table.copy = guarded<copy>;
  table.sweep = guarded<sweep>;
  table.diagonal = guarded<diagonal>;
  table.spmv = guarded<spmv>;
  table.build_plan = guarded<build_plan>;
  table.refresh_plan = guarded<refresh_plan>;
  table.drop_plan = guarded<drop_plan>;
  table.record = guarded<record>;
  table.replay = guarded<replay>;
  table.drop_recording = guarded<drop_recording>;
  return table;
}

} // namespace
} // namespace spry

const spry_backend spry_cuda_backend = spry::make_table();
