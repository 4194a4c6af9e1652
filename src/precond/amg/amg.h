/* What solvers ask about multigrid. */
#pragma once

#include "matrix/matrix.h"

/* Collective. Whether A is of a kind that multigrid can take, and if so asked, whether a hierarchy
 * is also likely to repay its set-up. */
spry_status spry_suits_amg(spry_mat *A, bool must_pay, bool *suits);
