#include "matrix/sources.h"

static spry_status copy_arrays(const spry_workspace *w, spry_sparse from, spry_sparse to) {
  SPRY_TRY(spry_copy(w, spry_i32_array(from.offsets, from.rows + INT64_C(1)), to.offsets));
  SPRY_TRY(spry_copy(w, spry_i32_array(from.columns, from.nnz), to.columns));
  return spry_copy(w, spry_i32_array(from.values, from.nnz), to.values);
}

spry_status spry_sources_of(const spry_workspace *w, spry_mat *A, spry_mat **sources) {
  spry_sparse from, to;
  SPRY_TRY(spry_mat_access_pattern(A, w->side, SPRY_READ, &from));
  SPRY_TRY(spry_mirror_access(&A->value_map.permutation, w->side, SPRY_READ, &from.values));
  SPRY_TRY(
      spry_mat_create_csr(w->ctx, SPRY_I32, from.rows, from.cols, from.nnz, w->side, &to, sources));
  return copy_arrays(w, from, to);
}

spry_status spry_mat_of_sources(const spry_workspace *w, spry_mat *sources, int64_t count,
                                const spry_mat *A, spry_mat **B) {
  spry_sparse from, to;
  spry_array permutation;
  SPRY_TRY(spry_mat_arrays(sources, w->side, &from));
  SPRY_TRY(spry_mat_new_csr(w->ctx, A->shape.type, from.rows, from.cols, from.nnz, B));
  SPRY_TRY(spry_mat_access_pattern(*B, w->side, SPRY_OVERWRITE, &to));
  SPRY_TRY(spry_blank_permutation(*B, w->side, &permutation));
  (*B)->value_map.sources = count;
  to.values = permutation.data;
  SPRY_TRY(copy_arrays(w, from, to));
  return spry_mat_place(*B, spry_mat_placement(A));
}

spry_status spry_zero_diagonal(const spry_workspace *w, spry_type type, int64_t rows,
                               spry_mat **D) {
  SPRY_WORKSPACE(own, w->ctx, w->side);
  spry_array counts;
  spry_sparse C;
  SPRY_TRY(spry_scratch(&own, SPRY_I32, rows + 1, &counts));
  SPRY_TRY(spry_fill(w, counts, 1));
  SPRY_TRY(spry_csr_of_counts(w, type, counts, rows, &C, D));
  SPRY_TRY(spry_clear(w, spry_values_of(&C)));
  return spry_copy(w, spry_i32_array(C.offsets, rows), C.columns);
}
