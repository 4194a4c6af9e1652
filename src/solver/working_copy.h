/* A working copy stands in for A within the iteration, while residuals still come from A itself. */
#pragma once

#include "matrix/matrix.h"

typedef struct spry_working_copy spry_working_copy;

typedef struct {
  /* Makes a copy of A, or gives it A's new values if there is one. */
  spry_status (*refresh)(spry_mat *A, spry_mat **copy);
  bool (*fits)(const spry_working_copy *, const spry_mat *A); /* whether new values will do */
  /* y = factor x, from A's kind of vector to the copy's, and back. */
  spry_status (*in)(spry_working_copy *, double factor, spry_vec *x, spry_vec *y);
  spry_status (*out)(spry_working_copy *, spry_vec *x, spry_vec *y);
  /* May be NULL. y += factor x on the way back, in one pass that keeps the y from before. */
  spry_status (*add_out)(spry_working_copy *, double factor, spry_vec *x, spry_vec *y,
                         spry_vec *before);
} spry_working_copy_kind;

struct spry_working_copy {
  const spry_working_copy_kind *kind; /* NULL if there is no copy */
  spry_mat *A, *P;
};

extern const spry_working_copy_kind spry_single_precision;
