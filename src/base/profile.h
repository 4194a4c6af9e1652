/* Measuring operations, under profile=1. */
#ifndef SPRY_BASE_PROFILE_H
#define SPRY_BASE_PROFILE_H

#include "base/context.h"

/* Measures the rest of the enclosing scope as one call of the operation that the literal `name`
 * names. `bytes` is the least memory traffic that it needs. */
#define SPRY_OPERATION(ctx, name, bytes) ((void)(ctx), (void)(name), (void)(bytes))

#endif
