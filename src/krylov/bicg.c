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

static spry_status start(spry_track *t) {
  SPRY_TRY(SPRY_CLEAR(t->work[P], t->work[SHADOW_P]));
  return spry_vec_copy(t->work[R], t->work[SHADOW]);
}

static spry_status iterate(spry_track *t, int step) {
  (void)step;
  spry_vec *const *v = t->work;
  spry_vec *z = spry_image(t, v[R], v[AP]), *shadow_z = spry_image(t, v[SHADOW], v[SHADOW_AP]);
  SPRY_TRY(spry_precondition(t, SPRY_OP_N, v[R], z));
  SPRY_TRY(spry_precondition(t, SPRY_OP_H, v[SHADOW], shadow_z));
  SPRY_TRY(SPRY_STEP(t, dot, SPRY_RULE_rho, v[SHADOW], z));
  SPRY_TRY(SPRY_STEP(t, bicg_direction, SPRY_NO_RULE, z, shadow_z, v[P], v[SHADOW_P]));
  SPRY_TRY(spry_product_step(t, SPRY_RULE_alpha, v[P], v[AP], v[SHADOW_P]));
  SPRY_TRY(spry_product_of(SPRY_OP_H, t->system->A, v[SHADOW_P], v[SHADOW_AP]));
  return SPRY_STEP(t, bicg_advance, SPRY_RULE_end, v[P], v[AP], v[SHADOW_AP], v[D], v[R],
                   v[SHADOW]);
}

const spry_method spry_bicg_method = {.vectors = VECTORS,
                                      .survives_breakdown = true,
                                      .uses_adjoint = true,
                                      .start = start,
                                      .iterate = iterate};
