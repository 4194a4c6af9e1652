/* Divides a matrix into a few parts, by cutting an order of its rows. The breadth-first order gives
 * slabs whatever the numbering is, in a small share of the time that METIS would take. */
#include "ordering/ordering.h"

/* Each part gets about as many entries and rows, and each mesh node stays whole. A NULL order is
 * the natural one. */
static void cut_order(const spry_sparse *A, int32_t node_size, const int32_t *order, int parts,
                      int32_t *owners) {
  int64_t before = 0;
  for (int32_t i = 0; i < A->rows; i++) owners[i] = -1;
  for (int32_t k = 0; k < A->rows; k++) {
    const int32_t first = (order ? order[k] : k) / node_size * node_size;
    if (owners[first] >= 0) continue;
    const int32_t end = node_size < A->rows - first ? first + node_size : A->rows;
    for (int32_t i = first; i < end; i++)
      owners[i] = (int32_t)(before * parts / ((int64_t)A->nnz + A->rows));
    before += (int64_t)A->offsets[end] - A->offsets[first] + end - first;
  }
}

static double share_cut(const spry_sparse *A, const int32_t *of_rows, const int32_t *of_columns) {
  int64_t cut = 0;
  for (int32_t i = 0; i < A->rows; i++)
    for (int32_t k = A->offsets[i]; k < A->offsets[i + 1]; k++)
      cut += of_rows[i] != of_columns[A->columns[k]];
  return (double)cut / fmax(1, A->nnz);
}

/* A node's columns go with the last row that has one of them. */
static void follow_rows(const spry_sparse *A, int32_t node_size, const int32_t *of_rows,
                        int32_t *of_columns) {
  for (int32_t j = 0; j < A->cols; j++) of_columns[j] = 0;
  for (int32_t i = 0; i < A->rows; i++)
    for (int32_t k = A->offsets[i]; k < A->offsets[i + 1]; k++)
      of_columns[A->columns[k] - A->columns[k] % node_size] = of_rows[i];
  for (int32_t j = 0; j < A->cols; j++) of_columns[j] = of_columns[j - j % node_size];
}

spry_status spry_divide_rows(spry_mat *A, int parts, int32_t node_size, int32_t *of_rows,
                             int32_t *of_columns, double *cut) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  SPRY_LOCAL_MAT *on_host = NULL;
  const spry_selection all = spry_all_of(A, spry_transposition_for(SPRY_OP_N, A));
  spry_sparse S;
  int32_t *order;
  SPRY_TRY(spry_mat_select(A, SPRY_ON_HOST, &all, &on_host));
  SPRY_TRY(spry_mat_place(on_host, SPRY_HOST_ONLY));
  SPRY_TRY(spry_mat_access_pattern(on_host, SPRY_ON_HOST, SPRY_READ, &S));
  cut_order(&S, S.rows == S.cols ? node_size : 1, NULL, parts, of_rows);
  if (S.rows != S.cols) {
    follow_rows(&S, node_size, of_rows, of_columns);
    *cut = share_cut(&S, of_rows, of_columns);
    return SPRY_OK;
  }
  const double natural = share_cut(&S, of_rows, of_rows);
  SPRY_TAKE(&scratch, S.rows, order);
  SPRY_TRY(spry_order_rows(on_host, SPRY_RCM_ORDER, order, NULL));
  cut_order(&S, node_size, order, parts, of_rows);
  *cut = fmin(natural, share_cut(&S, of_rows, of_rows));
  if (*cut == natural) cut_order(&S, node_size, NULL, parts, of_rows);
  return SPRY_OK;
}
