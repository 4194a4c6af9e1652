#include "cli/hints.h"
#include "cli/value.h"

#include <complex.h>
#include <inttypes.h>

enum { MOST_FIELDS = 8 };

/* NULL except on the root. */
static spry_mat *read_square(const problem *p, const char *source, spry_type type) {
  spry_mat *whole = is_root() ? read_matrix(p->ctx, source, type, SPRY_DEFAULT_FORMAT) : NULL;
  if (whole && spry_mat_rows(whole) != spry_mat_cols(whole))
    fail(EXIT_BAD_INPUT, "%s is %" PRId64 " x %" PRId64 ", but must be square", source,
         spry_mat_rows(whole), spry_mat_cols(whole));
  return whole;
}

void load_precond_matrix(const arguments *args, problem *p) {
  if (!args->precond_matrix) return;
  const int64_t rows = total_rows(SPRY_OP_N, p->A);
  spry_mat *whole = read_square(p, args->precond_matrix, type_to_read(args, p));
  if (whole && spry_mat_rows(whole) != rows)
    fail(EXIT_BAD_INPUT, "%s has %" PRId64 " rows, but the matrix has %" PRId64,
         args->precond_matrix, spry_mat_rows(whole), rows);
  p->P = spread_square(p, whole, NULL);
  retype_problem(p, spry_mat_type(p->P));
}

/* Without --fields, a constraint's rows are those with a zero diagonal, or with the other sign. */
static int32_t *fields_by_diagonal(const problem *p) {
  spry_mat *M = precond_source(p);
  const spry_block diagonal = filled(p, spry_mat_rows(M), 1, 0);
  int32_t *fields = zeroed(diagonal.rows, sizeof *fields);
  const void *values;
  COLLECTIVELY(spry_mat_diagonal(M, diagonal.vector));
  check(spry_vec_view(diagonal.vector, SPRY_ON_HOST, &values));
  for (int64_t i = 0; i < diagonal.rows; i++) {
    const spry_c64 value = value_at(spry_mat_type(M), values, i);
    fields[i] = value == 0 ? 2 : creal(value) < 0;
  }
  spry_vec_destroy(diagonal.vector);
  return fields;
}

/* Marks this rank's rows of the last field that has this size; false if none has. */
static bool find_field(int64_t size, int64_t rows, const int32_t *fields, bool *is_in) {
  for (int field = MOST_FIELDS - 1; field >= 0; field--) {
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++) count += is_in[i] = fields[i] == field;
    if (total_of(count) == size) return true;
  }
  return false;
}

/* Each rank takes the rows of S that belong to its own rows of A. */
static void set_schur(const arguments *args, const problem *p, const int32_t *fields) {
  spry_mat *whole = read_square(p, args->schur_matrix, spry_mat_type(p->A));
  const int64_t size = from_root(whole ? spry_mat_rows(whole) : 0), rows = spry_mat_rows(p->A);
  bool *is_in = zeroed(rows, sizeof *is_in);
  if (!find_field(size, rows, fields, is_in))
    fail(EXIT_BAD_INPUT, "%s has %" PRId64 " rows, which is the size of no field%s",
         args->schur_matrix, size, args->fields ? "" : " that the diagonal shows; give --fields");
  spry_mat *S = spread_square(p, whole, is_in);
  COLLECTIVELY(spry_mat_set_schur(precond_source(p), S));
  spry_mat_destroy(S);
  free(is_in);
}

static void set_given_fields(const arguments *args, const problem *p) {
  const spry_block file = load_as(SPRY_I32, p, args->fields, SPRY_OP_N);
  if (file.cols != 1)
    fail(EXIT_BAD_INPUT, "--fields takes one number for each row, and %s has %" PRId64,
         args->fields, file.cols);
  const int32_t *fields;
  check(spry_vec_view_i32(file.vector, SPRY_ON_HOST, &fields));
  COLLECTIVELY(spry_mat_set_fields(precond_source(p), file.rows, fields));
  if (args->schur_matrix) set_schur(args, p, fields);
  spry_vec_destroy(file.vector);
}

void set_fields(const arguments *args, const problem *p) {
  if (args->fields) {
    set_given_fields(args, p);
  } else if (args->schur_matrix) {
    int32_t *fields = fields_by_diagonal(p);
    set_schur(args, p, fields);
    free(fields);
  }
}
