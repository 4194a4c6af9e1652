#include "matrix/operand.h"
#include "context/profile.h"
#include "matrix/format.h"

void spry_operand_free(spry_operand *operand) {
  if (operand->owns_vector) spry_vec_destroy(operand->vector);
}

spry_operand spry_column_operand(spry_vec *x) {
  return (spry_operand){x, (int32_t)x->size, 1, 1, x->size, false, false};
}

spry_status spry_slice_column(const spry_operand *X, int64_t column, spry_vec **x) {
  return spry_vec_slice(X->vector, X->rows > 0 ? column * X->column_step : 0, X->rows, x);
}

spry_status spry_vector_operand(spry_vec *x, const char *name, spry_op op, const spry_mat *A,
                                spry_operand *operand) {
  SPRY_TRY(spry_vec_check(x, name, spry_mat_context(A), A->shape.type, spry_rows_of(op, A)));
  SPRY_TRY(spry_vec_check_partition(x, name, A->partitions[op != SPRY_OP_N]));
  *operand = spry_column_operand(x);
  return SPRY_OK;
}

spry_status spry_dense_steps(int64_t rows, int64_t cols, spry_order order, int64_t ld,
                             spry_steps *steps) {
  SPRY_TRY(spry_check_count(rows, "rows"));
  SPRY_TRY(spry_check_count(cols, "columns"));
  SPRY_REQUIRE(order == SPRY_COLUMN_MAJOR || order == SPRY_ROW_MAJOR,
               "order %d is neither SPRY_COLUMN_MAJOR nor SPRY_ROW_MAJOR", (int)order);
  const bool by_rows = order == SPRY_ROW_MAJOR;
  const int64_t least = by_rows ? cols : rows;
  if (ld == 0) ld = least;
  SPRY_REQUIRE(ld >= least && ld <= INT32_MAX,
               "the leading dimension is %" PRId64 ", outside %" PRId64 " to %d", ld, least,
               INT32_MAX);
  *steps = (spry_steps){by_rows ? ld : 1, by_rows ? 1 : ld, 0};
  if (rows > 0 && cols > 0) steps->extent = (rows - 1) * steps->row + (cols - 1) * steps->col + 1;
  return SPRY_OK;
}

spry_status spry_block_operand(const spry_block *X, const char *name, const spry_mat *A,
                               int64_t rows, spry_operand *operand) {
  spry_context *ctx = spry_mat_context(A);
  SPRY_REQUIRE(X, "%s is NULL", name);
  SPRY_REQUIRE(X->rows == rows, "%s has %" PRId64 " rows where %" PRId64 " are needed", name,
               X->rows, rows);
  spry_steps steps;
  if (spry_dense_steps(rows, X->cols, X->order, X->ld, &steps) != SPRY_OK)
    return SPRY_FAIL(SPRY_ERR_ARGUMENT, "in %s, %s", name, spry_cause());
  const int64_t extent = steps.extent;
  *operand =
      (spry_operand){NULL, (int32_t)rows, (int32_t)X->cols, steps.row, steps.col, true, !X->vector};
  SPRY_REQUIRE(!X->vector || !X->array, "%s has both a vector and an array", name);
  SPRY_REQUIRE(X->vector || X->array || extent == 0, "%s has no vector, and its array is NULL",
               name);
  if (!X->vector)
    return spry_vec_wrap(ctx, A->shape.type, extent, SPRY_ON_HOST, X->array, &operand->vector);

  const int64_t size = X->vector->size;
  SPRY_TRY(spry_vec_check(X->vector, name, ctx, A->shape.type, size < extent ? extent : size));
  return spry_vec_slice(X->vector, 0, extent, &operand->vector);
}

static bool has_gaps(const spry_operand *x) { return x->vector->size > (int64_t)x->rows * x->cols; }

static spry_status access_dense(const spry_operand *x, spry_side side, spry_intent intent,
                                spry_dense *dense) {
  *dense = (spry_dense){NULL, x->row_step, x->column_step};
  return spry_vec_access(x->vector, side, intent, &dense->data);
}

spry_status spry_call_operands(const spry_call *call, spry_side side, spry_dense_operands *on) {
  *on = (spry_dense_operands){call->alpha, call->beta, .columns = call->y->cols};
  SPRY_TRY(access_dense(call->x, side, SPRY_READ, &on->x));
  const bool is_kept = !spry_is_zero(call->beta) || has_gaps(call->y) ||
                       spry_vec_mirror(call->x->vector) == spry_vec_mirror(call->y->vector);
  return access_dense(call->y, side, is_kept ? SPRY_UPDATE : SPRY_OVERWRITE, &on->y);
}

/* y = beta y. With gaps to keep, that is an SpMM with a matrix of no columns. */
static spry_status rescale(spry_scalar beta, const spry_operand *y) {
  if (!has_gaps(y)) return spry_vec_rescale(beta, y->vector);
  const spry_side side = spry_vec_side(y->vector);
  spry_dense_operands on = {.beta = beta, .columns = y->cols};
  SPRY_TRY(access_dense(y, side, SPRY_UPDATE, &on.y));
  on.x = on.y;
  spry_device *device = &spry_vec_context(y->vector)->on[side];
  const spry_sparse none = {.type = y->vector->type, .rows = y->rows};
  return SPRY_JOB(device, multiply, none, .on = on);
}

static int64_t least_bytes(const spry_call *call) {
  const spry_sparse *S = &call->A->shape;
  const int64_t entries = call->task == SPRY_MULTIPLY ? S->nnz : S->nnz / 2;
  return spry_type_size(S->type) * (entries + ((int64_t)S->rows + S->cols) * call->y->cols);
}

spry_status spry_run_call(const spry_call *call, const char *name,
                          spry_status (*apply)(const spry_call *)) {
  spry_mat *A = call->A;
  SPRY_REQUIRE(call->x->cols == call->y->cols, "X has %d columns, but Y has %d", call->x->cols,
               call->y->cols);
  SPRY_TRY(spry_check_scalars(A->shape.type, call->alpha, call->beta));
  /* A rank must serve its neighbours even if it needs nothing itself. */
  if (call->y->cols == 0 || (call->y->rows == 0 && !A->comm)) return SPRY_OK;

  SPRY_OPERATION(spry_mat_context(A), name, least_bytes(call));
  if ((spry_is_zero(call->alpha) && !spry_is_distributed(A)) ||
      (call->task == SPRY_MULTIPLY && spry_mat_is_zero(A))) {
    SPRY_TRY(rescale(call->beta, call->y));
  } else {
    if (spry_has_entries(A)) SPRY_TRY(spry_mat_refresh(A));
    const spry_status status = apply(call);
    SPRY_TRY(spry_mat_makes_room(A, status) ? spry_mat_retried(A, apply(call)) : status);
  }
  return call->y->is_array ? spry_vec_from_gpu(call->y->vector) : SPRY_OK;
}
