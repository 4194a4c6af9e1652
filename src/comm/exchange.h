/* Sends each of a rank's items to the rank that it is for, and answers back the same way. Only
 * ranks that have something for each other ever talk. */
#pragma once

#include "comm/comm.h"
#include "context/arena.h"

/* An exchange has two lists, each in the order of the neighbours' ranks: the items that this rank
 * has for others, and those that others have for it. Data can go from either to its counterparts.
 */
typedef enum { SPRY_OURS, SPRY_THEIRS } spry_list;

static inline spry_list spry_other_list(spry_list list) {
  return list == SPRY_OURS ? SPRY_THEIRS : SPRY_OURS;
}

typedef struct {
  int rank;
  int32_t first[2], count[2]; /* in each list */
} spry_neighbour;

typedef struct {
  spry_comm *comm;
  int64_t count[2];
  int32_t *order; /* the item at each place of our list */
  int neighbour_count;
  spry_neighbour *neighbours;
  spry_sendrecv *sendrecvs;
} spry_exchange;

enum { SPRY_STAYS = -1 };

/* Collective. Item k is for ranks[k], which may be this rank, or it stays out. */
spry_status spry_exchange_plan(spry_comm *comm, spry_arena *arena, int64_t count,
                               const int32_t *ranks, spry_exchange *e);

/* Moves items of this size from one list's array to the other's. If a rank has failed, what is due
 * from it stays unwritten, and the next all-reduce reports it. */
spry_status spry_exchange_start(spry_exchange *e, spry_list from, int64_t size, const void *source,
                                void *target);
spry_status spry_exchange_finish(spry_exchange *e);

/* Collective, and never with a part unwritten. Both take our items in their own order. */
spry_status spry_exchange_send(spry_exchange *e, spry_arena *arena, int64_t size, const void *items,
                               void **theirs);
spry_status spry_exchange_answer(spry_exchange *e, spry_arena *arena, int64_t size,
                                 const void *theirs, void *items);
