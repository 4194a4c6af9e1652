/* The ranks that share a GPU. The first of them is their leader, and data passes between it and the
 * others through a block of shared memory. A rank with no GPU is its own leader. */
#pragma once

#include "comm/comm.h"

struct spry_sharing {
  int64_t references;
  int gpu;               /* the ordinal of this rank's, or -1 if it works alone */
  int leader_count;      /* in the whole communicator */
  bool is_consecutive;   /* whether all leaders' ranks follow them with no gap */
  spry_comm *sharers;    /* of this rank's GPU */
  spry_context *leaders; /* has no device, and only makes partitions; NULL unless this is one */

  char *slots; /* two for each of the sharers; NULL if a node cannot share memory */
  int64_t slot_bytes;
  bool is_pinned;
  double *counts;          /* of each one's items, in a move */
  spry_async_copy *copies; /* of each one's slot, in a round */
};

/* Collective, within a scope. Finds NULL unless the option `consolidate` has some rank work for
 * another. What it finds lasts until the next call, or with a reference until that is given back.
 */
SPRY_FOR_FORTRAN spry_status spry_find_sharing(spry_comm *comm, const spry_context *ctx,
                                               const spry_options *options, spry_sharing **sharing);
void spry_sharing_destroy(spry_sharing *s);

/* A rank's part of an array. `copy` moves some of its items to a slot, or from it. */
typedef struct {
  int64_t count, item_bytes;
  void (*copy)(const void *data, int64_t first, int64_t count, void *slot);
  const void *data;
} spry_own_items;

/* These two are collective on `comm`, the whole communicator. The first adds up a count over the
 * sharers. The second moves all their parts, end to end, to or from the leader's array. */
spry_status spry_count_shared(spry_comm *comm, spry_sharing *s, int64_t count, int64_t *total);
spry_status spry_move_shared(spry_comm *comm, spry_sharing *s, bool to_leader,
                             const spry_own_items *part, spry_context *ctx, spry_side side,
                             void *array);
