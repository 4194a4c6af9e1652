/* One scalar type for all value types, laid out alike in C and CUDA. */
#pragma once

#include "core/status.h"

#include <math.h>
#include <stdbool.h>

/* Marks a function that is compiled for the host and for the device. */
#ifdef __CUDACC__
#define SPRY_SHARED static inline __host__ __device__
#else
#define SPRY_SHARED static inline
#endif

typedef struct {
  double re, im;
} spry_scalar;

SPRY_SHARED spry_scalar spry_complex(double re, double im) {
  const spry_scalar z = {re, im};
  return z;
}

SPRY_SHARED spry_scalar spry_real(double re) { return spry_complex(re, 0); }
SPRY_SHARED spry_scalar spry_conj(spry_scalar z) { return spry_complex(z.re, -z.im); }
SPRY_SHARED spry_scalar spry_negated(spry_scalar z) { return spry_complex(-z.re, -z.im); }
SPRY_SHARED double spry_squared(spry_scalar z) { return z.re * z.re + z.im * z.im; }
SPRY_SHARED double spry_abs(spry_scalar z) { return hypot(z.re, z.im); }
SPRY_SHARED bool spry_is_zero(spry_scalar z) { return z.re == 0 && z.im == 0; }
SPRY_SHARED bool spry_is_one(spry_scalar z) { return z.re == 1 && z.im == 0; }
SPRY_SHARED bool spry_is_finite(spry_scalar z) { return isfinite(z.re) && isfinite(z.im); }

SPRY_SHARED spry_scalar spry_plus(spry_scalar a, spry_scalar b) {
  return spry_complex(a.re + b.re, a.im + b.im);
}

SPRY_SHARED spry_scalar spry_minus(spry_scalar a, spry_scalar b) {
  return spry_complex(a.re - b.re, a.im - b.im);
}

SPRY_SHARED spry_scalar spry_times(spry_scalar a, spry_scalar b) {
  return spry_complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

SPRY_SHARED spry_scalar spry_over(spry_scalar a, spry_scalar b) {
  if (b.im == 0) return spry_complex(a.re / b.re, a.im / b.re);
  const double size = spry_abs(b); /* dividing by it twice avoids forming its square */
  const spry_scalar rotated = spry_times(a, spry_complex(b.re / size, -b.im / size));
  return spry_complex(rotated.re / size, rotated.im / size);
}

/* Unlike fmax, it keeps NaN. */
SPRY_SHARED double spry_larger(double a, double b) { return a > b || isnan(a) ? a : b; }

/* Brings a quotient or a modulus of 32-bit integers into their range: 2^31 wraps, and x / 0 is 0.
 */
SPRY_SHARED spry_scalar spry_wrapped(double x) {
  return spry_real(!isfinite(x) ? 0 : x == 0x1p31 ? -x : x);
}
