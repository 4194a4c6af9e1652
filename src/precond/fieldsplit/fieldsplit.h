#pragma once

#include "matrix/matrix.h"

/* Collective. Whether A is a saddle-point matrix, by its fields or by a zero diagonal block. */
spry_status spry_suits_fieldsplit(spry_mat *A, bool *suits);
