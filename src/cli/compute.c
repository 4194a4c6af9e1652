/* spry spmv and spry solve */
#include "cli/cli.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  spry_context *ctx;
  spry_mat *A;
  spry_vec *given, *result;
} problem;

/* Reads the matrix and, if there is one, the vector. A complex file makes both complex. */
static problem load(const arguments *args, const char *vector_path) {
  problem p = {0};
  check(spry_context_create(args->options, &p.ctx));
  check(spry_mat_read(p.ctx, args->operands[0], args->type, SPRY_DEFAULT_FORMAT, &p.A));
  if (!vector_path) return p;

  const spry_type type = spry_mat_type(p.A);
  check(spry_vec_read(p.ctx, vector_path, type == SPRY_F64 ? args->type : type, &p.given));
  if (spry_vec_type(p.given) != type) {
    spry_mat_destroy(p.A);
    check(
        spry_mat_read(p.ctx, args->operands[0], spry_vec_type(p.given), SPRY_DEFAULT_FORMAT, &p.A));
  }
  return p;
}

static void check_length(const problem *p, const char *path, int64_t needed, const char *of) {
  if (spry_vec_size(p->given) != needed)
    fail(EXIT_BAD_INPUT, "%s has %" PRId64 " values, but the matrix has %" PRId64 " %s", path,
         spry_vec_size(p->given), needed, of);
}

static spry_vec *filled(const problem *p, int64_t size, double value) {
  spry_vec *x;
  check(spry_vec_create(p->ctx, spry_mat_type(p->A), size, &x));
  check(spry_vec_fill(x, value));
  return x;
}

static record begin_result(const arguments *args, const problem *p) {
  record r = begin_record(args);
  put_matrix(&r, args->operands[0], p->A);
  put_backend(&r, p->ctx);
  return r;
}

static void finish(const arguments *args, problem *p, record *r) {
  end_record(r);
  if (args->output) check(spry_vec_write(p->result, args->output));
  print_profile(args, p->ctx);
  spry_vec_destroy(p->result);
  spry_vec_destroy(p->given);
  spry_mat_destroy(p->A);
  spry_context_destroy(p->ctx);
}

int run_spmv(const arguments *args) {
  problem p = load(args, args->x);
  if (!p.given) p.given = filled(&p, spry_mat_cols(p.A), 1);
  check_length(&p, args->x, spry_mat_cols(p.A), "columns");
  p.result = filled(&p, spry_mat_rows(p.A), 0);
  double norm;
  check(spry_spmv(SPRY_OP_N, 1, p.A, p.given, 0, p.result));
  check(spry_vec_norm2(p.result, &norm));

  record r = begin_result(args, &p);
  put_number(&r, "norm2", norm);
  finish(args, &p, &r);
  return EXIT_DONE;
}

int run_solve(const arguments *args) {
  const bool rhs_is_ones = args->rhs && strcmp(args->rhs, "ones") == 0;
  problem p = load(args, rhs_is_ones ? NULL : args->rhs);
  spry_solver *solver;
  check(spry_solver_create(p.A, NULL, &solver));
  const int64_t n = spry_mat_rows(p.A);
  if (!p.given) p.given = filled(&p, n, 1);
  check_length(&p, args->rhs, n, "rows");
  p.result = filled(&p, n, 1);
  if (!args->rhs) check(spry_spmv(SPRY_OP_N, 1, p.A, p.result, 0, p.given));
  check(spry_vec_fill(p.result, 0));

  spry_report report;
  check(spry_solve(solver, p.given, p.result, &report));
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
