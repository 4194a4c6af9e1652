// The value types on the device, and the step from a type's tag to a template.
#pragma once

#include "runtime/gpu.cuh"

// Multiply as cuSPARSE does, without C's recovery of infinities from NaN.
#define LIBCUDACXX_ENABLE_SIMPLIFIED_COMPLEX_OPERATIONS
#include <cuda/std/complex>
#include <type_traits>

namespace spry {

using c32 = cuda::std::complex<float>;
using c64 = cuda::std::complex<double>;
using i32 = uint32_t; // unsigned, so that overflow is defined

template <class T> constexpr bool is_complex = std::is_same_v<T, c32> || std::is_same_v<T, c64>;

// The type in which sums over T are kept.
template <class T> using wide = std::conditional_t<is_complex<T>, c64, double>;

// Calls `visit` with a value of the type that the tag names.
template <class Visitor> spry_status with_float_type(spry_type type, Visitor visit) {
  switch (type) {
  case SPRY_F32: return visit(float{});
  case SPRY_F64: return visit(double{});
  case SPRY_C32: return visit(c32{});
  default: return visit(c64{});
  }
}

template <class Visitor> spry_status with_type(spry_type type, Visitor visit) {
  return type == SPRY_I32 ? visit(i32{}) : with_float_type(type, visit);
}

template <class T> __host__ __device__ spry_scalar widen(T value) {
  if constexpr (is_complex<T>)
    return spry_complex(value.real(), value.imag());
  else if constexpr (std::is_same_v<T, i32>)
    return spry_real(static_cast<int32_t>(value));
  else
    return spry_real(value);
}

template <class T> __host__ __device__ T narrow_to(spry_scalar z) {
  if constexpr (is_complex<T>)
    return T(z.re, z.im);
  else if constexpr (std::is_same_v<T, i32>)
    return static_cast<int32_t>(z.re);
  else
    return static_cast<T>(z.re);
}

template <class T> __device__ wide<T> inner(T a, T b) {
  return narrow_to<wide<T>>(spry_conj(widen(a))) * narrow_to<wide<T>>(widen(b));
}

} // namespace spry
