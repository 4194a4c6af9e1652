#pragma once

#include "matrix/matrix.h"

/* Repeatable random numbers, different on each rank, over the square roots of any weights. */
enum { SPRY_STREAMS = 3 };
spry_status spry_randomise(const spry_mat *A, spry_vec *weights, int stream, spry_vec *x);

/* The length of y over that of x, with each square divided by M's weight, if there is an M. */
spry_status spry_growth(spry_comm *comm, spry_vec *M, spry_vec *x, spry_vec *y, double *growth);

/* A lower bound of the norm of M A, which is close for a Hermitian or a rectangular A. M is the
 * inverse of A's diagonal, or NULL. The work vectors suit x and y in y = A x. */
spry_status spry_estimate_norm(spry_mat *A, spry_vec *M, spry_vec *x, spry_vec *y, double *norm);

/* The same for a square A, at twice the cost. Where the spectrum is positive, this also finds an
 * eigenvalue that stands alone past the others, as one stiff element of a mesh gives. */
spry_status spry_estimate_radius(spry_mat *A, spry_vec *M, spry_vec *x, spry_vec *y,
                                 spry_vec *spare, double *radius);

/* hermitian.c: whether a test with random vectors finds A Hermitian. It uses four work vectors, or
 * with NULL makes its own. */
spry_status spry_looks_hermitian(spry_mat *A, spry_vec *const *work, bool *hermitian);
