// Making a context's GPU current, and giving the caller's back. The runtime cannot tell a GPU that
// is in use from its default, nor name a context of the caller's own, so this asks the driver.
#include "runtime/gpu.cuh"

#include <dlfcn.h>

namespace spry {

// The runtime has loaded the driver by now. Linking it would keep Spry from loading without one.
void find_driver(driver_calls &driver) {
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return;
  const auto find = [&](auto &call, const char *name) {
    call = reinterpret_cast<std::remove_reference_t<decltype(call)>>(dlsym(library, name));
  };
  find(driver.get_current, "cuCtxGetCurrent");
  find(driver.set_current, "cuCtxSetCurrent");
  find(driver.get_primary_state, "cuDevicePrimaryCtxGetState");
  dlclose(library);
}

void *current_context(const gpu &state) {
  void *context = nullptr;
  if (state.driver.get_current) state.driver.get_current(&context);
  return context;
}

// Making a GPU current opens it, which takes some hundreds of megabytes there.
static bool is_in_use(const gpu &state, int ordinal) {
  unsigned flags;
  int is_active = 0;
  if (state.driver.get_primary_state) state.driver.get_primary_state(ordinal, &flags, &is_active);
  return is_active || ordinal != 0;
}

device_guard::device_guard(const spry_device *device)
    : state_(gpu_of(device)), their_context_(current_context(state_)) {
  if (!their_context_ && (cudaGetDevice(&their_gpu_) != cudaSuccess ||
                          their_gpu_ == state_.ordinal || !is_in_use(state_, their_gpu_)))
    their_gpu_ = -1;
  if (!their_context_ || their_context_ != state_.context) cudaSetDevice(state_.ordinal);
  cudaGetLastError(); // an error that the caller left pending would be taken for ours
}

device_guard::~device_guard() {
  if (their_context_ && their_context_ != state_.context) state_.driver.set_current(their_context_);
  if (their_gpu_ >= 0) cudaSetDevice(their_gpu_);
}

} // namespace spry
