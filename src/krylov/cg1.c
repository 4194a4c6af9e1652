/* Conjugate gradients with one reduction per iteration, after Chronopoulos and Gear. A p has a
 * recurrence of its own, which costs more traffic in memory and saves a wait on all ranks. */
#include "krylov/method.h"

enum { D = SPRY_D, R = SPRY_R, P = SPRY_FIRST_OWN_VECTOR, AP, Z, AZ, VECTORS };

static spry_status measure(spry_krylov_state *s, spry_scalar_update update) {
  spry_vec *const *v = s->work, *z = spry_image(s, v[R], v[Z]);
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, v[R], z));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->system->A, z, v[AZ]));
  return SPRY_STEP(s, cg1_dots, update, v[R], z, v[AZ], s->system->weights);
}

static spry_status resume(spry_krylov_state *s) { return measure(s, SPRY_UPDATE_cg1_beta); }

static spry_status start(spry_krylov_state *s) {
  SPRY_TRY(SPRY_CLEAR(s->work[P], s->work[AP]));
  return resume(s);
}

static spry_status iterate(spry_krylov_state *s, int step) {
  (void)step;
  spry_vec *const *v = s->work, *z = spry_image(s, v[R], v[Z]);
  SPRY_TRY(SPRY_STEP(s, cg1_advance, SPRY_NO_UPDATE, z, v[AZ], v[P], v[AP], v[D], v[R]));
  return measure(s, SPRY_UPDATE_cg1_end);
}

const spry_method spry_cg1_method = {
    .vectors = VECTORS, .is_hermitian = true, .start = start, .resume = resume, .iterate = iterate};
