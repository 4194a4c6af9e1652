/* The algebra that a distributed matrix has. Each is the namesake of a public call, within a scope.
 */
#ifndef SPRY_DISTRIBUTED_ALGEBRA_H
#define SPRY_DISTRIBUTED_ALGEBRA_H

#include "distributed/matrix.h"

spry_status spry_parts_scale(spry_scalar alpha, spry_mat *A);
spry_status spry_parts_scale_rows(spry_op op, spry_vec *d, spry_mat *A); /* those of op(A) */
spry_status spry_parts_diagonal(spry_mat *A, spry_vec *diagonal);
spry_status spry_parts_row_sums(spry_op op, spry_mat *A, spry_vec *sums);
spry_status spry_parts_norm(spry_mat *A, spry_norm_kind kind, double *norm);

/* Finds a number for each row of op(A), for a local A. */
typedef spry_status spry_row_reduction(spry_op op, spry_mat *A, spry_vec *results);

/* Adds up that number over the blocks in which each row lies. */
spry_status spry_parts_reduce_rows(spry_row_reduction *reduce, spry_op op, spry_mat *A,
                                   spry_vec *sums);

/* reduce_rows.c: the sum of magnitudes, in an f64 vector. */
spry_row_reduction spry_row_magnitudes;

#endif
