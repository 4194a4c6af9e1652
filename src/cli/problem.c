#include "cli/problem.h"

#include <inttypes.h>
#include <string.h>

spry_block filled(const problem *p, int64_t rows, int64_t cols, double value) {
  spry_block X = {.rows = rows, .cols = cols};
  check(spry_vec_create(p->ctx, spry_mat_type(p->A), rows * cols, &X.vector));
  check(spry_vec_fill(X.vector, value));
  return X;
}

static spry_block read_columns(spry_type type, const problem *p, const char *path, spry_op op) {
  const int64_t needed = total_rows(op, p->A);
  spry_block X;
  check(spry_block_read(p->ctx, path, type, &X));
  if (X.rows == 1 && needed != 1) /* a vector, saved as a row */
    X = (spry_block){.vector = X.vector, .rows = X.cols, .cols = 1};
  if (X.rows != needed)
    fail(EXIT_BAD_INPUT, "%s has %" PRId64 " values%s, but the matrix has %" PRId64 " %s", path,
         X.rows, X.cols > 1 ? " in a column" : "", needed, op == SPRY_OP_N ? "rows" : "columns");
  return X;
}

spry_block load_as(spry_type type, const problem *p, const char *path, spry_op op) {
  return spread_block(p, op, is_root() ? read_columns(type, p, path, op) : (spry_block){0});
}

spry_block load_columns(const arguments *args, problem *p, const char *path,
                        bool as_long_as_a_row) {
  if (!path) return filled(p, as_long_as_a_row ? spry_mat_cols(p->A) : spry_mat_rows(p->A), 1, 1);
  const spry_op op = as_long_as_a_row ? SPRY_OP_T : SPRY_OP_N;
  const spry_type type = spry_mat_type(p->A);
  const spry_block X = load_as(type == SPRY_F64 ? args->type : type, p, path, op);
  if (spry_vec_type(X.vector) != type) cast_matrix(p, spry_vec_type(X.vector));
  return X;
}

spry_block load_rhs(const arguments *args, problem *p) {
  const bool is_file = args->rhs && strcmp(args->rhs, "ones") != 0;
  return load_columns(args, p, is_file ? args->rhs : NULL, false);
}

void save_result(const arguments *args, const problem *p, spry_op op) {
  if (!args->output) return;
  const spry_block whole = collect_block(p, op, &p->result);
  if (is_root()) check(spry_block_write(&whole, NULL, args->output));
  spry_vec_destroy(whole.vector);
}

record begin_result(const arguments *args, const problem *p) {
  record r = begin_record(args);
  put_matrix(&r, args->operands[0], p->A);
  put_backend(&r, p->ctx);
  put_ranks(&r, p);
  return r;
}

void close_problem(const arguments *args, problem *p) {
  print_profile(args, p->ctx);
  spry_vec_destroy(p->result.vector);
  spry_vec_destroy(p->given.vector);
  spry_mat_destroy(p->A);
  spry_context_destroy(p->ctx);
}
