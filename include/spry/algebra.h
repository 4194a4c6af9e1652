/** @file
 * Scaling a matrix, measuring it, and making matrices from matrices. A new matrix has A's format
 * and type, and keeps entries that cancel as stored zeros. Rows and columns count from 0. */
#ifndef SPRY_ALGEBRA_H
#define SPRY_ALGEBRA_H

#include <spry/matrix.h>

/** @name Scaling
 * In place, on the side that is current: the device's, if both are.
 * @{ */
/** A = alpha A. If alpha is zero the entries become stored zeros, whatever they were. */
SPRY_API spry_status spry_mat_scale(double alpha, spry_mat *A);

/** spry_mat_scale() with a complex scalar. */
SPRY_API spry_status spry_mat_scale_complex(const spry_c64 *alpha, spry_mat *A);

/** A = diag(d) A */
SPRY_API spry_status spry_mat_scale_left(spry_vec *d, spry_mat *A);

/** A = A diag(d) */
SPRY_API spry_status spry_mat_scale_right(spry_vec *d, spry_mat *A);
/** @} */

/** The main diagonal, of min(rows, cols) elements, with zeros where it is not stored. */
SPRY_API spry_status spry_mat_diagonal(spry_mat *A, spry_vec *diagonal);

/** The sum of each row of op(A). */
SPRY_API spry_status spry_mat_row_sums(spry_op op, spry_mat *A, spry_vec *sums);

/** The sum of the magnitudes in each row of op(A), which must be local. `sums` has type SPRY_F64.
 */
SPRY_API spry_status spry_mat_row_norms(spry_op op, spry_mat *A, spry_vec *sums);

/** The norms of a matrix. */
typedef enum {
  SPRY_NORM_ONE = 1,  /**< The largest sum of magnitudes in a column. */
  SPRY_NORM_INFINITY, /**< The largest in a row. */
  SPRY_NORM_FROBENIUS
} spry_norm_kind;

/** NaN if any entry is. */
SPRY_API spry_status spry_mat_norm(spry_mat *A, spry_norm_kind kind, double *norm);

/** The entries on and below, or on and above, the diagonal j - i = `diagonal`. So 0 keeps the main
 * diagonal, and the strict triangles are SPRY_LOWER with -1 and SPRY_UPPER with 1. */
SPRY_API spry_status spry_mat_triangle(spry_mat *A, spry_half half, int64_t diagonal, spry_mat **T);

/** `rows` rows from `first_row` on, and `cols` columns from `first_col` on. */
SPRY_API spry_status spry_mat_submatrix(spry_mat *A, int64_t first_row, int64_t rows,
                                        int64_t first_col, int64_t cols, spry_mat **S);

/** C = op_a(A) + alpha op_b(B). If alpha is zero, B adds its pattern but its values are not read.
 */
SPRY_API spry_status spry_mat_add(spry_op op_a, spry_mat *A, double alpha, spry_op op_b,
                                  spry_mat *B, spry_mat **C);

/** spry_mat_add() with a complex scalar. */
SPRY_API spry_status spry_mat_add_complex(spry_op op_a, spry_mat *A, const spry_c64 *alpha,
                                          spry_op op_b, spry_mat *B, spry_mat **C);

/** C = op_a(A) op_b(B) */
SPRY_API spry_status spry_spgemm(spry_op op_a, spry_mat *A, spry_op op_b, spry_mat *B,
                                 spry_mat **C);

#endif
