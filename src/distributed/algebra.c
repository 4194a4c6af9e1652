#include "distributed/algebra.h"
#include "context/profile.h"
#include "matrix/format.h"

/* Makes the transfers that scaling a part would. The factors may be NULL. */
static spry_status bring_together(spry_mat *part, spry_vec *factors) {
  spry_side side = spry_mat_current_side(part);
  if (factors) {
    side = spry_common_side(side, spry_vec_side(factors));
    SPRY_TRY(spry_vec_access(factors, side, SPRY_READ, &(void *){NULL}));
  }
  return spry_mat_arrays(part, side, &(spry_sparse){0});
}

/* Whatever can fail comes before a meeting, so that no rank scales unless all can. */
static spry_status begin_scaling(spry_mat *A, spry_vec *for_diagonal, spry_vec *for_off_diagonal) {
  SPRY_TRY(bring_together(A->parts->diagonal, for_diagonal));
  SPRY_TRY(bring_together(A->parts->off_diagonal, for_off_diagonal));
  SPRY_TRY(spry_meet(A->comm));
  A->values.version++;
  return SPRY_OK;
}

spry_status spry_parts_scale(spry_scalar alpha, spry_mat *A) {
  spry_c64 factor;
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  SPRY_TRY(spry_check_scalars(A->shape.type, alpha, spry_real(0)));
  SPRY_TRY(begin_scaling(A, NULL, NULL));
  spry_store(SPRY_C64, &factor, 0, alpha);
  SPRY_TRY(spry_mat_scale_complex(&factor, A->parts->diagonal));
  return spry_mat_scale_complex(&factor, A->parts->off_diagonal);
}

spry_status spry_parts_scale_rows(spry_op op, spry_vec *d, spry_mat *A) {
  spry_parts *parts = A->parts;
  spry_exchanger *c = &parts->halo->exchanger;
  SPRY_LOCAL_OPERAND rows = {0};
  spry_operand factors;
  SPRY_OPERATION(spry_mat_context(A), "mat_scale", 0);
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  SPRY_TRY(spry_vector_operand(d, "d", op, A, &factors));
  SPRY_TRY(spry_require_same(A->comm, op, "the side that they scale"));
  const spry_side side = spry_common_side(spry_mat_current_side(parts->diagonal), spry_vec_side(d));
  if (op == SPRY_OP_N) {
    SPRY_TRY(spry_spare_rows(A, 1, &rows));
    SPRY_TRY(spry_pick_rows(side, &factors, parts->boundary, &rows));
    SPRY_TRY(begin_scaling(A, d, rows.vector));
    SPRY_TRY(spry_mat_scale_left(d, parts->diagonal));
    return spry_mat_scale_left(rows.vector, parts->off_diagonal);
  }
  SPRY_TRY(spry_exchanger_fit(c, side, d->type, 1));
  SPRY_TRY(spry_halo_fetch(parts->halo, &factors, NULL, NULL));
  SPRY_TRY(begin_scaling(A, d, c->buffers[SPRY_OURS].vector));
  SPRY_TRY(spry_mat_scale_right(d, parts->diagonal));
  return spry_mat_scale_right(c->buffers[SPRY_OURS].vector, parts->off_diagonal);
}

spry_status spry_parts_diagonal(spry_mat *A, spry_vec *diagonal) {
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  SPRY_TRY(spry_require_square(A, "its diagonal", ""));
  SPRY_TRY(spry_vector_operand(diagonal, "the diagonal", SPRY_OP_N, A, &(spry_operand){0}));
  return spry_mat_diagonal(A->parts->diagonal, diagonal);
}

spry_status spry_parts_row_sums(spry_op op, spry_mat *A, spry_vec *sums) {
  SPRY_LOCAL_VEC *ones = NULL;
  SPRY_OPERATION(spry_mat_context(A), "mat_row_sums", 0);
  SPRY_TRY(spry_check_op(op));
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  SPRY_TRY(spry_vector_operand(sums, "sums", op, A, &(spry_operand){0}));
  SPRY_TRY(spry_mat_vector_of(A, spry_cols_of(op, A), &ones));
  SPRY_TRY(spry_vec_fill(ones, 1));
  spry_mark(A->comm, op);
  return spry_apply_to(op, A, ones, sums);
}

static spry_status vector_for(const spry_mat *A, spry_type type, int64_t size, spry_vec **x) {
  SPRY_TRY(spry_vec_create(spry_mat_context(A), type, size, x));
  return spry_vec_place(*x, spry_mat_placement(A));
}

spry_status spry_parts_reduce_rows(spry_row_reduction *reduce, spry_op op, spry_mat *A,
                                   spry_vec *sums) {
  spry_parts *parts = A->parts;
  spry_exchanger *c = &parts->halo->exchanger;
  SPRY_TRY(reduce(op, parts->diagonal, sums));
  const spry_operand all = spry_column_operand(sums);
  if (op != SPRY_OP_N) {
    SPRY_TRY(spry_exchanger_fit(c, spry_mat_side(A), sums->type, 1));
    SPRY_TRY(reduce(op, parts->off_diagonal, c->buffers[SPRY_OURS].vector));
    return spry_halo_return(parts->halo, spry_real(1), &all, NULL, NULL);
  }
  SPRY_LOCAL_VEC *more = NULL;
  SPRY_TRY(vector_for(A, sums->type, parts->boundary->size, &more));
  SPRY_TRY(reduce(op, parts->off_diagonal, more));
  const spry_operand rows = spry_column_operand(more);
  return spry_deposit_rows(spry_mat_side(A), spry_real(1), &rows, parts->boundary, NULL, &all);
}

/* The largest sum of magnitudes in a row of op(A). */
static spry_status largest_row(spry_op op, spry_mat *A, double *norm) {
  SPRY_LOCAL_VEC *sums = NULL;
  SPRY_TRY(vector_for(A, SPRY_F64, spry_rows_of(op, A), &sums));
  SPRY_TRY(spry_parts_reduce_rows(spry_row_magnitudes, op, A, sums));
  return spry_vec_largest(A->comm, sums, norm);
}

spry_status spry_parts_norm(spry_mat *A, spry_norm_kind kind, double *norm) {
  SPRY_OPERATION(spry_mat_context(A), "mat_norm", 0);
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  SPRY_TRY(spry_require_same(A->comm, kind, "the kind of norm"));
  if (kind == SPRY_NORM_ONE || kind == SPRY_NORM_INFINITY)
    return largest_row(kind == SPRY_NORM_ONE ? SPRY_OP_T : SPRY_OP_N, A, norm);
  SPRY_LOCAL_VEC *both = NULL;
  double norms[2];
  SPRY_TRY(spry_mat_norm(A->parts->diagonal, kind, &norms[0]));
  SPRY_TRY(spry_mat_norm(A->parts->off_diagonal, kind, &norms[1]));
  SPRY_TRY(spry_vec_wrap(spry_mat_context(A), SPRY_F64, 2, SPRY_ON_HOST, norms, &both));
  return spry_vec_norm(A->comm, both, norm);
}
