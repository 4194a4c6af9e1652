/* LSQR, for a matrix of any shape: it makes |r - A M y| least, and M y is the correction. */
#include "krylov/method.h"

/* AV and AU are free between iterations, when the tests of the gradient borrow them. */
enum { D = SPRY_D, U = SPRY_R, AV = SPRY_FIRST_OWN_VECTOR, AU, V, W, G, Z, VECTORS };

/* The next v, from M^H A^H u. */
static spry_status cross_back(spry_track *t, spry_rule rule) {
  spry_vec *const *v = t->work, *z = spry_image(t, v[AU], v[Z]);
  SPRY_TRY(spry_product_of(SPRY_OP_H, t->system->A, v[U], v[AU]));
  SPRY_TRY(spry_precondition(t, SPRY_OP_H, v[AU], z));
  return SPRY_STEP(t, lsqr_cross, rule, z, v[V]);
}

static spry_status start(spry_track *t) {
  spry_vec *const *v = t->work;
  SPRY_TRY(SPRY_CLEAR(v[V]));
  SPRY_TRY(SPRY_STEP(t, dot, SPRY_RULE_lsqr_beta, v[U], v[U]));
  SPRY_TRY(cross_back(t, SPRY_RULE_lsqr_start));
  SPRY_TRY(spry_vec_copy(v[AU], v[G]));
  return SPRY_STEP(t, scaled_copy, SPRY_NO_RULE, v[V], v[W]);
}

static spry_status iterate(spry_track *t, int step) {
  (void)step;
  spry_vec *const *v = t->work, *z = spry_image(t, v[V], v[Z]);
  SPRY_TRY(spry_precondition(t, SPRY_OP_N, v[V], z));
  SPRY_TRY(spry_product_of(SPRY_OP_N, t->system->A, z, v[AV]));
  SPRY_TRY(SPRY_STEP(t, lsqr_cross, SPRY_RULE_lsqr_beta, v[AV], v[U]));
  SPRY_TRY(cross_back(t, SPRY_RULE_lsqr_rotate));
  return SPRY_STEP(t, lsqr_advance, SPRY_RULE_lsqr_end, v[V], v[AU], v[W], v[D], v[G],
                   t->system->weights);
}

static spry_status correction(spry_track *t, spry_vec **d) {
  return spry_preconditioned_correction(t, t->work[Z], d);
}

const spry_method spry_lsqr_method = {.vectors = VECTORS,
                                      .uses_adjoint = true,
                                      .start = start,
                                      .iterate = iterate,
                                      .correction = correction};
