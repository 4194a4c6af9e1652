/* spry trsv */
#include "cli/problem.h"

/* Y = op(T) X + beta Y, where `stored` is the part of T that comes from the matrix. */
static void apply_triangle(const arguments *args, spry_mat *stored, const spry_block *X,
                           double beta, const spry_block *Y) {
  check(spry_spmm(args->op, 1, stored, X, beta, Y));
  if (args->unit) check(spry_vec_axpby(1, X->vector, 1, Y->vector));
}

static int run_trsv(const arguments *args) {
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
  end_record(&r);
  save_result(args, &p, args->op);
  close_problem(args, &p);
  return EXIT_DONE;
}

const command trsv_command = {
    "trsv",
    "MATRIX --lower|--upper [--unit] [--op n|t|h] [--rhs FILE|ones] [-o FILE]",
    "solve op(T) x = b, for each column of the file; without --rhs, b = op(T) * ones",
    " lower upper unit op rhs output ",
    1,
    1,
    run_trsv};
