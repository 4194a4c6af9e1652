/* spry spmv */
#include "cli/result.h"

static const char *flaw_in_product(spry_op op, const problem *p) {
  if (spry_mat_type(p->A) != SPRY_I32) return flaw_in_values(p);
  spry_mat *A = cast_matrix(p, SPRY_F64);
  const spry_block X = widened(p, SPRY_F64, &p->given), Y = widened(p, SPRY_F64, &p->result);
  COLLECTIVELY(spry_spmm(op, 1, A, &X, -1, &Y));
  const char *flaw = flaw_in_integers(p, &Y);
  spry_vec_destroy(Y.vector);
  spry_vec_destroy(X.vector);
  spry_mat_destroy(A);
  return flaw;
}

static int run_spmv(const arguments *args) {
  problem p = load_matrix(args, false);
  const bool plain = args->op == SPRY_OP_N;
  p.given = load_columns(args, &p, args->x, plain);
  p.result = filled(&p, plain ? spry_mat_rows(p.A) : spry_mat_cols(p.A), p.given.cols, 0);
  COLLECTIVELY(p.given.cols == 1 ? spry_spmv(args->op, 1, p.A, p.given.vector, 0, p.result.vector)
                                 : spry_spmm(args->op, 1, p.A, &p.given, 0, &p.result));
  const double norm = norm_of(&p, spry_vec_norm2, &p.result);
  const char *flaw = flaw_in_product(args->op, &p);

  record r = begin_result(args, &p);
  put_integer(&r, "columns", p.result.cols);
  put_number(&r, "norm2", norm);
  end_record(&r);
  return end_with_result(args, &p, flaw);
}

const command spmv_command = {"spmv",
                              "MATRIX [--x FILE] [--op n|t|h] [-o FILE]",
                              "y = op(A) x, for each column of the file; without --x, x is ones",
                              " x op output ",
                              1,
                              1,
                              run_spmv};
