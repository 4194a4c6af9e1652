/* Makes one entry of the values that share a row and a column. */
#include "backend/kernels/setup/assembly.h"
#include "matrix/assembly/unsorted.h"

spry_status spry_unsorted_sort(spry_unsorted_csr *unsorted, spry_workspace *w, spry_array *counts) {
  spry_count_distinct_args call = {.A = unsorted->arrays};
  spry_scalar falls;
  SPRY_TRY(spry_scratch(w, SPRY_I32, call.A.rows + INT64_C(1), &call.counts));
  SPRY_TRY(spry_scratch_mark(w, &call.falls));
  *counts = call.counts;
  SPRY_TRY(SPRY_RUN_ON(w, count_distinct, call.A.rows, &call));
  SPRY_TRY(spry_peek(w, call.falls, 0, &falls));
  if (falls.re == 0) return SPRY_OK;
  SPRY_TRY(SPRY_JOB(w->device, sort_rows, call.A));
  return SPRY_RUN_ON(w, count_distinct, call.A.rows, &call);
}

static spry_status explain_sum(spry_type type, spry_scalar sum) {
  SPRY_TRY(spry_check_fits(type, sum, "the sum"));
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "the sum does not fit type %s", spry_type_name(type));
}

/* The error for the repeats that begin in slot k. */
static spry_status refuse(const spry_unsorted_csr *sorted, spry_repeats repeats, int32_t k) {
  spry_sparse D;
  spry_scalar sum;
  int32_t i = 0;
  SPRY_TRY(spry_mat_arrays(sorted->matrix, SPRY_ON_HOST, &D));
  while (D.offsets[i + 1] <= k) i++;
  const spry_labels *labels = sorted->labels;
  const int base = labels ? labels->base : sorted->base;
  const int64_t row = base + (labels ? spry_label_of(labels->rows, i) : i);
  const int64_t column =
      base + (labels ? spry_label_of(labels->columns, D.columns[k]) : D.columns[k]);
  const int32_t end = end_of_repeats(&D, i, k);
  SPRY_REQUIRE(repeats == SPRY_REPEATS_ADD,
               "entry (%" PRId64 ", %" PRId64 "), counting from %d, is given %d times", row, column,
               base, end - k);
  combine_repeats(&D, repeats, k, end, &sum);
  explain_sum(D.type, sum);
  return SPRY_FAIL(SPRY_ERR_ARGUMENT,
                   "entry (%" PRId64 ", %" PRId64 "), counting from %d, is repeated, and %s", row,
                   column, base, spry_cause());
}

spry_status spry_unsorted_combine(spry_unsorted_csr *unsorted, spry_array counts,
                                  spry_repeats repeats) {
  SPRY_WORKSPACE(w, spry_mat_context(unsorted->matrix), unsorted->side);
  SPRY_LOCAL_MAT *merged = NULL;
  const spry_sparse D = unsorted->arrays;
  spry_sparse C;
  spry_array found;
  spry_scalar slots_left;
  int64_t nnz;
  SPRY_TRY(spry_scan(&w, counts, &nnz));
  if (nnz == D.nnz) return SPRY_OK;
  SPRY_TRY(spry_mat_create_csr(w.ctx, D.type, D.rows, D.cols, nnz, w.side, &C, &merged));
  SPRY_TRY(spry_copy(&w, counts, C.offsets));
  SPRY_TRY(spry_scratch_mark(&w, &found));
  SPRY_TRY(SPRY_RUN(&w, merge_repeats, D.rows, .A = D, .C = C, .found = found, .repeats = repeats));
  SPRY_TRY(spry_peek(&w, found, 0, &slots_left));
  if (slots_left.re > 0) return refuse(unsorted, repeats, D.nnz - (int32_t)slots_left.re);
  spry_mat_destroy(unsorted->matrix);
  unsorted->matrix = spry_mat_take(&merged), unsorted->arrays = C;
  return SPRY_OK;
}

spry_status spry_unsorted_merge(spry_unsorted_csr *unsorted, spry_repeats repeats) {
  SPRY_WORKSPACE(w, spry_mat_context(unsorted->matrix), unsorted->side);
  spry_array counts;
  if (unsorted->arrays.nnz == 0) return SPRY_OK;
  SPRY_TRY(spry_unsorted_sort(unsorted, &w, &counts));
  return spry_unsorted_combine(unsorted, counts, repeats);
}
