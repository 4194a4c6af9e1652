/* Single values of a type that is known only at run time, on either side. */
#pragma once

#include "core/scalar.h"

SPRY_SHARED bool spry_is_complex(spry_type type) { return type == SPRY_C32 || type == SPRY_C64; }
SPRY_SHARED bool spry_is_single(spry_type type) { return type == SPRY_F32 || type == SPRY_C32; }
SPRY_SHARED spry_type spry_single_type(spry_type type) {
  return spry_is_complex(type) ? SPRY_C32 : SPRY_F32;
}

SPRY_SHARED spry_scalar spry_load(spry_type type, const void *array, int64_t i) {
  const float *singles = (const float *)array;
  const double *doubles = (const double *)array;
  switch (type) {
  case SPRY_F32: return spry_real(singles[i]);
  case SPRY_F64: return spry_real(doubles[i]);
  case SPRY_C32: return spry_complex(singles[2 * i], singles[2 * i + 1]);
  case SPRY_C64: return spry_complex(doubles[2 * i], doubles[2 * i + 1]);
  case SPRY_I64: return spry_real((double)((const int64_t *)array)[i]);
  default: return spry_real(((const int32_t *)array)[i]);
  }
}

/* An integer must fit its type. */
SPRY_SHARED void spry_store(spry_type type, void *array, int64_t i, spry_scalar value) {
  float *singles = (float *)array;
  double *doubles = (double *)array;
  switch (type) {
  case SPRY_F32: singles[i] = (float)value.re; break;
  case SPRY_F64: doubles[i] = value.re; break;
  case SPRY_C32: singles[2 * i] = (float)value.re, singles[2 * i + 1] = (float)value.im; break;
  case SPRY_C64: doubles[2 * i] = value.re, doubles[2 * i + 1] = value.im; break;
  default: ((int32_t *)array)[i] = (int32_t)value.re;
  }
}

SPRY_SHARED bool spry_overflows_single(double x) { return isfinite(x) && isinf((float)x); }

/* Whether storing the value loses no more than rounding does. */
SPRY_SHARED bool spry_fits(spry_type type, spry_scalar value) {
  if (value.im != 0 && !spry_is_complex(type)) return false;
  if (type == SPRY_I32)
    return value.re >= INT32_MIN && value.re <= INT32_MAX && value.re == floor(value.re);
  return !spry_is_single(type) ||
         !(spry_overflows_single(value.re) || spry_overflows_single(value.im));
}

/* Sums and products as the type has them: integers wrap, and a real infinity stays real. */
SPRY_SHARED spry_scalar spry_add(spry_type type, spry_scalar a, spry_scalar b) {
  if (type != SPRY_I32) return spry_plus(a, b);
  return spry_real((int32_t)((uint32_t)(int32_t)a.re + (uint32_t)(int32_t)b.re));
}

SPRY_SHARED spry_scalar spry_multiply(spry_type type, spry_scalar a, spry_scalar b) {
  if (spry_is_complex(type)) return spry_times(a, b);
  if (type != SPRY_I32) return spry_real(a.re * b.re);
  return spry_real((int32_t)((uint32_t)(int32_t)a.re * (uint32_t)(int32_t)b.re));
}
