#ifndef SPRY_ALGEBRA_ROWS_H
#define SPRY_ALGEBRA_ROWS_H

#include "matrix/matrix.h"

/* The most places in a row of A's arrays. */
spry_status spry_mat_longest_row(spry_mat *A, int32_t *length);

#endif
