/* Biconjugate gradients, which runs a shadow recurrence with the adjoints of A and M. */
#include "krylov/method.h"

enum {
  D = SPRY_D,
  R = SPRY_R,
  SHADOW = SPRY_FIRST_OWN_VECTOR,
  P,
  SHADOW_P,
  AP,
  SHADOW_AP,
  VECTORS
};

static spry_status start(spry_krylov_state *s) {
  SPRY_TRY(SPRY_CLEAR(s->work[P], s->work[SHADOW_P]));
  return spry_vec_copy(s->work[R], s->work[SHADOW]);
}

static spry_status iterate(spry_krylov_state *s, int step) {
  (void)step;
  spry_vec *const *v = s->work;
  spry_vec *z = spry_image(s, v[R], v[AP]), *shadow_z = spry_image(s, v[SHADOW], v[SHADOW_AP]);
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, v[R], z));
  SPRY_TRY(spry_precondition(s, SPRY_OP_H, v[SHADOW], shadow_z));
  SPRY_TRY(SPRY_STEP(s, dot, SPRY_UPDATE_rho, v[SHADOW], z));
  SPRY_TRY(SPRY_STEP(s, bicg_direction, SPRY_NO_UPDATE, z, shadow_z, v[P], v[SHADOW_P]));
  SPRY_TRY(spry_spmv_step(s, SPRY_UPDATE_alpha, v[P], v[AP], v[SHADOW_P]));
  SPRY_TRY(spry_apply_to(SPRY_OP_H, s->system->A, v[SHADOW_P], v[SHADOW_AP]));
  return SPRY_STEP(s, bicg_advance, SPRY_UPDATE_end, v[P], v[AP], v[SHADOW_AP], v[D], v[R],
                   v[SHADOW]);
}

const spry_method spry_bicg_method = {.vectors = VECTORS,
                                      .survives_breakdown = true,
                                      .uses_adjoint = true,
                                      .start = start,
                                      .iterate = iterate};
