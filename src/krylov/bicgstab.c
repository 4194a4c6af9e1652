/* BiCGStab, preconditioned on the right so that its residual is that of the system itself. */
#include "krylov/solver.h"

enum { R = SPRY_R, D = SPRY_D, SHADOW = SPRY_FIRST_OWN_VECTOR, P, AP, AR, MP, MR, WORK_VECTORS };

static spry_status start(spry_solver *s) {
  spry_vec *const *v = s->work;
  return SPRY_STEP(s, bicgstab_start, SPRY_RULE_start, v[R], v[SHADOW], v[P], v[AP], v[D]);
}

static spry_vec *direction(const spry_solver *s) {
  return s->work[spry_precond_of(s->M)->inverse_diagonal ? MP : P];
}

/* Without a preconditioner, M p and M r are p and r themselves. */
static spry_status iterate(spry_solver *s) {
  spry_vec *const *v = s->work, *M = spry_precond_of(s->M)->inverse_diagonal;
  spry_vec *Mp = direction(s), *Mr = v[M ? MR : R];
  SPRY_TRY(SPRY_STEP(s, bicgstab_direction, SPRY_NO_RULE, M, v[R], v[AP], v[P], M ? Mp : NULL));
  SPRY_TRY(spry_product_step(s, SPRY_RULE_alpha, Mp, v[AP], v[SHADOW]));
  SPRY_TRY(SPRY_STEP(s, bicgstab_half, SPRY_RULE_bicgstab_half, M, v[AP], v[R], M ? Mr : NULL));
  SPRY_TRY(spry_product_step(s, SPRY_RULE_bicgstab_omega, Mr, v[AR], v[R]));
  return SPRY_STEP(s, bicgstab_full, SPRY_RULE_bicgstab_beta, Mp, Mr, v[AR], v[SHADOW], v[R], v[D]);
}

const spry_method spry_bicgstab_method = {WORK_VECTORS, true, start, iterate, direction};
