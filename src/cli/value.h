#pragma once

#include <spry.h>

/* An element of an array of any type. */
static inline spry_c64 value_at(spry_type type, const void *values, int64_t k) {
  switch (type) {
#define LOAD(suffix, T, tag) \
  case tag: return ((const T *)values)[k];
    SPRY_VALUE_TYPES(LOAD)
#undef LOAD
  default: return 0;
  }
}
