/** @file
 * Krylov solvers for A x = b. */
#ifndef SPRY_SOLVER_H
#define SPRY_SOLVER_H

#include <spry/matrix.h>

typedef struct spry_solver spry_solver;

/** Why a solve stopped. */
typedef enum {
  SPRY_TOLERANCE = 1, /**< |b - A x| <= rtol |b|, recomputed from x. */
  SPRY_LIMIT,         /**< `maxit` iterations have run. */
  SPRY_BREAKDOWN,     /**< The method would have divided by zero. */
  SPRY_STAGNATION,    /**< Rounding keeps the true residual above the tolerance. */
  SPRY_NON_FINITE     /**< NaN or infinity turned up in the data or in the iteration. */
} spry_reason;

/** "tolerance", "limit", "breakdown", "stagnation" or "non-finite". */
SPRY_API const char *spry_reason_name(spry_reason reason);

typedef struct {
  int32_t converged; /**< Nonzero if the reason is SPRY_TOLERANCE. */
  spry_reason reason;
  int64_t iterations;
  double residual;      /**< |b - A x| / |b|, recomputed from the x that is returned. */
  double setup_seconds; /**< The latest set-up: upload, plan and preconditioner. */
  double solve_seconds;
  int64_t reserved[27];
} spry_report;

/** Creates and sets up a solver for a square, floating-point matrix. `options` may be NULL, or may
 * override the context's `method`, `precond`, `rtol`, `maxit` and `replay`. After the matrix's
 * values change, the next solve sets up again by itself. */
SPRY_API spry_status spry_solver_create(spry_mat *A, const char *options, spry_solver **solver);
SPRY_API void spry_solver_destroy(spry_solver *solver);

/** The method and the preconditioner in use, which under "auto" depend on the matrix. */
SPRY_API const char *spry_solver_method(const spry_solver *solver);
SPRY_API const char *spry_solver_precond(const spry_solver *solver);

/** Improves the guess in x. Not converging is a result, told by the report, and not an error. */
SPRY_API spry_status spry_solve(spry_solver *solver, spry_vec *b, spry_vec *x, spry_report *report);

#endif
