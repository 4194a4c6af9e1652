/* From handles to a backend's fused vector kernel. */
#include "context/profile.h"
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

/* A vector that is named twice gets the access that covers both uses. A solver's kernel overwrites
 * nothing for certain, since it does nothing once the solver has stopped. */
static spry_intent intent_of(const spry_fused_call *fused, const spry_vec *x) {
  bool reads = fused->epilogue.scalars != NULL, writes = false;
  const char *access = spry_info_of(fused->id).access;
  for (int j = 0; access[j]; j++) {
    if (!fused->vectors[j] || !spry_vec_coincides(fused->vectors[j], x)) continue;
    reads |= access[j] != 'w';
    writes |= access[j] != 'r';
  }
  return !writes ? SPRY_READ : reads ? SPRY_UPDATE : SPRY_OVERWRITE;
}

spry_status spry_run_fused(const spry_fused_call *fused, spry_comm *comm, spry_scalar *sums) {
  spry_fused_args call = {.id = fused->id, .sums = sums, .update = fused->epilogue.update};
  memcpy(call.k, fused->k, sizeof call.k);
  const spry_fused_info info = spry_info_of(fused->id);
  int64_t bytes = 0;
  spry_context *ctx = NULL;
  spry_side side = SPRY_ON_DEVICE;
  for (int j = 0; j < SPRY_MAX_VECTORS; j++) {
    const spry_vec *x = fused->vectors[j];
    if (!x) continue;
    ctx = spry_vec_context(x);
    call.type = x->type;
    call.size = x->size;
    if (spry_vec_side(x) == SPRY_ON_HOST) side = SPRY_ON_HOST;
    bytes += spry_vec_bytes(x) * (info.access[j] == 'u' ? 2 : 1);
  }
  SPRY_REQUIRE(ctx, "a fused kernel needs a vector");
  SPRY_OPERATION(ctx, fused->operation ? fused->operation : info.name, bytes);

  if (fused->epilogue.scalars)
    SPRY_TRY(
        spry_mirror_access(fused->epilogue.scalars, side, SPRY_UPDATE, (void **)&call.scalars));
  for (int j = 0; j < SPRY_MAX_VECTORS; j++) {
    spry_vec *x = fused->vectors[j];
    if (x) SPRY_TRY(spry_vec_access(x, side, intent_of(fused, x), &call.vectors[j]));
  }
  SPRY_TRY(ctx->on[side].backend->kernels.fused(&ctx->on[side], &call));
  if (!sums) return SPRY_OK;
  return spry_keeps_maxima(fused->id) ? spry_allreduce_max(comm, sums, SPRY_MAX_SUMS)
                                      : spry_allreduce_sum(comm, sums, SPRY_MAX_SUMS);
}
