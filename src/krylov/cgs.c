/* Conjugate gradients squared, preconditioned on the right. */
#include "krylov/method.h"

enum { D = SPRY_D, R = SPRY_R, SHADOW = SPRY_FIRST_OWN_VECTOR, P, Q, U, Z, AZ, VECTORS };

static spry_status start(spry_krylov_state *s) {
  spry_vec *const *v = s->work;
  SPRY_TRY(SPRY_CLEAR(v[P], v[Q]));
  SPRY_TRY(spry_vec_copy(v[R], v[SHADOW]));
  return SPRY_STEP(s, dot, SPRY_UPDATE_rho, v[R], v[R]);
}

static spry_status iterate(spry_krylov_state *s, int step) {
  (void)step;
  spry_vec *const *v = s->work, *Mp = spry_image(s, v[P], v[Z]), *Mu = spry_image(s, v[U], v[Z]);
  SPRY_TRY(SPRY_STEP(s, cgs_direction, SPRY_NO_UPDATE, v[R], v[Q], v[U], v[P]));
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, v[P], Mp));
  SPRY_TRY(spry_spmv_step(s, SPRY_UPDATE_alpha, Mp, v[AZ], v[SHADOW]));
  SPRY_TRY(SPRY_STEP(s, cgs_half, SPRY_NO_UPDATE, v[AZ], v[U], v[Q]));
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, v[U], Mu));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->system->A, Mu, v[AZ]));
  return SPRY_STEP(s, advance, SPRY_UPDATE_end_and_rho, Mu, v[AZ], v[SHADOW], v[D], v[R]);
}

const spry_method spry_cgs_method = {
    .vectors = VECTORS, .survives_breakdown = true, .start = start, .iterate = iterate};
