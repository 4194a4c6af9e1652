#pragma once

#include "matrix/matrix.h"

/* The most slots in a row of A's arrays. */
spry_status spry_longest_row_on(spry_mat *A, spry_side side, int32_t *length);
static inline spry_status spry_mat_longest_row(spry_mat *A, int32_t *length) {
  return spry_longest_row_on(A, spry_mat_side(A), length);
}

/* The Euclidean norm of each row of op(A), in a vector of A's type. For a row that lies in several
 * blocks of a distributed matrix, it is the sum of their norms. */
spry_status spry_row_lengths(spry_op op, spry_mat *A, spry_vec *norms);

spry_status spry_stored_diagonal(spry_mat *A, spry_vec *diagonal);

/* The sum of magnitudes, in an f64 vector. */
spry_row_reduction spry_row_magnitudes;
