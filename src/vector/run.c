/* From handles to a backend's sweep. */
#include "vector/vector.h"

#include <string.h>

#define ACCESS(name, access, sums) access,
static const char *const access_of[] = {SPRY_SWEEPS(ACCESS)};

/* A vector that is named twice gets the access that covers both uses. A solver's sweep overwrites
 * nothing for certain, since it does nothing once the solver has stopped. */
static spry_intent intent_of(const spry_vec_sweep *sweep, const spry_vec *x) {
  bool reads = sweep->link.scalars != NULL, writes = false;
  const char *access = access_of[sweep->id];
  for (int j = 0; access[j]; j++) {
    if (!sweep->vectors[j] || !spry_vec_coincides(sweep->vectors[j], x)) continue;
    reads |= access[j] != 'w';
    writes |= access[j] != 'r';
  }
  return !writes ? SPRY_READ : reads ? SPRY_UPDATE : SPRY_OVERWRITE;
}

spry_status spry_vec_run(const spry_vec_sweep *sweep, const spry_comm *comm, spry_scalar *sums) {
  spry_sweep call = {.id = sweep->id, .sums = sums, .rule = sweep->link.rule};
  memcpy(call.k, sweep->k, sizeof call.k);
  spry_context *ctx = NULL;
  spry_side side = SPRY_ON_DEVICE;
  for (int j = 0; j < SPRY_MAX_VECTORS; j++) {
    const spry_vec *x = sweep->vectors[j];
    if (!x) continue;
    ctx = spry_vec_context(x);
    call.type = x->type;
    call.size = x->size;
    if (spry_vec_side(x) == SPRY_ON_HOST) side = SPRY_ON_HOST;
  }
  SPRY_REQUIRE(ctx, "a sweep needs a vector");

  if (sweep->link.scalars)
    SPRY_TRY(spry_mirror_access(sweep->link.scalars, side, SPRY_UPDATE, (void **)&call.scalars));
  for (int j = 0; j < SPRY_MAX_VECTORS; j++) {
    spry_vec *x = sweep->vectors[j];
    if (x) SPRY_TRY(spry_vec_access(x, side, intent_of(sweep, x), &call.vectors[j]));
  }
  SPRY_TRY(ctx->on[side].backend->sweep(&ctx->on[side], &call));
  return comm && sums ? comm->reduce(comm, sums, SPRY_MAX_SUMS) : SPRY_OK;
}
