/** @file
 * Sparse matrices: their formats, their arrays, and conversion. */
#ifndef SPRY_MATRIX_H
#define SPRY_MATRIX_H

#include <spry/vector.h>

/** A sparse matrix, or an operator that has no entries. */
typedef struct spry_mat spry_mat;

/** The layout that you store, view and edit. Under engine=auto, speed does not depend on it. Every
 * format keeps the pattern exactly: a stored zero is an entry, and padding is not. */
typedef enum {
  SPRY_DEFAULT_FORMAT = -1, /**< The context's `format` option. */
  SPRY_CSR,                 /**< Compressed rows. */
  SPRY_ELL,                 /**< Every row padded to the length of the longest. */
  SPRY_HYB,                 /**< ELL up to a width, and the rest of each row compressed. */
  SPRY_COO,                 /**< A row and a column for each entry, in row order. */
  SPRY_CSC,                 /**< Compressed columns. */
  SPRY_SELL,                /**< ELL for each slice of 32 rows; PSBLAS's HLL. */
  SPRY_DIA,                 /**< Whole diagonals. */
  SPRY_HDIA,                /**< DIA for each slice of 32 rows. */
  SPRY_DENSE                /**< A slot for every row and column, column by column. */
} spry_format;

/** "csr", "ell" and so on; NULL past the last format. */
SPRY_API const char *spry_format_name(spry_format format);

/** The form in which an operation takes a matrix. */
typedef enum {
  SPRY_OP_N = 0, /**< The matrix as it stands. */
  SPRY_OP_T,     /**< Its transpose. */
  SPRY_OP_H      /**< Its conjugate transpose, which for a real matrix is the transpose. */
} spry_op;

/** The op for a BLAS letter: N, T, or C or H, in either case. */
SPRY_API spry_status spry_op_from_letter(char letter, spry_op *op);

/** The triangle below, or above, the diagonal. */
typedef enum { SPRY_LOWER = 1, SPRY_UPPER } spry_half;

/** A CSR matrix on your own arrays, which lie on `side`, are not copied, and must outlive it.
 * Indices count from 0 and columns ascend within a row, which is checked. After writing to
 * `values`, call spry_mat_set_host() or spry_mat_set_dev(). The pattern and the format are fixed.
 */
SPRY_API spry_status spry_mat_wrap_csr(spry_context *ctx, spry_type type, int64_t rows,
                                       int64_t cols, int64_t nnz, spry_side side,
                                       const int32_t *row_offsets, const int32_t *col_indices,
                                       void *values, spry_mat **A);

/** Gives up the handle. A solver keeps its matrix alive. */
SPRY_API void spry_mat_destroy(spry_mat *A);

/** The number of rows. */
SPRY_API int64_t spry_mat_rows(const spry_mat *A);

/** The number of columns. */
SPRY_API int64_t spry_mat_cols(const spry_mat *A);

/** The number of entries, with stored zeros and without padding. */
SPRY_API int64_t spry_mat_nnz(const spry_mat *A);

/** The type of the values. */
SPRY_API spry_type spry_mat_type(const spry_mat *A);

/** The format that A is stored in. */
SPRY_API spry_format spry_mat_format(const spry_mat *A);

/** Which copies of A are current. */
SPRY_API spry_state spry_mat_state(const spry_mat *A);

/** The bytes that the format's arrays now take on one side. Plans are not counted. */
SPRY_API int64_t spry_mat_bytes(const spry_mat *A, spry_side side);

/** @name Conversion
 * The work is done on the side that is current (the device's, if both are), and the result is
 * there. Padding that passes 2^31 slots is SPRY_ERR_LIMIT, and padding that passes the memory is
 * SPRY_ERR_MEMORY; either message gives the size, and a format that suits.
 * @{ */
/** Copies A into a format. HYB's width follows the `hyb_width` option. */
SPRY_API spry_status spry_mat_convert(spry_mat *A, spry_format format, spry_mat **B);

/** Copies A into HYB with the given ELL width. Assembling more entries chooses a width anew. */
SPRY_API spry_status spry_mat_convert_hyb(spry_mat *A, int64_t width, spry_mat **B);

/** Moves A itself into a format, and frees its old arrays and plans. */
SPRY_API spry_status spry_mat_reformat(spry_mat *A, spry_format format);

/** Copies A into another value type. A value that the type cannot hold is an error. One that is
 * too small becomes zero, but it is an error if that would leave a row or a column all zeros. */
SPRY_API spry_status spry_mat_cast(spry_mat *A, spry_type type, spry_mat **B);

/** Copies A, with the same layout. Entries that wait in a local matrix wait in its copy too. */
SPRY_API spry_status spry_mat_clone(spry_mat *A, spry_mat **B);

/** B = op(A), in A's format. If A is a local operator, so is B, which applies A and keeps it. */
SPRY_API spry_status spry_mat_transpose(spry_op op, spry_mat *A, spry_mat **B);

/** The bytes that A would take in a format, even one that would be refused. */
SPRY_API spry_status spry_mat_bytes_in(spry_mat *A, spry_format format, int64_t *bytes);
/** @} */

/** Where the entries lie in the array of values, which has `slots` elements. Indices count from 0,
 * columns ascend within a row, and an array that the format lacks is NULL. For CSC, read "column"
 * for "row" and the reverse.
 *
 * The **sliced part** comes first. Slice s has `pitch` rows, and slots slices[s] up to
 * slices[s + 1]; place k of its r-th row is slot slices[s] + k * pitch + r. ELL, HYB, DIA and dense
 * are one slice, `width` places wide.
 *
 * | Format | A slot's column, in row i | The slot holds no entry if |
 * |---|---|---|
 * | ELL, HYB, SELL | columns[slot] | that is -1 |
 * | DIA, HDIA | i + diagonals[slot / pitch] | bit slot % 32 of mask[slot / 32] is clear |
 * | dense | slot / pitch | the same |
 *
 * The **tail** follows, from slot width * pitch on. Row i has its slots offsets[i] up to
 * offsets[i + 1], and their columns are in `columns`. CSR, CSC and COO are all tail, and COO also
 * has each slot's row in `rows`. */
typedef struct {
  int64_t width, pitch, slots;
  const int32_t *offsets, *columns, *rows, *slices, *diagonals;
  const uint32_t *mask;
  int64_t reserved[7];
} spry_pattern;

/** The pattern on one side. It is read-only and needs no release; the pointers hold until the
 * matrix is reformatted, assembled again, placed host-only or destroyed. */
SPRY_API spry_status spry_mat_pattern(spry_mat *A, spry_side side, spry_pattern *pattern);

/** @name Access, movement and relabelling
 * These treat the matrix's values as their namesakes in spry/vector.h treat a vector. The pattern
 * is uploaded once, so new values cost one transfer. Values in padding slots have no effect. There
 * are typed forms too, such as spry_mat_view_f64().
 * @{ */
/** Opens the values for reading. spry_mat_pattern() says where each entry lies. */
SPRY_API spry_status spry_mat_view(spry_mat *A, spry_side side, const void **values);

/** Opens them for reading and writing. */
SPRY_API spry_status spry_mat_edit(spry_mat *A, spry_side side, void **values);

/** Opens them for writing every one. */
SPRY_API spry_status spry_mat_overwrite(spry_mat *A, spry_side side, void **values);

/** Ends one access. */
SPRY_API spry_status spry_mat_release(spry_mat *A);
#define SPRY_DECLARE(suffix, T, tag) SPRY_DECLARE_ACCESS(mat, suffix, T)
SPRY_VALUE_TYPES(SPRY_DECLARE)
#undef SPRY_DECLARE

/** Uploads, if the state is "host". */
SPRY_API spry_status spry_mat_to_gpu(spry_mat *A);

/** Downloads, if the state is "dev". */
SPRY_API spry_status spry_mat_from_gpu(spry_mat *A);

/** Copies to whichever side is stale. */
SPRY_API spry_status spry_mat_sync(spry_mat *A);

/** Says that only the host's copy is current. */
SPRY_API spry_status spry_mat_set_host(spry_mat *A);

/** Says that both copies are current. */
SPRY_API spry_status spry_mat_set_sync(spry_mat *A);

/** Says that only the device's copy is current. */
SPRY_API spry_status spry_mat_set_dev(spry_mat *A);

/** SPRY_HOST_ONLY brings A to the host and frees the device's copy. */
SPRY_API spry_status spry_mat_place(spry_mat *A, spry_placement placement);
/** @} */

#endif
