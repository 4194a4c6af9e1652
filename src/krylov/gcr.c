/* Restarted generalised conjugate residuals. It keeps directions Z whose images A Z are
 * orthonormal, so its preconditioner may vary, and d is up to date at every step. */
#include "krylov/method.h"

static spry_needs needs(const spry_options *options) {
  const int64_t m = options->restart;
  return (spry_needs){(int32_t)m, SPRY_FIRST_OWN_VECTOR + 2 * m, m};
}

static spry_status iterate(spry_track *t, int j) {
  spry_vec *const *Z = t->work + SPRY_FIRST_OWN_VECTOR, *const *AZ = Z + t->system->period;
  spry_vec *r = t->work[SPRY_R];
  SPRY_TRY(spry_precondition(t, SPRY_OP_N, r, Z[j]));
  SPRY_TRY(spry_product_of(SPRY_OP_N, t->system->A, Z[j], AZ[j]));
  if (j > 0) {
    SPRY_TRY(SPRY_BASIS_STEP(t, PROJECT, SPRY_NO_RULE, AZ, j, {AZ[j]}));
    SPRY_TRY(SPRY_BASIS_STEP(t, SUBTRACT, SPRY_NO_RULE, AZ, j, {AZ[j]}));
    SPRY_TRY(SPRY_BASIS_STEP(t, SUBTRACT, SPRY_NO_RULE, Z, j, {Z[j]}));
  }
  SPRY_TRY(SPRY_STEP(t, project, SPRY_RULE_gcr_alpha, r, AZ[j]));
  return SPRY_STEP(t, gcr_advance, SPRY_RULE_end, Z[j], AZ[j], t->work[SPRY_D], r);
}

const spry_method spry_gcr_method = {.needs = needs,
                                     .options = "restart",
                                     .restarts = true,
                                     .survives_breakdown = true,
                                     .iterate = iterate};
