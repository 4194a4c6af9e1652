#include "io/decimal.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* Multiplies by a power of ten, with three roundings of at most 2^-64 each. */
static bool shift_point(long double *value, int exponent) {
  const size_t size = (size_t)abs(exponent);
  if (!has_64_bits() || size / 16 >= sizeof sixteens / sizeof *sixteens) return false;
  const long double power = units[size % 16] * sixteens[size / 16];
  *value = exponent < 0 ? *value / power : *value * power;
  return true;
}

/* Works in long double, where the digits that were dropped and the roundings add up to a relative
 * error below 2^-59. If both ends of that interval round to one double, so does the true value. */
static bool scale(uint64_t digits, int exponent, double *number) {
  long double value = digits;
  if (!shift_point(&value, exponent)) return false;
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

char *spry_print_digits(char *text, uint64_t number) {
  int count = 1;
  for (uint64_t bound = 10; number >= bound; bound *= 10) count++;
  char *at = text + count;
  for (; number >= 100; number /= 100)
    *--at = (char)('0' + number % 100 % 10), *--at = (char)('0' + number % 100 / 10);
  *--at = (char)('0' + number % 10);
  if (at > text) *--at = (char)('0' + number / 10);
  return text + count;
}

/* Rounds a positive number to so many digits, the first of which stands for 10 to the `exponent`.
 * It fails where the errors leave a doubt. */
static bool round_to_digits(double number, int count, uint64_t *digits, int *exponent) {
  const double limit = units[count / 2] * units[count - count / 2];
  *exponent = (int)floor(ilogb(number) * 0.30102999566398120); /* the right one, or one less */
  for (;; ++*exponent) {
    long double value = number;
    if (!shift_point(&value, count - 1 - *exponent)) return false;
    const long double doubt = value * 0x1p-62L;
    *digits = (uint64_t)llrintl(value - doubt);
    if (*digits < (uint64_t)limit) return *digits == (uint64_t)llrintl(value + doubt);
  }
}

char *spry_print_decimal(char *text, double number, int count) {
  uint64_t digits = 0;
  int exponent = 0;
  if (number != 0 &&
      !(isfinite(number) && round_to_digits(fabs(number), count, &digits, &exponent)))
    return text + snprintf(text, SPRY_DECIMAL_BYTES, "%.*g", count, number);
  if (signbit(number)) *text++ = '-';
  const bool is_plain = exponent >= -4 && exponent < count;
  const int zeros = is_plain && exponent < 0 ? -exponent : 0;
  const int whole = is_plain && exponent > 0 ? exponent + 1 : 1; /* the digits before the point */
  memset(text + 1, '0', 4);
  char *end = spry_print_digits(text + 1 + zeros, digits);
  for (int k = 0; k < whole; k++) text[k] = text[k + 1];
  text[whole] = '.';
  while (end[-1] == '0') end--;
  end -= end[-1] == '.';
  if (is_plain) return end;
  *end++ = 'e', *end++ = exponent < 0 ? '-' : '+';
  if (abs(exponent) < 10) *end++ = '0';
  return spry_print_digits(end, (uint64_t)abs(exponent));
}
