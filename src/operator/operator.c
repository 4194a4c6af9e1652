#include "operator/operator.h"

static spry_status keep_vector(const spry_mat *A, int64_t size, spry_vec **kept) {
  if (*kept && (*kept)->size == size) return SPRY_OK;
  SPRY_LOCAL_VEC *made = NULL;
  SPRY_TRY(spry_mat_vector_of(A, size, &made));
  spry_vec_destroy(*kept);
  *kept = made;
  made = NULL;
  return SPRY_OK;
}

static spry_status on_vectors(const spry_call *call, spry_vec *x, spry_vec *y) {
  if (spry_is_zero(call->beta)) {
    SPRY_TRY(call->A->kind->apply(call->A, call->op, x, y));
    return spry_vec_rescale(call->alpha, y);
  }
  spry_vec **product = &call->A->spares[y->size != call->A->shape.rows]; /* one for each length */
  SPRY_TRY(keep_vector(call->A, y->size, product));
  SPRY_TRY(spry_vec_set_partition(*product, y->partition));
  SPRY_TRY(call->A->kind->apply(call->A, call->op, x, *product));
  return spry_vec_combine(call->alpha, *product, call->beta, y);
}

/* A callback's own reductions must cover all ranks, so its vectors lie on their partitions. */
static spry_status column_on(const spry_operand *X, int64_t column, spry_partition *p,
                             spry_vec **x) {
  SPRY_TRY(spry_slice_column(X, column, x));
  return spry_vec_set_partition(*x, p);
}

static spry_status by_columns(const spry_call *call, const spry_operand *Y) {
  spry_partition *const *partitions = call->A->partitions;
  const bool is_transposed = call->op != SPRY_OP_N,
             are_needed = partitions[0] && call->A->calls_user;
  if (Y->cols == 1 && !are_needed) return on_vectors(call, call->x->vector, Y->vector);
  for (int32_t column = 0; column < Y->cols; column++) {
    SPRY_LOCAL_VEC *x = NULL;
    SPRY_LOCAL_VEC *y = NULL;
    SPRY_TRY(column_on(call->x, column, are_needed ? partitions[!is_transposed] : NULL, &x));
    SPRY_TRY(column_on(Y, column, are_needed ? partitions[is_transposed] : NULL, &y));
    SPRY_TRY(on_vectors(call, x, y));
  }
  return SPRY_OK;
}

spry_status spry_multiply_by_columns(const spry_call *call) {
  const spry_operand *Y = call->y;
  SPRY_REQUIRE(call->x->row_step == 1 && Y->row_step == 1,
               "an operator takes only vectors and column-major blocks");
  if (Y->cols == 1 || spry_is_zero(call->beta)) return by_columns(call, Y);

  /* If a column failed after others had been added to Y, a second try would add those again. */
  SPRY_TRY(keep_vector(call->A, Y->vector->size, &call->A->spares[2]));
  spry_operand sums = *Y;
  sums.vector = call->A->spares[2];
  SPRY_TRY(spry_vec_copy(Y->vector, sums.vector));
  SPRY_TRY(by_columns(call, &sums));
  return spry_vec_copy(sums.vector, Y->vector);
}
