/* A permuted copy of a matrix, where the matrix lives. A transposition sorts each row, so the
 * columns are put in their order between two of them. The entries carry their sources along as
 * values. */
#include "backend/kernels/setup/reordered.h"
#include "matrix/sources.h"
#include "ordering/ordering.h"

/* The transpose of the permuted matrix, in i32 and with unsorted rows. */
static spry_status list_columns(spry_mat *A, spry_vec *row_places, spry_vec *column_order,
                                spry_mat **columns) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  SPRY_LOCAL_MAT *transposed = NULL;
  const spry_selection all = spry_all_of(A, spry_transposition_for(SPRY_OP_T, A));
  spry_renumber_row_args p = {0};
  SPRY_TRY(spry_mat_select(A, w.side, &all, &transposed));
  spry_mat_shed_values(transposed);
  SPRY_TRY(spry_mat_access_pattern(transposed, w.side, SPRY_READ, &p.A));
  p.A.type = SPRY_I32;
  SPRY_TRY(spry_mirror_access(&transposed->value_map.permutation, w.side, SPRY_READ, &p.A.values));
  SPRY_TRY(spry_array_of(column_order, w.side, SPRY_READ, &p.order));
  SPRY_TRY(spry_array_of(row_places, w.side, SPRY_READ, &p.places));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, p.A.rows + INT64_C(1), &p.counts));
  SPRY_TRY(SPRY_RUN_ON(&w, renumber_row, p.A.rows, &p));
  SPRY_TRY(spry_csr_of_counts(&w, SPRY_I32, p.counts, p.A.cols, &p.C, columns));
  p.counts = (spry_array){0};
  return SPRY_RUN_ON(&w, renumber_row, p.A.rows, &p);
}

spry_status spry_mat_permute(spry_mat *A, spry_vec *row_places, spry_vec *column_order,
                             spry_mat **B) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  SPRY_LOCAL_MAT *columns = NULL;
  SPRY_LOCAL_MAT *sources = NULL;
  SPRY_TRY(list_columns(A, row_places, column_order, &columns));
  SPRY_TRY(spry_mat_as_csr(SPRY_OP_T, columns, w.side, &sources));
  spry_mat_destroy(spry_mat_take(&columns));
  return spry_mat_of_sources(&w, sources, spry_slots(&A->shape), A, B);
}
