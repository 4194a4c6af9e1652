/* Single values of a type that is known only at run time. */
#ifndef SPRY_BASE_VALUE_H
#define SPRY_BASE_VALUE_H

#include "base/scalar.h"

#include <inttypes.h>

static inline bool spry_is_complex(spry_type type) { return type == SPRY_C32 || type == SPRY_C64; }
static inline bool spry_is_single(spry_type type) { return type == SPRY_F32 || type == SPRY_C32; }

SPRY_INTERNAL spry_scalar spry_load(spry_type type, const void *array, int64_t index);
/* The value must fit the type. */
SPRY_INTERNAL void spry_store(spry_type type, void *array, int64_t index, spry_scalar value);

/* Whether storing the value loses no more than rounding does. */
SPRY_INTERNAL bool spry_fits(spry_type type, spry_scalar value);

SPRY_INTERNAL spry_status spry_check_fits(spry_type type, spry_scalar value, const char *what);
SPRY_INTERNAL spry_status spry_check_type(spry_type type);
/* A GPU loads an element whole, so it needs more alignment than C gives to complex numbers. */
SPRY_INTERNAL spry_status spry_check_aligned(spry_type type, spry_side side, const void *array);
/* A number of rows, columns or slots must lie in [0, 2^31). */
SPRY_INTERNAL spry_status spry_check_count(int64_t count, const char *what);

#endif
