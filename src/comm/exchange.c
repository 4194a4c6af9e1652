#include "comm/exchange.h"
#include "core/value.h"

#include <string.h>

static spry_status list_neighbours(spry_arena *arena, int64_t *const *counts, spry_exchange *e) {
  const int ranks = spry_ranks_in(e->comm);
  int room = 0;
  for (int rank = 0; rank < ranks; rank++)
    room += counts[SPRY_OURS][rank] + counts[SPRY_THEIRS][rank] > 0;
  SPRY_TAKE(arena, room, e->neighbours);
  SPRY_TAKE(arena, room, e->sendrecvs);
  for (int rank = 0; rank < ranks; rank++) {
    if (counts[SPRY_OURS][rank] + counts[SPRY_THEIRS][rank] == 0) continue;
    spry_neighbour *neighbour = &e->neighbours[e->neighbour_count++];
    neighbour->rank = rank;
    for (int list = 0; list < 2; list++) {
      SPRY_TRY(spry_check_count(e->count[list] + counts[list][rank], "items for one rank"));
      neighbour->first[list] = (int32_t)e->count[list];
      neighbour->count[list] = (int32_t)counts[list][rank];
      e->count[list] += counts[list][rank];
    }
  }
  return SPRY_OK;
}

spry_status spry_exchange_plan(spry_comm *comm, spry_arena *arena, int64_t count,
                               const int32_t *ranks, spry_exchange *e) {
  SPRY_ARENA(scratch, arena->ctx);
  *e = (spry_exchange){.comm = comm};
  const int64_t size = spry_ranks_in(e->comm);
  int64_t *ours;
  SPRY_TAKE(&scratch, 2 * size, ours);
  memset(ours, 0, 2 * (size_t)size * sizeof *ours);
  for (int64_t k = 0; k < count; k++)
    if (ranks[k] != SPRY_STAYS) ours[ranks[k]]++;
  int64_t *theirs = e->comm ? ours + size : ours;
  SPRY_TRY(spry_meet(e->comm));
  if (e->comm) SPRY_TRY(e->comm->exchange_counts(e->comm, ours, theirs));
  SPRY_TRY(list_neighbours(arena, (int64_t *[]){ours, theirs}, e));

  int64_t *next = ours;
  SPRY_TAKE(arena, e->count[SPRY_OURS], e->order);
  for (int j = 0; j < e->neighbour_count; j++)
    next[e->neighbours[j].rank] = e->neighbours[j].first[SPRY_OURS];
  for (int64_t k = 0; k < count; k++)
    if (ranks[k] != SPRY_STAYS) e->order[next[ranks[k]]++] = (int32_t)k;
  return SPRY_OK;
}

spry_status spry_exchange_start(spry_exchange *e, spry_list from, int64_t size, const void *source,
                                void *target) {
  if (!e->comm) {
    if (e->count[from] > 0) memcpy(target, source, (size_t)(e->count[from] * size));
    return SPRY_OK;
  }
  const spry_list to = spry_other_list(from);
  for (int j = 0; j < e->neighbour_count; j++) {
    const spry_neighbour *n = &e->neighbours[j];
    e->sendrecvs[j] = (spry_sendrecv){.rank = n->rank,
                                      .source = (const char *)source + n->first[from] * size,
                                      .target = (char *)target + n->first[to] * size,
                                      .source_bytes = n->count[from] * size,
                                      .target_bytes = n->count[to] * size};
  }
  return e->comm->start_sendrecvs(e->comm, e->sendrecvs, e->neighbour_count);
}

spry_status spry_exchange_finish(spry_exchange *e) {
  return e->comm ? e->comm->finish_sendrecvs(e->comm, e->sendrecvs, e->neighbour_count) : SPRY_OK;
}

static spry_status move(spry_exchange *e, spry_list from, int64_t size, const void *source,
                        void *target) {
  SPRY_TRY(spry_meet(e->comm));
  SPRY_TRY(spry_exchange_start(e, from, size, source, target));
  return spry_exchange_finish(e);
}

spry_status spry_exchange_send(spry_exchange *e, spry_arena *arena, int64_t size, const void *items,
                               void **theirs) {
  SPRY_ARENA(scratch, arena->ctx);
  char *ours;
  SPRY_TAKE(&scratch, e->count[SPRY_OURS] * size, ours);
  SPRY_TRY(spry_arena_take(arena, e->count[SPRY_THEIRS] * size, theirs));
  for (int64_t k = 0; k < e->count[SPRY_OURS]; k++)
    memcpy(ours + k * size, (const char *)items + e->order[k] * size, (size_t)size);
  return move(e, SPRY_OURS, size, ours, *theirs);
}

spry_status spry_exchange_answer(spry_exchange *e, spry_arena *arena, int64_t size,
                                 const void *theirs, void *items) {
  char *ours;
  SPRY_TAKE(arena, e->count[SPRY_OURS] * size, ours);
  SPRY_TRY(move(e, SPRY_THEIRS, size, theirs, ours));
  for (int64_t k = 0; k < e->count[SPRY_OURS]; k++)
    memcpy((char *)items + e->order[k] * size, ours + k * size, (size_t)size);
  return SPRY_OK;
}
