/* The steps that methods are written in. */
#include "backend/kernels/scalar_updates.h"
#include "krylov/method.h"

/* With several ranks, the scalar update must wait for the all-reduce. */
static spry_epilogue epilogue_for(spry_krylov_state *s, spry_scalar_update update) {
  return (spry_epilogue){&s->scalars, s->system->A->comm ? SPRY_NO_UPDATE : update};
}

/* The sums are the latest fused kernel's, or those of a MULTI_DOT. */
static spry_status reduce_and_update(spry_krylov_state *s, spry_scalar_update update,
                                     const spry_basis_call *dots) {
  spry_comm *comm = s->system->A->comm;
  if (!comm || (update == SPRY_NO_UPDATE && !dots)) return SPRY_OK;
  spry_scalars *scalars;
  SPRY_TRY(spry_mirror_access(&s->scalars, SPRY_ON_HOST, SPRY_UPDATE, (void **)&scalars));
  if (scalars->stop) return SPRY_OK;
  spry_scalar *table = spry_table_of(scalars);
  if (dots)
    SPRY_TRY(
        spry_allreduce_sum(comm, table + dots->at[0], dots->count * (dots->vectors[1] ? 2 : 1)));
  else
    SPRY_TRY(spry_allreduce_sum(comm, scalars->sum, SPRY_MAX_SUMS));
  spry_update_scalars(update, scalars, table);
  return SPRY_OK;
}

spry_status spry_step(spry_krylov_state *s, spry_fused_call fused, spry_scalar_update update) {
  fused.epilogue = epilogue_for(s, update);
  SPRY_TRY(spry_run_fused(&fused, NULL, NULL));
  return reduce_and_update(s, update, NULL);
}

spry_status spry_spmv_step(spry_krylov_state *s, spry_scalar_update update, spry_vec *x,
                           spry_vec *y, spry_vec *onto) {
  SPRY_TRY(spry_spmv_dot(s->system->A, x, y, onto, epilogue_for(s, update)));
  return reduce_and_update(s, update, NULL);
}

spry_status spry_basis_step(spry_krylov_state *s, spry_scalar_update update, spry_basis_call work) {
  const bool is_multi_dot = work.task == SPRY_MULTI_DOT;
  if (is_multi_dot) work.at[1] = work.at[0] + work.count;
  work.epilogue = epilogue_for(s, update);
  SPRY_TRY(spry_run_basis(&work));
  return reduce_and_update(s, update, is_multi_dot ? &work : NULL);
}

spry_status spry_precondition(spry_krylov_state *s, spry_op op, spry_vec *x, spry_vec *y) {
  if (s->system->M) return spry_apply_to(op, s->system->M, x, y);
  return x == y ? SPRY_OK : spry_vec_copy(x, y);
}

spry_status spry_clear_vectors(spry_vec *const *vectors) {
  for (; *vectors; vectors++) SPRY_TRY(spry_vec_fill(*vectors, 0));
  return SPRY_OK;
}

spry_status spry_copy_scalars(spry_mirror *from, size_t from_at, size_t bytes, spry_mirror *to,
                              size_t to_at) {
  const spry_side side = spry_mirror_side(to);
  spry_device *device = &to->ctx->on[side];
  char *source, *target;
  SPRY_TRY(spry_mirror_access(from, side, SPRY_READ, (void **)&source));
  SPRY_TRY(spry_mirror_access(to, side, SPRY_UPDATE, (void **)&target));
  return device->backend->memory.duplicate(device, source + from_at, bytes, target + to_at);
}

spry_status spry_owed_correction(spry_krylov_state *s, spry_vec *direction, spry_vec *spare,
                                 spry_vec **d) {
  const bool is_paid = !s->results && spry_is_zero(s->seen.owed);
  if (s->results)
    SPRY_TRY(spry_copy_scalars(&s->scalars, offsetof(spry_scalars, owed), sizeof(spry_scalar),
                               s->results, offsetof(spry_scalars, k[SPRY_ALPHA])));
  *d = is_paid ? s->work[SPRY_D] : spare;
  return is_paid ? SPRY_OK
                 : SPRY_RUN_FUSED(shifted, {s->work[SPRY_D], direction, spare}, .k = {s->seen.owed},
                                  .epilogue.scalars = s->results);
}

spry_status spry_preconditioned_correction(spry_krylov_state *s, spry_vec *spare, spry_vec **d) {
  *d = spry_image(s, s->work[SPRY_D], spare);
  return spry_precondition(s, SPRY_OP_N, s->work[SPRY_D], *d);
}
