// The CUDA backend's table, and what can be asked without opening it.
#include "spmv/layouts.cuh"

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

namespace jobs {

spry_status fused(spry_device *device, const spry_fused_args *call) {
  if (call->sums && is_capturing(device))
    return SPRY_FAIL(SPRY_ERR_ACCESS,
                     "a graph cannot capture an operation that returns a number to the host");
  const bool by_vendor = device->options->engine == SPRY_ENGINE_CUSPARSE && cublas_has(*call);
  return by_vendor ? cublas_fused(device, *call) : native_fused(device, *call);
}

constexpr auto basis = work_on_basis;
constexpr auto move = move_elements;
constexpr auto setup = run_setup;
using spry::colour, spry::factor, spry::find_bad_index, spry::sort_rows, spry::triple_product;

spry_status scan(spry_device *device, const spry_scan_args *p) { return spry::scan(device, *p); }
spry_status sort(spry_device *device, const spry_sort_args *p) { return spry::sort(device, *p); }

spry_status spgemm(spry_device *device, const spry_spgemm_args *p) {
  return p->phase == SPRY_NUMERIC ? spgemm_numeric(device, *p) : spgemm_symbolic(device, *p);
}

spry_status multiply(spry_device *device, const spry_multiply_args *p) {
  return p->plan ? static_cast<multiply_plan *>(p->plan)->multiply(p->A, p->on)
                 : direct_multiply(device, p->A, p->on, p->transposed, p->conjugated);
}

spry_status solve(spry_device *, const spry_solve_args *p) {
  return static_cast<triangle_plan *>(p->plan)->solve(p->A, p->task, {p->on, p->left, p->right});
}

template <class Job> spry_status fused_spmv(spry_device *, const Job *p) {
  return static_cast<tiled_plan *>(p->plan)->spmv(p->A, *p);
}
constexpr auto spmv_dot = fused_spmv<spry_spmv_dot_args>;
constexpr auto relax = fused_spmv<spry_relax_args>;

spry_status cg(spry_device *, const spry_cg_args *p) {
  return static_cast<tiled_plan *>(p->plan)->run_cg(*p);
}

} // namespace jobs

constexpr spry_backend make_table() {
  spry_backend table{};
  table.name = "cuda";
  table.open = find_and_open;
  table.close = close_and_forget;
  table.wait = guarded<wait>;
#ifdef SPRY_HAVE_NVTX
  table.mark = mark;
#endif
#define SLOT(job) table.kernels.job = guarded<jobs::job>;
  SPRY_JOBS(SLOT)
  table.memory = {guarded<allocate>, guarded<release>,  guarded<zero>,        guarded<duplicate>,
                  guarded<expose>,   guarded<withdraw>, guarded<check_array>, nullptr};
  table.transfers = {guarded<copy>, guarded<start_copy>, guarded<finish_copy>,
                     guarded<pin>,  guarded<unpin>,      guarded<is_pageable>,
                     nullptr,       guarded<copy_peer>,  guarded<reach>};
  table.plans = {guarded<build_plan>, guarded<refresh_plan>, guarded<drop_plan>,
                 guarded<round_plan>, wants_csr};
  table.graphs = {guarded<capture>, guarded<replay>, guarded<drop_graph>, guarded<is_capturing>};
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

spry_status spry_gpu_identify(int ordinal, int *identity) {
  cudaDeviceProp card;
  int bus;
  SPRY_CUDA(cudaGetDeviceProperties(&card, ordinal));
  SPRY_CUDA(cudaDeviceGetAttribute(&bus, cudaDevAttrPciBusId, ordinal));
  *identity = static_cast<int>(
      crc32(bus, reinterpret_cast<const Bytef *>(card.uuid.bytes), sizeof card.uuid.bytes) %
      SPRY_GPU_IDENTITIES);
  return SPRY_OK;
}

spry_status spry_gpu_make_current(int ordinal) {
  char what[32];
  snprintf(what, sizeof what, "opening GPU %d", ordinal);
  return spry::check(cudaSetDevice(ordinal), what);
}

bool spry_gpu_pin(void *data, size_t bytes) {
  if (cudaHostRegister(data, bytes, cudaHostRegisterPortable) == cudaSuccess) return true;
  return cudaGetLastError(), false;
}

void spry_gpu_unpin(void *data) { cudaHostUnregister(data); }
