/* SpMV and SpMM. */
#include "matrix/format.h"
#include "matrix/operand.h"

spry_status spry_multiply_stored(const spry_call *call) {
  const spry_side side = spry_call_side(call);
  spry_route route;
  /* To a backend, a column with gaps is a block. */
  const bool is_strided = call->x->row_step != 1 || call->y->row_step != 1;
  SPRY_TRY(
      spry_mat_route(call->op, call->A, side, SPRY_MULTIPLY, call->y->cols + is_strided, &route));
  spry_dense_operands on;
  SPRY_TRY(spry_call_operands(call, side, &on));
  return SPRY_JOB(&spry_mat_context(call->A)->on[side], multiply, route.arrays, route.plan, on,
                  route.transposition.transposed, route.transposition.conjugated);
}

spry_status spry_run_multiply(const spry_call *call) {
  return spry_run_call(call, call->y->cols == 1 ? "spmv" : "spmm", call->A->kind->multiply);
}

spry_status spry_mat_multiply(spry_op op, spry_scalar alpha, spry_mat *A, spry_vec *x,
                              spry_scalar beta, spry_vec *y) {
  if (spry_is_zero(alpha) || spry_mat_is_zero(A)) return spry_vec_rescale(beta, y);
  spry_operand in = spry_column_operand(x), out = spry_column_operand(y);
  return A->kind->multiply(&(spry_call){op, alpha, A, &in, beta, &out, .task = SPRY_MULTIPLY});
}

spry_status spry_mat_multiply_columns(spry_mat *A, int32_t columns, spry_vec *X, spry_vec *Y) {
  if (spry_mat_is_zero(A)) return spry_vec_fill(Y, 0);
  const int64_t rows = spry_mat_rows(A), cols = spry_mat_cols(A);
  spry_operand in = {X, (int32_t)cols, columns, 1, cols, false, false};
  spry_operand out = {Y, (int32_t)rows, columns, 1, rows, false, false};
  return A->kind->multiply(
      &(spry_call){SPRY_OP_N, spry_real(1), A, &in, .y = &out, .task = SPRY_MULTIPLY});
}

spry_status spry_spmv_dot(spry_mat *A, spry_vec *x, spry_vec *y, spry_vec *onto,
                          spry_epilogue epilogue) {
  const spry_side side = spry_mat_side(A);
  spry_route route = {0};
  if (A->kind->route) SPRY_TRY(A->kind->route(SPRY_OP_N, A, side, &route));
  if (!route.plan || !route.plan->fuses) {
    SPRY_TRY(spry_apply_to(SPRY_OP_N, A, x, y));
    return SPRY_RUN_FUSED(dot_and_norm, {onto, y}, .epilogue = epilogue);
  }
  spry_spmv_dot_args args = {route.arrays, route.plan, .update = epilogue.update};
  SPRY_TRY(spry_vec_access(onto, side, SPRY_READ, &args.onto));
  SPRY_TRY(spry_mirror_access(epilogue.scalars, side, SPRY_UPDATE, (void **)&args.scalars));
  SPRY_TRY(spry_vec_access(x, side, SPRY_READ, &args.x));
  /* Not SPRY_OVERWRITE, since y is left as it is once the solver has stopped. */
  SPRY_TRY(spry_vec_access(y, side, SPRY_UPDATE, &args.y));
  spry_device *device = &spry_mat_context(A)->on[side];
  return device->backend->kernels.spmv_dot(device, &args);
}

spry_status spry_mat_relax(spry_op op, spry_mat *A, spry_relaxation r, spry_vec *x, spry_vec *y) {
  const spry_scalar keep = spry_real(r.keep), step = spry_real(r.step);
  spry_side side = spry_mat_side(A);
  spry_vec *const vectors[] = {x, y, r.b, r.weights};
  for (int j = 0; j < 4 && vectors[j]; j++)
    side = spry_common_side(side, spry_vec_side(vectors[j]));
  spry_route route = {0};
  if (A->kind->route) SPRY_TRY(A->kind->route(op, A, side, &route));
  if (!route.plan || !route.plan->fuses) {
    SPRY_TRY(spry_apply_to(op, A, x, y));
    return SPRY_RUN_FUSED(relax, {r.weights, r.b, x, y}, .k = {step, keep});
  }
  spry_relax_args args = {route.arrays, route.plan, .keep = keep, .step = step};
  if (r.weights) SPRY_TRY(spry_vec_access(r.weights, side, SPRY_READ, &args.weights));
  SPRY_TRY(spry_vec_access(r.b, side, SPRY_READ, &args.b));
  SPRY_TRY(spry_vec_access(x, side, SPRY_READ, &args.x));
  SPRY_TRY(spry_vec_access(y, side, SPRY_OVERWRITE, &args.y));
  spry_device *device = &spry_mat_context(A)->on[side];
  return device->backend->kernels.relax(device, &args);
}

static spry_status check_matrix(spry_op op, const spry_mat *A) {
  SPRY_TRY(spry_check_op(op));
  SPRY_NOT_NULL(A);
  spry_mark(A->comm, op);
  return spry_mat_check_factor(A, "A");
}

static spry_status check_and_run(const spry_call *call) {
  const spry_vec *x = call->x->vector, *y = call->y->vector;
  SPRY_REQUIRE(x != y, "x and y are the same vector");
  SPRY_REQUIRE(!spry_vec_overlaps(x, y), "x and y overlap");
  return spry_run_multiply(call);
}

static spry_status on_vectors(spry_op op, spry_scalar alpha, spry_mat *A, spry_vec *x,
                              spry_scalar beta, spry_vec *y) {
  spry_operand in, out;
  SPRY_TRY(check_matrix(op, A));
  SPRY_TRY(spry_vector_operand(x, "x", spry_across(op), A, &in));
  SPRY_TRY(spry_vector_operand(y, "y", op, A, &out));
  return check_and_run(&(spry_call){op, alpha, A, &in, beta, &out, .task = SPRY_MULTIPLY});
}

static spry_status on_blocks(spry_op op, spry_scalar alpha, spry_mat *A, const spry_block *X,
                             spry_scalar beta, const spry_block *Y) {
  SPRY_LOCAL_OPERAND in = {0};
  SPRY_LOCAL_OPERAND out = {0};
  SPRY_TRY(check_matrix(op, A));
  SPRY_TRY(spry_block_operand(X, "X", A, spry_cols_of(op, A), &in));
  SPRY_TRY(spry_block_operand(Y, "Y", A, spry_rows_of(op, A), &out));
  SPRY_TRY(spry_require_same(A->comm, out.cols, "the number of columns"));
  return check_and_run(&(spry_call){op, alpha, A, &in, beta, &out, .task = SPRY_MULTIPLY});
}

static spry_status on_arrays(spry_op op, spry_scalar alpha, spry_mat *A, const void *x,
                             spry_scalar beta, void *y) {
  SPRY_TRY(check_matrix(op, A));
  const spry_block X = {.array = (void *)x, .rows = spry_cols_of(op, A), .cols = 1};
  const spry_block Y = {.array = y, .rows = spry_rows_of(op, A), .cols = 1};
  return on_blocks(op, alpha, A, &X, beta, &Y);
}

#define DEFINE_TWINS(name, body, In, Out)                                                      \
  spry_status name(spry_op op, double alpha, spry_mat *A, In x, double beta, Out y) {          \
    return SPRY_PASS(SPRY_COLLECTIVELY(spry_mat_comm(A),                                       \
                                       body(op, spry_real(alpha), A, x, spry_real(beta), y))); \
  }                                                                                            \
  spry_status name##_complex(spry_op op, const spry_c64 *alpha, spry_mat *A, In x,             \
                             const spry_c64 *beta, Out y) {                                    \
    SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), alpha);                                             \
    SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), beta);                                              \
    return SPRY_PASS(                                                                          \
        SPRY_COLLECTIVELY(spry_mat_comm(A), body(op, spry_load(SPRY_C64, alpha, 0), A, x,      \
                                                 spry_load(SPRY_C64, beta, 0), y)));           \
  }

DEFINE_TWINS(spry_spmv, on_vectors, spry_vec *, spry_vec *)
DEFINE_TWINS(spry_spmv_arrays, on_arrays, const void *, void *)
DEFINE_TWINS(spry_spmm, on_blocks, const spry_block *, const spry_block *)
