/** @file
 * Copying a range of a vector from and to the caller's host arrays. */
#ifndef SPRY_TRANSFER_H
#define SPRY_TRANSFER_H

#include <spry/vector.h>

/** @name Blocking
 * These move `count` elements, from number `offset` on, and nothing else. The array is the caller's
 * again when they return.
 * @{ */

/** Loads x from the array. A part goes to each side that is current, so the state stays as it is;
 * the whole goes to the device. */
SPRY_API spry_status spry_vec_load(const void *source, int64_t offset, int64_t count, spry_vec *x);

/** Stores x into the array, from the host's copy if that is current. The state stays as it is. */
SPRY_API spry_status spry_vec_store(spry_vec *x, int64_t offset, int64_t count, void *target);
/** @} */

/** Names an asynchronous transfer of one context. 0 stands for one that is over. */
typedef int64_t spry_ticket;

/** @name Asynchronous
 * The vector may be used, changed or destroyed at once: later operations see what was loaded, and
 * do not alter what is stored. The array must be left alone until the wait. It should be pinned, or
 * else the call may block.
 *
 * A store runs beside later operations if the device has room for a copy of the range.
 * @{ */
/** Starts spry_vec_load(), and gives a ticket to wait for. */
SPRY_API spry_status spry_vec_load_async(const void *source, int64_t offset, int64_t count,
                                         spry_vec *x, spry_ticket *ticket);

/** Starts spry_vec_store(), and gives a ticket to wait for. */
SPRY_API spry_status spry_vec_store_async(spry_vec *x, int64_t offset, int64_t count, void *target,
                                          spry_ticket *ticket);

/** Returns once this transfer and those before it are over. Later work need not be. */
SPRY_API spry_status spry_context_wait_for(spry_context *ctx, spry_ticket ticket);
/** @} */

/** Host memory that the device can reach by itself. Like an object, it keeps its context alive. */
SPRY_API spry_status spry_pinned_allocate(spry_context *ctx, int64_t bytes, void **data);

/** Waits for the context's transfers first. */
SPRY_API void spry_pinned_free(void *data);

#endif
