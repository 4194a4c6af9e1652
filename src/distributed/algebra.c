/* The scaling, the row sums and the norms of a distributed matrix. */
#include "context/profile.h"
#include "distributed/matrix.h"
#include "matrix/algebra/rows.h"
#include "matrix/format.h"

/* Does the transfers that scaling a block would need. The factors may be NULL. */
static spry_status make_resident(spry_mat *block, spry_vec *factors) {
  spry_side side = spry_mat_current_side(block);
  if (factors) {
    side = spry_common_side(side, spry_vec_side(factors));
    SPRY_TRY(spry_vec_access(factors, side, SPRY_READ, &(void *){NULL}));
  }
  return spry_mat_arrays(block, side, &(spry_sparse){0});
}

/* All that can fail comes before an all-reduce, so that no rank scales unless all can. */
static spry_status begin_scaling(spry_mat *A, spry_vec *for_diagonal, spry_vec *for_off_diagonal) {
  SPRY_TRY(make_resident(spry_distributed_of(A)->diagonal, for_diagonal));
  SPRY_TRY(make_resident(spry_distributed_of(A)->off_diagonal, for_off_diagonal));
  SPRY_TRY(spry_meet(A->comm));
  A->values.version++;
  return SPRY_OK;
}

spry_status spry_distributed_scale(spry_scalar alpha, spry_mat *A) {
  spry_c64 factor;
  SPRY_TRY(spry_mat_check_entries(A, SPRY_UPDATE));
  SPRY_TRY(spry_check_scalars(A->shape.type, alpha, spry_real(0)));
  SPRY_TRY(begin_scaling(A, NULL, NULL));
  spry_store(SPRY_C64, &factor, 0, alpha);
  SPRY_TRY(spry_mat_scale_complex(&factor, spry_distributed_of(A)->diagonal));
  return spry_mat_scale_complex(&factor, spry_distributed_of(A)->off_diagonal);
}

spry_status spry_fetch_columns(spry_mat *A, spry_side side, spry_vec *x, spry_vec **ghosts) {
  spry_halo *halo = spry_distributed_of(A)->halo;
  const spry_operand column = spry_column_operand(x);
  SPRY_TRY(spry_exchanger_fit(&halo->exchanger, side, x->type, 1));
  *ghosts = halo->exchanger.buffers[SPRY_OURS].vector;
  return spry_halo_fetch(halo, &column, NULL, NULL);
}

spry_status spry_distributed_scale_rows(spry_op op, spry_vec *by, spry_mat *A) {
  spry_distributed *d = spry_distributed_of(A);
  SPRY_LOCAL_OPERAND rows = {0};
  spry_operand factors;
  SPRY_OPERATION(spry_mat_context(A), "mat_scale", 0);
  SPRY_TRY(spry_mat_check_entries(A, SPRY_UPDATE));
  SPRY_TRY(spry_vector_operand(by, "d", op, A, &factors));
  SPRY_TRY(spry_require_same(A->comm, op, "the side that they scale"));
  const spry_side side = spry_common_side(spry_mat_current_side(d->diagonal), spry_vec_side(by));
  if (op == SPRY_OP_N) {
    SPRY_TRY(spry_spare_rows(A, 1, &rows));
    SPRY_TRY(spry_pick_rows(side, &factors, d->boundary, &rows));
    SPRY_TRY(begin_scaling(A, by, rows.vector));
    SPRY_TRY(spry_mat_scale_left(by, d->diagonal));
    return spry_mat_scale_left(rows.vector, d->off_diagonal);
  }
  spry_vec *ghosts;
  SPRY_TRY(spry_fetch_columns(A, side, by, &ghosts));
  SPRY_TRY(begin_scaling(A, by, ghosts));
  SPRY_TRY(spry_mat_scale_right(by, d->diagonal));
  return spry_mat_scale_right(ghosts, d->off_diagonal);
}

spry_status spry_distributed_row_sums(spry_op op, spry_mat *A, spry_vec *sums) {
  SPRY_LOCAL_VEC *ones = NULL;
  SPRY_OPERATION(spry_mat_context(A), "mat_row_sums", 0);
  SPRY_TRY(spry_check_op(op));
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  SPRY_TRY(spry_vector_operand(sums, "sums", op, A, &(spry_operand){0}));
  SPRY_TRY(spry_mat_vector_of(A, spry_cols_of(op, A), &ones));
  SPRY_TRY(spry_vec_fill(ones, 1));
  spry_mark(A->comm, op);
  return spry_apply_to(op, A, ones, sums);
}

spry_status spry_distributed_reduce_rows(spry_row_reduction *reduce, spry_op op, spry_mat *A,
                                         spry_vec *sums) {
  spry_distributed *d = spry_distributed_of(A);
  spry_exchanger *c = &d->halo->exchanger;
  SPRY_TRY(reduce(op, d->diagonal, sums));
  const spry_operand all = spry_column_operand(sums);
  if (op != SPRY_OP_N) {
    SPRY_TRY(spry_exchanger_fit(c, spry_mat_side(A), sums->type, 1));
    SPRY_TRY(reduce(op, d->off_diagonal, c->buffers[SPRY_OURS].vector));
    return spry_halo_return(d->halo, spry_real(1), &all, NULL, NULL);
  }
  SPRY_LOCAL_VEC *more = NULL;
  SPRY_TRY(spry_mat_typed_vector(A, sums->type, d->boundary->size, &more));
  SPRY_TRY(reduce(op, d->off_diagonal, more));
  const spry_operand rows = spry_column_operand(more);
  return spry_deposit_rows(spry_mat_side(A), spry_real(1), &rows, d->boundary, NULL, &all);
}

/* The largest sum of magnitudes in a row of op(A). */
static spry_status largest_row(spry_op op, spry_mat *A, double *norm) {
  SPRY_LOCAL_VEC *sums = NULL;
  SPRY_TRY(spry_mat_typed_vector(A, SPRY_F64, spry_rows_of(op, A), &sums));
  SPRY_TRY(spry_distributed_reduce_rows(spry_row_magnitudes, op, A, sums));
  return spry_vec_largest(A->comm, sums, norm);
}

spry_status spry_distributed_norm(spry_mat *A, spry_norm_kind kind, double *norm) {
  SPRY_OPERATION(spry_mat_context(A), "mat_norm", 0);
  SPRY_TRY(spry_mat_check_entries(A, SPRY_READ));
  SPRY_TRY(spry_require_same(A->comm, kind, "the kind of norm"));
  if (kind == SPRY_NORM_ONE || kind == SPRY_NORM_INFINITY)
    return largest_row(kind == SPRY_NORM_ONE ? SPRY_OP_T : SPRY_OP_N, A, norm);
  SPRY_LOCAL_VEC *both = NULL;
  double norms[2];
  SPRY_TRY(spry_mat_norm(spry_distributed_of(A)->diagonal, kind, &norms[0]));
  SPRY_TRY(spry_mat_norm(spry_distributed_of(A)->off_diagonal, kind, &norms[1]));
  SPRY_TRY(spry_vec_wrap(spry_mat_context(A), SPRY_F64, 2, SPRY_ON_HOST, norms, &both));
  return spry_vec_norm(A->comm, both, norm);
}
