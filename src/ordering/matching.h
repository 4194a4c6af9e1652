/* A matching of rows to columns that maximises, or nearly, the product of the matched entries. */
#pragma once

#include "matrix/workspace.h"

/* The arrays go by column. The scales are powers of two that bring the matched entries within about
 * a factor of 2 of 1, and all others to at most 2, unless that would strain the type's range. */
typedef struct {
  int32_t *rows;
  double *row_scales, *column_scales;
  bool is_guess; /* whether some entries were not finite */
} spry_matching;

/* The arrays come from the host workspace. If A without its stored zeros is structurally singular,
 * that is SPRY_ERR_ZERO_PIVOT, which numbers its row by the partition if there is one. */
spry_status spry_match(spry_workspace *w, spry_mat *A, const spry_partition *user_rows,
                       spry_matching *matching);
