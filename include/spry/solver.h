/** @file
 * Krylov solvers for A x = b. doc/solvers.md describes the methods and their options. */
#ifndef SPRY_SOLVER_H
#define SPRY_SOLVER_H

#include <spry/block.h>
#include <spry/operator.h>

/** A method and a preconditioner for one matrix, with their work vectors. */
typedef struct spry_solver spry_solver;

/** Why a solve stopped. */
typedef enum {
  SPRY_TOLERANCE = 1, /**< The residual, recomputed from x, meets the criterion. */
  SPRY_LIMIT,         /**< `maxit` iterations have run. */
  SPRY_BREAKDOWN,     /**< The method would have divided by zero. */
  SPRY_STAGNATION,    /**< The true residual has stopped falling, above the tolerance. */
  SPRY_NON_FINITE,    /**< NaN or infinity turned up in the data or in the iteration. */
  SPRY_INDEFINITE,    /**< The method needs a definite matrix or preconditioner, and has none. */
  SPRY_STOPPED,       /**< The monitor asked for it. */
  SPRY_LEAST_SQUARES, /**< From lsqr: |A^H r| <= rtol |A| |r|, recomputed from x. */
  SPRY_INCONSISTENT   /**< A is singular and b misses its range; x is the least-squares solution. */
} spry_reason;

/** "tolerance", "limit", "breakdown", "stagnation", "non-finite", "indefinite", "stopped",
 * "least-squares" or "inconsistent". */
SPRY_API const char *spry_reason_name(spry_reason reason);

/** How a solve went, for one right-hand side. */
typedef struct {
  int32_t converged; /**< Nonzero if the reason is SPRY_TOLERANCE or SPRY_LEAST_SQUARES. */
  spry_reason reason;
  int64_t iterations;   /**< Those of every method that was tried. */
  double residual;      /**< |b - A x| / |b|, recomputed from the x that is returned. */
  double setup_seconds; /**< The latest set-up: upload, plan and preconditioner. */
  double solve_seconds;
  double condition; /**< From cg, else 0: a lower estimate of the preconditioned matrix's. */
  double error;     /**< What the criterion compares with `rtol`, recomputed like the residual. */
  double removed;   /**< The share of |b| that lies outside A's range, if a null space is known. */
  int64_t reserved[24];
} spry_report;

/** Creates and sets up a solver for a floating-point matrix or operator. `options` may be NULL, or
 * may override the context's options for solvers and preconditioners. After the matrix changes, the
 * next solve sets up again by itself, and reuses the work on a pattern that has stayed the same. */
SPRY_API spry_status spry_solver_create(spry_mat *A, const char *options, spry_solver **solver);

/** The same with a preconditioner of yours, which approximates the inverse of A: a matrix, a
 * callback or the result of spry_precond_create(). The solver never updates it. */
SPRY_API spry_status spry_solver_create_with(spry_mat *A, spry_mat *M, const char *options,
                                             spry_solver **solver);

/** The same with a preconditioner that is built from P instead of A, and follows P's changes. P has
 * A's size, type and partition. Modes and fields are taken from P. */
SPRY_API spry_status spry_solver_create_from(spry_mat *A, spry_mat *P, const char *options,
                                             spry_solver **solver);

/** Copies vectors that span the null space of A, as the columns of a block of A's type; NULL
 * removes them. They need not be orthogonal. Solves then leave out the part of b that no x can
 * meet, and return the x that has no part in them. Vectors that A does not annihilate are an error.
 */
SPRY_API spry_status spry_solver_set_nullspace(spry_solver *solver, const spry_block *vectors);

/** Frees the solver, and lets go of its matrix and its preconditioner. */
SPRY_API void spry_solver_destroy(spry_solver *solver);

/** The method in use, which under "auto" depends on the matrix and on how solves have gone. */
SPRY_API const char *spry_solver_method_name(const spry_solver *solver);

/** The same for the preconditioner. One of yours is "given". */
SPRY_API const char *spry_solver_precond_name(const spry_solver *solver);

/** The preconditioner in use, to ask about. The handle is the solver's own, and lasts until the
 * next solve. While precision is mixed, its type is f32 or c32. */
SPRY_API spry_mat *spry_solver_precond(const spry_solver *solver);

/** What "auto" picked and why, and each time that it moved on, a line each. It also names options
 * that have no effect, and says if the system was scaled or precision=mixed gave way to full. It
 * is empty if there is nothing to say, and lasts until the next solve. */
SPRY_API const char *spry_solver_notes(const spry_solver *solver);

/** Is called at each convergence check: after each iteration with `batch=1`, and else after every
 * few. The residual is the recurrence's, as in the history. Returning nonzero stops the solve, with
 * x as it is after that iteration. Until then x itself may lag behind. */
typedef int spry_monitor(void *data, int64_t column, int64_t iteration, double residual);

/** NULL removes the monitor. */
SPRY_API spry_status spry_solver_set_monitor(spry_solver *solver, spry_monitor *monitor,
                                             void *data);

/** Improves the guess in x. Not converging is a result, told by the report, and not an error; x is
 * then about as good as the best iterate, and no worse than the guess. After an error x holds the
 * guess or a later iterate, from which another solve can go on. */
SPRY_API spry_status spry_solve(spry_solver *solver, spry_vec *b, spry_vec *x, spry_report *report);

/** The same for each column of a block, with a report for each. Under cg, up to 8 columns share
 * each pass over the matrix. */
SPRY_API spry_status spry_solve_block(spry_solver *solver, const spry_block *B, const spry_block *X,
                                      spry_report reports[]);

/** The latest solve's residuals over |b| for one column, from the guess's on: `count` is the
 * iterations plus one. The first and the last are recomputed from x, and most others are the
 * recurrence's, which is of the scaled rows once they are scaled. They last until the next solve.
 */
SPRY_API spry_status spry_solver_history(const spry_solver *solver, int64_t column, int64_t *count,
                                         const double **residuals);

#endif
