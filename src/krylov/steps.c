/* The steps that methods are written in. */
#include "kernels/rules.h"
#include "krylov/method.h"

/* With other processes, a rule must wait for their sums. */
static spry_link link_for(spry_track *t, spry_rule rule) {
  return (spry_link){&t->scalars, t->system->A->comm ? SPRY_NO_RULE : rule};
}

/* The sums are the latest sweep's, or those of a projection. */
static spry_status share_and_decide(spry_track *t, spry_rule rule,
                                    const spry_vec_basis *projection) {
  spry_comm *comm = t->system->A->comm;
  if (!comm || (rule == SPRY_NO_RULE && !projection)) return SPRY_OK;
  spry_scalars *scalars;
  SPRY_TRY(spry_mirror_access(&t->scalars, SPRY_ON_HOST, SPRY_UPDATE, (void **)&scalars));
  if (scalars->stop) return SPRY_OK;
  spry_scalar *table = spry_table_of(scalars);
  if (projection)
    SPRY_TRY(spry_sum_over(comm, table + projection->at[0],
                           projection->count * (projection->vectors[1] ? 2 : 1)));
  else
    SPRY_TRY(spry_sum_over(comm, scalars->sum, SPRY_MAX_SUMS));
  spry_apply_rule(rule, scalars, table);
  return SPRY_OK;
}

spry_status spry_step(spry_track *t, spry_vec_sweep sweep, spry_rule rule) {
  sweep.link = link_for(t, rule);
  SPRY_TRY(spry_vec_run(&sweep, NULL, NULL));
  return share_and_decide(t, rule, NULL);
}

spry_status spry_product_step(spry_track *t, spry_rule rule, spry_vec *x, spry_vec *y,
                              spry_vec *onto) {
  SPRY_TRY(spry_mat_multiply_project(t->system->A, x, y, onto, link_for(t, rule)));
  return share_and_decide(t, rule, NULL);
}

spry_status spry_basis_step(spry_track *t, spry_rule rule, spry_vec_basis work) {
  const bool projects = work.task == SPRY_PROJECT;
  if (projects) work.at[1] = work.at[0] + work.count;
  work.link = link_for(t, rule);
  SPRY_TRY(spry_vec_run_basis(&work));
  return share_and_decide(t, rule, projects ? &work : NULL);
}

spry_status spry_precondition(spry_track *t, spry_op op, spry_vec *x, spry_vec *y) {
  if (t->system->M) return spry_product_of(op, t->system->M, x, y);
  return x == y ? SPRY_OK : spry_vec_copy(x, y);
}

spry_status spry_clear_vectors(spry_vec *const *vectors) {
  for (; *vectors; vectors++) SPRY_TRY(spry_vec_fill(*vectors, 0));
  return SPRY_OK;
}

spry_status spry_owed_correction(spry_track *t, spry_vec *direction, spry_vec *spare,
                                 spry_vec **d) {
  const bool is_paid = spry_is_zero(t->seen.owed);
  const spry_vec_sweep pay = {
      SPRY_SWEEP_shifted, {t->work[SPRY_D], direction, spare}, .k = {t->seen.owed}};
  *d = is_paid ? t->work[SPRY_D] : spare;
  return is_paid ? SPRY_OK : spry_vec_run(&pay, NULL, NULL);
}

spry_status spry_preconditioned_correction(spry_track *t, spry_vec *spare, spry_vec **d) {
  *d = spry_image(t, t->work[SPRY_D], spare);
  return spry_precondition(t, SPRY_OP_N, t->work[SPRY_D], *d);
}
