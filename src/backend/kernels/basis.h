/* Orthogonalising one or two vectors, u and w, against a basis, which is read only once. */
#pragma once

#include "backend/kernels/scalars.h"

typedef enum {
  SPRY_MULTI_DOT, /* sets each vector's coefficients to its dot products with the columns */
  SPRY_SUBTRACT,  /* takes from each vector the columns, times its coefficients */
  /* Follows SPRY_MULTI_DOT on the same columns. Subtracts, and then sets u = alpha u and w = beta
   * (w - omega u). */
  SPRY_SUBTRACT_AND_SCALE
} spry_basis_task;

enum { SPRY_MAX_COLUMNS = 32 };

/* With `scalars`, nothing happens after a stop, and the scalar update follows SPRY_MULTI_DOT. */
typedef struct {
  spry_basis_task task;
  spry_type type;
  int64_t size;
  int32_t count;
  const void *columns[SPRY_MAX_COLUMNS]; /* NULL past the count */
  void *vectors[2];
  spry_scalar *coefficients[2]; /* on the vectors' side; NULL if there is no second vector */
  spry_scalars *scalars;
  spry_scalar_update update;
} spry_basis_args;
