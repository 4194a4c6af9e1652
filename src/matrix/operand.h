/* The dense operands of SpMV, SpMM and triangular solves: a vector, a block, or a host array. */
#pragma once

#include "matrix/matrix.h"

/* Element (i, j) of a dense array is at i * row + j * col, which is below `extent`. */
typedef struct {
  int64_t row, col, extent;
} spry_steps;

spry_status spry_dense_steps(int64_t rows, int64_t cols, spry_order order, int64_t ld,
                             spry_steps *steps);

typedef struct {
  spry_vec *vector; /* from the first element to the last */
  int32_t rows, cols;
  int64_t row_step, column_step;
  bool owns_vector, is_array;
} spry_operand;

/* Declares an operand that is cleared up when its scope ends. */
#define SPRY_LOCAL_OPERAND __attribute__((cleanup(spry_operand_free))) spry_operand
void spry_operand_free(spry_operand *operand);

spry_operand spry_column_operand(spry_vec *x);

/* A handle on a column that has no gaps, for the caller to destroy. */
spry_status spry_slice_column(const spry_operand *X, int64_t column, spry_vec **x);

/* Checks that the block suits A and has this many rows. */
spry_status spry_block_operand(const spry_block *X, const char *name, const spry_mat *A,
                               int64_t rows, spry_operand *operand);

/* Checks that the vector has an element for each row of op(A), on their partition. */
spry_status spry_vector_operand(spry_vec *x, const char *name, spry_op op, const spry_mat *A,
                                spry_operand *operand);

/* The op whose rows are the columns of this one. */
static inline spry_op spry_across(spry_op op) { return op == SPRY_OP_N ? SPRY_OP_T : SPRY_OP_N; }

/* y = alpha F x + beta y, for the F that a matrix and a task stand for. */
struct spry_call {
  spry_op op;
  spry_scalar alpha;
  spry_mat *A;
  spry_operand *x;
  spry_scalar beta;
  spry_operand *y;
  spry_task task;
  spry_vec *left, *right;
};

static inline spry_side spry_call_side(const spry_call *call) {
  spry_side side = spry_mat_side(call->A);
  const spry_vec *const vectors[] = {call->x->vector, call->y->vector, call->left, call->right};
  for (int j = 0; j < 4; j++)
    if (vectors[j]) side = spry_common_side(side, spry_vec_side(vectors[j]));
  return side;
}

/* Brings the dense operands to the side, the output last. */
spry_status spry_call_operands(const spry_call *call, spry_side side, spry_dense_operands *on);

/* multiply.c: spry_run_call for an SpMV or SpMM. */
spry_status spry_run_multiply(const spry_call *call);

spry_status spry_multiply_stored(const spry_call *call);

/* Checks the scalars and the columns, and deals with a call that does not need F. Otherwise it runs
 * `apply`, and retries if freeing caches could help. An array's result comes back to the host. */
spry_status spry_run_call(const spry_call *call, const char *name,
                          spry_status (*apply)(const spry_call *));
