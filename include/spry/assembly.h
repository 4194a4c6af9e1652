/** @file
 * Matrices from your own entries. */
#ifndef SPRY_ASSEMBLY_H
#define SPRY_ASSEMBLY_H

#include <spry/block.h>
#include <spry/matrix.h>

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

/** Every element becomes an entry, zeros too. `ld` is as in a spry_block. */
SPRY_API spry_status spry_mat_from_dense(spry_context *ctx, spry_type type, spry_format format,
                                         int64_t rows, int64_t cols, spry_order order, int64_t ld,
                                         const void *values, spry_mat **A);
/** @} */

/** What becomes of several values for one row and column. */
typedef enum {
  SPRY_REPEATS_ADD = 0,   /**< They are added, in the order given. */
  SPRY_REPEATS_OVERWRITE, /**< The last one wins. */
  SPRY_REPEATS_REFUSE     /**< An error names the entry. */
} spry_repeats;

/** @name One pattern, many values
 * @{ */
/** Makes a matrix of stored zeros from `count` pairs of indices on the host, and remembers where
 * each pair's value belongs. */
SPRY_API spry_status spry_mat_from_pattern(spry_context *ctx, spry_type type, spry_format format,
                                           int64_t rows, int64_t cols, int64_t count,
                                           spry_type index_type, int base, const void *row_indices,
                                           const void *col_indices, spry_repeats repeats,
                                           spry_mat **A);

/** Replaces all values by `count` new ones, in the order of the pattern's pairs. The work is done
 * on the side where they are, which becomes the current one. Nothing is sorted or analysed, and
 * only the first call on each side allocates. Device values are read in the order of the context's
 * stream. */
SPRY_API spry_status spry_mat_set_values(spry_mat *A, spry_side side, const void *values);
/** @} */

#endif
