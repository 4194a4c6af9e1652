#include "precond/fieldsplit/fieldsplit.h"
#include "precond/precond.h"

spry_status spry_suits_fieldsplit(spry_mat *A, bool *suits) {
  (void)A;
  *suits = false;
  return SPRY_OK;
}

static spry_status analyse(spry_precond *M) {
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "precond=%s is not in this build", M->name);
}

const spry_precond_kind spry_fieldsplit_precond = {.analyse = analyse};
