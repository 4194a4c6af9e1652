// Gather and scatter, and the check of their indices.
#include "runtime/gpu.cuh"

namespace spry {
namespace {

__device__ int64_t this_place() { return int64_t{blockIdx.x} * block_size + threadIdx.x; }

template <class Element> __global__ void move_kernel(spry_move_args call) {
  await_previous_kernel();
  const int64_t i = this_place();
  const int64_t index = i < call.indices.count ? spry_element_named(&call.indices, i) : -1;
  if (index < 0) return;
  static_cast<Element *>(call.target)[call.scatters ? index : i] =
      static_cast<const Element *>(call.source)[call.scatters ? i : index];
}

// Places are ranked from the end, so that 0 is none and the first is the largest. Of two that claim
// one index the later is at fault, so the order in which threads arrive makes no difference.
__global__ void fault_kernel(spry_indices list, int32_t *claims, int32_t *worst) {
  await_previous_kernel();
  const int64_t i = this_place();
  if (i >= list.count) return;
  const int64_t index = spry_element_named(&list, i);
  const int32_t rank = static_cast<int32_t>(list.count - i);
  int32_t fault = rank;
  if (index >= 0) fault = claims ? min(rank, atomicMax(&claims[index], rank)) : 0;
  if (fault > 0) atomicMax(worst, fault);
}

} // namespace

spry_status move_elements(spry_device *device, const spry_move_args *call) {
  ++*device->calls;
  const int64_t size = spry_type_size(call->type);
  const auto kernel = size == 4   ? move_kernel<uint32_t>
                      : size == 8 ? move_kernel<uint2>
                                  : move_kernel<uint4>;
  return launch(device, kernel, blocks_for(call->indices.count), block_size, *call);
}

spry_status find_bad_index(spry_device *device, const spry_find_bad_index_args *p) {
  SPRY_TRY(spry_allow_set_up(device));
  int32_t *worst = reinterpret_cast<int32_t *>(gpu_of(device).block_sums), rank = 0;
  SPRY_TRY(zero(device, worst, sizeof *worst));
  SPRY_TRY(launch(device, fault_kernel, blocks_for(p->indices.count), block_size, p->indices,
                  p->claims, worst));
  SPRY_TRY(copy(device, SPRY_ON_HOST, worst, sizeof rank, &rank));
  SPRY_TRY(wait(device));
  *p->place = rank > 0 ? p->indices.count - rank : -1;
  return SPRY_OK;
}

} // namespace spry
