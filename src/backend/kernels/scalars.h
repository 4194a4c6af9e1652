/* The scalars of a running solver, which stay on the side that holds its vectors. A scalar update
 * is the arithmetic on them that follows a reduction. */
#pragma once

#include "core/options.h"
#include "core/scalar.h"

#include <spry/solver.h>

#define SPRY_SCALAR_UPDATES(X) \
  X(alpha)                     \
  X(end)                       \
  X(rho)                       \
  X(end_and_rho)               \
  X(normalise)                 \
  X(cg_alpha)                  \
  X(cg_rho)                    \
  X(cg_resume)                 \
  X(cg_end)                    \
  X(cg1_beta)                  \
  X(cg1_end)                   \
  X(fcg_beta)                  \
  X(minres_start)              \
  X(minres_alpha)              \
  X(minres_rotate)             \
  X(bicgstab_half)             \
  X(bicgstab_omega)            \
  X(bicgstab_end)              \
  X(bicgstabl_beta)            \
  X(bicgstabl_minimise)        \
  X(gmres_normalise)           \
  X(gmres_end)                 \
  X(gmres_end_and_normalise)   \
  X(gcr_alpha)                 \
  X(lsqr_beta)                 \
  X(lsqr_start)                \
  X(lsqr_rotate)               \
  X(lsqr_end)

#define SPRY_UPDATE_ID(name) SPRY_UPDATE_##name,
typedef enum { SPRY_NO_UPDATE, SPRY_SCALAR_UPDATES(SPRY_UPDATE_ID) } spry_scalar_update;

enum { SPRY_MAX_SUMS = 3 };
enum { SPRY_ALPHA, SPRY_BETA, SPRY_OMEGA, SPRY_COEFFICIENTS = 6 };

/* What an iteration leaves for the host: its residual's norm, and its two coefficients. */
typedef struct {
  double norm, alpha, beta;
} spry_log_entry;

typedef struct {
  spry_scalar sum[SPRY_MAX_SUMS];   /* of the latest kernel */
  spry_scalar k[SPRY_COEFFICIENTS]; /* for the next */
  spry_scalar rho;
  spry_scalar owed; /* the step along the search direction that the solution has yet to take */
  union {
    struct {
      double curvature;
    } cg;
    struct {
      double alpha, beta, previous_beta, cosine, sine, above, two_above, phi;
    } minres;
    struct {
      double length, null_norm;
      spry_scalar null_product;
    } gmres;
    struct {
      double alpha, beta, rho, phi;
    } lsqr;
  };
  double norm, target;       /* of the residual */
  double slope;              /* the |A^H r| / |r| that ends a least-squares solve */
  double epsilon;            /* of the vectors' type */
  int64_t iterations, limit; /* since the last restart */
  int32_t period;            /* the iterations after which a method's steps repeat */
  int32_t stop; /* a spry_reason; once it is set, steps with these scalars do nothing */
  spry_log_entry log[SPRY_MAX_BATCH]; /* a ring */
} spry_scalars;

/* A method that keeps a basis has a table of coefficients, which follows its scalars. */
SPRY_SHARED spry_scalar *spry_table_of(spry_scalars *scalars) {
  return (spry_scalar *)(scalars + 1);
}
