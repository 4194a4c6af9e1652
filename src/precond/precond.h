#ifndef SPRY_PRECOND_PRECOND_H
#define SPRY_PRECOND_PRECOND_H

#include "matrix/matrix.h"

typedef struct {
  const char *name;
  spry_vec *inverse_diagonal; /* which solvers apply inside their own sweeps; NULL for none */
} spry_precond;

/* Each preconditioner provides one of these, as spry_NAME_precond. */
typedef spry_status spry_precond_setup(spry_mat *A, spry_precond *M);

#define SPRY_DECLARE_PRECOND(name) spry_precond_setup spry_##name##_precond;
SPRY_PRECONDS(SPRY_DECLARE_PRECOND)

/* Sets up the preconditioner that the option's value names, in place of what M held. */
spry_status spry_precond_set_up(int64_t choice, spry_mat *A, spry_precond *M);
void spry_precond_free(spry_precond *M);

#endif
