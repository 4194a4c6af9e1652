// The CUDA backend's table, and what can be asked without opening it.
#include "runtime/gpu.cuh"

#include <cstdio>
#include <cstdlib>
#include <zlib.h>

// A toolkit that was put together from packages may lack NVTX.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define SPRY_HAVE_NVTX
#endif

namespace spry {
namespace {

spry_status find_and_open(spry_device *device) {
  int count = 0;
  SPRY_TRY(spry_cuda_count(&count));
  const int ordinal = static_cast<int>(device->options->device);
  SPRY_REQUIRE(ordinal < count, "device=%d, but the visible GPUs are 0 to %d", ordinal, count - 1);

  device->state = spry_new(sizeof(gpu));
  if (!device->state) return SPRY_ERR_MEMORY;
  gpu_of(device).ordinal = ordinal;
  find_driver(gpu_of(device).driver);
  return guarded<open>(device);
}

void close_and_forget(spry_device *device) {
  if (device->state) guarded<close>(device);
  free(device->state);
}

spry_status fused(spry_device *device, const spry_fused_args *call) {
  if (call->sums && is_capturing(device))
    return SPRY_FAIL(SPRY_ERR_ACCESS,
                     "a graph cannot capture an operation that returns a number to the host");
  const bool by_vendor = device->options->engine == SPRY_ENGINE_CUSPARSE && cublas_has(*call);
  return by_vendor ? cublas_fused(device, *call) : native_fused(device, *call);
}

#ifdef SPRY_HAVE_NVTX
void mark(const char *name) {
  static const nvtxDomainHandle_t domain = nvtxDomainCreateA("Spry");
  nvtxEventAttributes_t range{};
  range.version = NVTX_VERSION;
  range.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name;
  if (name)
    nvtxDomainRangePushEx(domain, &range);
  else
    nvtxDomainRangePop(domain);
}
#endif

constexpr spry_backend make_table() {
  spry_backend table{};
  table.name = "cuda";
  table.open = find_and_open;
  table.close = close_and_forget;
  table.wait = guarded<wait>;
  table.allocate = guarded<allocate>;
  table.release = guarded<release>;
  table.zero = guarded<zero>;
  table.duplicate = guarded<duplicate>;
  table.copy = guarded<copy>;
  table.start_copy = guarded<start_copy>;
  table.finish_copy = guarded<finish_copy>;
  table.pin = guarded<pin>;
  table.unpin = guarded<unpin>;
  table.is_pageable = guarded<is_pageable>;
  table.expose = guarded<expose>;
  table.withdraw = guarded<withdraw>;
  table.check_array = guarded<check_array>;
  table.fused = guarded<fused>;
  table.basis = guarded<work_on_basis>;
  table.move = guarded<move_elements>;
  table.find_bad_index = guarded<find_bad_index>;
  table.matrix = &spry_cuda_kernels;
  table.capture = guarded<capture>;
  table.replay = guarded<replay>;
  table.drop_graph = guarded<drop_graph>;
  table.is_capturing = guarded<is_capturing>;
#ifdef SPRY_HAVE_NVTX
  table.mark = mark;
#endif
  return table;
}

} // namespace
} // namespace spry

const spry_backend spry_cuda_backend = spry::make_table();

spry_status spry_cuda_count(int *count) {
  const cudaError_t error = cudaGetDeviceCount(count);
  int driver = 0; // which it stays only if there is none
  if (error == cudaErrorInsufficientDriver) cudaDriverGetVersion(&driver);
  if (driver > 0)
    return SPRY_FAIL(SPRY_ERR_DEVICE,
                     "the driver supports CUDA %d.%d, but Spry was built with CUDA %d.%d; update "
                     "the driver, build with an older toolkit, or take backend=host",
                     driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                     CUDART_VERSION % 1000 / 10);
  const bool absent = error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver ||
                      error == cudaErrorStubLibrary;
  if (!absent) return spry::check(error, "the search for a GPU");
  *count = 0;
  return SPRY_FAIL(SPRY_ERR_NO_DEVICE, "no GPU answers: %s", cudaGetErrorString(error));
}

spry_status spry_cuda_describe(int ordinal, spry_gpu *gpu) {
  cudaDeviceProp card;
  int kilohertz, bus_bits, slowdown;
  SPRY_CUDA(cudaGetDeviceProperties(&card, ordinal));
  SPRY_CUDA(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, ordinal));
  SPRY_CUDA(cudaDeviceGetAttribute(&bus_bits, cudaDevAttrGlobalMemoryBusWidth, ordinal));
  SPRY_CUDA(
      cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal));
  *gpu = {};
  snprintf(gpu->name, sizeof gpu->name, "%s", card.name);
  gpu->memory_bytes = static_cast<int64_t>(card.totalGlobalMem);
  gpu->bandwidth = 2 * 1e3 * kilohertz * bus_bits / 8; // two transfers a cycle
  gpu->major = card.major;
  gpu->minor = card.minor;
  gpu->multiprocessors = card.multiProcessorCount;
  gpu->double_slowdown = slowdown;
  gpu->warp_size = card.warpSize;
  gpu->threads_per_multiprocessor = card.maxThreadsPerMultiProcessor;
  gpu->registers_per_block = card.regsPerBlock;
  gpu->memory_kilohertz = kilohertz;
  gpu->memory_bus_bits = bus_bits;
  gpu->has_unified_addressing = card.unifiedAddressing;
  return SPRY_OK;
}

spry_status spry_cuda_identify(int ordinal, int *identity) {
  cudaDeviceProp card;
  int bus;
  SPRY_CUDA(cudaGetDeviceProperties(&card, ordinal));
  SPRY_CUDA(cudaDeviceGetAttribute(&bus, cudaDevAttrPciBusId, ordinal));
  *identity = static_cast<int>(
      crc32(bus, reinterpret_cast<const Bytef *>(card.uuid.bytes), sizeof card.uuid.bytes) %
      SPRY_GPU_IDENTITIES);
  return SPRY_OK;
}

spry_status spry_cuda_make_current(int ordinal) {
  char what[32];
  snprintf(what, sizeof what, "opening GPU %d", ordinal);
  return spry::check(cudaSetDevice(ordinal), what);
}
