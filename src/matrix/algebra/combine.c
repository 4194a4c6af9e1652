/* The sum of two matrices, and SpGEMM. */
#include "backend/kernels/setup/algebra.h"
#include "context/profile.h"
#include "matrix/algebra/spgemm.h"
#include "matrix/format.h"

typedef struct {
  spry_op op;
  spry_mat *matrix;
} term;

static spry_status check(term a, term b, spry_mat **C) {
  SPRY_NOT_NULL(C);
  *C = NULL;
  SPRY_TRY(spry_check_op(a.op));
  SPRY_TRY(spry_check_op(b.op));
  const spry_mat *A = a.matrix, *B = b.matrix;
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_TRY(spry_mat_check(B, "B"));
  SPRY_REQUIRE(spry_mat_context(A) == spry_mat_context(B), "B belongs to another context");
  SPRY_REQUIRE(A->shape.type == B->shape.type, "B has type %s where %s is needed",
               spry_type_name(B->shape.type), spry_type_name(A->shape.type));
  return SPRY_OK;
}

static int64_t rows_of(term t) { return spry_rows_of(t.op, t.matrix); }
static int64_t cols_of(term t) { return spry_cols_of(t.op, t.matrix); }

static spry_status require_match(bool match, term a, term b) {
  SPRY_REQUIRE(match, "op(A) is %" PRId64 " x %" PRId64 ", but op(B) is %" PRId64 " x %" PRId64,
               rows_of(a), cols_of(a), rows_of(b), cols_of(b));
  return SPRY_OK;
}

spry_status spry_add_matrices(const spry_workspace *w, spry_mat *A, spry_scalar alpha, spry_mat *B,
                              spry_mat **C) {
  SPRY_WORKSPACE(own, w->ctx, w->side);
  spry_add_rows_args p = {.alpha = alpha};
  SPRY_TRY(spry_mat_arrays(A, w->side, &p.A));
  SPRY_TRY(spry_mat_arrays(B, w->side, &p.B));
  if (!*C) {
    SPRY_TRY(spry_scratch(&own, SPRY_I32, p.A.rows + INT64_C(1), &p.counts));
    SPRY_TRY(SPRY_RUN_ON(w, add_rows, p.A.rows, &p));
    SPRY_TRY(spry_pattern_of_counts(w, p.A.type, p.counts, p.B.cols, INT32_MAX, &p.C, C));
    p.counts = (spry_array){0};
  }
  SPRY_TRY(spry_mat_access(*C, w->side, SPRY_OVERWRITE, &p.C));
  return SPRY_RUN_ON(w, add_rows, p.A.rows, &p);
}

/* C = a + alpha b, or with no alpha, C = a b. */
static spry_status combine_in_csr(const spry_scalar *alpha, spry_side side, term a, term b,
                                  spry_mat **C) {
  SPRY_WORKSPACE(w, spry_mat_context(a.matrix), side);
  SPRY_LOCAL_MAT *A = NULL;
  SPRY_LOCAL_MAT *B = NULL;
  SPRY_TRY(spry_mat_as_csr(a.op, a.matrix, side, &A));
  SPRY_TRY(spry_mat_as_csr(b.op, b.matrix, side, &B));
  spry_count_call(w.ctx, side);
  if (alpha) return spry_add_matrices(&w, A, *alpha, B, C);
  return spry_multiply_matrices(&w, A, B, SPRY_NO_BLOCKS, INT32_MAX, C);
}

static spry_status combine(const spry_scalar *alpha, const char *name, term a, term b,
                           spry_mat **C) {
  const spry_mat *A = a.matrix, *B = b.matrix;
  SPRY_OPERATION(spry_mat_context(A), name, spry_bytes_of(&A->shape) + spry_bytes_of(&B->shape));
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(
      combine_in_csr(alpha, spry_common_side(spry_mat_side(A), spry_mat_side(B)), a, b, &made));
  if (A->values.host_only) SPRY_TRY(spry_mat_place(made, SPRY_HOST_ONLY));
  SPRY_TRY(spry_mat_reformat(made, A->format));
  *C = spry_mat_take(&made);
  return SPRY_OK;
}

static spry_status add(term a, spry_scalar alpha, term b, spry_mat **C) {
  SPRY_TRY(check(a, b, C));
  SPRY_TRY(require_match(rows_of(a) == rows_of(b) && cols_of(a) == cols_of(b), a, b));
  SPRY_TRY(spry_check_fits(a.matrix->shape.type, alpha, "alpha"));
  return combine(&alpha, "mat_add", a, b, C);
}

spry_status spry_mat_add(spry_op op_a, spry_mat *A, double alpha, spry_op op_b, spry_mat *B,
                         spry_mat **C) {
  return SPRY_PASS(add((term){op_a, A}, spry_real(alpha), (term){op_b, B}, C));
}

spry_status spry_mat_add_complex(spry_op op_a, spry_mat *A, const spry_c64 *alpha, spry_op op_b,
                                 spry_mat *B, spry_mat **C) {
  SPRY_NOT_NULL(alpha);
  return SPRY_PASS(add((term){op_a, A}, spry_load(SPRY_C64, alpha, 0), (term){op_b, B}, C));
}

spry_status spry_spgemm(spry_op op_a, spry_mat *A, spry_op op_b, spry_mat *B, spry_mat **C) {
  const term a = {op_a, A}, b = {op_b, B};
  SPRY_TRY(check(a, b, C));
  SPRY_TRY(require_match(cols_of(a) == rows_of(b), a, b));
  return SPRY_PASS(combine(NULL, "spgemm", a, b, C));
}
