/* Finding a column among others, as SpGEMM does on both sides. */
#pragma once

#include "core/scalar.h"

/* A bucket in a table of 2 to the power `bits`, which is 1 to 32. */
SPRY_SHARED uint32_t spry_hash(int32_t column, int bits) {
  return (uint32_t)column * 0x9e3779b1U >> (32 - bits);
}

/* The place of the last of these ascending columns that is not beyond the given one, or else 0. The
 * steps depend only on their count, so no branch is mispredicted and no lanes diverge. */
SPRY_SHARED int32_t spry_place_among(const int32_t *columns, int32_t count, int32_t column) {
  int32_t place = 0;
  for (int32_t half = count >> 1; count > 1; count -= half, half = count >> 1)
    place += columns[place + half] <= column ? half : 0;
  return place;
}
