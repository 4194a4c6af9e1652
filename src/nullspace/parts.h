/* What the files of a null space share. All calls are collective. */
#pragma once

#include "nullspace/nullspace.h"

/* The defect of a vector that is null but for the rounding of A's type. */
static inline double spry_rounding_in(const spry_mat *A) {
  return 32 * spry_epsilon_of(A->shape.type);
}

/* nullspace.c */

/* |op(A) z| over what it is with z's elements scrambled, for a z from all of the projector. */
spry_status spry_find_defect(spry_op op, spry_mat *A, const spry_projector *p, double *defect);

/* An error, unless A nearly annihilates what the user has declared. */
spry_status spry_check_declared(spry_mat *A, spry_nullspace *null);

/* `length` is the share of the last vector that the others leave. */
spry_status spry_orthonormalise_last(spry_comm *comm, int count, spry_vec *const *vectors,
                                     double *length);

/* constants.c: keeps, finds or frees the null space, as the options say. */
spry_status spry_find_constants(spry_mat *A, const spry_options *options, spry_nullspace *null);

/* left.c: finds whether the adjoint has the same null space. */
spry_status spry_compare_sides(spry_mat *A, spry_nullspace *null);
