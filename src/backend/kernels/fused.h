/* A fused vector kernel goes over a few vectors once, and may also do a few reductions. Each is
 * written once for every backend and value type. */
#pragma once

#include "backend/kernels/scalars.h"

/* X(name, access, sums). The access has a letter for each vector: read, written or updated. */
#define SPRY_FUSED_KERNELS(X)       \
  X(fill, "w", 0)                   \
  X(probe, "rw", 0)                 \
  X(probe_symmetry, "rrrr", 2)      \
  X(copy, "rw", 0)                  \
  X(scale, "u", 0)                  \
  X(scaled_copy, "rw", 0)           \
  X(scaled_back, "rw", 0)           \
  X(axpby, "ru", 0)                 \
  X(waxpby, "rrw", 0)               \
  X(conjugated, "rw", 0)            \
  X(scaled_multiply, "rrw", 0)      \
  X(multiply_add, "rru", 0)         \
  X(multiply, "rrw", 0)             \
  X(conjugate_multiply, "rrw", 0)   \
  X(divide, "rrw", 0)               \
  X(modulus, "rw", 0)               \
  X(invert, "u", 1)                 \
  X(dot, "rr", 1)                   \
  X(dot_and_norm, "rr", 2)          \
  X(squares, "r", 3)                \
  X(total, "r", 2)                  \
  X(extremes, "r", 2)               \
  X(exp_squares, "r", 3)            \
  X(length_squares, "rrr", 3)       \
  X(length_total, "rrr", 1)         \
  X(length_extremes, "rrr", 2)      \
  X(length_exp_squares, "rrr", 3)   \
  X(shifted, "rrw", 0)              \
  X(step_and_keep, "ruw", 3)        \
  X(shifted_squares, "rr", 3)       \
  X(scaled_squares, "rr", 3)        \
  X(add_in_quadrature, "ru", 0)     \
  X(invert_dominant, "ru", 2)       \
  X(drop_rounding, "rru", 0)        \
  X(scale_extremes, "rr", 3)        \
  X(weigh_terms, "ru", 0)           \
  X(invert_norm, "rw", 0)           \
  X(free_squares, "rr", 3)          \
  X(power_step, "rrw", 1)           \
  X(chebyshev_start, "rrww", 0)     \
  X(chebyshev_step, "rrruu", 0)     \
  X(relax, "rrru", 0)               \
  X(weighted_squares, "rrr", 2)     \
  X(cg_start, "rr", 1)              \
  X(cg_direction, "rruu", 0)        \
  X(cg_residual, "rrur", 2)         \
  X(cg1_advance, "rruuuu", 0)       \
  X(cg1_dots, "rrrr", 3)            \
  X(fcg_dots, "rrr", 2)             \
  X(minres_lanczos, "rru", 0)       \
  X(minres_advance, "rrruuur", 1)   \
  X(bicg_direction, "rruu", 0)      \
  X(bicg_advance, "rrruuu", 1)      \
  X(cgs_direction, "rrwu", 0)       \
  X(cgs_half, "ruw", 0)             \
  X(advance, "rrruu", 2)            \
  X(bicgstab_direction, "rrruw", 0) \
  X(bicgstab_half, "rruw", 1)       \
  X(bicgstab_full, "rrrruu", 2)     \
  X(bicgstabl_direction, "ru", 0)   \
  X(bicgstabl_residual, "ru", 0)    \
  X(gcr_advance, "uuuu", 1)         \
  X(lsqr_cross, "ru", 1)            \
  X(lsqr_advance, "rruuur", 1)

#define SPRY_FUSED_ID(name, access, sums) SPRY_FUSED_##name,
typedef enum { SPRY_FUSED_KERNELS(SPRY_FUSED_ID) } spry_fused_id;

/* A kernel's entry in the list, at run time. */
typedef struct {
  const char *name, *access;
  int sums;
} spry_fused_info;

static inline spry_fused_info spry_info_of(spry_fused_id id) {
#define SPRY_FUSED_INFO(name, access, sums) {#name, access, sums},
  static const spry_fused_info infos[] = {SPRY_FUSED_KERNELS(SPRY_FUSED_INFO)};
  return infos[id];
}

/* Whether a kernel's reductions are maxima instead of sums. These take no `scalars`. */
SPRY_SHARED bool spry_keeps_maxima(spry_fused_id id) {
  return id == SPRY_FUSED_extremes || id == SPRY_FUSED_length_extremes ||
         id == SPRY_FUSED_scale_extremes;
}

/* A reduction's identity, and its combination of two partial results. */
SPRY_SHARED spry_scalar spry_no_terms(bool maxima) { return spry_real(maxima ? -HUGE_VAL : 0); }
SPRY_SHARED spry_scalar spry_merge(bool maxima, spry_scalar a, spry_scalar b) {
  return maxima ? spry_real(spry_larger(a.re, b.re)) : spry_plus(a, b);
}

enum { SPRY_MAX_VECTORS = 7 };

/* One call of a fused kernel. A NULL vector reads as ones and ignores writes, which is what a
 * solver passes for a preconditioner that it does not have.
 *
 * With `scalars`, the coefficients and the sums stay on the vectors' side and the scalar update
 * follows. Without, the coefficients are `k`, and the sums are in the host's `sums` when the call
 * returns.
 */
typedef struct {
  spry_fused_id id;
  spry_type type;
  int64_t size;
  void *vectors[SPRY_MAX_VECTORS];
  spry_scalar k[SPRY_COEFFICIENTS];
  spry_scalar *sums;
  spry_scalars *scalars;
  spry_scalar_update update;
} spry_fused_args;
