/* Triangular solves. */
#include "backend/kernels/setup/search.h"
#include "context/profile.h"
#include "matrix/format.h"
#include "matrix/operand.h"
#include "matrix/workspace.h"

static spry_status check_triangle(spry_op op, const spry_mat *A, const spry_triangle *T) {
  SPRY_TRY(spry_check_op(op));
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_NOT_NULL(T);
  SPRY_TRY(spry_check_half(T->half));
  const spry_sparse *S = &A->shape;
  const int32_t n = spry_leading_size(A);
  SPRY_REQUIRE(S->rows == S->cols || T->leading_block,
               "the matrix is %" PRId64 " x %" PRId64 ", and must be square", spry_mat_rows(A),
               spry_mat_cols(A));
  SPRY_REQUIRE(
      S->type != SPRY_I32 || T->unit_diagonal,
      "an i32 matrix cannot divide by its diagonal; ask for a unit diagonal, or cast it to "
      "a floating-point type");
  if (T->left) SPRY_TRY(spry_vec_check(T->left, "left", spry_mat_context(A), S->type, n));
  if (T->right) SPRY_TRY(spry_vec_check(T->right, "right", spry_mat_context(A), S->type, n));
  return SPRY_OK;
}

static spry_task task_for(spry_op op, const spry_triangle *T) {
  const bool upper = (T->half == SPRY_UPPER) == (op == SPRY_OP_N);
  if (T->unit_diagonal) return upper ? SPRY_SOLVE_UNIT_UPPER : SPRY_SOLVE_UNIT_LOWER;
  return upper ? SPRY_SOLVE_UPPER : SPRY_SOLVE_LOWER;
}

spry_status spry_mat_find_row(spry_mat *A, spry_side side, spry_setup_id search, int32_t *row) {
  SPRY_WORKSPACE(w, spry_mat_context(A), side);
  spry_search_args p = {.found = spry_i32_array(NULL, 1)};
  spry_scalar rows_left;
  SPRY_TRY(spry_allow_set_up(w.device));
  SPRY_TRY(spry_mat_arrays(A, side, &p.A));
  SPRY_TRY(spry_mirror_access(&A->caches.found, side, SPRY_OVERWRITE, &p.found.data));
  SPRY_TRY(spry_clear(&w, p.found));
  SPRY_TRY(spry_run_setup(&w, search, p.A.rows, &p));
  SPRY_TRY(spry_peek(&w, p.found, 0, &rows_left));
  *row = p.A.rows - (int32_t)rows_left.re;
  return SPRY_OK;
}

static spry_status check_diagonal(spry_mat *A, spry_side side) {
  if (A->caches.checked == A->values.version) return SPRY_OK;
  int32_t row;
  SPRY_TRY(spry_mat_find_row(A, side, SPRY_SETUP_find_zero_diagonal, &row));
  if (row < spry_leading_size(A))
    return SPRY_FAIL(SPRY_ERR_ZERO_PIVOT,
                     "the diagonal is zero or missing in row %d (counting from 1)", row + 1);
  A->caches.checked = A->values.version;
  return SPRY_OK;
}

static spry_status prepare(spry_op op, spry_mat *A, spry_side side, spry_task task,
                           spry_route *route) {
  if (!spry_is_unit(task)) SPRY_TRY(check_diagonal(A, side));
  return spry_mat_route(op, A, side, task, 1, route);
}

spry_status spry_mat_prepare_solve(spry_op op, spry_mat *A, const spry_triangle *T) {
  SPRY_TRY(check_triangle(op, A, T));
  if (spry_leading_size(A) == 0) return SPRY_OK;
  SPRY_OPERATION(spry_mat_context(A), "prepare", 0);
  spry_route route;
  return SPRY_PASS(prepare(op, A, spry_mat_side(A), task_for(op, T), &route));
}

static spry_status solve(const spry_call *call) {
  const spry_side side = spry_call_side(call);
  spry_route route;
  SPRY_TRY(prepare(call->op, call->A, side, call->task, &route));
  spry_solve_args args = {route.arrays, route.plan, .task = call->task};
  if (call->left) SPRY_TRY(spry_vec_access(call->left, side, SPRY_READ, &args.left));
  if (call->right) SPRY_TRY(spry_vec_access(call->right, side, SPRY_READ, &args.right));
  SPRY_TRY(spry_call_operands(call, side, &args.on));
  spry_device *device = &spry_mat_context(call->A)->on[side];
  return device->backend->kernels.solve(device, &args);
}

spry_status spry_mat_solve(spry_op op, spry_mat *A, const spry_triangle *T, spry_vec *x,
                           spry_vec *y) {
  spry_operand in = spry_column_operand(x), out = spry_column_operand(y);
  return solve(&(spry_call){op, spry_real(1), A, &in, .y = &out, .task = task_for(op, T)});
}

static bool are_the_same(const spry_operand *x, const spry_operand *y) {
  return spry_vec_coincides(x->vector, y->vector) && (x->rows == 1 || x->row_step == y->row_step) &&
         (x->cols == 1 || x->column_step == y->column_step);
}

static spry_status check_and_run(spry_call call, const spry_triangle *T) {
  const spry_vec *y = call.y->vector;
  SPRY_REQUIRE(are_the_same(call.x, call.y) || !spry_vec_overlaps(call.x->vector, y),
               "x and y overlap without being the same");
  SPRY_REQUIRE(!(T->left && spry_vec_overlaps(T->left, y)) &&
                   !(T->right && spry_vec_overlaps(T->right, y)),
               "y overlaps a diagonal that scales it");
  call.task = task_for(call.op, T);
  call.left = T->left;
  call.right = T->right;
  return spry_run_call(&call, call.y->cols == 1 ? "trsv" : "trsm", solve);
}

static spry_status on_vectors(spry_op op, spry_scalar alpha, spry_mat *A, const spry_triangle *T,
                              spry_vec *x, spry_scalar beta, spry_vec *y) {
  spry_operand in, out;
  SPRY_TRY(check_triangle(op, A, T));
  const spry_op shorter = spry_mat_rows(A) <= spry_mat_cols(A) ? SPRY_OP_N : SPRY_OP_T;
  SPRY_TRY(spry_vector_operand(x, "x", shorter, A, &in));
  SPRY_TRY(spry_vector_operand(y, "y", shorter, A, &out));
  return check_and_run((spry_call){op, alpha, A, &in, beta, .y = &out}, T);
}

static spry_status on_blocks(spry_op op, spry_scalar alpha, spry_mat *A, const spry_triangle *T,
                             const spry_block *X, spry_scalar beta, const spry_block *Y) {
  SPRY_LOCAL_OPERAND in = {0};
  SPRY_LOCAL_OPERAND out = {0};
  SPRY_TRY(check_triangle(op, A, T));
  SPRY_TRY(spry_block_operand(X, "X", A, spry_leading_size(A), &in));
  SPRY_TRY(spry_block_operand(Y, "Y", A, spry_leading_size(A), &out));
  return check_and_run((spry_call){op, alpha, A, &in, beta, .y = &out}, T);
}

#define DEFINE_TWINS(name, body, Dense)                                                        \
  spry_status name(spry_op op, double alpha, spry_mat *A, const spry_triangle *T, Dense x,     \
                   double beta, Dense y) {                                                     \
    return SPRY_PASS(body(op, spry_real(alpha), A, T, x, spry_real(beta), y));                 \
  }                                                                                            \
  spry_status name##_complex(spry_op op, const spry_c64 *alpha, spry_mat *A,                   \
                             const spry_triangle *T, Dense x, const spry_c64 *beta, Dense y) { \
    SPRY_NOT_NULL(alpha);                                                                      \
    SPRY_NOT_NULL(beta);                                                                       \
    return SPRY_PASS(                                                                          \
        body(op, spry_load(SPRY_C64, alpha, 0), A, T, x, spry_load(SPRY_C64, beta, 0), y));    \
  }

DEFINE_TWINS(spry_trsv, on_vectors, spry_vec *)
DEFINE_TWINS(spry_trsm, on_blocks, const spry_block *)
