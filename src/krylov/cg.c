/* Conjugate gradients, for Hermitian definite matrices: three passes over memory an iteration, if
 * the preconditioner is diagonal. Flexible CG makes each direction conjugate to the last by an
 * explicit dot product, so its preconditioner may vary. */
#include "context/profile.h"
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

static spry_status start(spry_krylov_state *s) {
  SPRY_TRY(SPRY_CLEAR(s->work[P]));
  if (!spry_is_plain(s->system)) return SPRY_OK;
  return SPRY_STEP(s, cg_start, SPRY_UPDATE_cg_rho, s->system->diagonal, s->work[R]);
}

static spry_status resume(spry_krylov_state *s) {
  if (!spry_is_plain(s->system)) return SPRY_OK;
  return SPRY_STEP(s, cg_start, SPRY_UPDATE_cg_resume, s->system->diagonal, s->work[R]);
}

/* A p is not needed here, so M r can have its place. */
static spry_status update_direction(spry_krylov_state *s) {
  spry_vec *const *v = s->work;
  if (spry_is_plain(s->system))
    return SPRY_STEP(s, cg_direction, SPRY_NO_UPDATE, s->system->diagonal, v[R], v[P], v[D]);
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, v[R], v[AP]));
  SPRY_TRY(SPRY_STEP(s, dot, SPRY_UPDATE_cg_rho, v[R], v[AP]));
  return SPRY_STEP(s, cg_direction, SPRY_NO_UPDATE, NULL, v[AP], v[P], v[D]);
}

static spry_status advance(spry_krylov_state *s) {
  return SPRY_STEP(s, cg_residual, spry_is_plain(s->system) ? SPRY_UPDATE_cg_end : SPRY_UPDATE_end,
                   s->system->diagonal, s->work[AP], s->work[R], s->system->weights);
}

static spry_status iterate(spry_krylov_state *s, int step) {
  (void)step;
  SPRY_TRY(update_direction(s));
  SPRY_TRY(spry_spmv_step(s, SPRY_UPDATE_cg_alpha, s->work[P], s->work[AP], s->work[P]));
  return advance(s);
}

static spry_status iterate_at_once(spry_krylov_state *s, int count, bool *has_run) {
  const spry_side side = SPRY_ON_DEVICE;
  spry_mat *A = s->system->A;
  if (!spry_is_plain(s->system) || s->system->weights || !spry_is_stored(A) ||
      spry_mat_side(A) != side)
    return SPRY_OK;
  spry_device *device = &spry_mat_context(A)->on[side];
  spry_route route;
  SPRY_TRY(spry_mat_route(SPRY_OP_N, A, side, SPRY_MULTIPLY, 1, &route));
  if (!route.plan || !route.plan->holds_cg) return SPRY_OK;

  SPRY_OPERATION(spry_mat_context(A), "cg_iterations", 0);
  spry_cg_args run = {route.arrays, route.plan, .iterations = count};
  if (s->system->diagonal)
    SPRY_TRY(spry_vec_access(s->system->diagonal, side, SPRY_READ, &run.diagonal));
  SPRY_TRY(spry_vec_access(s->work[D], side, SPRY_UPDATE, &run.d));
  SPRY_TRY(spry_vec_access(s->work[R], side, SPRY_UPDATE, &run.r));
  SPRY_TRY(spry_vec_access(s->work[P], side, SPRY_UPDATE, &run.p));
  SPRY_TRY(spry_vec_access(s->work[AP], side, SPRY_UPDATE, &run.ap));
  SPRY_TRY(spry_mirror_access(&s->scalars, side, SPRY_UPDATE, (void **)&run.scalars));
  const spry_status status = device->backend->kernels.cg(device, &run);
  *has_run = status == SPRY_OK;
  return status == SPRY_ERR_MEMORY ? SPRY_OK : status;
}

static spry_status iterate_block(spry_krylov_block *block) {
  spry_krylov_state *const first = block->states, *const end = first + block->count;
  for (spry_krylov_state *s = first; s < end; s++) SPRY_TRY(update_direction(s));
  SPRY_TRY(spry_mat_multiply_columns(first->system->A, block->count, block->blocks[0],
                                     block->blocks[1]));
  for (spry_krylov_state *s = first; s < end; s++) {
    SPRY_TRY(SPRY_STEP(s, dot, SPRY_UPDATE_cg_alpha, s->work[P], s->work[AP]));
    SPRY_TRY(advance(s));
  }
  return SPRY_OK;
}

static spry_status correction(spry_krylov_state *s, spry_vec **d) {
  return spry_owed_correction(s, s->work[P], s->work[AP], d);
}

const spry_method spry_cg_method = {.vectors = CG_VECTORS,
                                    .is_hermitian = true,
                                    .start = start,
                                    .resume = resume,
                                    .iterate = iterate,
                                    .iterate_block = iterate_block,
                                    .iterate_at_once = iterate_at_once,
                                    .correction = correction};

static spry_status start_flexible(spry_krylov_state *s) { return SPRY_CLEAR(s->work[P]); }

/* Each iteration begins by measuring r. */
static spry_status resume_flexible(spry_krylov_state *s) {
  (void)s;
  return SPRY_OK;
}

static spry_status iterate_flexible(spry_krylov_state *s, int step) {
  (void)step;
  spry_vec *const *v = s->work, *z = spry_image(s, v[R], v[Z]);
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, v[R], z));
  SPRY_TRY(SPRY_STEP(s, fcg_dots, SPRY_UPDATE_fcg_beta, v[R], v[AP], z));
  SPRY_TRY(SPRY_STEP(s, cg_direction, SPRY_NO_UPDATE, NULL, z, v[P], v[D]));
  SPRY_TRY(spry_spmv_step(s, SPRY_UPDATE_cg_alpha, v[P], v[AP], v[P]));
  return SPRY_STEP(s, cg_residual, SPRY_UPDATE_end, NULL, v[AP], v[R], s->system->weights);
}

static spry_status flexible_correction(spry_krylov_state *s, spry_vec **d) {
  return spry_owed_correction(s, s->work[P], s->work[Z], d);
}

const spry_method spry_fcg_method = {.vectors = FCG_VECTORS,
                                     .is_flexible = true,
                                     .is_hermitian = true,
                                     .start = start_flexible,
                                     .resume = resume_flexible,
                                     .iterate = iterate_flexible,
                                     .correction = flexible_correction};
