/* Counted copies between the sides, and the host's wait for them. */
#pragma once

#include "context/context.h"

#include <spry/transfer.h>

/* With a ticket the copy may still be under way on return; without, it is over. */
spry_status spry_transfer(spry_context *ctx, spry_side to, const void *source, int64_t bytes,
                          void *target, spry_ticket *ticket);

/* Starts an asynchronous copy with no ticket. The caller must finish it. */
spry_status spry_start_copy(spry_context *ctx, spry_async_copy *copy);

/* staging.c. Whether the copy gains by the pinned staging buffer, and that can be allocated. */
bool spry_has_staging_for(spry_context *ctx, const spry_async_copy *copy);
/* Returns when the copy is done. */
spry_status spry_copy_staged(spry_context *ctx, const spry_async_copy *copy);
void spry_drop_staging(spry_context *ctx);

/* Waits for the transfers up to this one. They are forgotten even if they fail. */
spry_status spry_wait_for_transfers(spry_context *ctx, spry_ticket ticket);
