/* A matching of rows to columns that maximises, or nearly, the product of the matched entries. */
#pragma once

#include "matrix/workspace.h"

/* The arrays go by column. The scales are powers of two that bring the matched entries within about
 * a factor of 2 of 1, and all others to at most 2, unless that would strain the type's range. */
typedef struct {
  int32_t *rows;
  double *row_scales, *column_scales;
  bool is_guess;     /* whether some entries were not finite */
  int32_t unmatched; /* -1, or a row that shows A without its zeros to be structurally singular */
} spry_matching;

/* The arrays come from the host workspace. They mean nothing if a row is unmatched. */
spry_status spry_match(spry_workspace *w, spry_mat *A, spry_matching *matching);
