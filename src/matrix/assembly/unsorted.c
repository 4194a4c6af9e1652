#include "matrix/assembly/unsorted.h"
#include "backend/kernels/setup/assembly.h"

static spry_status narrow(const spry_workspace *w, const spry_entries *e, spry_array to) {
  return SPRY_RUN(w, narrow_index, to.count, .from = spry_row_part_of(e), .to = to,
                  .base = e->base);
}

/* Writes D's offsets, and in place of its columns the positions of its entries. */
static spry_status group_by_row(spry_context *ctx, const spry_entries *e, const spry_sparse *D) {
  SPRY_WORKSPACE(w, ctx, e->side);
  spry_array rows = spry_row_part_of(e);
  if (e->index_type != SPRY_I32 || e->base != 0) {
    SPRY_TRY(spry_scratch(&w, SPRY_I32, e->count, &rows));
    SPRY_TRY(narrow(&w, e, rows));
  }
  return SPRY_JOB(w.device, sort, rows.data, D->nnz, D->rows, D->offsets, D->columns);
}

spry_status spry_unsorted_scatter(spry_context *ctx, const spry_entries *e,
                                  spry_unsorted_csr *unsorted) {
  SPRY_WORKSPACE(w, ctx, e->side);
  const spry_array values = spry_values_in(e);
  spry_sparse *D = &unsorted->arrays;
  unsorted->side = e->side, unsorted->base = e->base;
  SPRY_TRY(spry_mat_create_csr(ctx, values.type, e->rows, e->cols, e->count, e->side, D,
                               &unsorted->matrix));
  SPRY_TRY(e->compressed ? narrow(&w, e, spry_i32_array(D->offsets, e->rows + 1))
                         : group_by_row(ctx, e, D));
  return SPRY_RUN(&w, take_entry, e->count, .columns = spry_columns_of(e), .values = values,
                  .to_columns = spry_i32_array(D->columns, D->nnz), .to_values = spry_values_of(D),
                  .base = e->base, .is_reordered = !e->compressed, .is_numbered = e->is_pattern);
}

spry_status spry_unsorted_finish(spry_unsorted_csr *unsorted, spry_format format, spry_mat **A) {
  SPRY_TRY(spry_mat_reformat(unsorted->matrix, format));
  *A = spry_mat_take(&unsorted->matrix);
  return SPRY_OK;
}
