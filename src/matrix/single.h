/* Copies in single precision, and casts of vectors between the two precisions. */
#pragma once

#include "matrix/matrix.h"

static inline spry_type spry_single_type(spry_type type) {
  return spry_is_complex(type) ? SPRY_C32 : SPRY_F32;
}

/* Gives `copy` A's values, and makes it first if it is NULL. A has entries, and may be distributed,
 * though no other rank takes part. A value that is not finite once rounded is SPRY_ERR_LIMIT. */
spry_status spry_round_matrix(spry_mat *A, spry_mat **copy);

/* y = alpha x for two types, or with `kept`, which gets the y from before, y += alpha x. It rounds
 * only the result. */
spry_status spry_cast_vector(double alpha, spry_vec *x, spry_vec *y, spry_vec *kept);
