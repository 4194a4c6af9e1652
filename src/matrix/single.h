/* Copies in single precision, and casts of vectors between the two precisions. */
#pragma once

#include "matrix/matrix.h"

/* Gives `copy` A's values, and makes it first if it is NULL. A has entries, and may be distributed,
 * though no other rank takes part. A value that is not finite once rounded is SPRY_ERR_LIMIT. */
spry_status spry_round_matrix(spry_mat *A, spry_mat **copy);

/* A stored original need not keep its pattern, which it can take back from that copy. */
void spry_shed_pattern(spry_mat *A);
spry_status spry_copy_pattern(spry_mat *A, spry_mat *copy);

/* y = alpha x for two types, or with `kept`, which gets the y from before, y += alpha x. It rounds
 * only the result. */
spry_status spry_cast_vector(double alpha, spry_vec *x, spry_vec *y, spry_vec *kept);

/* y[i] = x[order[i]] for two types, where a NULL order changes nothing. An exponent is one that
 * spry_find_exponent has left, and y is then multiplied by 2 to the power of `sign` times it. */
spry_status spry_cast_in_order(spry_vec *x, spry_vec *order, spry_vec *exponent, int sign,
                               spry_vec *y);

/* Finds that of x's largest element, in a vector of one i32, and does not wait for it. */
spry_status spry_find_exponent(spry_vec *x, spry_vec *exponent);
