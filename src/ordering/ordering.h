/* Orders in which to take the rows and columns of a square matrix. */
#pragma once

#include "backend/kernels/setup/density.h"
#include "context/arena.h"
#include "matrix/workspace.h"

/* A CSR matrix with the pattern of A + A^T, placed as A is. It may be A itself, so only read it. */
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
 * with the dense ones last. `order` is of i32 and placed as A is. Only the second sets `colours`,
 * and only the third runs on the host. */
spry_status spry_find_order(spry_mat *A, int64_t ordering, spry_vec *order, int32_t *colours);

/* The same into a host array. */
SPRY_FOR_FORTRAN spry_status spry_order_rows(spry_mat *A, int64_t ordering, int32_t *order,
                                             int32_t *colours);

/* division.c: gives each row one of the parts, with few entries between them, and `cut` their
 * share. Only a matrix that is not square sets `of_columns`. All the work is on the host. */
spry_status spry_divide_rows(spry_mat *A, int parts, int32_t node_size, int32_t *of_rows,
                             int32_t *of_columns, double *cut);

/* permute.c */

/* A in CSR, with each row moved to its place and the columns taken in their order. B is placed as A
 * is, and has a value map that refers to A's values, which are yet to be gathered. The caller
 * destroys it, even on failure. */
spry_status spry_mat_permute(spry_mat *A, spry_vec *row_places, spry_vec *column_order,
                             spry_mat **B);
