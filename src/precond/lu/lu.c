#include "precond/lu/lu.h"
#include "precond/precond.h"

spry_status spry_estimate_lu(spry_mat *A, double most_seconds, double *seconds) {
  (void)A, (void)most_seconds;
  *seconds = HUGE_VAL;
  return SPRY_OK;
}

static spry_status analyse(spry_precond *M) {
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "precond=%s is not in this build", M->name);
}

const spry_precond_kind spry_lu_precond = {.analyse = analyse};
