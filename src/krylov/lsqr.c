/* LSQR, for a matrix of any shape: it minimises |r - A M y|, and M y is the correction. */
#include "krylov/method.h"

/* AV and AU are free between iterations, when the tests of the gradient borrow them. */
enum { D = SPRY_D, U = SPRY_R, AV = SPRY_FIRST_OWN_VECTOR, AU, V, W, G, Z, VECTORS };

/* The next v, from M^H A^H u. */
static spry_status cross_back(spry_krylov_state *s, spry_scalar_update update) {
  spry_vec *const *v = s->work, *z = spry_image(s, v[AU], v[Z]);
  SPRY_TRY(spry_apply_to(SPRY_OP_H, s->system->A, v[U], v[AU]));
  SPRY_TRY(spry_precondition(s, SPRY_OP_H, v[AU], z));
  return SPRY_STEP(s, lsqr_cross, update, z, v[V]);
}

static spry_status start(spry_krylov_state *s) {
  spry_vec *const *v = s->work;
  SPRY_TRY(SPRY_CLEAR(v[V]));
  SPRY_TRY(SPRY_STEP(s, dot, SPRY_UPDATE_lsqr_beta, v[U], v[U]));
  SPRY_TRY(cross_back(s, SPRY_UPDATE_lsqr_start));
  SPRY_TRY(spry_vec_copy(v[AU], v[G]));
  return SPRY_STEP(s, scaled_copy, SPRY_NO_UPDATE, v[V], v[W]);
}

static spry_status iterate(spry_krylov_state *s, int step) {
  (void)step;
  spry_vec *const *v = s->work, *z = spry_image(s, v[V], v[Z]);
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, v[V], z));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->system->A, z, v[AV]));
  SPRY_TRY(SPRY_STEP(s, lsqr_cross, SPRY_UPDATE_lsqr_beta, v[AV], v[U]));
  SPRY_TRY(cross_back(s, SPRY_UPDATE_lsqr_rotate));
  return SPRY_STEP(s, lsqr_advance, SPRY_UPDATE_lsqr_end, v[V], v[AU], v[W], v[D], v[G],
                   s->system->weights);
}

static spry_status correction(spry_krylov_state *s, spry_vec **d) {
  return spry_preconditioned_correction(s, s->work[Z], d);
}

const spry_method spry_lsqr_method = {.vectors = VECTORS,
                                      .uses_adjoint = true,
                                      .start = start,
                                      .iterate = iterate,
                                      .correction = correction};
