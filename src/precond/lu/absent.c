/* What stands in for precond=lu in a build without SuperLU. */
#include "precond/lu/lu.h"
#include "precond/precond.h"

spry_status spry_estimate_lu(spry_mat *A, double most_seconds, double *seconds) {
  (void)A, (void)most_seconds;
  *seconds = HUGE_VAL;
  return SPRY_OK;
}

static spry_status refuse(spry_precond *M) {
  return SPRY_FAIL(SPRY_ERR_ARGUMENT,
                   "precond=%s needs SuperLU, and this Spry was built without it; install it "
                   "(libsuperlu-dev) and configure again",
                   M->name);
}

const spry_precond_kind spry_lu_precond = {.analyse = refuse};
