/* What solvers ask about multigrid. */
#pragma once

#include "matrix/matrix.h"

/* Whether a hierarchy is likely to repay its set-up. It is collective. */
spry_status spry_suits_amg(spry_mat *A, bool *suits);
