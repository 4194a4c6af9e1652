/* From the user's COO or CSR arrays to a matrix. */
#include "context/profile.h"
#include "matrix/assembly/unsorted.h"

spry_status spry_unsorted_complete(spry_unsorted_csr *unsorted, const spry_entries *e,
                                   spry_repeats repeats, spry_format format, spry_mat **A) {
  SPRY_TRY(e->is_pattern ? spry_unsorted_map(unsorted, e, repeats)
                         : spry_unsorted_merge(unsorted, repeats));
  return spry_unsorted_finish(unsorted, format, A);
}

spry_status spry_mat_of_entries(spry_context *ctx, const spry_entries *entries,
                                spry_repeats repeats, const spry_labels *labels, spry_format format,
                                spry_mat **A) {
  SPRY_UNSORTED_CSR(unsorted);
  SPRY_TRY(spry_unsorted_scatter(ctx, entries, &unsorted));
  unsorted.labels = labels;
  return spry_unsorted_complete(&unsorted, entries, repeats, format, A);
}

static spry_status on_host(spry_context *ctx, const spry_entries *e, spry_repeats repeats,
                           spry_format format, spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_TRY(spry_entries_check(ctx, e));
  SPRY_TRY(spry_repeats_check(repeats));
  SPRY_REQUIRE(e->values || e->is_pattern || e->count == 0, "the value array is NULL");
  return spry_mat_of_entries(ctx, e, repeats, NULL, format, A);
}

spry_status spry_mat_from_coo(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                              int64_t cols, int64_t nnz, spry_type index_type, int base,
                              const void *row_indices, const void *col_indices, const void *values,
                              spry_mat **A) {
  const spry_entries entries = {type, index_type, base,        rows,        cols,
                                nnz,  false,      row_indices, col_indices, .values = values};
  return SPRY_PASS(on_host(ctx, &entries, SPRY_REPEATS_ADD, format, A));
}

spry_status spry_mat_from_csr(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                              int64_t cols, int64_t nnz, spry_type index_type, int base,
                              const void *row_offsets, const void *col_indices, const void *values,
                              spry_mat **A) {
  const spry_entries entries = {type, index_type, base,        rows,        cols,
                                nnz,  true,       row_offsets, col_indices, .values = values};
  return SPRY_PASS(on_host(ctx, &entries, SPRY_REPEATS_ADD, format, A));
}

spry_status spry_mat_from_pattern(spry_context *ctx, spry_type type, spry_format format,
                                  int64_t rows, int64_t cols, int64_t count, spry_type index_type,
                                  int base, const void *row_indices, const void *col_indices,
                                  spry_repeats repeats, spry_mat **A) {
  const spry_entries pairs = {type,  index_type, base,        rows,        cols,
                              count, false,      row_indices, col_indices, .is_pattern = true};
  return SPRY_PASS(on_host(ctx, &pairs, repeats, format, A));
}

spry_status spry_bring_array(spry_workspace *w, spry_array *array) {
  const void *source = array->data;
  if (w->side == SPRY_ON_HOST) return SPRY_OK;
  SPRY_TRY(spry_scratch(w, array->type, array->count, array));
  return spry_transfer(w->ctx, w->side, source, array->count * spry_type_size(array->type),
                       array->data, NULL);
}

spry_status spry_bring_entries(spry_workspace *w, spry_entries *e) {
  if (e->side == w->side) return SPRY_OK;
  spry_array arrays[] = {spry_row_part_of(e), spry_columns_of(e), spry_values_in(e)};
  for (int j = 0; j < 3; j++) SPRY_TRY(spry_bring_array(w, &arrays[j]));
  e->row_part = arrays[0].data, e->columns = arrays[1].data, e->values = arrays[2].data;
  e->side = w->side;
  return SPRY_OK;
}

/* What was uploaded is freed before the rows are sorted, to lower the peak memory. Of several
 * devices, none may have room for all the entries, so those stay on their side. */
static spry_status scatter(spry_context *ctx, spry_entries e, spry_unsorted_csr *unsorted) {
  SPRY_WORKSPACE(w, ctx, ctx->options.devices.count ? e.side : spry_main_side(ctx));
  SPRY_TRY(spry_allow_set_up(w.device));
  SPRY_TRY(spry_bring_entries(&w, &e));
  SPRY_TRY(spry_entries_check(ctx, &e));
  SPRY_TRY(spry_unsorted_scatter(ctx, &e, unsorted));
  return w.device->backend->wait(w.device); /* so that the caller's arrays are free */
}

spry_status spry_mat_from_arrays(spry_context *ctx, spry_type type, spry_format format,
                                 int64_t rows, int64_t cols, const spry_entry_arrays *arrays,
                                 spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_UNSORTED_CSR(unsorted);
  spry_entries entries;
  SPRY_TRY(spry_entries_of_arrays(ctx, type, rows, cols, arrays, &entries));
  SPRY_OPERATION(ctx, "assemble", 0);
  SPRY_TRY(scatter(ctx, entries, &unsorted));
  return SPRY_PASS(spry_unsorted_complete(&unsorted, &entries, arrays->repeats, format, A));
}
