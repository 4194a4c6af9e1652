/* BiCGStab, preconditioned on the right so that its residual is that of the system itself. */
#include "krylov/method.h"

enum { D = SPRY_D, R = SPRY_R, SHADOW = SPRY_FIRST_OWN_VECTOR, P, AP, AR, MP, MR, VECTORS };

static spry_status start(spry_krylov_state *s) {
  spry_vec *const *v = s->work;
  SPRY_TRY(SPRY_CLEAR(v[P], v[AP]));
  SPRY_TRY(spry_vec_copy(v[R], v[SHADOW]));
  return SPRY_STEP(s, dot, SPRY_UPDATE_rho, v[R], v[R]);
}

/* A diagonal preconditioner is applied by the fused kernel that computes its argument. */
static spry_status iterate(spry_krylov_state *s, int step) {
  (void)step;
  spry_vec *const *v = s->work, *M = s->system->diagonal;
  spry_vec *Mp = spry_image(s, v[P], v[MP]), *Mr = spry_image(s, v[R], v[MR]);
  SPRY_TRY(SPRY_STEP(s, bicgstab_direction, SPRY_NO_UPDATE, M, v[R], v[AP], v[P], M ? Mp : NULL));
  if (!M) SPRY_TRY(spry_precondition(s, SPRY_OP_N, v[P], Mp));
  SPRY_TRY(spry_spmv_step(s, SPRY_UPDATE_alpha, Mp, v[AP], v[SHADOW]));
  SPRY_TRY(SPRY_STEP(s, bicgstab_half, SPRY_UPDATE_bicgstab_half, M, v[AP], v[R], M ? Mr : NULL));
  if (!M) SPRY_TRY(spry_precondition(s, SPRY_OP_N, v[R], Mr));
  SPRY_TRY(spry_spmv_step(s, SPRY_UPDATE_bicgstab_omega, Mr, v[AR], v[R]));
  return SPRY_STEP(s, bicgstab_full, SPRY_UPDATE_bicgstab_end, Mp, Mr, v[AR], v[SHADOW], v[R],
                   v[D]);
}

static spry_status correction(spry_krylov_state *s, spry_vec **d) {
  return spry_owed_correction(s, spry_image(s, s->work[P], s->work[MP]), s->work[AR], d);
}

const spry_method spry_bicgstab_method = {.vectors = VECTORS,
                                          .survives_breakdown = true,
                                          .is_flexible = true,
                                          .start = start,
                                          .iterate = iterate,
                                          .correction = correction};
