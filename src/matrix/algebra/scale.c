/* Scaling a matrix in place. */
#include "backend/kernels/setup/algebra.h"
#include "context/profile.h"
#include "matrix/format.h"
#include "matrix/workspace.h"

static spry_status by_scalar(spry_scalar alpha, spry_mat *A) {
  if (spry_is_distributed(A)) return SPRY_COLLECTIVE(A, scale, alpha, A);
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_TRY(spry_check_scalars(A->shape.type, alpha, spry_real(0)));
  if (spry_is_one(alpha)) return spry_mirror_check(&A->values, SPRY_UPDATE);
  SPRY_OPERATION(spry_mat_context(A), "mat_scale", 2 * A->values.bytes);
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_mat_current_side(A));
  spry_sparse arrays;
  SPRY_TRY(spry_mat_access(A, w.side, SPRY_UPDATE, &arrays));
  if (spry_is_zero(alpha)) return spry_clear(&w, spry_values_of(&arrays));
  const spry_fused_args scale = {
      SPRY_FUSED_scale, arrays.type, spry_slots(&arrays), {arrays.values}, .k = {alpha}};
  return w.device->backend->kernels.fused(w.device, &scale);
}

spry_status spry_mat_scale(double alpha, spry_mat *A) {
  return SPRY_PASS(by_scalar(spry_real(alpha), A));
}

spry_status spry_mat_scale_complex(const spry_c64 *alpha, spry_mat *A) {
  SPRY_NOT_NULL_ON_ANY(spry_is_distributed(A) ? A->comm : NULL, alpha);
  return SPRY_PASS(by_scalar(spry_load(SPRY_C64, alpha, 0), A));
}

/* Scales the rows of op(A). */
static spry_status by_vector(spry_op op, spry_vec *d, spry_mat *A) {
  if (spry_is_distributed(A)) return SPRY_COLLECTIVE(A, scale_rows, op, d, A);
  SPRY_TRY(spry_mat_check(A, "A"));
  spry_context *ctx = spry_mat_context(A);
  spry_array factors = {NULL, spry_rows_of(op, A), A->shape.type};
  SPRY_TRY(spry_vec_check(d, "d", ctx, factors.type, factors.count));
  SPRY_OPERATION(ctx, "mat_scale", 2 * A->values.bytes);
  SPRY_WORKSPACE(w, ctx, spry_common_side(spry_mat_current_side(A), spry_vec_side(d)));
  spry_scale_row_args p = {0};
  SPRY_TRY(spry_vec_access(d, w.side, SPRY_READ, &factors.data));
  SPRY_TRY(spry_mat_access(A, w.side, SPRY_UPDATE, &p.A));
  *(spry_transposition_for(op, A).transposed ? &p.column_factors : &p.row_factors) = factors;
  spry_count_call(ctx, w.side);
  return SPRY_RUN_ON(&w, scale_row, p.A.rows, &p);
}

spry_status spry_mat_scale_left(spry_vec *d, spry_mat *A) {
  return SPRY_PASS(by_vector(SPRY_OP_N, d, A));
}

spry_status spry_mat_scale_right(spry_vec *d, spry_mat *A) {
  return SPRY_PASS(by_vector(SPRY_OP_T, d, A));
}
