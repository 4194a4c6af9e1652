/* Conjugate gradients squared, preconditioned on the right. */
#include "krylov/method.h"

enum { D = SPRY_D, R = SPRY_R, SHADOW = SPRY_FIRST_OWN_VECTOR, P, Q, U, Z, AZ, VECTORS };

static spry_status start(spry_track *t) {
  spry_vec *const *v = t->work;
  SPRY_TRY(SPRY_CLEAR(v[P], v[Q]));
  SPRY_TRY(spry_vec_copy(v[R], v[SHADOW]));
  return SPRY_STEP(t, dot, SPRY_RULE_rho, v[R], v[R]);
}

static spry_status iterate(spry_track *t, int step) {
  (void)step;
  spry_vec *const *v = t->work, *Mp = spry_image(t, v[P], v[Z]), *Mu = spry_image(t, v[U], v[Z]);
  SPRY_TRY(SPRY_STEP(t, cgs_direction, SPRY_NO_RULE, v[R], v[Q], v[U], v[P]));
  SPRY_TRY(spry_precondition(t, SPRY_OP_N, v[P], Mp));
  SPRY_TRY(spry_product_step(t, SPRY_RULE_alpha, Mp, v[AZ], v[SHADOW]));
  SPRY_TRY(SPRY_STEP(t, cgs_half, SPRY_NO_RULE, v[AZ], v[U], v[Q]));
  SPRY_TRY(spry_precondition(t, SPRY_OP_N, v[U], Mu));
  SPRY_TRY(spry_product_of(SPRY_OP_N, t->system->A, Mu, v[AZ]));
  return SPRY_STEP(t, advance, SPRY_RULE_end_and_rho, Mu, v[AZ], v[SHADOW], v[D], v[R]);
}

const spry_method spry_cgs_method = {
    .vectors = VECTORS, .survives_breakdown = true, .start = start, .iterate = iterate};
