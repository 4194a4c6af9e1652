/* Conjugate gradients, for Hermitian definite matrices: three passes over memory an iteration. */
#include "krylov/solver.h"

enum { R = SPRY_R, D = SPRY_D, P = SPRY_FIRST_OWN_VECTOR, AP, WORK_VECTORS };

static spry_status start(spry_solver *s) {
  spry_vec *const *v = s->work, *M = spry_precond_of(s->M)->inverse_diagonal;
  return SPRY_STEP(s, cg_start, SPRY_RULE_start, M, v[R], v[P], v[D]);
}

static spry_status iterate(spry_solver *s) {
  spry_vec *const *v = s->work, *M = spry_precond_of(s->M)->inverse_diagonal;
  SPRY_TRY(SPRY_STEP(s, cg_direction, SPRY_NO_RULE, M, v[R], v[P], v[D]));
  SPRY_TRY(spry_product_step(s, SPRY_RULE_alpha, v[P], v[AP], v[P]));
  return SPRY_STEP(s, cg_residual, SPRY_RULE_cg_beta, M, v[AP], v[R]);
}

static spry_vec *direction(const spry_solver *s) { return s->work[P]; }

const spry_method spry_cg_method = {WORK_VECTORS, false, start, iterate, direction};
