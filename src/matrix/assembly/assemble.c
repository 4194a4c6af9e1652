/* From the user's COO or CSR arrays to a matrix. */
#include "matrix/assembly/unsorted.h"

spry_status spry_mat_of_entries(spry_context *ctx, const spry_entries *entries,
                                spry_repeats repeats, const spry_labels *labels, spry_format format,
                                spry_mat **A) {
  SPRY_UNSORTED_CSR(unsorted);
  SPRY_TRY(spry_unsorted_scatter(ctx, entries, spry_real(0), &unsorted));
  unsorted.labels = labels;
  SPRY_TRY(spry_unsorted_merge(&unsorted, repeats));
  return spry_unsorted_finish(&unsorted, format, A);
}

static spry_status from_entries(spry_context *ctx, const spry_entries *entries, spry_format format,
                                spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_TRY(spry_entries_check(entries));
  SPRY_REQUIRE(entries->values || entries->count == 0, "the value array is NULL");
  return spry_mat_of_entries(ctx, entries, SPRY_REPEATS_ADD, NULL, format, A);
}

spry_status spry_mat_from_coo(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                              int64_t cols, int64_t nnz, spry_type index_type, int base,
                              const void *row_indices, const void *col_indices, const void *values,
                              spry_mat **A) {
  const spry_entries entries = {type, index_type, base,        rows,        cols,
                                nnz,  false,      row_indices, col_indices, values};
  return SPRY_PASS(from_entries(ctx, &entries, format, A));
}

spry_status spry_mat_from_csr(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                              int64_t cols, int64_t nnz, spry_type index_type, int base,
                              const void *row_offsets, const void *col_indices, const void *values,
                              spry_mat **A) {
  const spry_entries entries = {type, index_type, base,        rows,        cols,
                                nnz,  true,       row_offsets, col_indices, values};
  return SPRY_PASS(from_entries(ctx, &entries, format, A));
}
