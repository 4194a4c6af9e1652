/* Guesses from earlier solves, by projection. The latest solutions span a space with the basis U,
 * for which W = D A U is orthonormal. D is the identity, unless the rows must be equilibrated. Then
 * x + U W^H D (b - A x) has the least residual that the space can give. All calls are collective.
 */
#pragma once

#include "matrix/matrix.h"

/* It starts as zeros. */
typedef struct {
  int count;
  uint64_t stamp; /* of the matrix that W is for */
  spry_vec *U[SPRY_MAX_GUESSES], *W[SPRY_MAX_GUESSES];
  spry_scalar solutions[SPRY_MAX_GUESSES]
                       [SPRY_MAX_GUESSES]; /* each one's coefficients, oldest first */
  spry_mirror scalars; /* a spry_scalars and a table, for the kernels on a basis */
} spry_guesses;

/* A right-hand side, with work vectors like x and like b. */
typedef struct {
  spry_mat *A;
  uint64_t stamp; /* which changes with A's values */
  spry_vec *D;    /* or NULL */
  spry_vec *b, *x, *d, *r;
  double b_norm; /* of D b, roughly */
} spry_guessed_system;

/* Gives the norm that the residual had before, if there is any earlier solution. */
spry_status spry_improve_guess(spry_guesses *g, const spry_guessed_system *s, double *first_norm);

/* Adds x to the latest solutions, of which at most so many are kept. */
spry_status spry_remember_solution(spry_guesses *g, const spry_guessed_system *s, int most);

void spry_forget_solutions(spry_guesses *g);
