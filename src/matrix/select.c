/* CSR copies of a matrix, of a part of it, or of its transpose, on either side. The pattern is made
 * first, along with a value map that then fetches the values, and can fetch them again. */
#include "backend/kernels/setup/select.h"
#include "matrix/format.h"
#include "matrix/underflow.h"
#include "matrix/workspace.h"

spry_transposition spry_transposition_for(spry_op op, const spry_mat *A) {
  return (spry_transposition){(op != SPRY_OP_N) != spry_is_by_columns(A),
                              op == SPRY_OP_H && spry_is_complex(A->shape.type)};
}

spry_selection spry_all_of(const spry_mat *A, spry_transposition transposition) {
  const spry_sparse *S = &A->shape;
  return (spry_selection){{0, S->rows, 0, S->cols, -S->rows, S->cols}, transposition, S->type};
}

spry_status spry_blank_permutation(spry_mat *B, spry_side side, spry_array *permutation) {
  *permutation = spry_i32_array(NULL, B->shape.nnz);
  B->value_map.permutation.bytes = permutation->count * (int64_t)sizeof(int32_t);
  return spry_mirror_access(&B->value_map.permutation, side, SPRY_OVERWRITE, &permutation->data);
}

static spry_status select_rows(spry_workspace *w, const spry_sparse *A, const spry_selection *s,
                               spry_array counts, spry_mat **B) {
  spry_sparse C;
  spry_array permutation;
  SPRY_TRY(spry_csr_of_counts(w, s->type, counts, s->window.cols, &C, B));
  SPRY_TRY(spry_blank_permutation(*B, w->side, &permutation));
  return SPRY_RUN(w, list_window, C.rows, .A = *A, .C = C, .permutation = permutation,
                  .window = s->window);
}

/* A stable sort by column of entries that are listed in row order leaves each column in order. The
 * list's own permutation may be absent. */
static spry_status transpose_list(const spry_workspace *w, const spry_sparse *list,
                                  spry_array listed_permutation, spry_type type, spry_mat **B) {
  spry_sparse C;
  spry_array permutation;
  SPRY_TRY(spry_mat_new_csr(w->ctx, type, list->cols, list->rows, list->nnz, B));
  SPRY_TRY(spry_mat_access_pattern(*B, w->side, SPRY_OVERWRITE, &C));
  SPRY_TRY(spry_blank_permutation(*B, w->side, &permutation));
  SPRY_TRY(
      SPRY_JOB(w->device, sort, list->columns, list->nnz, C.rows, C.offsets, permutation.data));
  return SPRY_RUN(w, follow_order, list->nnz, .A = *list, .C = C,
                  .a_permutation = listed_permutation, .c_permutation = permutation);
}

static spry_status select_columns(spry_workspace *w, const spry_sparse *A, const spry_selection *s,
                                  spry_array counts, spry_mat **B) {
  int64_t total;
  spry_array rows, columns = {A->columns, A->nnz, SPRY_I32}, listed_permutation = {0};
  SPRY_TRY(spry_scan(w, counts, &total));
  SPRY_TRY(spry_scratch(w, SPRY_I32, total, &rows));
  const bool is_listed = A->placing == SPRY_UNSLICED && total == A->nnz && s->window.first_col == 0;
  if (!is_listed) SPRY_TRY(spry_scratch(w, SPRY_I32, total, &columns));
  if (!is_listed) SPRY_TRY(spry_scratch(w, SPRY_I32, total, &listed_permutation));
  const int32_t nnz = (int32_t)total;
  const spry_sparse list = {s->type,
                            s->window.rows,
                            s->window.cols,
                            nnz,
                            .has_tail = true,
                            .lists_rows = true,
                            .tail_nnz = nnz,
                            .offsets = counts.data,
                            .columns = columns.data,
                            .row_of = rows.data};
  SPRY_TRY(SPRY_RUN(w, list_window, list.rows, .A = *A, .C = list,
                    .permutation = listed_permutation, .window = s->window));
  return transpose_list(w, &list, listed_permutation, s->type, B);
}

static spry_status select_pattern(spry_context *ctx, spry_side side, const spry_sparse *A,
                                  const spry_selection *s, spry_mat **B) {
  SPRY_WORKSPACE(w, ctx, side);
  spry_array counts;
  SPRY_TRY(spry_scratch(&w, SPRY_I32, s->window.rows + INT64_C(1), &counts));
  SPRY_TRY(
      SPRY_RUN(&w, count_window, s->window.rows, .A = *A, .counts = counts, .window = s->window));
  return (s->transposition.transposed ? select_columns : select_rows)(&w, A, s, counts, B);
}

static spry_status indices_in(spry_mirror *mirror, spry_side side, spry_array *array) {
  *array = spry_i32_array(NULL, mirror->bytes / (int64_t)sizeof(int32_t));
  return spry_mirror_access(mirror, side, SPRY_READ, &array->data);
}

static spry_status gather(const spry_workspace *w, spry_mat *A, spry_array source, bool conjugates,
                          spry_array misfit) {
  spry_array permutation, repeats;
  spry_sparse C;
  SPRY_TRY(indices_in(&A->value_map.permutation, w->side, &permutation));
  SPRY_TRY(indices_in(&A->value_map.repeats, w->side, &repeats));
  SPRY_TRY(spry_mat_access(A, w->side, SPRY_OVERWRITE, &C));
  return SPRY_RUN(w, gather, permutation.count, .C = C, .source = source,
                  .permutation = permutation, .repeats = repeats, .misfit = misfit,
                  .conjugates = conjugates);
}

spry_status spry_mat_gather(spry_mat *A, spry_side side, const void *source, bool conjugates) {
  spry_context *ctx = spry_mat_context(A);
  SPRY_WORKSPACE(w, ctx, spry_has_device(ctx) ? side : SPRY_ON_HOST);
  const spry_array values = {(void *)source, A->value_map.sources, A->shape.type};
  return gather(&w, A, values, conjugates, (spry_array){0});
}

static spry_status gather_and_cast(spry_mat *A, spry_side side, spry_array source, bool conjugates,
                                   bool *underflows) {
  SPRY_WORKSPACE(w, spry_mat_context(A), side);
  spry_array misfit;
  spry_scalar position, value;
  SPRY_TRY(spry_scratch(&w, SPRY_I32, 2, &misfit));
  SPRY_TRY(spry_clear(&w, misfit));
  SPRY_TRY(gather(&w, A, source, conjugates, misfit));
  SPRY_TRY(spry_peek(&w, misfit, 1, &value));
  *underflows = value.re != 0;
  SPRY_TRY(spry_peek(&w, misfit, 0, &position));
  if (position.re == 0) return SPRY_OK;
  SPRY_TRY(spry_peek(&w, source, (int64_t)position.re - 1, &value));
  return spry_check_fits(A->shape.type, value, "the value");
}

/* Few casts underflow at all, so this works on the host, with a copy in A's own type. */
static spry_status check_underflow(spry_mat *A, spry_side side, const spry_selection *cast) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  SPRY_LOCAL_MAT *copy = NULL;
  spry_sparse S;
  const spry_selection exact = {cast->window, spry_transposition_for(SPRY_OP_N, A), A->shape.type};
  SPRY_TRY(spry_mat_arrays(A, side, &S));
  SPRY_TRY(select_pattern(scratch.ctx, side, &S, &exact, &copy));
  copy->value_map.sources = spry_slots(&S);
  SPRY_TRY(spry_mat_gather(copy, side, S.values, false));
  SPRY_TRY(spry_mat_arrays(copy, SPRY_ON_HOST, &S));
  spry_underflow_flags rows = {"row", .count = S.rows}, cols = {"column", .count = S.cols};
  SPRY_TRY(spry_clear_underflow(&scratch, &rows));
  SPRY_TRY(spry_clear_underflow(&scratch, &cols));
  for (int32_t i = 0; i < S.rows; i++)
    for (int32_t k = S.offsets[i]; k < S.offsets[i + 1]; k++) {
      const spry_scalar value = spry_load(S.type, S.values, k);
      if (spry_is_zero(value)) continue;
      const int flag = spry_underflows(cast->type, value) ? SPRY_HAS_UNDERFLOW : SPRY_HAS_NONZERO;
      rows.flags[i] |= flag;
      cols.flags[S.columns[k]] |= flag;
    }
  SPRY_TRY(spry_check_underflow(&rows, cast->type));
  return spry_check_underflow(&cols, cast->type);
}

spry_status spry_mat_select(spry_mat *A, spry_side side, const spry_selection *selection,
                            spry_mat **B) {
  SPRY_LOCAL_MAT *made = NULL;
  spry_sparse arrays;
  SPRY_TRY(spry_mat_arrays(A, side, &arrays));
  SPRY_TRY(select_pattern(spry_mat_context(A), side, &arrays, selection, &made));
  made->value_map.sources = spry_slots(&arrays);
  const bool conjugates = selection->transposition.conjugated;
  bool underflows = false;
  SPRY_TRY(selection->type == arrays.type
               ? spry_mat_gather(made, side, arrays.values, conjugates)
               : gather_and_cast(made, side, spry_values_of(&arrays), conjugates, &underflows));
  if (underflows) SPRY_TRY(check_underflow(A, side, selection));
  *B = spry_mat_take(&made);
  return SPRY_OK;
}

spry_status spry_mat_as_csr(spry_op op, spry_mat *A, spry_side side, spry_mat **csr) {
  const spry_selection all = spry_all_of(A, spry_transposition_for(op, A));
  if (!spry_is_identity(all.transposition) || A->shape.placing != SPRY_UNSLICED)
    return spry_mat_select(A, side, &all, csr);
  *csr = spry_mat_keep(A);
  return SPRY_OK;
}

spry_status spry_mat_csr_arrays(spry_op op, spry_mat *A, spry_side side, spry_mat **csr,
                                spry_sparse *arrays) {
  SPRY_TRY(spry_mat_as_csr(op, A, side, csr));
  return spry_mat_arrays(*csr, side, arrays);
}

void spry_mat_forget_value_map(spry_mat *A) {
  spry_mirror_free(&A->value_map.permutation);
  A->value_map = (spry_value_map){0, A->value_map.repeats, A->value_map.repeats};
}
