/* Conjugate gradients with one sum an iteration, after Chronopoulos and Gear. A p has a recurrence
 * of its own, which costs more traffic in memory and saves a wait on all ranks. */
#include "krylov/method.h"

enum { D = SPRY_D, R = SPRY_R, P = SPRY_FIRST_OWN_VECTOR, AP, Z, AZ, VECTORS };

static spry_status measure(spry_track *t, spry_rule rule) {
  spry_vec *const *v = t->work, *z = spry_image(t, v[R], v[Z]);
  SPRY_TRY(spry_precondition(t, SPRY_OP_N, v[R], z));
  SPRY_TRY(spry_product_of(SPRY_OP_N, t->system->A, z, v[AZ]));
  return SPRY_STEP(t, cg1_dots, rule, v[R], z, v[AZ], t->system->weights);
}

static spry_status resume(spry_track *t) { return measure(t, SPRY_RULE_cg1_turn); }

static spry_status start(spry_track *t) {
  SPRY_TRY(SPRY_CLEAR(t->work[P], t->work[AP]));
  return resume(t);
}

static spry_status iterate(spry_track *t, int step) {
  (void)step;
  spry_vec *const *v = t->work, *z = spry_image(t, v[R], v[Z]);
  SPRY_TRY(SPRY_STEP(t, cg1_advance, SPRY_NO_RULE, z, v[AZ], v[P], v[AP], v[D], v[R]));
  return measure(t, SPRY_RULE_cg1_end);
}

const spry_method spry_cg1_method = {
    .vectors = VECTORS, .is_hermitian = true, .start = start, .resume = resume, .iterate = iterate};
