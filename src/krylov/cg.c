/* Conjugate gradients, for Hermitian definite matrices: three passes over memory an iteration, if
 * the preconditioner is diagonal. Flexible CG makes each direction conjugate to the last by an
 * explicit product, so its preconditioner may vary. */
#include "base/profile.h"
#include "krylov/method.h"

enum {
  D = SPRY_D,
  R = SPRY_R,
  P = SPRY_FIRST_OWN_VECTOR,
  AP,
  CG_VECTORS,
  Z = CG_VECTORS,
  FCG_VECTORS
};

static spry_status start(spry_track *t) {
  SPRY_TRY(SPRY_CLEAR(t->work[P]));
  if (!spry_is_plain(t->system)) return SPRY_OK;
  return SPRY_STEP(t, cg_start, SPRY_RULE_cg_rho, t->system->diagonal, t->work[R]);
}

static spry_status resume(spry_track *t) {
  if (!spry_is_plain(t->system)) return SPRY_OK;
  return SPRY_STEP(t, cg_start, SPRY_RULE_cg_resume, t->system->diagonal, t->work[R]);
}

/* A p is not needed here, so M r can have its place. */
static spry_status turn(spry_track *t) {
  spry_vec *const *v = t->work;
  if (spry_is_plain(t->system))
    return SPRY_STEP(t, cg_direction, SPRY_NO_RULE, t->system->diagonal, v[R], v[P], v[D]);
  SPRY_TRY(spry_precondition(t, SPRY_OP_N, v[R], v[AP]));
  SPRY_TRY(SPRY_STEP(t, dot, SPRY_RULE_cg_rho, v[R], v[AP]));
  return SPRY_STEP(t, cg_direction, SPRY_NO_RULE, NULL, v[AP], v[P], v[D]);
}

static spry_status advance(spry_track *t) {
  return SPRY_STEP(t, cg_residual, spry_is_plain(t->system) ? SPRY_RULE_cg_end : SPRY_RULE_end,
                   t->system->diagonal, t->work[AP], t->work[R], t->system->weights);
}

static spry_status iterate(spry_track *t, int step) {
  (void)step;
  SPRY_TRY(turn(t));
  SPRY_TRY(spry_product_step(t, SPRY_RULE_cg_alpha, t->work[P], t->work[AP], t->work[P]));
  return advance(t);
}

static spry_status iterate_at_once(spry_track *t, int count, bool *has_run) {
  const spry_side side = SPRY_ON_DEVICE;
  spry_mat *A = t->system->A;
  if (!spry_is_plain(t->system) || t->system->weights || spry_is_operator(A) ||
      spry_mat_side(A) != side)
    return SPRY_OK;
  spry_device *device = &spry_mat_context(A)->on[side];
  spry_route route;
  SPRY_TRY(spry_mat_route(SPRY_OP_N, A, side, SPRY_MULTIPLY, 1, &route));
  if (!device->backend->matrix->run_cg || !route.plan || !route.plan->holds_cg) return SPRY_OK;

  SPRY_OPERATION(spry_mat_context(A), "cg_iterations", 0);
  spry_cg_run run = {.iterations = count};
  if (t->system->diagonal)
    SPRY_TRY(spry_vec_access(t->system->diagonal, side, SPRY_READ, (void **)&run.diagonal));
  SPRY_TRY(spry_vec_access(t->work[D], side, SPRY_UPDATE, &run.d));
  SPRY_TRY(spry_vec_access(t->work[R], side, SPRY_UPDATE, &run.r));
  SPRY_TRY(spry_vec_access(t->work[P], side, SPRY_UPDATE, &run.p));
  SPRY_TRY(spry_vec_access(t->work[AP], side, SPRY_UPDATE, &run.ap));
  SPRY_TRY(spry_mirror_access(&t->scalars, side, SPRY_UPDATE, (void **)&run.scalars));
  return device->backend->matrix->run_cg(device, &route.arrays, route.plan, &run, has_run);
}

static spry_status iterate_together(spry_panel *panel) {
  spry_track *const first = panel->tracks, *const end = first + panel->count;
  for (spry_track *t = first; t < end; t++) SPRY_TRY(turn(t));
  SPRY_TRY(spry_mat_multiply_columns(first->system->A, panel->count, panel->blocks[0],
                                     panel->blocks[1]));
  for (spry_track *t = first; t < end; t++) {
    SPRY_TRY(SPRY_STEP(t, dot, SPRY_RULE_cg_alpha, t->work[P], t->work[AP]));
    SPRY_TRY(advance(t));
  }
  return SPRY_OK;
}

static spry_status correction(spry_track *t, spry_vec **d) {
  return spry_owed_correction(t, t->work[P], t->work[AP], d);
}

const spry_method spry_cg_method = {.vectors = CG_VECTORS,
                                    .is_hermitian = true,
                                    .start = start,
                                    .resume = resume,
                                    .iterate = iterate,
                                    .iterate_together = iterate_together,
                                    .iterate_at_once = iterate_at_once,
                                    .correction = correction};

static spry_status start_flexible(spry_track *t) { return SPRY_CLEAR(t->work[P]); }

/* Each iteration begins by measuring r. */
static spry_status resume_flexible(spry_track *t) {
  (void)t;
  return SPRY_OK;
}

static spry_status iterate_flexible(spry_track *t, int step) {
  (void)step;
  spry_vec *const *v = t->work, *z = spry_image(t, v[R], v[Z]);
  SPRY_TRY(spry_precondition(t, SPRY_OP_N, v[R], z));
  SPRY_TRY(SPRY_STEP(t, fcg_dots, SPRY_RULE_fcg_beta, v[R], v[AP], z));
  SPRY_TRY(SPRY_STEP(t, cg_direction, SPRY_NO_RULE, NULL, z, v[P], v[D]));
  SPRY_TRY(spry_product_step(t, SPRY_RULE_cg_alpha, v[P], v[AP], v[P]));
  return SPRY_STEP(t, cg_residual, SPRY_RULE_end, NULL, v[AP], v[R], t->system->weights);
}

static spry_status flexible_correction(spry_track *t, spry_vec **d) {
  return spry_owed_correction(t, t->work[P], t->work[Z], d);
}

const spry_method spry_fcg_method = {.vectors = FCG_VECTORS,
                                     .is_hermitian = true,
                                     .start = start_flexible,
                                     .resume = resume_flexible,
                                     .iterate = iterate_flexible,
                                     .correction = flexible_correction};
