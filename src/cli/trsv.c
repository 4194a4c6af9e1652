/* spry trsv */
#include "cli/result.h"

/* Y = op(T) X + beta Y, where `stored` is the part of T that comes from the matrix. */
static void apply_triangle(const arguments *args, spry_mat *stored, const spry_block *X,
                           double beta, const spry_block *Y) {
  check(spry_spmm(args->op, 1, stored, X, beta, Y));
  if (args->unit) check(spry_vec_axpby(1, X->vector, 1, Y->vector));
}

static const char *flaw_in_solution(const arguments *args, const problem *p, spry_mat *stored) {
  if (norm_of(p, spry_vec_norm_inf, &p->result) == 0 &&
      norm_of(p, spry_vec_norm_inf, &p->given) > 0)
    return "the result has underflowed to all zeros";
  if (spry_mat_type(stored) != SPRY_I32) return flaw_in_values(p);
  spry_mat *T;
  check(spry_mat_cast(stored, SPRY_F64, &T));
  const spry_block X = widened(p, SPRY_F64, &p->result), B = widened(p, SPRY_F64, &p->given);
  apply_triangle(args, T, &X, -1, &B);
  const char *flaw = flaw_in_integers(p, &B);
  spry_vec_destroy(B.vector);
  spry_vec_destroy(X.vector);
  spry_mat_destroy(T);
  return flaw;
}

static int run_trsv(const arguments *args) {
  if (args->lower == args->upper) fail(EXIT_BAD_INPUT, "spry trsv takes either --lower or --upper");
  const spry_triangle T = {args->lower ? SPRY_LOWER : SPRY_UPPER, .unit_diagonal = args->unit};
  problem p = load_matrix(args, !args->rhs);
  const bool has_rhs = load_rhs(args, &p, "T*ones");
  check(spry_mat_prepare_solve(args->op, p.A, &T));
  spry_mat *stored;
  check(spry_mat_triangle(p.A, T.half, (args->lower ? -1 : 1) * (int64_t)args->unit, &stored));
  p.result = filled(&p, p.given.rows, p.given.cols, 1);
  if (!has_rhs) apply_triangle(args, stored, &p.result, 0, &p.given);

  check(spry_trsm(args->op, 1, p.A, &T, &p.given, 0, &p.result));
  const char *flaw = flaw_in_solution(args, &p, stored);
  const double size = norm_of(&p, spry_vec_norm2, &p.given);
  apply_triangle(args, stored, &p.result, -1, &p.given);
  const double left = norm_of(&p, spry_vec_norm2, &p.given);
  spry_mat_destroy(stored);

  record r = begin_result(args, &p);
  put_integer(&r, "columns", p.result.cols);
  put_number(&r, "residual", left == 0 ? 0 : left / size);
  end_record(&r);
  return end_with_result(args, &p, flaw);
}

const command trsv_command = {
    "trsv",
    "MATRIX --lower|--upper [--unit] [--op n|t|h] [--rhs FILE|ones|T*ones] [-o FILE]",
    "solve op(T) x = b, for each column of the file; without --rhs, b is the one that\n"
    "      MATRIX holds, or else op(T) * ones",
    " lower upper unit op rhs output ",
    1,
    1,
    run_trsv};
