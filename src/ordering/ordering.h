/* Orders in which to take the rows and columns of a square matrix. */
#pragma once

#include "matrix/workspace.h"

/* Whether a row or a column of a matrix of order n is so long that it should come last. The limit
 * is that of Amestoy, Davis and Duff's AMD. */
static inline bool spry_is_dense(int64_t length, int64_t n) { return length * length > 100 * n; }

/* A CSR matrix with the pattern of A + A^T, placed as A is. */
spry_status spry_graph_of(spry_mat *A, spry_mat **graph);

/* Lists the nodes of that graph in the multicolour or the reverse Cuthill-McKee order. `colours` is
 * set only by the first. */
spry_status spry_order_rows(spry_mat *A, int64_t ordering, int32_t *order, int32_t *colours);
