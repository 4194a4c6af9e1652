#include "io/decimal.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static const double units[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                               1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
static const long double sixteens[] = {1e0L,   1e16L,  1e32L,  1e48L,  1e64L,  1e80L,
                                       1e96L,  1e112L, 1e128L, 1e144L, 1e160L, 1e176L,
                                       1e192L, 1e208L, 1e224L, 1e240L, 1e256L, 1e272L};

/* Under Valgrind, or after a change to the x87's precision, long double has fewer than it claims.
 */
static bool has_64_bits(void) {
  const volatile long double one = 1;
  return LDBL_MANT_DIG >= 64 && one + 0x1p-63L > 1;
}

/* Works in long double, where the digits that were dropped and the roundings add up to a relative
 * error below 2^-59. If both ends of that interval round to one double, so does the true value. */
static bool scale(uint64_t digits, int exponent, double *number) {
  const size_t size = (size_t)abs(exponent);
  if (!has_64_bits() || size / 16 >= sizeof sixteens / sizeof *sixteens) return false;
  const long double power = units[size % 16] * sixteens[size / 16];
  const long double value = exponent < 0 ? digits / power : digits * power;
  *number = (double)(value * (1 - 0x1p-59L));
  return *number == (double)(value * (1 + 0x1p-59L));
}

const char *spry_scan_decimal(const char *text, double *number) {
  const uint64_t full = UINT64_C(1000000000000000000); /* one more digit might not fit */
  const char *at = spry_skip_sign(text);
  if (!spry_is_digit(at[*at == '.'])) return NULL;
  uint64_t digits = 0;
  int exponent = 0;
  for (; spry_is_digit(*at); at++) {
    if (digits >= full) return NULL;
    digits = 10 * digits + (uint64_t)(*at - '0');
  }
  if (*at == '.')
    while (spry_is_digit(*++at))
      if (digits < full) digits = 10 * digits + (uint64_t)(*at - '0'), exponent--;

  if (spry_is_exponent_letter(*at)) {
    const bool negative = at[1] == '-';
    at = spry_skip_sign(at + 1);
    if (!spry_is_digit(*at)) return NULL;
    int written = 0;
    for (; spry_is_digit(*at); at++)
      if ((written = 10 * written + (*at - '0')) > 9999) return NULL;
    exponent += negative ? -written : written;
  }

  /* Two exact doubles round only once. */
  if (FLT_EVAL_METHOD == 0 && digits <= UINT64_C(1) << DBL_MANT_DIG && abs(exponent) < 16) {
    const double whole = (double)(int64_t)digits;
    *number = exponent < 0 ? whole / units[-exponent] : whole * units[exponent];
  } else if (!scale(digits, exponent, number)) {
    return NULL;
  }
  *number = copysign(*number, *text == '-' ? -1 : 1);
  return at;
}
