/* MINRES, for Hermitian matrices that need not be definite. The preconditioner must be positive
 * definite. Each of q, M q and w has two vectors, which swap roles at every step. */
#include "krylov/method.h"

enum { D = SPRY_D, R = SPRY_R, Q = SPRY_FIRST_OWN_VECTOR, Z = Q + 2, W = Z + 2, VECTORS = W + 2 };

static spry_needs needs(const spry_options *options) {
  (void)options;
  return (spry_needs){.period = 2, .vectors = VECTORS};
}

/* Preconditions one of the two q, and measures it. */
static spry_status measure(spry_krylov_state *s, int which, spry_scalar_update update) {
  spry_vec *q = s->work[Q + which], *z = spry_image(s, q, s->work[Z + which]);
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, q, z));
  return SPRY_STEP(s, dot, update, q, z);
}

static spry_status start(spry_krylov_state *s) {
  spry_vec *const *v = s->work;
  SPRY_TRY(SPRY_CLEAR(v[Q + 1], v[W], v[W + 1]));
  SPRY_TRY(spry_vec_copy(v[R], v[Q]));
  return measure(s, 0, SPRY_UPDATE_minres_start);
}

static spry_status iterate(spry_krylov_state *s, int step) {
  const int other = 1 - step;
  spry_vec *const *v = s->work, *z = spry_image(s, v[Q + step], v[Z + step]), *Az = v[Z + other];
  SPRY_TRY(spry_spmv_step(s, SPRY_UPDATE_minres_alpha, z, Az, z));
  SPRY_TRY(SPRY_STEP(s, minres_lanczos, SPRY_NO_UPDATE, Az, v[Q + step], v[Q + other]));
  SPRY_TRY(measure(s, other, SPRY_UPDATE_minres_rotate));
  return SPRY_STEP(s, minres_advance, SPRY_UPDATE_end, z, v[Q + other], v[W + other], v[W + step],
                   v[D], v[R], s->system->weights);
}

const spry_method spry_minres_method = {
    .needs = needs, .is_hermitian = true, .is_definite = true, .start = start, .iterate = iterate};
