/* The life of a distributed matrix, and products with it. */
#include "distributed/matrix.h"

void spry_parts_clear(spry_parts *parts) {
  spry_vec *const vectors[] = {parts->boundary, parts->spare, parts->leaving, parts->joined};
  for (int j = 0; j < 4; j++) spry_vec_destroy(vectors[j]);
  spry_exchanger_free(&parts->exchanger);
  spry_halo_destroy(parts->halo);
  spry_mat_destroy(parts->off_diagonal);
  spry_mat_destroy(parts->diagonal);
  *parts = (spry_parts){0};
}

spry_status spry_operator_on(spry_partition *rows, spry_partition *cols, spry_type type,
                             spry_operator action, spry_mat **A) {
  spry_context *ctx = spry_partition_context(rows);
  if (!cols) cols = rows;
  SPRY_REQUIRE(spry_partition_context(cols) == ctx && cols->comm == rows->comm,
               "the two partitions belong to different contexts");
  SPRY_TRY(spry_check_type(type));
  SPRY_TRY(spry_require_same(rows->comm, type, "the matrix's type"));
  SPRY_TRY(spry_operator_new(ctx, type, rows->count, cols->count, action, A));
  spry_mat_lay_on(*A, rows, cols);
  return SPRY_OK;
}

spry_status spry_agree_on_matrix(spry_comm *comm, spry_status status, spry_mat **A) {
  status = spry_leave_scope(comm, status);
  if (status != SPRY_OK) spry_mat_destroy(spry_mat_take(A));
  return status;
}

static spry_status callback_on(spry_partition *rows, spry_partition *cols, spry_type type,
                               spry_apply *apply, void *data, spry_mat **A) {
  SPRY_NOT_NULL(apply);
  const spry_operator action = {.apply = apply, .data = data, .calls_user = true};
  return spry_operator_on(rows, cols, type, action, A);
}

spry_status spry_mat_from_callback_on(spry_partition *rows, spry_partition *cols, spry_type type,
                                      spry_apply *apply, void *data, spry_mat **A) {
  SPRY_NOT_NULL(rows);
  SPRY_NOT_NULL_ON_ANY(spry_partition_comm(rows), A);
  return SPRY_PASS(SPRY_MAKE_COLLECTIVELY(spry_partition_comm(rows), A,
                                          callback_on(rows, cols, type, apply, data, A)));
}

spry_partition *spry_mat_partition(spry_op op, const spry_mat *A) {
  return A->partitions[op != SPRY_OP_N];
}
int64_t spry_mat_total_nnz(const spry_mat *A) {
  return A->parts ? A->parts->total_nnz : spry_mat_nnz(A);
}
spry_halo *spry_mat_halo(const spry_mat *A) { return A->parts ? A->parts->halo : NULL; }
spry_mat *spry_diagonal_block(const spry_mat *A) {
  return A->parts ? A->parts->diagonal : (spry_mat *)A;
}

spry_status spry_mat_own_block(spry_mat *A, spry_mat **block) {
  SPRY_NOT_NULL(block);
  *block = NULL;
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  return SPRY_PASS(spry_mat_clone(spry_diagonal_block(A), block));
}

spry_status spry_parts_clone(spry_mat *A, spry_mat **B) {
  *B = NULL;
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  const spry_parts *parts = A->parts;
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(spry_operator_new(spry_mat_context(A), A->shape.type, A->shape.rows, A->shape.cols,
                             (spry_operator){0}, &made));
  spry_mat_lay_on(made, A->partitions[0], A->partitions[1]);
  SPRY_TRY(spry_mirror_place(&made->values, spry_mat_placement(A)));
  made->shape.nnz = A->shape.nnz;
  SPRY_NEW(made->parts);
  *made->parts = (spry_parts){
      .halo = spry_halo_keep(parts->halo), .total_nnz = parts->total_nnz, .base = parts->base};
  SPRY_TRY(spry_mat_clone(parts->diagonal, &made->parts->diagonal));
  SPRY_TRY(spry_mat_clone(parts->off_diagonal, &made->parts->off_diagonal));
  SPRY_TRY(spry_vec_clone(parts->boundary, &made->parts->boundary));
  SPRY_TRY(spry_carry_modes(A, made));
  *B = spry_mat_take(&made);
  return SPRY_OK;
}

spry_status spry_spare_rows(spry_mat *A, int32_t width, spry_operand *rows) {
  spry_parts *parts = A->parts;
  const int64_t count = parts->boundary->size;
  if (parts->spare && parts->spare->size < count * width) {
    spry_vec_destroy(parts->spare);
    parts->spare = NULL;
  }
  if (!parts->spare)
    SPRY_TRY(spry_vec_create(spry_mat_context(A), A->shape.type, count * width, &parts->spare));
  *rows = (spry_operand){NULL, (int32_t)count, width, width, 1, true, false};
  return spry_vec_slice(parts->spare, 0, count * width, &rows->vector);
}

/* An array's result goes back to the host only once it is whole. */
static spry_status multiply_diagonal(const spry_call *call) {
  spry_operand y = *call->y;
  spry_call own = *call;
  y.is_array = false;
  own.A = call->A->parts->diagonal;
  own.y = &y;
  return spry_run_product(&own);
}

static spry_status multiply_off_diagonal(const spry_call *call, spry_operand *x, spry_operand *y) {
  return spry_run_product(&(spry_call){call->op, spry_real(1), call->A->parts->off_diagonal, x,
                                       .y = y, .task = SPRY_MULTIPLY});
}

/* The halo travels while the own part's product runs. */
spry_status spry_parts_multiply(const spry_call *call) {
  spry_parts *parts = call->A->parts;
  spry_exchanger *c = &parts->halo->exchanger;
  if (c->exchange.neighbour_count == 0) return multiply_diagonal(call);
  SPRY_LOCAL_OPERAND rows = {0};
  spry_operand *ghosts = &c->buffers[SPRY_OURS];
  SPRY_TRY(spry_exchanger_fit(c, spry_call_side(call), call->A->shape.type, call->y->cols));
  SPRY_TRY(spry_spare_rows(call->A, call->y->cols, &rows));
  if (call->op != SPRY_OP_N) {
    SPRY_TRY(spry_pick_rows(c->side, call->x, parts->boundary, &rows));
    SPRY_TRY(multiply_off_diagonal(call, &rows, ghosts));
    return spry_halo_return(parts->halo, call->alpha, call->y, multiply_diagonal, call);
  }
  SPRY_TRY(spry_halo_fetch(parts->halo, call->x, multiply_diagonal, call));
  if (spry_is_zero(call->alpha)) return SPRY_OK;
  SPRY_TRY(multiply_off_diagonal(call, ghosts, &rows));
  return spry_deposit_rows(c->side, call->alpha, &rows, parts->boundary, NULL, call->y);
}
