/* A fast path around strtod, which alone would take most of the time of reading a file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline bool spry_is_digit(char c) { return c >= '0' && c <= '9'; }

static inline bool spry_is_exponent_letter(char c) {
  return c == 'e' || c == 'E' || c == 'd' || c == 'D';
}

static inline const char *spry_skip_sign(const char *text) {
  return text + (*text == '-' || *text == '+');
}

/* Reads up to 18 digits, and returns their end. No digits give 0. */
static inline const char *spry_scan_digits(const char *text, int64_t *number) {
  uint64_t digits = 0;
  const char *at = text;
  for (unsigned digit; (digit = (unsigned char)*at - (unsigned)'0') <= 9; at++)
    digits = 10 * digits + digit;
  *number = at - text <= 18 ? (int64_t)digits : 0;
  return at - text <= 18 ? at : text;
}

/* Reads the decimal number that the text starts with, exactly as strtod would, and returns its end.
 * Returns NULL for what it leaves to strtod: other spellings, and the few numbers that lie near the
 * ends of double's range or almost halfway between two doubles. */
const char *spry_scan_decimal(const char *text, double *number);
