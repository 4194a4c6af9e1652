/* spry spmv */
#include "cli/problem.h"

static int run_spmv(const arguments *args) {
  problem p = load_matrix(args);
  const bool plain = args->op == SPRY_OP_N;
  p.given = load_columns(args, &p, args->x, plain);
  p.result = filled(&p, plain ? spry_mat_rows(p.A) : spry_mat_cols(p.A), p.given.cols, 0);
  TOGETHER(p.given.cols == 1 ? spry_spmv(args->op, 1, p.A, p.given.vector, 0, p.result.vector)
                             : spry_spmm(args->op, 1, p.A, &p.given, 0, &p.result));
  const double norm = norm_of(&p, &p.result);

  record r = begin_result(args, &p);
  put_integer(&r, "columns", p.result.cols);
  put_number(&r, "norm2", norm);
  end_record(&r);
  save_result(args, &p, args->op);
  close_problem(args, &p);
  return EXIT_DONE;
}

const command spmv_command = {"spmv",
                              "MATRIX [--x FILE] [--op n|t|h] [-o FILE]",
                              "y = op(A) x, for each column of the file; without --x, x is ones",
                              " x op output ",
                              1,
                              1,
                              run_spmv};
