#pragma once

#include "matrix/matrix.h"

/* Collective. y = op(T)^-1 x, where A's rows lie on the ranks in contiguous blocks. The three
 * vectors are distinct. */
spry_status spry_solve_in_turn(spry_op op, spry_mat *A, const spry_triangle *T, spry_vec *x,
                               spry_vec *spare, spry_vec *y);
