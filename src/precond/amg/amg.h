/* What solvers ask about multigrid. */
#ifndef SPRY_PRECOND_AMG_AMG_H
#define SPRY_PRECOND_AMG_AMG_H

#include "matrix/matrix.h"

/* Whether a hierarchy is likely to repay its set-up. It is collective. */
spry_status spry_suits_amg(spry_mat *A, bool *suits);

#endif
