/* A row for each column, such that the product of the entries where they meet is largest, or
 * nearly. */
#pragma once

#include "matrix/workspace.h"

/* The arrays go by column. The scales are powers of two that bring the matched entries within about
 * a factor of 2 of 1, and all others to at most 2, unless that would strain the type's range. */
typedef struct {
  int32_t *rows;
  double *row_scales, *column_scales;
  bool is_guess; /* whether some entries were not finite */
} spry_matching;

/* The arrays are scratch of the host's workspace. If stored zeros apart A is structurally singular,
 * that is SPRY_ERR_ZERO_PIVOT, which numbers its row by the partition if there is one. */
spry_status spry_match(spry_workspace *w, spry_mat *A, const spry_partition *user_rows,
                       spry_matching *matching);
