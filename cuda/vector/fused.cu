// The kernel that carries every body in backend/kernels/fused.inc.
#include "vector/elements.cuh"
#include "vector/reduce.cuh"

#include <algorithm>

namespace spry {
namespace {

#define DESCRIBE(name, letters, sum_count)                                                       \
  struct name##_body {                                                                           \
    static constexpr int vectors = sizeof(letters) - 1, sums = sum_count;                        \
    static constexpr spry_fused_id id = SPRY_FUSED_##name;                                       \
    static __device__ char access(int j) { return letters[j]; }                                  \
    template <class T> static __device__ void apply(T *v, const T *k, wide<T> *sum, int64_t i) { \
      elements<T>::name(v, k, sum, i);                                                           \
    }                                                                                            \
  };
SPRY_FUSED_KERNELS(DESCRIBE)

// A thread loads this many elements of each vector before it uses any.
template <class T> constexpr int depth = 16 / sizeof(T);

template <class T, class Body>
__global__ void __launch_bounds__(block_size)
    fused_kernel(spry_fused_args call, spry_scalar *block_sums) {
  await_previous_kernel();
  T k[SPRY_COEFFICIENTS];
#pragma unroll
  for (int j = 0; j < SPRY_COEFFICIENTS; j++)
    k[j] = narrow_to<T>(call.scalars ? call.scalars->k[j] : call.k[j]);
  if (call.scalars && call.scalars->stop) return;

  const bool maxima = spry_keeps_maxima(Body::id);
  wide<T> sum[SPRY_MAX_SUMS];
#pragma unroll
  for (int j = 0; j < SPRY_MAX_SUMS; j++) sum[j] = narrow_to<wide<T>>(spry_no_terms(maxima));
  constexpr int64_t span = block_size * depth<T>;
  for (int64_t first = blockIdx.x * span + threadIdx.x; first < call.size;
       first += gridDim.x * span) {
    T v[depth<T>][Body::vectors];
#pragma unroll
    for (int d = 0; d < depth<T>; d++) {
      const int64_t i = first + d * block_size;
#pragma unroll
      for (int j = 0; j < Body::vectors; j++) {
        const T *vector = static_cast<const T *>(call.vectors[j]);
        v[d][j] = Body::access(j) != 'w' && vector && i < call.size ? vector[i] : T(1);
      }
    }
#pragma unroll
    for (int d = 0; d < depth<T>; d++) {
      const int64_t i = first + d * block_size;
      if (i >= call.size) break;
      Body::apply(v[d], k, sum, i);
#pragma unroll
      for (int j = 0; j < Body::vectors; j++)
        if (Body::access(j) != 'r' && call.vectors[j])
          static_cast<T *>(call.vectors[j])[i] = v[d][j];
    }
  }
  if constexpr (Body::sums > 0) leave_block_sums<Body::sums>(sum, block_sums, maxima);
}

spry_status deliver_sums(spry_device *device, unsigned blocks, int count,
                         const spry_fused_args &call) {
  SPRY_TRY(
      finish_sums(device, blocks, count, call.update, call.scalars, spry_keeps_maxima(call.id)));
  if (call.scalars) return SPRY_OK;
  SPRY_TRY(wait(device));
  std::copy_n(gpu_of(device).host_sums, SPRY_MAX_SUMS, call.sums);
  return SPRY_OK;
}

template <class T, class Body> spry_status run(spry_device *device, const spry_fused_args &call) {
  const gpu &state = gpu_of(device);
  const unsigned blocks =
      std::clamp(blocks_for(call.size, block_size * depth<T>), 1U, max_sum_blocks);
  SPRY_TRY(launch(device, fused_kernel<T, Body>, blocks, block_size, call, state.block_sums));
  return Body::sums > 0 ? deliver_sums(device, blocks, Body::sums, call) : SPRY_OK;
}

} // namespace

spry_status native_fused(spry_device *device, const spry_fused_args &fused) {
  ++*device->calls;
  return with_type(fused.type, [&](auto zero) {
#define RUNNER(name, letters, sum_count) run<decltype(zero), name##_body>,
    static constexpr spry_status (*runners[])(spry_device *, const spry_fused_args &) = {
        SPRY_FUSED_KERNELS(RUNNER)};
    return runners[fused.id](device, fused);
  });
}

} // namespace spry
