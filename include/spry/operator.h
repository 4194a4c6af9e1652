/** @file
 * Operators: matrices that have no entries, and are known by what they do to a vector.
 *
 * An operator is a spry_mat. It takes products with vectors and column-major blocks, and can be a
 * solver's matrix or its preconditioner. A call that needs entries is an error. Placed host-only,
 * it keeps a solver's vectors on the host.
 *
 * With beta zero an operator works in y itself, so after an error y may hold anything. */
#ifndef SPRY_OPERATOR_H
#define SPRY_OPERATOR_H

#include <spry/matrix.h>

/** Sets all of y to op(A) x, with Spry's operations or through a view and an overwrite on either
 * side, which it must release. Kernels of your own belong on spry_context_stream(). Any status but
 * SPRY_OK fails the call that asked for the product. Of the methods, only bicg and lsqr ask for
 * SPRY_OP_H. */
typedef spry_status spry_apply(void *data, spry_op op, spry_vec *x, spry_vec *y);

/** An operator that calls `apply`. `data` stays yours, and must outlive it. It may change between
 * solves, so each solve sets up again, as does each spry_precond_update(). */
SPRY_API spry_status spry_mat_from_callback(spry_context *ctx, spry_type type, int64_t rows,
                                            int64_t cols, spry_apply *apply, void *data,
                                            spry_mat **A);

/** An operator M that approximates the inverse of A, so that spry_spmv() applies it. `options` may
 * be NULL, or may override the context's `precond` and the options that go with it. A zero pivot is
 * SPRY_ERR_ZERO_PIVOT, with its row.
 *
 * A solver makes its own preconditioner. This one is for a loop of your own, or for
 * spry_solver_create_with(): it can come from another matrix, and lag behind changing values.
 * chebyshev and amg then still multiply by the matrix as it is, and so bear only small changes. */
SPRY_API spry_status spry_precond_create(spry_mat *A, const char *options, spry_mat **M);

/** Catches up with its matrix. If only values have changed, the work on the pattern is reused.
 * After a failure, M cannot be applied until an update succeeds. */
SPRY_API spry_status spry_precond_update(spry_mat *M);

/** Makes M let go of its matrix, which it otherwise keeps alive. M stays as it is, and can no
 * longer be updated. chebyshev and amg multiply by their matrix, and so refuse. */
SPRY_API spry_status spry_precond_freeze(spry_mat *M);

/** A few words on what M is and holds. */
SPRY_API const char *spry_precond_summary(const spry_mat *M);

/** A level of a multigrid hierarchy. The figures are sums over all ranks. */
typedef struct {
  int64_t rows, entries;
  int64_t bytes; /**< What the level holds where M runs, apart from your matrix. */
  int64_t ranks; /**< Those that have some of its rows. */
  int64_t reserved[4];
} spry_level;

/** The levels of an amg preconditioner, of which 0 is the finest. Any other M has none. */
SPRY_API int64_t spry_precond_level_count(const spry_mat *M);

/** Gives the figures of level `number`. */
SPRY_API spry_status spry_precond_level_describe(const spry_mat *M, int64_t number,
                                                 spry_level *level);

/** Those levels as a table to print, with the operator complexity; empty if there are none. The
 * text lasts until M is next updated. */
SPRY_API const char *spry_precond_hierarchy(const spry_mat *M);

#endif
