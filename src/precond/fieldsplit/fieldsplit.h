#pragma once

#include "matrix/matrix.h"

/* Collective. Whether A has several fields or, if none are set, is a saddle-point matrix with a
 * zero diagonal block. */
spry_status spry_suits_fieldsplit(spry_mat *A, bool *suits);
