/* The Euclidean norm without overflow or underflow, by Blue's method: small, medium and large
 * numbers are squared at different scales into three sums. Sums, unlike a running scale, can be
 * added up across threads and processes. */
#pragma once

#include "core/scalar.h"

enum { SPRY_SMALL, SPRY_MEDIUM, SPRY_LARGE };

#define SPRY_NORM_EDGE 0x1p+480
#define SPRY_NORM_SCALE 0x1p+600

/* What x adds to one of the three sums. NaN counts as medium. */
SPRY_SHARED double spry_square_in(int range, double x) {
  const bool small = fabs(x) < 1 / SPRY_NORM_EDGE;
  const bool large = fabs(x) > SPRY_NORM_EDGE;
  if (range != (small ? SPRY_SMALL : large ? SPRY_LARGE : SPRY_MEDIUM)) return 0;
  if (range == SPRY_SMALL) x *= SPRY_NORM_SCALE;
  if (range == SPRY_LARGE) x *= 1 / SPRY_NORM_SCALE;
  return x * x;
}

/* hypot, but quick in the middle of the range, and NaN even beside an infinity. */
SPRY_SHARED double spry_hypot(double a, double b) {
  const double squares = a * a + b * b;
  return squares < 0x1p-960 || isinf(squares) ? hypot(a, b) : sqrt(squares);
}

SPRY_SHARED double spry_modulus(spry_scalar z) {
  return z.im == 0 ? fabs(z.re) : spry_hypot(z.re, z.im);
}

SPRY_SHARED double spry_length(spry_scalar x, spry_scalar y, spry_scalar z) {
  return spry_hypot(spry_hypot(spry_modulus(x), spry_modulus(y)), spry_modulus(z));
}

SPRY_SHARED double spry_norm_of_squares(const spry_scalar *sums) {
  const double small = sqrt(sums[SPRY_SMALL].re) / SPRY_NORM_SCALE;
  const double medium = sqrt(sums[SPRY_MEDIUM].re);
  const double large = sqrt(sums[SPRY_LARGE].re) * SPRY_NORM_SCALE;
  return isnan(medium) ? medium : hypot(hypot(small, medium), large);
}
