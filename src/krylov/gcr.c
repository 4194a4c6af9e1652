/* Restarted generalised conjugate residuals. It keeps directions Z whose images A Z are
 * orthonormal, so its preconditioner may vary, and d is up to date at every step. */
#include "krylov/method.h"

static spry_needs needs(const spry_options *options) {
  const int64_t m = options->restart;
  return (spry_needs){(int32_t)m, SPRY_FIRST_OWN_VECTOR + 2 * m, m};
}

static spry_status iterate(spry_krylov_state *s, int j) {
  spry_vec *const *Z = s->work + SPRY_FIRST_OWN_VECTOR, *const *AZ = Z + s->system->period;
  spry_vec *r = s->work[SPRY_R];
  SPRY_TRY(spry_precondition(s, SPRY_OP_N, r, Z[j]));
  SPRY_TRY(spry_apply_to(SPRY_OP_N, s->system->A, Z[j], AZ[j]));
  if (j > 0) {
    SPRY_TRY(SPRY_BASIS_STEP(s, MULTI_DOT, SPRY_NO_UPDATE, AZ, j, {AZ[j]}));
    SPRY_TRY(SPRY_BASIS_STEP(s, SUBTRACT, SPRY_NO_UPDATE, AZ, j, {AZ[j]}));
    SPRY_TRY(SPRY_BASIS_STEP(s, SUBTRACT, SPRY_NO_UPDATE, Z, j, {Z[j]}));
  }
  SPRY_TRY(SPRY_STEP(s, dot_and_norm, SPRY_UPDATE_gcr_alpha, r, AZ[j]));
  return SPRY_STEP(s, gcr_advance, SPRY_UPDATE_end, Z[j], AZ[j], s->work[SPRY_D], r);
}

const spry_method spry_gcr_method = {.needs = needs,
                                     .options = "restart",
                                     .restarts = true,
                                     .is_flexible = true,
                                     .survives_breakdown = true,
                                     .iterate = iterate};
