/* Nested dissection by METIS, whose indices may be wider than ours. */
#include "comm/metis_call.h"
#include "config.h"
#include "ordering/elimination.h"

#ifdef SPRY_HAVE_METIS
#include <metis.h>

typedef struct {
  idx_t nodes, *offsets, *neighbours, *order, *places;
} dissection;

static int dissect(void *data) {
  dissection *d = data;
  return METIS_NodeND(&d->nodes, d->offsets, d->neighbours, NULL, NULL, d->order, d->places);
}

static spry_status widen(spry_arena *arena, int64_t count, const int32_t *list, idx_t **copy) {
  SPRY_TAKE(arena, count, *copy);
  for (int64_t k = 0; k < count; k++) (*copy)[k] = list[k];
  return SPRY_OK;
}

spry_status spry_dissect(spry_context *ctx, const spry_graph *g, int32_t *order) {
  SPRY_ARENA(scratch, ctx);
  dissection d = {.nodes = g->nodes};
  SPRY_TRY(widen(&scratch, g->nodes + INT64_C(1), g->offsets, &d.offsets));
  SPRY_TRY(widen(&scratch, g->offsets[g->nodes], g->neighbours, &d.neighbours));
  SPRY_TAKE(&scratch, g->nodes, d.order);
  SPRY_TAKE(&scratch, g->nodes, d.places);
  SPRY_TRY(spry_call_metis(dissect, &d));
  for (int32_t k = 0; k < g->nodes; k++) order[k] = (int32_t)d.order[k];
  return SPRY_OK;
}
#endif
