/* What the preconditioners share that solve many small dense systems, drawn from their matrix. */
#ifndef SPRY_PRECOND_SIMPLE_DENSE_H
#define SPRY_PRECOND_SIMPLE_DENSE_H

#include "matrix/workspace.h"
#include "precond/precond.h"

typedef struct {
  int32_t largest, sides; /* the most unknowns and right-hand sides in one */
  spry_mat *rows; /* a CSR copy, if M's matrix is stored by columns; the owner destroys it */
} spry_dense_systems;

/* Runs a pass of backend/kernels/setup/inverses.inc with a system for each item, on the side of M's
 * matrix. It provides the pass's A, its window, its steps and its first three arrays, and applies
 * `shift`. */
spry_status spry_solve_dense(const spry_precond *M, spry_dense_systems *systems, spry_pass pass);

/* Ends M's summary with its shift, if it has one. */
void spry_mention_shift(spry_precond *M);

#endif
