/* A connected component of a square matrix's graph floats if a given vector, such as the constant,
 * is a null vector on it, to within the rounding of the entries. Both calls are collective. */
#pragma once

#include "nullspace/projector.h"

/* Unless the user has declared the vector to be null, the defects must look like rounding. */
spry_status spry_find_floating(spry_mat *A, spry_vec *v, bool is_declared, spry_arena *arena,
                               spry_components *found);

/* Whether A floats as a whole, and whether the defects are no more than its type's rounding. */
spry_status spry_test_floating(spry_mat *A, spry_vec *v, bool is_declared, bool *does_float,
                               bool *is_exact);
