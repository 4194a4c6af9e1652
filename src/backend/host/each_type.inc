/* Includes the file that TEMPLATE names once for each value type. Arithmetic is in T and sums are
 * in WIDE. Integers work unsigned, so that overflow is defined, and mean their value as a STORED.
 */
#include <complex.h>
#include <string.h>

static inline spry_c64 as_c64(spry_scalar z) {
  spry_c64 value;
  memcpy(&value, &z, sizeof value);
  return value;
}

static inline spry_scalar as_scalar(spry_c64 z) { return spry_complex(creal(z), cimag(z)); }

#define widen(value) as_scalar((STORED)(value))
#define narrow(scalar) ((T)(STORED)as_c64(scalar))
#define inner(a, b) ((WIDE)conj((STORED)(a)) * (WIDE)(STORED)(b))

#define TYPED(name) name##_f32
#define T float
#define STORED T
#define WIDE double
#include "backend/host/one_type.inc"

#define TYPED(name) name##_f64
#define T double
#define STORED T
#define WIDE double
#include "backend/host/one_type.inc"

#define TYPED(name) name##_c32
#define T spry_c32
#define STORED T
#define WIDE spry_c64
#include "backend/host/one_type.inc"

#define TYPED(name) name##_c64
#define T spry_c64
#define STORED T
#define WIDE spry_c64
#include "backend/host/one_type.inc"

#define TYPED(name) name##_i32
#define T uint32_t
#define STORED int32_t
#define WIDE double
#include "backend/host/one_type.inc"
