/** @file
 * Matrices from your own entries. */
#ifndef SPRY_ASSEMBLY_H
#define SPRY_ASSEMBLY_H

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
/** @} */

#endif
