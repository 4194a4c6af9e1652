#include "cli/problem.h"
#include "cli/value.h"

#include <inttypes.h>
#include <string.h>

spry_block filled(const problem *p, int64_t rows, int64_t cols, double value) {
  spry_block X = {.rows = rows, .cols = cols};
  check(spry_vec_create(p->ctx, spry_mat_type(p->A), rows * cols, &X.vector));
  check(spry_vec_fill(X.vector, value));
  return X;
}

spry_block widened(const problem *p, spry_type type, const spry_block *X) {
  const int64_t count = X->rows * X->cols, parts = type == SPRY_C64 ? 2 : 1;
  spry_block wide = {.rows = X->rows, .cols = X->cols};
  const void *from;
  double *to;
  check(spry_vec_create(p->ctx, type, count, &wide.vector));
  check(spry_vec_view(X->vector, SPRY_ON_HOST, &from));
  check(spry_vec_overwrite(wide.vector, SPRY_ON_HOST, (void **)&to));
  for (int64_t k = 0; k < count; k++) {
    const spry_c64 value = value_at(spry_vec_type(X->vector), from, k);
    memcpy(to + parts * k, &value, (size_t)parts * sizeof *to);
  }
  check(spry_vec_release(wide.vector));
  check(spry_vec_release(X->vector));
  return wide;
}

spry_type type_to_read(const arguments *args, const problem *p) {
  return spry_mat_type(p->A) == SPRY_F64 ? args->type : spry_mat_type(p->A);
}

static void widen(const problem *p, spry_type type, spry_block *X) {
  if (!X->vector) return;
  const spry_block real = *X;
  *X = widened(p, type, &real);
  spry_vec_destroy(real.vector);
}

void retype_problem(problem *p, spry_type type) {
  if (type == spry_mat_type(p->A)) return;
  spry_mat *real = p->A;
  p->A = cast_matrix(p, type);
  spry_mat_destroy(real);
  widen(p, type, &p->given);
  widen(p, type, &p->result);
}

/* Takes over the root's block, which came from that file. */
static spry_block spread_columns(const problem *p, const char *path, spry_op op, spry_block X) {
  const int64_t needed = total_rows(op, p->A);
  if (X.rows == 1 && needed != 1) /* a vector, saved as a row */
    X = (spry_block){.vector = X.vector, .rows = X.cols, .cols = 1};
  if (is_root() && X.rows != needed)
    fail(EXIT_BAD_INPUT, "%s has %" PRId64 " values%s, but the matrix has %" PRId64 " %s", path,
         X.rows, X.cols > 1 ? " in a column" : "", needed, op == SPRY_OP_N ? "rows" : "columns");
  return spread_block(p, op, X);
}

spry_block load_as(spry_type type, const problem *p, const char *path, spry_op op) {
  spry_block X = {0};
  if (is_root()) check(read_block(p->ctx, path, type, 1, &X));
  return spread_columns(p, path, op, X);
}

spry_block load_columns(const arguments *args, problem *p, const char *path,
                        bool as_long_as_a_row) {
  if (!path) return filled(p, as_long_as_a_row ? spry_mat_cols(p->A) : spry_mat_rows(p->A), 1, 1);
  const spry_op op = as_long_as_a_row ? SPRY_OP_T : SPRY_OP_N;
  const spry_block X = load_as(type_to_read(args, p), p, path, op);
  retype_problem(p, spry_vec_type(X.vector));
  return X;
}

bool load_rhs(const arguments *args, problem *p, const char *product) {
  if (from_root(p->own_rhs.vector != NULL)) {
    p->rhs_source = args->operands[0];
    p->given = spread_columns(p, p->rhs_source, SPRY_OP_N, p->own_rhs);
    return true;
  }
  p->rhs_source = args->rhs ? args->rhs : product;
  const bool is_product = strcmp(p->rhs_source, product) == 0;
  const bool is_file = !is_product && strcmp(p->rhs_source, "ones") != 0;
  p->given = load_columns(args, p, is_file ? p->rhs_source : NULL, false);
  return !is_product;
}

void close_problem(const arguments *args, problem *p) {
  print_profile(args, p->ctx);
  spry_vec_destroy(p->result.vector);
  spry_vec_destroy(p->given.vector);
  spry_mat_destroy(p->P);
  spry_mat_destroy(p->A);
  spry_context_destroy(p->ctx);
}
