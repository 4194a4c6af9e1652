/* A number for each row of a matrix: the diagonal, the sums, and what the norms are made of. */
#include "backend/kernels/setup/algebra.h"
#include "backend/kernels/setup/search.h"
#include "context/profile.h"
#include "matrix/algebra/rows.h"
#include "matrix/format.h"
#include "matrix/workspace.h"

static void add_entries(const spry_sparse *A, bool of_magnitudes, spry_scalar *sums) {
  const spry_type type = of_magnitudes ? SPRY_F64 : A->type;
  for (int32_t i = 0; i < A->rows; i++) {
    const spry_row row = spry_row_at(A, i);
    for (int32_t k = 0; k < row.length; k++) {
      const int32_t j = spry_column(A, row, k);
      if (j == SPRY_PADDING) continue;
      const spry_scalar z = value_at(A, spry_slot(A, row, k));
      sums[j] = spry_add(type, sums[j], of_magnitudes ? spry_real(magnitude_of(z)) : z);
    }
  }
}

/* The same where the slots hold real entries in the order of the rows. */
static void add_slots(const spry_sparse *A, bool of_magnitudes, double *sums) {
  for (int32_t slot = 0; slot < A->nnz; slot++) {
    const double value = value_at(A, slot).re;
    sums[A->columns[slot]] += of_magnitudes ? fabs(value) : value;
  }
}

/* What sum_row or row_norm1 would make of the transpose, with the terms in the same order. One of
 * the host's threads does this faster than all of them transpose. */
__attribute__((flatten)) static spry_status add_up_columns(spry_workspace *w, spry_mat *A,
                                                           bool of_magnitudes, bool conjugates,
                                                           spry_vec *result) {
  spry_sparse S;
  spry_array sums, results;
  SPRY_TRY(spry_mat_arrays(A, w->side, &S));
  const bool is_plain = S.placing == SPRY_UNSLICED && (S.type == SPRY_F32 || S.type == SPRY_F64);
  SPRY_TRY(spry_scratch(w, is_plain ? SPRY_F64 : SPRY_C64, S.cols, &sums));
  SPRY_TRY(spry_clear(w, sums));
  SPRY_TRY(spry_array_of(result, w->side, SPRY_OVERWRITE, &results));
  spry_count_call(w->ctx, w->side);
  if (is_plain)
    add_slots(&S, of_magnitudes, sums.data);
  else
    add_entries(&S, of_magnitudes, sums.data);
  for (int32_t j = 0; j < S.cols; j++)
    put(results, j, conjugates ? spry_conj(get(sums, j)) : get(sums, j));
  return SPRY_OK;
}

/* A's arrays, transposed into CSR. An SpMV on the device may have left a current copy; one made
 * here is not kept, since it would double the matrix's memory. */
static spry_status transposed_arrays(spry_transposition t, spry_mat *A, spry_side side,
                                     spry_mat **rows) {
  spry_mat *copy = A->caches.copies[false][t.transposed][t.conjugated];
  const spry_selection all = spry_all_of(A, t);
  if (side == SPRY_ON_HOST || !copy || copy->caches.copied != A->values.version)
    return spry_mat_select(A, side, &all, rows);
  *rows = spry_mat_keep(copy);
  return SPRY_OK;
}

/* Runs a kernel whose items are the elements of `result`, on A's arrays or on their transpose. */
static spry_status each_row(spry_setup_id id, spry_mat *A, spry_transposition transposition,
                            spry_vec *result) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_common_side(spry_mat_side(A), spry_vec_side(result)));
  if (transposition.transposed && w.side == SPRY_ON_HOST)
    return add_up_columns(&w, A, id == SPRY_SETUP_row_norm1, transposition.conjugated, result);
  SPRY_LOCAL_MAT *transposed = NULL;
  if (!spry_is_identity(transposition))
    SPRY_TRY(transposed_arrays(transposition, A, w.side, &transposed));
  spry_each_row_args p;
  SPRY_TRY(spry_mat_arrays(transposed ? transposed : A, w.side, &p.A));
  SPRY_TRY(spry_array_of(result, w.side, SPRY_OVERWRITE, &p.results));
  spry_count_call(w.ctx, w.side);
  return spry_run_setup(&w, id, result->size, &p);
}

spry_status spry_stored_diagonal(spry_mat *A, spry_vec *diagonal) {
  const spry_sparse *S = &A->shape;
  const int64_t size = spry_leading_size(A);
  SPRY_TRY(spry_vec_check(diagonal, "the diagonal", spry_mat_context(A), S->type, size));
  SPRY_OPERATION(spry_mat_context(A), "mat_diagonal", 2 * size * spry_type_size(S->type));
  return SPRY_PASS(each_row(SPRY_SETUP_diagonal, A, (spry_transposition){false, false}, diagonal));
}

static spry_status diagonal_of(spry_mat *A, spry_vec *diagonal) {
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  return A->kind->diagonal(A, diagonal);
}

spry_status spry_mat_diagonal(spry_mat *A, spry_vec *diagonal) {
  return SPRY_PASS(
      SPRY_COLLECTIVELY(spry_is_distributed(A) ? A->comm : NULL, diagonal_of(A, diagonal)));
}

spry_status spry_mat_row_sums(spry_op op, spry_mat *A, spry_vec *sums) {
  if (spry_is_distributed(A)) return SPRY_PASS(SPRY_COLLECTIVE(A, row_sums, op, A, sums));
  SPRY_TRY(spry_check_op(op));
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_TRY(spry_vec_check(sums, "sums", spry_mat_context(A), A->shape.type, spry_rows_of(op, A)));
  SPRY_OPERATION(spry_mat_context(A), "mat_row_sums", A->values.bytes);
  return SPRY_PASS(each_row(SPRY_SETUP_sum_row, A, spry_transposition_for(op, A), sums));
}

spry_status spry_row_magnitudes(spry_op op, spry_mat *A, spry_vec *sums) {
  return each_row(SPRY_SETUP_row_norm1, A, spry_transposition_for(op, A), sums);
}

static spry_status local_row_norms(spry_op op, spry_mat *A, spry_vec *norms) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_side(A));
  SPRY_LOCAL_MAT *copy = NULL;
  spry_each_row_args p;
  SPRY_TRY(spry_mat_by_rows(op, A, w.side, &p.A, &copy));
  SPRY_TRY(spry_array_of(norms, w.side, SPRY_OVERWRITE, &p.results));
  spry_count_call(w.ctx, w.side);
  return SPRY_RUN_ON(&w, row_norm2, norms->size, &p);
}

spry_status spry_row_lengths(spry_op op, spry_mat *A, spry_vec *norms) {
  return spry_is_distributed(A) ? A->kind->collectives->reduce_rows(local_row_norms, op, A, norms)
                                : local_row_norms(op, A, norms);
}

spry_status spry_mat_row_norms(spry_op op, spry_mat *A, spry_vec *sums) {
  SPRY_TRY(spry_check_op(op));
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_TRY(spry_vec_check(sums, "sums", spry_mat_context(A), SPRY_F64, spry_rows_of(op, A)));
  SPRY_OPERATION(spry_mat_context(A), "mat_row_norms", A->values.bytes);
  return SPRY_PASS(spry_row_magnitudes(op, A, sums));
}

spry_status spry_mat_norm(spry_mat *A, spry_norm_kind kind, double *norm) {
  if (spry_is_distributed(A)) return SPRY_PASS(SPRY_COLLECTIVE(A, norm, A, kind, norm));
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_NOT_NULL(norm);
  SPRY_REQUIRE(kind >= SPRY_NORM_ONE && kind <= SPRY_NORM_FROBENIUS,
               "kind %d is none of SPRY_NORM_ONE, SPRY_NORM_INFINITY and SPRY_NORM_FROBENIUS",
               (int)kind);
  SPRY_OPERATION(spry_mat_context(A), "mat_norm", A->values.bytes);
  const bool is_frobenius = kind == SPRY_NORM_FROBENIUS;
  const spry_transposition transposition =
      is_frobenius ? (spry_transposition){false, false}
                   : spry_transposition_for(kind == SPRY_NORM_ONE ? SPRY_OP_T : SPRY_OP_N, A);
  SPRY_LOCAL_VEC *of_rows = NULL;
  SPRY_TRY(spry_mat_typed_vector(
      A, SPRY_F64, transposition.transposed ? A->shape.cols : A->shape.rows, &of_rows));
  SPRY_TRY(each_row(is_frobenius ? SPRY_SETUP_row_norm2 : SPRY_SETUP_row_norm1, A, transposition,
                    of_rows));
  return SPRY_PASS(is_frobenius ? spry_vec_norm2(of_rows, norm) : spry_vec_norm_inf(of_rows, norm));
}

spry_status spry_longest_row_on(spry_mat *A, spry_side side, int32_t *length) {
  SPRY_WORKSPACE(w, spry_mat_context(A), side);
  spry_search_args p;
  spry_scalar longest;
  SPRY_TRY(spry_mat_arrays(A, w.side, &p.A));
  SPRY_TRY(spry_scratch_mark(&w, &p.found));
  SPRY_TRY(SPRY_RUN_ON(&w, find_longest_row, p.A.rows, &p));
  SPRY_TRY(spry_peek(&w, p.found, 0, &longest));
  *length = (int32_t)longest.re;
  return SPRY_OK;
}
