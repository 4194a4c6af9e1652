/* Writes Harwell-Boeing files, in the fixed columns that Fortran programs read. */
#include "io/writer.h"

#include <ctype.h>
#include <spry/io.h>

enum { PARTS = SPRY_SOLUTIONS + 1, INDICES_PER_LINE = 7, VALUES_PER_LINE = 3 };
static const char index_format[] = "(7I11)", value_format[] = "(3E26.16E3)";

/* Values column by column. */
typedef struct {
  const void *data;
  int64_t rows, cols;
  spry_steps steps;
} values;

typedef struct {
  const char *title, *key;
  spry_sparse transposed; /* in CSR */
  values parts[PARTS];
} document;

static int64_t numbers_in(const document *d, const values *v) {
  return v->rows * v->cols << spry_is_complex(d->transposed.type);
}

static int64_t lines_for(int64_t count, int per_line) { return (count + per_line - 1) / per_line; }

static void end_field(gzFile file, int64_t done, int64_t count, int per_line) {
  if (done % per_line == 0 || done == count) gzputc(file, '\n');
}

static void print_indices(gzFile file, const int32_t *indices, int64_t count) {
  for (int64_t k = 0; k < count; k++) {
    gzprintf(file, "%11" PRId64, indices[k] + INT64_C(1));
    end_field(file, k + 1, count, INDICES_PER_LINE);
  }
}

static void print_values(gzFile file, const document *d, const values *v) {
  const int shift = spry_is_complex(d->transposed.type);
  const int64_t count = numbers_in(d, v);
  for (int64_t n = 0; n < count; n++) {
    const int64_t i = (n >> shift) % v->rows, j = (n >> shift) / v->rows;
    const spry_scalar z =
        spry_load(d->transposed.type, v->data, i * v->steps.row + j * v->steps.col);
    gzprintf(file, "%26.16E", n & shift ? z.im : z.re);
    end_field(file, n + 1, count, VALUES_PER_LINE);
  }
}

static void print_text(gzFile file, const char *text, int width) {
  for (int n = 0; n < width; n++) {
    const unsigned char c = text && *text ? (unsigned char)*text++ : ' ';
    gzputc(file, isprint(c) ? c : isspace(c) ? ' ' : '?');
  }
}

static void print_header(gzFile file, const document *d, const values *entries) {
  const spry_sparse *T = &d->transposed;
  int64_t lines[5] = {0, lines_for(T->rows + INT64_C(1), INDICES_PER_LINE),
                      lines_for(T->nnz, INDICES_PER_LINE),
                      lines_for(numbers_in(d, entries), VALUES_PER_LINE)};
  for (int part = 0; part < PARTS; part++)
    lines[4] += lines_for(numbers_in(d, &d->parts[part]), VALUES_PER_LINE);
  lines[0] = lines[1] + lines[2] + lines[3] + lines[4];
  print_text(file, d->title, 72);
  print_text(file, d->key, 8);
  gzputc(file, '\n');
  for (int n = 0; n < 5; n++) gzprintf(file, "%14" PRId64, lines[n]);
  gzprintf(file, "\n%c%cA%25d%14d%14d%14d\n", spry_is_complex(T->type) ? 'C' : 'R',
           T->rows == T->cols ? 'U' : 'R', T->cols, T->rows, T->nnz, 0);
  gzprintf(file, "%-16s%-16s%-20s%s\n", index_format, index_format, value_format,
           lines[4] > 0 ? value_format : "");
  if (lines[4] > 0)
    gzprintf(file, "F%c%c%25" PRId64 "%14d\n", d->parts[SPRY_GUESSES].cols ? 'G' : ' ',
             d->parts[SPRY_SOLUTIONS].cols ? 'X' : ' ', d->parts[SPRY_RIGHT_HAND_SIDES].cols, 0);
}

static void print(gzFile file, const void *data) {
  const document *d = data;
  const spry_sparse *T = &d->transposed;
  const values entries = {T->values, T->nnz, 1, {.row = 1}};
  print_header(file, d, &entries);
  print_indices(file, T->offsets, T->rows + INT64_C(1));
  print_indices(file, T->columns, T->nnz);
  print_values(file, d, &entries);
  for (int part = 0; part < PARTS; part++) print_values(file, d, &d->parts[part]);
}

static spry_status take_block(const spry_mat *A, const spry_block *X, int64_t cols,
                              const char *name, values *v) {
  SPRY_TRY(spry_check_writable(X, &v->steps));
  SPRY_TRY(spry_vec_check(X->vector, name, spry_mat_context(A), A->shape.type, X->vector->size));
  SPRY_REQUIRE(X->rows == spry_mat_rows(A) && X->cols == cols,
               "%s is %" PRId64 " x %" PRId64 " where %" PRId64 " x %" PRId64 " is needed", name,
               X->rows, X->cols, spry_mat_rows(A), cols);
  v->rows = X->rows;
  v->cols = cols;
  return spry_vec_access(X->vector, SPRY_ON_HOST, SPRY_READ, (void **)&v->data);
}

spry_status spry_mat_write_boeing(spry_mat *A, const char *title, const char *key,
                                  const spry_block *right_hand_sides, const spry_block *guesses,
                                  const spry_block *solutions, const char *path) {
  static const char *const names[] = {"right_hand_sides", "guesses", "solutions"};
  const spry_block *const blocks[] = {right_hand_sides, guesses, solutions};
  document d = {.title = title, .key = key};
  SPRY_LOCAL_MAT *transposed = NULL;
  SPRY_TRY(spry_mat_check(A, "A"));
  for (int part = 0; part < PARTS; part++) {
    if (!blocks[part]) continue;
    SPRY_REQUIRE(right_hand_sides, "a file with %s needs right-hand sides", names[part]);
    SPRY_TRY(take_block(A, blocks[part], right_hand_sides->cols, names[part], &d.parts[part]));
  }
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_T, A, SPRY_ON_HOST, &transposed, &d.transposed));
  return SPRY_PASS(spry_write_file(path, print, &d));
}
