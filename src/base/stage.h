/* Large copies of ordinary host memory. The driver moves it through pinned memory on one thread, at
 * a fraction of the bus's speed; here all threads fill one slot while the bus empties another. */
#ifndef SPRY_BASE_STAGE_H
#define SPRY_BASE_STAGE_H

#include "base/context.h"

/* Whether the copy gains by the stage, and there is one to be had. */
bool spry_has_stage_for(spry_context *ctx, const spry_flight *copy);

/* Returns when the copy is done. */
spry_status spry_copy_by_stage(spry_context *ctx, const spry_flight *copy);

void spry_drop_stage(spry_context *ctx);

#endif
