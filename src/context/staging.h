/* Large copies of ordinary host memory. The driver moves it through pinned memory on one thread, at
 * a fraction of the bus's speed; here all threads fill one slot while the bus empties another. */
#pragma once

#include "context/context.h"

/* Whether the copy gains by the pinned staging buffer, and that can be allocated. */
bool spry_has_staging_for(spry_context *ctx, const spry_async_copy *copy);

/* Returns when the copy is done. */
spry_status spry_copy_staged(spry_context *ctx, const spry_async_copy *copy);

void spry_drop_staging(spry_context *ctx);
