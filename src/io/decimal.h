/* A shortcut past strtod, which alone would take most of the time of reading a file. */
#ifndef SPRY_IO_DECIMAL_H
#define SPRY_IO_DECIMAL_H

#include <stdbool.h>

static inline bool spry_is_digit(char c) { return c >= '0' && c <= '9'; }

/* Reads the decimal number that the text starts with, exactly as strtod would, and returns its end.
 * Returns NULL for what it leaves to strtod: other spellings, and the few numbers that lie near the
 * ends of double's range or almost halfway between two doubles. */
const char *spry_scan_decimal(const char *text, double *number);

#endif
