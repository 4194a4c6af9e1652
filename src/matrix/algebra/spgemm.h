/* Sums and products of CSR matrices. Each gives C its values, and makes it first if it is NULL.
 * More entries than `most` are then SPRY_ERR_LIMIT. The caller destroys C, even on failure. */
#pragma once

#include "matrix/workspace.h"

#define SPRY_NO_BLOCKS ((spry_block_shape){1, 1, 1})

/* Whether A's pattern is one of aligned, dense blocks of this shape. */
spry_status spry_has_blocks(const spry_workspace *w, spry_mat *A, int32_t height, int32_t width,
                            bool *has_blocks);

/* C = A + alpha B, where A may have fewer columns. */
spry_status spry_add_matrices(const spry_workspace *w, spry_mat *A, spry_scalar alpha, spry_mat *B,
                              spry_mat **C);

/* C = A B, whose operands are known to have these blocks. */
spry_status spry_multiply_matrices(const spry_workspace *w, spry_mat *A, spry_mat *B,
                                   spry_block_shape blocks, int64_t most, spry_mat **C);

/* A new C with only the pattern of A B. */
spry_status spry_product_pattern(const spry_workspace *w, spry_mat *A, spry_mat *B, spry_mat **C);

/* C = R A P, with no memory for R A. */
spry_status spry_triple_product(const spry_workspace *w, spry_mat *R, spry_mat *A, spry_mat *P,
                                int64_t most, spry_mat **C);
