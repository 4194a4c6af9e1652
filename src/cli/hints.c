#include "cli/hints.h"
#include "cli/value.h"

#include <inttypes.h>

static spry_mat *read_on_root(const problem *p, const char *source, spry_type type) {
  return is_root() ? read_matrix(p->ctx, source, type, SPRY_DEFAULT_FORMAT) : NULL;
}

static void require_square(const spry_mat *whole, const char *source, int64_t rows,
                           const char *owner) {
  if (whole && (spry_mat_rows(whole) != rows || spry_mat_cols(whole) != rows))
    fail(EXIT_BAD_INPUT,
         "%s is %" PRId64 " x %" PRId64 ", but needs a row and a column for each of the %" PRId64
         " rows %s",
         source, spry_mat_rows(whole), spry_mat_cols(whole), rows, owner);
}

void load_precond_matrix(const arguments *args, problem *p) {
  if (!args->precond_matrix) return;
  spry_mat *whole = read_on_root(p, args->precond_matrix, type_to_read(args, p));
  require_square(whole, args->precond_matrix, total_rows(SPRY_OP_N, p->A), "of the matrix");
  p->P = spread_square(p, whole, NULL);
  retype_problem(p, spry_mat_type(p->P));
}

/* Marks this rank's rows of field 1, which without --fields are those with a zero diagonal. */
static bool *find_second_field(const problem *p, const int32_t *fields) {
  spry_mat *M = precond_source(p);
  const int64_t rows = spry_mat_rows(M);
  bool *is_in = zeroed(rows, sizeof *is_in);
  for (int64_t i = 0; fields && i < rows; i++) is_in[i] = fields[i] == 1;
  if (fields) return is_in;
  const spry_block diagonal = filled(p, rows, 1, 0);
  const void *values;
  COLLECTIVELY(spry_mat_diagonal(M, diagonal.vector));
  check(spry_vec_view(diagonal.vector, SPRY_ON_HOST, &values));
  for (int64_t i = 0; i < rows; i++) is_in[i] = value_at(spry_mat_type(M), values, i) == 0;
  spry_vec_destroy(diagonal.vector);
  return is_in;
}

static void set_schur(const arguments *args, const problem *p, const int32_t *fields) {
  bool *is_in = find_second_field(p, fields);
  int64_t count = 0;
  for (int64_t i = 0; i < spry_mat_rows(p->A); i++) count += is_in[i];
  count = total_of(count);
  spry_mat *whole = read_on_root(p, args->schur_matrix, spry_mat_type(p->A));
  require_square(whole, args->schur_matrix, count,
                 args->fields ? "of field 1" : "with a zero diagonal; --fields can name others");
  spry_mat *S = spread_square(p, whole, is_in);
  COLLECTIVELY(spry_mat_set_schur(precond_source(p), S));
  spry_mat_destroy(S);
  free(is_in);
}

void set_fields(const arguments *args, const problem *p) {
  spry_block file = {0};
  const int32_t *fields = NULL;
  if (args->fields) {
    file = load_as(SPRY_I32, p, args->fields, SPRY_OP_N);
    if (file.cols != 1)
      fail(EXIT_BAD_INPUT, "--fields takes one number for each row, and %s has %" PRId64,
           args->fields, file.cols);
    check(spry_vec_view_i32(file.vector, SPRY_ON_HOST, &fields));
    COLLECTIVELY(spry_mat_set_fields(precond_source(p), file.rows, fields));
  }
  if (args->schur_matrix) set_schur(args, p, fields);
  spry_vec_destroy(file.vector);
}
