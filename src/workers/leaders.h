/* Consolidation: the leader of the ranks that share a GPU works on all their rows. These keep their
 * global numbers. */
#pragma once

#include "comm/sharing.h"
#include "workers/workers.h"

typedef struct {
  spry_workers workers; /* first, so that each leads to the other */
  spry_sharing *sharing;
  int64_t counts[2]; /* of this rank's rows and columns */
  /* If the leader sorts the rows: where each of its own arrives, and where each arrival goes. */
  spry_vec *arrivals, *places;
} spry_leaders;

static inline spry_leaders *spry_leaders_of(spry_workers *workers) {
  return (spry_leaders *)workers;
}

static inline spry_status spry_move_items(spry_leaders *l, bool to_leader, spry_own_items part,
                                          spry_side side, void *array) {
  return spry_move_shared(l->workers.comm, l->sharing, to_leader, &part, l->workers.each->ctx, side,
                          array);
}

/* The `copy` of spry_own_items, for spry_host_rows. */
void spry_pack_rows(const void *data, int64_t first, int64_t count, void *slot);

/* leader_entries.c */
spry_status spry_send_entries_to_leader(spry_workers *workers, spry_worker *w,
                                        spry_original original, spry_workspace *memory,
                                        spry_entry_arrays *e);
