/* spry spmv and spry trsv */
#include "cli/problem.h"

static void finish(const arguments *args, problem *p, record *r) {
  end_record(r);
  save_result(args, p, args->op);
  close_problem(args, p);
}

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
  finish(args, &p, &r);
  return EXIT_DONE;
}

const command spmv_command = {"spmv",
                              "MATRIX [--x FILE] [--op n|t|h] [-o FILE]",
                              "y = op(A) x, for each column of the file; without --x, x is ones",
                              " x op output ",
                              1,
                              1,
                              run_spmv};

/* Y = op(T) X + beta Y, where `stored` is the part of T that comes from the matrix. */
static void apply_triangle(const arguments *args, spry_mat *stored, const spry_block *X,
                           double beta, const spry_block *Y) {
  check(spry_spmm(args->op, 1, stored, X, beta, Y));
  if (args->unit) check(spry_vec_axpby(1, X->vector, 1, Y->vector));
}

int run_trsv(const arguments *args) {
  if (args->lower == args->upper) fail(EXIT_BAD_INPUT, "spry trsv takes either --lower or --upper");
  const spry_triangle T = {args->lower ? SPRY_LOWER : SPRY_UPPER, .unit_diagonal = args->unit};
  problem p = load_matrix(args);
  p.given = load_rhs(args, &p);
  check(spry_mat_prepare_solve(args->op, p.A, &T));
  spry_mat *stored;
  check(spry_mat_triangle(p.A, T.half, (args->lower ? -1 : 1) * (int64_t)args->unit, &stored));
  p.result = filled(&p, p.given.rows, p.given.cols, 1);
  if (!args->rhs) apply_triangle(args, stored, &p.result, 0, &p.given);

  check(spry_trsm(args->op, 1, p.A, &T, &p.given, 0, &p.result));
  const double size = norm_of(&p, &p.given);
  apply_triangle(args, stored, &p.result, -1, &p.given);
  const double left = norm_of(&p, &p.given);
  spry_mat_destroy(stored);

  record r = begin_result(args, &p);
  put_integer(&r, "columns", p.result.cols);
  put_number(&r, "residual", left == 0 ? 0 : left / size);
  finish(args, &p, &r);
  return EXIT_DONE;
}
