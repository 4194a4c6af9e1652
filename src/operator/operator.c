/* Matrices with no entries, and products with them. */
#include "matrix/operand.h"

spry_status spry_operator_new(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                              spry_operator action, spry_mat **A) {
  const spry_sparse shape = {.type = type, .rows = (int32_t)rows, .cols = (int32_t)cols};
  SPRY_TRY(spry_mat_new(ctx, SPRY_CSR, &shape, A));
  (*A)->action = action;
  return SPRY_OK;
}

spry_status spry_mat_from_callback(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                   spry_apply *apply, void *data, spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_NOT_NULL(apply);
  SPRY_TRY(spry_check_type(type));
  SPRY_TRY(spry_check_count(rows, "rows"));
  SPRY_TRY(spry_check_count(cols, "columns"));
  const spry_operator action = {.apply = apply, .data = data, .calls_user = true};
  return SPRY_PASS(spry_operator_new(ctx, type, rows, cols, action, A));
}

static spry_status apply(const spry_mat *A, spry_op op, spry_vec *x, spry_vec *y) {
  const spry_operator *action = &A->action;
  if (action->release) return action->apply(action->data, op, x, y);
  SPRY_TRY(spry_meet(A->comm)); /* the callback may use MPI itself */
  spry_set_cause("%s", "");
  const spry_status status = action->apply(action->data, op, x, y);
  if (status != SPRY_OK)
    return SPRY_FAIL(status, "your callback returned status %d%s%s", (int)status,
                     *spry_cause() ? ": " : "", spry_cause());
  if (x->accesses == 0 && y->accesses == 0) return SPRY_OK;
  while (x->accesses > 0) spry_vec_release(x);
  while (y->accesses > 0) spry_vec_release(y);
  return SPRY_FAIL(SPRY_ERR_ACCESS, "your callback left x or y open; release them in it");
}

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
  spry_operator *action = &call->A->action;
  if (spry_is_zero(call->beta)) {
    SPRY_TRY(apply(call->A, call->op, x, y));
    return spry_vec_rescale(call->alpha, y);
  }
  spry_vec **product = &action->products[y->size != call->A->shape.rows];
  SPRY_TRY(keep_vector(call->A, y->size, product));
  SPRY_TRY(spry_vec_set_partition(*product, y->partition));
  SPRY_TRY(apply(call->A, call->op, x, *product));
  return spry_vec_combine(call->alpha, *product, call->beta, y);
}

/* A callback's own sums must cover all ranks, so its vectors lie on their partitions. */
static spry_status column_on(const spry_operand *X, int64_t column, spry_partition *p,
                             spry_vec **x) {
  SPRY_TRY(spry_slice_column(X, column, x));
  return spry_vec_set_partition(*x, p);
}

static spry_status by_columns(const spry_call *call, const spry_operand *Y) {
  spry_partition *const *partitions = call->A->partitions;
  const bool is_transposed = call->op != SPRY_OP_N,
             are_needed = partitions[0] && !call->A->action.release;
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

spry_status spry_operator_multiply(const spry_call *call) {
  const spry_operand *Y = call->y;
  SPRY_REQUIRE(call->x->row_step == 1 && Y->row_step == 1,
               "an operator takes only vectors and column-major blocks");
  if (Y->cols == 1 || spry_is_zero(call->beta)) return by_columns(call, Y);

  /* If a column failed after others had been added to Y, a second try would add those again. */
  SPRY_TRY(keep_vector(call->A, Y->vector->size, &call->A->action.sums));
  spry_operand sums = *Y;
  sums.vector = call->A->action.sums;
  SPRY_TRY(spry_vec_copy(Y->vector, sums.vector));
  SPRY_TRY(by_columns(call, &sums));
  return spry_vec_copy(sums.vector, Y->vector);
}
