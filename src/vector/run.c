/* From handles to a backend's sweep. */
#include "base/profile.h"
#include "vector/vector.h"

#include <string.h>

spry_status spry_vec_check_operands(int count, spry_vec *const *vectors) {
  const spry_vec *x = vectors[0];
  SPRY_NOT_NULL(x);
  SPRY_REQUIRE(x->type != SPRY_I64, "a vector of type i64 holds indices, and takes no arithmetic");
  for (int j = 1; j < count; j++) {
    const spry_vec *y = vectors[j];
    SPRY_TRY(spry_vec_check(y, j == 1 ? "y" : "z", spry_vec_context(x), x->type, x->size));
    for (int i = 0; i < j; i++)
      SPRY_TRY(spry_vec_check_partition(y, j == 1 ? "y" : "z", vectors[i]->partition));
    for (int i = 0; i < j; i++)
      SPRY_REQUIRE(spry_vec_coincides(vectors[i], y) || !spry_vec_overlaps(vectors[i], y),
                   "%c and %c overlap in part", 'x' + i, 'x' + j);
  }
  return SPRY_OK;
}

/* A vector that is named twice gets the access that covers both uses. A solver's sweep overwrites
 * nothing for certain, since it does nothing once the solver has stopped. */
static spry_intent intent_of(const spry_vec_sweep *sweep, const spry_vec *x) {
  bool reads = sweep->link.scalars != NULL, writes = false;
  const char *access = spry_line_of(sweep->id).access;
  for (int j = 0; access[j]; j++) {
    if (!sweep->vectors[j] || !spry_vec_coincides(sweep->vectors[j], x)) continue;
    reads |= access[j] != 'w';
    writes |= access[j] != 'r';
  }
  return !writes ? SPRY_READ : reads ? SPRY_UPDATE : SPRY_OVERWRITE;
}

spry_status spry_vec_run(const spry_vec_sweep *sweep, spry_comm *comm, spry_scalar *sums) {
  spry_sweep call = {.id = sweep->id, .sums = sums, .rule = sweep->link.rule};
  memcpy(call.k, sweep->k, sizeof call.k);
  const spry_sweep_line line = spry_line_of(sweep->id);
  int64_t bytes = 0;
  spry_context *ctx = NULL;
  spry_side side = SPRY_ON_DEVICE;
  for (int j = 0; j < SPRY_MAX_VECTORS; j++) {
    const spry_vec *x = sweep->vectors[j];
    if (!x) continue;
    ctx = spry_vec_context(x);
    call.type = x->type;
    call.size = x->size;
    if (spry_vec_side(x) == SPRY_ON_HOST) side = SPRY_ON_HOST;
    bytes += spry_vec_bytes(x) * (line.access[j] == 'u' ? 2 : 1);
  }
  SPRY_REQUIRE(ctx, "a sweep needs a vector");
  SPRY_OPERATION(ctx, sweep->operation ? sweep->operation : line.name, bytes);

  if (sweep->link.scalars)
    SPRY_TRY(spry_mirror_access(sweep->link.scalars, side, SPRY_UPDATE, (void **)&call.scalars));
  for (int j = 0; j < SPRY_MAX_VECTORS; j++) {
    spry_vec *x = sweep->vectors[j];
    if (x) SPRY_TRY(spry_vec_access(x, side, intent_of(sweep, x), &call.vectors[j]));
  }
  SPRY_TRY(ctx->on[side].backend->sweep(&ctx->on[side], &call));
  if (!sums) return SPRY_OK;
  return spry_keeps_maxima(sweep->id) ? spry_max_over(comm, sums, SPRY_MAX_SUMS)
                                      : spry_sum_over(comm, sums, SPRY_MAX_SUMS);
}
