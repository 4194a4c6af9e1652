/** @file
 * Sparse matrices and their product with a vector. */
#ifndef SPRY_MATRIX_H
#define SPRY_MATRIX_H

#include <spry/vector.h>

typedef struct spry_mat spry_mat;

/** The layout that you store, view and edit. Under engine=auto, speed does not depend on it. */
typedef enum {
  SPRY_DEFAULT_FORMAT = -1, /**< The context's `format` option. */
  SPRY_CSR,                 /**< Compressed rows. */
  SPRY_ELL,                 /**< Every row padded to the length of the longest. */
  SPRY_HYB                  /**< ELL up to a width, and the rest of each row compressed. */
} spry_format;

/** "csr", "ell" or "hyb"; NULL past the last format. */
SPRY_API const char *spry_format_name(spry_format format);

/** @name Construction
 * The arrays are on the host, and are copied. `index_type` is SPRY_I32 or SPRY_I64, and `base` is 0
 * or 1. Entries may come in any order; repeats are added, and stored zeros are kept. The matrix
 * starts in state "host".
 * @{ */
SPRY_API spry_status spry_mat_from_coo(spry_context *ctx, spry_type type, spry_format format,
                                       int64_t rows, int64_t cols, int64_t nnz,
                                       spry_type index_type, int base, const void *row_indices,
                                       const void *col_indices, const void *values, spry_mat **A);

/** `row_offsets` has rows + 1 elements, which run from `base` to nnz + `base`. */
SPRY_API spry_status spry_mat_from_csr(spry_context *ctx, spry_type type, spry_format format,
                                       int64_t rows, int64_t cols, int64_t nnz,
                                       spry_type index_type, int base, const void *row_offsets,
                                       const void *col_indices, const void *values, spry_mat **A);

/** Copies A into a format, on the host. HYB's width follows the `hyb_width` option. */
SPRY_API spry_status spry_mat_convert(spry_mat *A, spry_format format, spry_mat **B);

/** Copies A into HYB with the given ELL width. */
SPRY_API spry_status spry_mat_convert_hyb(spry_mat *A, int64_t width, spry_mat **B);

/** Gives up the handle. A solver keeps its matrix alive. */
SPRY_API void spry_mat_destroy(spry_mat *A);
/** @} */

SPRY_API int64_t spry_mat_rows(const spry_mat *A);
SPRY_API int64_t spry_mat_cols(const spry_mat *A);
SPRY_API int64_t spry_mat_nnz(const spry_mat *A);
SPRY_API spry_type spry_mat_type(const spry_mat *A);
SPRY_API spry_format spry_mat_format(const spry_mat *A);
SPRY_API spry_state spry_mat_state(const spry_mat *A);

/** Where the entries lie in `columns` and in the array of values, which both have `slots` elements.
 * Indices count from 0, and columns ascend within a row.
 *
 * The ELL part comes first: entry k < width of row i is in slot k * pitch + i, and a slot with no
 * entry has column -1. The tail follows: the rest of row i is in slots width * pitch + offsets[i]
 * up to width * pitch + offsets[i + 1]. CSR has width 0, and ELL has no offsets. */
typedef struct {
  int64_t width, pitch, slots;
  const int32_t *offsets, *columns;
  int64_t reserved[11];
} spry_pattern;

/** The pattern on one side. It is read-only and needs no release; the pointers hold until the
 * matrix is placed host-only or destroyed. */
SPRY_API spry_status spry_mat_pattern(spry_mat *A, spry_side side, spry_pattern *pattern);

/** @name Access, movement and relabelling
 * These treat the matrix's values as their namesakes in spry/vector.h treat a vector. The pattern
 * is uploaded once, so new values cost one transfer. Values in padding slots have no effect.
 * @{ */
SPRY_API spry_status spry_mat_view(spry_mat *A, spry_side side, const void **values);
SPRY_API spry_status spry_mat_edit(spry_mat *A, spry_side side, void **values);
SPRY_API spry_status spry_mat_overwrite(spry_mat *A, spry_side side, void **values);
SPRY_API spry_status spry_mat_release(spry_mat *A);
#define SPRY_DECLARE(suffix, T, tag) SPRY_DECLARE_ACCESS(mat, suffix, T)
SPRY_VALUE_TYPES(SPRY_DECLARE)
#undef SPRY_DECLARE
SPRY_API spry_status spry_mat_to_gpu(spry_mat *A);
SPRY_API spry_status spry_mat_from_gpu(spry_mat *A);
SPRY_API spry_status spry_mat_sync(spry_mat *A);
SPRY_API spry_status spry_mat_set_host(spry_mat *A);
SPRY_API spry_status spry_mat_set_sync(spry_mat *A);
SPRY_API spry_status spry_mat_set_dev(spry_mat *A);
SPRY_API spry_status spry_mat_place(spry_mat *A, spry_placement placement);
/** @} */

/** Does now what the next product would do first: uploads A and builds or refreshes its plan. */
SPRY_API spry_status spry_mat_prepare(spry_mat *A);

/** A few words on the plan that products use; "none" if they run on the format's own arrays. */
SPRY_API const char *spry_mat_plan(const spry_mat *A);

typedef enum { SPRY_OP_N = 0 /**< The matrix as it stands. */ } spry_op;

/** y = alpha op(A) x + beta y. If beta is zero y is not read, and if alpha is zero A and x are not.
 * x and y must be different vectors. */
SPRY_API spry_status spry_spmv(spry_op op, double alpha, spry_mat *A, spry_vec *x, double beta,
                               spry_vec *y);
SPRY_API spry_status spry_spmv_complex(spry_op op, const spry_c64 *alpha, spry_mat *A, spry_vec *x,
                                       const spry_c64 *beta, spry_vec *y);

#endif
