#include "precond/precond.h"

static spry_status analyse(spry_precond *M) {
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "precond=%s is not written yet", M->name);
}

const spry_precond_kind spry_chebyshev_precond = {.analyse = analyse};
