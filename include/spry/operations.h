/** @file
 * SpMV, SpMM and triangular solves, in every format and value type.
 *
 * If beta is zero y is not read, and if alpha is zero nothing else is. The first call of each kind
 * builds a plan, which later calls reuse and new values refresh. */
#ifndef SPRY_OPERATIONS_H
#define SPRY_OPERATIONS_H

#include <spry/block.h>
#include <spry/matrix.h>

/** @name Products
 * y = alpha op(A) x + beta y, where x and y must not overlap.
 * @{ */
/** On vectors. */
SPRY_API spry_status spry_spmv(spry_op op, double alpha, spry_mat *A, spry_vec *x, double beta,
                               spry_vec *y);

/** spry_spmv() with complex scalars. */
SPRY_API spry_status spry_spmv_complex(spry_op op, const spry_c64 *alpha, spry_mat *A, spry_vec *x,
                                       const spry_c64 *beta, spry_vec *y);

/** On host arrays of the matrix's type. The SpMV runs on the device, and y is back on return. */
SPRY_API spry_status spry_spmv_arrays(spry_op op, double alpha, spry_mat *A, const void *x,
                                      double beta, void *y);

/** spry_spmv_arrays() with complex scalars. */
SPRY_API spry_status spry_spmv_arrays_complex(spry_op op, const spry_c64 *alpha, spry_mat *A,
                                              const void *x, const spry_c64 *beta, void *y);

/** On blocks, each in either order. */
SPRY_API spry_status spry_spmm(spry_op op, double alpha, spry_mat *A, const spry_block *X,
                               double beta, const spry_block *Y);

/** spry_spmm() with complex scalars. */
SPRY_API spry_status spry_spmm_complex(spry_op op, const spry_c64 *alpha, spry_mat *A,
                                       const spry_block *X, const spry_c64 *beta,
                                       const spry_block *Y);

/** Uploads A and builds or refreshes its plan, which the next SpMV or SpMM would otherwise do. */
SPRY_API spry_status spry_mat_prepare(spry_op op, spry_mat *A);

/** A few words on the plan of SpMVs with op N; "none" if they run on the format's own arrays. */
SPRY_API const char *spry_mat_plan(const spry_mat *A);
/** @} */

/** The triangle T of a square matrix to solve with. What lies outside it is ignored. */
typedef struct {
  spry_half half;        /**< Of the matrix as it is stored, before op. */
  int32_t unit_diagonal; /**< Nonzero to take the diagonal for ones, whatever is stored. */
  spry_vec *left;        /**< NULL, or a diagonal that scales the solution. */
  spry_vec *right;       /**< NULL, or a diagonal that scales the right-hand side. */
  int64_t leading_block; /**< Nonzero to take the largest leading square of any matrix. */
  int64_t reserved[4];
} spry_triangle;

/** @name Triangular solves
 * y = alpha left op(T)^-1 right x + beta y. x may be y itself, but must not otherwise overlap it.
 * A zero or missing diagonal entry is SPRY_ERR_ZERO_PIVOT, with its row. An integer matrix needs a
 * unit diagonal.
 * @{ */
/** On vectors. */
SPRY_API spry_status spry_trsv(spry_op op, double alpha, spry_mat *A, const spry_triangle *T,
                               spry_vec *x, double beta, spry_vec *y);

/** spry_trsv() with complex scalars. */
SPRY_API spry_status spry_trsv_complex(spry_op op, const spry_c64 *alpha, spry_mat *A,
                                       const spry_triangle *T, spry_vec *x, const spry_c64 *beta,
                                       spry_vec *y);

/** On blocks, each in either order. */
SPRY_API spry_status spry_trsm(spry_op op, double alpha, spry_mat *A, const spry_triangle *T,
                               const spry_block *X, double beta, const spry_block *Y);

/** spry_trsm() with complex scalars. */
SPRY_API spry_status spry_trsm_complex(spry_op op, const spry_c64 *alpha, spry_mat *A,
                                       const spry_triangle *T, const spry_block *X,
                                       const spry_c64 *beta, const spry_block *Y);

/** Does now what the next solve would do first: uploads A, checks the diagonal, and analyses the
 * triangle or refreshes the analysis. */
SPRY_API spry_status spry_mat_prepare_solve(spry_op op, spry_mat *A, const spry_triangle *T);
/** @} */

#endif
