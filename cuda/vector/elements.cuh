// The bodies of the fused vector kernels, as functions of one element of each vector.
#pragma once

#include "backend/kernels/norm.h"
#include "backend/kernels/scalar_updates.h"
#include "core/random.h"
#include "runtime/value.cuh"

namespace spry {

template <class T> struct elements {
  static __device__ T narrow(spry_scalar z) { return narrow_to<T>(z); }
  static __device__ wide<T> as_sum(spry_scalar z) { return narrow_to<wide<T>>(z); }
  static __device__ spry_scalar of_sum(wide<T> sum) { return widen(sum); }
  static constexpr bool holds_integers = std::is_same_v<T, i32>, holds_complex = is_complex<T>;
#define FUSED_KERNEL(name) static __device__ void name(T *v, const T *k, wide<T> *sum, int64_t i)
#include "backend/kernels/fused.inc"
};

} // namespace spry
