/* The transpose of an operator, which has no entries to copy. */
#pragma once

#include "matrix/matrix.h"

/* An operator that applies op(A), and keeps A alive. */
spry_status spry_transposed_view(spry_op op, spry_mat *A, spry_mat **B);
