/* Where the methods that keep a basis have their coefficients, in the table after their scalars. */
#pragma once

#include "backend/kernels/scalars.h"

/* GMRES(m) has a left null vector of H, then the weights of its correction, and then for each step
 * j a column of R and one of H, of j + 2 elements each. */
SPRY_SHARED int64_t spry_gmres_weights(int64_t m) { return m + 1; }
SPRY_SHARED int64_t spry_gmres_r(int64_t m, int64_t j) { return 2 * (m + 1) + j * (j + 3); }
SPRY_SHARED int64_t spry_gmres_h(int64_t m, int64_t j) { return spry_gmres_r(m, j) + j + 2; }

/* BiCGStab(l) has the polynomial's l coefficients, their negatives, and then for a = 1 to l the dot
 * products of r[0] to r[l] with r[a]. */
SPRY_SHARED int64_t spry_bicgstabl_row(int64_t l, int64_t a) { return 2 * l + (a - 1) * (l + 1); }
