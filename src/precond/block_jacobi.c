#include "precond/precond.h"

static spry_status analyse(spry_precond *M) {
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "precond=%s is not written yet", M->name);
}

const spry_precond_kind spry_block_jacobi_precond = {.analyse = analyse};
