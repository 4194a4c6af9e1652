/* What the preconditioners share that solve many small dense systems, drawn from their matrix. */
#pragma once

#include "backend/kernels/setup/dense.h"
#include "matrix/workspace.h"
#include "precond/precond.h"

typedef struct {
  int32_t largest, sides; /* the most unknowns and right-hand sides in one */
  spry_mat *rows; /* a CSR copy, if M's matrix is stored by columns; the owner destroys it */
} spry_dense_systems;

/* Runs a kernel of inverses.h on so many systems, on the side of M's matrix, and applies `shift`.
 * The caller gives C, and whatever only its kernel takes. */
spry_status spry_solve_dense(const spry_precond *M, spry_dense_systems *systems,
                             spry_setup_id kernel, int64_t count, spry_dense_systems_args p);

/* Ends M's summary with its shift, if it has one. */
void spry_mention_shift(spry_precond *M);
