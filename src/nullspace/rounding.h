#pragma once

#include "nullspace/projector.h"

/* The roundings of their terms by which all rows' sums may be off in one direction. */
enum { SPRY_MOST_BIAS = 2 };

/* Collective. Takes the rows out of each component whose sums do not look like rounding errors. The
 * sums are used up, and `sizes` has the magnitudes of their terms. */
spry_status spry_keep_rounded(spry_mat *A, spry_vec *sums, spry_vec *sizes,
                              spry_components *components);
