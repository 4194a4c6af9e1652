/* A smoother is a few steps x += length W (b - A x), where W is diagonal. Chebyshev's differ only
 * in their lengths, which are the inverses of its polynomial's roots, so it keeps no direction. */
#pragma once

#include "matrix/matrix.h"

typedef struct {
  int64_t steps;
  bool uses_l1;                           /* or else Chebyshev */
  spry_vec *weights, *conjugated_weights; /* the second only if they are complex */
  double radius;                          /* an upper end for the spectrum of W A */
} spry_smoother;

/* The steps go back and forth between two vectors, which `x` then names with the result first. */
spry_status spry_smooth(const spry_smoother *s, spry_op op, spry_mat *A, spry_vec *b,
                        bool from_zero, spry_vec **x);

/* Lowers the radius to an estimate. `ranks` is a matrix on all the ranks that take part. */
spry_status spry_tighten_radius(spry_smoother *s, spry_mat *A, const spry_mat *ranks);
