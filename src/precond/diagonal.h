/* What Jacobi shares with the preconditioners that build on it. */
#ifndef SPRY_PRECOND_DIAGONAL_H
#define SPRY_PRECOND_DIAGONAL_H

#include "precond/precond.h"

/* The inverse of the diagonal of M's matrix. A zero is an error that names its row, unless the
 * options take it for 1. */
spry_status spry_invert_diagonal(const spry_precond *M, spry_vec *inverse);

/* y = op(diag(diagonal)) x, where y may be x. */
spry_status spry_scale_by(spry_op op, spry_vec *diagonal, spry_vec *x, spry_vec *y);

/* y = diag(diagonal)^-1 x, likewise. */
spry_status spry_divide_by(spry_vec *diagonal, spry_vec *x, spry_vec *y);

#endif
