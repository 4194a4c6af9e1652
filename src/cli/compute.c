/* spry spmv, spry trsv and spry solve */
#include "cli/cli.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  spry_context *ctx;
  spry_mat *A;
  spry_block given, result; /* column-major, with no gaps */
} problem;

static problem load_matrix(const arguments *args) {
  problem p = {0};
  check(spry_context_create(args->options, &p.ctx));
  p.A = read_matrix(p.ctx, args->operands[0], args->type, SPRY_DEFAULT_FORMAT);
  return p;
}

static spry_block filled(const problem *p, int64_t rows, int64_t cols, double value) {
  spry_block X = {.rows = rows, .cols = cols};
  check(spry_vec_create(p->ctx, spry_mat_type(p->A), rows * cols, &X.vector));
  check(spry_vec_fill(X.vector, value));
  return X;
}

/* Reads the given columns, or with no path makes one of ones. A complex file makes the matrix
 * complex too. */
static void load_given(const arguments *args, problem *p, const char *path, bool as_long_as_a_row) {
  const int64_t needed = as_long_as_a_row ? spry_mat_cols(p->A) : spry_mat_rows(p->A);
  if (!path) {
    p->given = filled(p, needed, 1, 1);
    return;
  }
  spry_block *X = &p->given;
  const spry_type type = spry_mat_type(p->A);
  check(spry_block_read(p->ctx, path, type == SPRY_F64 ? args->type : type, X));
  if (X->rows == 1 && needed != 1) /* a vector, saved as a row */
    *X = (spry_block){.vector = X->vector, .rows = X->cols, .cols = 1};
  if (X->rows != needed)
    fail(EXIT_BAD_INPUT, "%s has %" PRId64 " values%s, but the matrix has %" PRId64 " %s", path,
         X->rows, X->cols > 1 ? " in a column" : "", needed, as_long_as_a_row ? "columns" : "rows");
  if (spry_vec_type(X->vector) == type) return;
  spry_mat *real = p->A;
  check(spry_mat_cast(real, spry_vec_type(X->vector), &p->A));
  spry_mat_destroy(real);
}

static void load_rhs(const arguments *args, problem *p) {
  load_given(args, p, args->rhs && strcmp(args->rhs, "ones") != 0 ? args->rhs : NULL, false);
}

static double norm_of(const spry_block *X) {
  double norm;
  check(spry_vec_norm2(X->vector, &norm));
  return norm;
}

static record begin_result(const arguments *args, const problem *p) {
  record r = begin_record(args);
  put_matrix(&r, args->operands[0], p->A);
  put_backend(&r, p->ctx);
  return r;
}

static void finish(const arguments *args, problem *p, record *r) {
  end_record(r);
  if (args->output) check(spry_block_write(&p->result, args->output));
  print_profile(args, p->ctx);
  spry_vec_destroy(p->result.vector);
  spry_vec_destroy(p->given.vector);
  spry_mat_destroy(p->A);
  spry_context_destroy(p->ctx);
}

int run_spmv(const arguments *args) {
  problem p = load_matrix(args);
  const bool plain = args->op == SPRY_OP_N;
  load_given(args, &p, args->x, plain);
  p.result = filled(&p, plain ? spry_mat_rows(p.A) : spry_mat_cols(p.A), p.given.cols, 0);
  check(p.given.cols == 1 ? spry_spmv(args->op, 1, p.A, p.given.vector, 0, p.result.vector)
                          : spry_spmm(args->op, 1, p.A, &p.given, 0, &p.result));

  record r = begin_result(args, &p);
  put_integer(&r, "columns", p.result.cols);
  put_number(&r, "norm2", norm_of(&p.result));
  finish(args, &p, &r);
  return EXIT_DONE;
}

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
  load_rhs(args, &p);
  check(spry_mat_prepare_solve(args->op, p.A, &T));
  spry_mat *stored;
  check(spry_mat_triangle(p.A, T.half, (args->lower ? -1 : 1) * (int64_t)args->unit, &stored));
  p.result = filled(&p, p.given.rows, p.given.cols, 1);
  if (!args->rhs) apply_triangle(args, stored, &p.result, 0, &p.given);

  check(spry_trsm(args->op, 1, p.A, &T, &p.given, 0, &p.result));
  const double size = norm_of(&p.given);
  apply_triangle(args, stored, &p.result, -1, &p.given);
  const double left = norm_of(&p.given);
  spry_mat_destroy(stored);

  record r = begin_result(args, &p);
  put_integer(&r, "columns", p.result.cols);
  put_number(&r, "residual", left == 0 ? 0 : left / size);
  finish(args, &p, &r);
  return EXIT_DONE;
}

int run_solve(const arguments *args) {
  problem p = load_matrix(args);
  load_rhs(args, &p);
  if (p.given.cols != 1)
    fail(EXIT_BAD_INPUT, "%s has %" PRId64 " columns, but spry solve takes one", args->rhs,
         p.given.cols);
  spry_solver *solver;
  check(spry_solver_create(p.A, NULL, &solver));
  p.result = filled(&p, p.given.rows, 1, 1);
  spry_vec *b = p.given.vector, *x = p.result.vector;
  if (!args->rhs) check(spry_spmv(SPRY_OP_N, 1, p.A, x, 0, b));
  check(spry_vec_fill(x, 0));

  spry_report report;
  check(spry_solve(solver, b, x, &report));
  record r = begin_result(args, &p);
  put_text(&r, "method", spry_solver_method(solver));
  put_text(&r, "precond", spry_solver_precond(solver));
  put_flag(&r, "converged", report.converged);
  put_text(&r, "reason", spry_reason_name(report.reason));
  put_integer(&r, "iterations", report.iterations);
  put_number(&r, "residual", report.residual);
  put_number(&r, "setup_s", report.setup_seconds);
  put_number(&r, "solve_s", report.solve_seconds);
  spry_solver_destroy(solver);
  finish(args, &p, &r);
  return report.converged ? EXIT_DONE : EXIT_NOT_CONVERGED;
}
