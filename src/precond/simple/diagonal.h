/* What Jacobi shares with the preconditioners that build on it. */
#pragma once

#include "precond/precond.h"

/* The inverse of the diagonal of M's matrix. A zero is an error that names its row, unless the
 * options take it for 1. */
spry_status spry_invert_diagonal(const spry_precond *M, spry_vec *inverse);
