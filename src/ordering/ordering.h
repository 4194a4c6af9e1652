/* Orders in which to take the rows and columns of a square matrix. */
#pragma once

#include "context/arena.h"
#include "matrix/workspace.h"

/* Whether a row is so long that it should come last: beyond ten times both the mean length and the
 * square root of the number of rows. */
static inline bool spry_is_dense(int64_t length, int64_t rows, int64_t entries) {
  return length * length > 100 * rows && length * rows > 10 * entries;
}

static inline bool spry_is_dense_row(const spry_sparse *csr, int32_t i) {
  return spry_is_dense(csr->offsets[i + 1] - csr->offsets[i], csr->rows, csr->nnz);
}

/* A CSR matrix with the pattern of A + A^T, placed as A is. */
spry_status spry_graph_of(spry_mat *A, spry_mat **graph);

/* On the host. Each edge is listed from both its ends. */
typedef struct {
  int32_t nodes;
  const int32_t *offsets, *neighbours;
} spry_graph;

/* The graph without its dense nodes, which any order should put last: they would slow the search
 * for it, and fill the factors. `names` lists the nodes that are left, and then the dense ones. */
spry_status spry_set_dense_aside(spry_arena *arena, const spry_graph *g, spry_graph *rest,
                                 int32_t **names);

/* Turns an order of the rest into one of all nodes. */
void spry_put_dense_last(const spry_graph *g, const spry_graph *rest, const int32_t *names,
                         int32_t *order);

/* Lists the nodes of A's graph in the natural, the multicolour or the reverse Cuthill-McKee order,
 * with the dense ones last. `colours` is set only by the second. */
SPRY_FOR_FORTRAN spry_status spry_order_rows(spry_mat *A, int64_t ordering, int32_t *order,
                                             int32_t *colours);
