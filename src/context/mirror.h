/* An array with a copy on each side, and the flag that says which is current. Only this module
 * moves data between the sides or changes the flag. */
#pragma once

#include "context/transfer.h"

typedef enum { SPRY_READ, SPRY_OVERWRITE, SPRY_UPDATE } spry_intent;

typedef struct {
  spry_context *ctx;
  int64_t bytes;
  spry_buffer on[2]; /* by spry_side; a current side with no buffer yet holds zeros */
  bool borrowed[2];  /* whether the side's buffer is the caller's */
  spry_state state;
  bool host_only;
  int views;         /* the user's open reads */
  bool writing;      /* the user's open edit or overwrite */
  uint64_t version;  /* grows whenever the content may have changed */
  bool has_caches;   /* whether copies that follow the version may be made of a borrowed buffer */
  bool has_checksum; /* of that buffer; see context/watch.c */
  unsigned long checksum;
} spry_mirror;

/* Starts as zeros, with no memory on either side. */
spry_mirror spry_mirror_make(spry_context *ctx, int64_t bytes);
void spry_mirror_free(spry_mirror *mirror);

/* Makes a new mirror borrow one side's buffer, which becomes the only current one. Borrowed memory
 * is never freed, counted or poisoned. See also spry_check_aligned. */
spry_status spry_mirror_wrap(spry_mirror *mirror, spry_side side, void *data);

/* watch.c. The first takes the checksum of a wrapped array, unless it has one. The second is an
 * error that names the missing call, if the array has changed since then. */
spry_status spry_watch_begin(spry_mirror *mirror);
spry_status spry_watch_check(const spry_mirror *mirror);

spry_state spry_mirror_state(const spry_mirror *mirror);

/* Where operations on the mirror run, unless another operand keeps them on the host. */
static inline spry_side spry_mirror_side(const spry_mirror *mirror) {
  return mirror->host_only ? SPRY_ON_HOST : SPRY_ON_DEVICE;
}

/* Whether an access with this intent would conflict with one that the user has open. */
spry_status spry_mirror_check(const spry_mirror *mirror, spry_intent intent);

/* Gives one side's data for the length of an operation. On failure nothing has changed. Ask for an
 * operation's output last: asking is what makes the other side stale. */
spry_status spry_mirror_access(spry_mirror *mirror, spry_side side, spry_intent intent,
                               void **data);

/* The same for the user, who holds the access until the release. */
spry_status spry_mirror_open(spry_mirror *mirror, spry_side side, spry_intent intent, void **data);
spry_status spry_mirror_release(spry_mirror *mirror);

/* Brings one side up to date, if it is stale. */
spry_status spry_mirror_freshen(spry_mirror *mirror, spry_side side);
spry_status spry_mirror_relabel(spry_mirror *mirror, spry_state state);
spry_status spry_mirror_place(spry_mirror *mirror, spry_placement placement);

/* A range of bytes from, and to, a host array, as spry/transfer.h has it. With a ticket the copy
 * may still be under way on return; the ticket is set only if it is. */
spry_status spry_mirror_load(spry_mirror *mirror, int64_t start, int64_t bytes, const void *source,
                             spry_ticket *ticket);
spry_status spry_mirror_store(spry_mirror *mirror, int64_t start, int64_t bytes, void *target,
                              spry_ticket *ticket);

/* Fills a new mirror of any size with the bytes from `start` on, and then zeros. It gets the same
 * state and placement with no transfer, and a later version. The caller frees it, even on failure.
 */
spry_status spry_mirror_copy(const spry_mirror *mirror, int64_t start, spry_mirror *copy);
