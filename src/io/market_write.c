/* Writes Matrix Market files. */
#include "io/market_write.h"
#include "backend/kernels/lookup.h"
#include "core/text.h"
#include "io/writer.h"

#include <errno.h>
#include <spry/io.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  spry_banner banner;
  const char *mark, *comment;
  spry_sparse A;              /* for a block: its values, with no pattern */
  int64_t row_step, col_step; /* between a block's elements; 0 for a matrix */
  int threads;
} document;

static spry_scalar value_in(const spry_sparse *A, int32_t slot) {
  return slot < 0 ? spry_real(0) : spry_load(A->type, A->values, slot);
}

/* Ends a line, with enough digits to read back the same bits. */
static char *print_value(char *text, const document *d, int32_t slot) {
  const int field = d->banner.says[SPRY_FIELD];
  const int digits = spry_is_single(d->A.type) && field != SPRY_INTEGER ? 9 : 17;
  const spry_scalar value = value_in(&d->A, slot);
  if (field != SPRY_PATTERN) text += sprintf(text, "%.*g", digits, value.re);
  if (field == SPRY_COMPLEX) text += sprintf(text, " %.*g", digits, value.im);
  *text++ = '\n';
  return text;
}

/* These print what the file has of the items from `begin` up to `end`, and return the text's end.
 * Items are elements, column by column, or else slots. */
static char *print_elements(char *text, const document *d, int64_t begin, int64_t end) {
  for (int64_t k = begin; k < end; k++) {
    const int32_t i = (int32_t)(k % d->A.rows), j = (int32_t)(k / d->A.rows);
    if (i < spry_banner_first_row(&d->banner, j)) continue;
    text = print_value(text, d,
                       d->row_step ? (int32_t)(i * d->row_step + j * d->col_step)
                                   : spry_find_slot(&d->A, i, j));
  }
  return text;
}

static char *print_entries(char *text, const document *d, int64_t begin, int64_t end) {
  const spry_sparse *A = &d->A;
  int32_t i = spry_place_among(A->offsets, A->rows, (int32_t)begin);
  for (int32_t slot = (int32_t)begin; slot < end; slot++) {
    while (A->offsets[i + 1] <= slot) i++;
    if (i < spry_banner_first_row(&d->banner, A->columns[slot])) continue;
    text += sprintf(text, "%d %d", i + 1, A->columns[slot] + 1);
    if (d->banner.says[SPRY_FIELD] != SPRY_PATTERN) *text++ = ' ';
    text = print_value(text, d, slot);
  }
  return text;
}

/* The threads take pieces in turn. Each has its own locale, and its own errno. */
static void print_items(gzFile file, const document *d, int64_t count,
                        char *print_piece(char *, const document *, int64_t, int64_t)) {
  enum { PIECE = 2048, LINE_BYTES = 96 /* two indices and two numbers take 72 */ };
  int cause = 0;
#pragma omp parallel for ordered schedule(static, 1) num_threads(count > PIECE ? d->threads : 1)
  for (int64_t first = 0; first < count; first += PIECE) {
    char text[PIECE * LINE_BYTES];
    const locale_t locale = spry_enter_c_locale();
    const char *end = print_piece(text, d, first, count - first < PIECE ? count : first + PIECE);
    spry_leave_c_locale(locale);
#pragma omp ordered
    if (!cause && end > text && gzwrite(file, text, (unsigned)(end - text)) == 0) cause = errno;
  }
  if (cause) errno = cause;
}

static int64_t count_entries(const document *d) {
  int64_t count = 0;
  for (int32_t i = 0; i < d->A.rows; i++)
    for (int32_t k = d->A.offsets[i]; k < d->A.offsets[i + 1]; k++)
      count += i >= spry_banner_first_row(&d->banner, d->A.columns[k]);
  return count;
}

static void print_comment(gzFile file, const char *mark, const char *text) {
  while (text && *text) {
    const size_t length = strcspn(text, "\r\n");
    gzputs(file, mark);
    gzwrite(file, text, (unsigned)length);
    gzputc(file, '\n');
    text += length + strspn(text + length, "\r\n");
  }
}

static void print(gzFile file, const void *data) {
  const document *d = data;
  gzputs(file, "%%MatrixMarket matrix");
  for (int which = 0; which < SPRY_BANNER_WORDS; which++)
    gzprintf(file, " %s", spry_banner_word(&d->banner, which));
  gzputc(file, '\n');
  print_comment(file, d->mark, d->comment);
  gzprintf(file, "%d %d", d->A.rows, d->A.cols);
  if (d->banner.says[SPRY_LAYOUT] == SPRY_ARRAY) {
    gzputc(file, '\n');
    print_items(file, d, (int64_t)d->A.rows * d->A.cols, print_elements);
  } else {
    gzprintf(file, " %" PRId64 "\n", count_entries(d));
    print_items(file, d, d->A.nnz, print_entries);
  }
}

static bool is_same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

/* From 2^53 on, a double may be an integer that has been rounded. */
static bool is_integer(double x) { return fabs(x) < 0x1p53 && x == floor(x); }

/* Whether reading the file back would give this entry. */
static bool banner_fits(const spry_banner *banner, const spry_sparse *A, int32_t i, int32_t slot) {
  const int field = banner->says[SPRY_FIELD];
  const spry_scalar value = value_in(A, slot);
  if ((field == SPRY_REAL || field == SPRY_INTEGER) && value.im != 0) return false;
  if (field == SPRY_INTEGER && !is_integer(value.re)) return false;
  if (banner->says[SPRY_SYMMETRY] == SPRY_GENERAL) return true;

  const int32_t j = A->columns[slot], opposite = spry_find_slot(A, j, i);
  if (field == SPRY_PATTERN) return opposite >= 0;
  if (i == j && banner->says[SPRY_SYMMETRY] == SPRY_SKEW) return spry_is_zero(value);
  const spry_scalar wanted = spry_banner_mirror(banner, value), held = value_in(A, opposite);
  return is_same(held.re, wanted.re) && is_same(held.im, wanted.im);
}

spry_status spry_check_banner(const spry_banner *banner, const spry_sparse *A) {
  const int field = banner->says[SPRY_FIELD], symmetry = banner->says[SPRY_SYMMETRY];
  const char *field_name = spry_banner_word(banner, SPRY_FIELD);
  const char *symmetry_name = spry_banner_word(banner, SPRY_SYMMETRY);
  SPRY_REQUIRE((symmetry != SPRY_HERMITIAN || field == SPRY_COMPLEX) &&
                   (symmetry != SPRY_SKEW || field != SPRY_PATTERN),
               "Matrix Market has no '%s %s': hermitian is for the field complex, and a pattern is "
               "general or symmetric",
               field_name, symmetry_name);
  SPRY_REQUIRE(symmetry == SPRY_GENERAL || A->rows == A->cols, "a %s matrix must be square",
               symmetry_name);
  if (banner->says[SPRY_LAYOUT] == SPRY_ARRAY)
    SPRY_TRY(spry_check_count((int64_t)A->rows * A->cols, "entries in an array"));
  for (int32_t i = 0; i < A->rows; i++)
    for (int32_t slot = A->offsets[i]; slot < A->offsets[i + 1]; slot++)
      SPRY_REQUIRE(banner_fits(banner, A, i, slot),
                   "the matrix is not %s %s at (%d, %d), counting from 1", field_name,
                   symmetry_name, i + 1, A->columns[slot] + 1);
  return SPRY_OK;
}

spry_status spry_write_market(const spry_context *ctx, const spry_sparse *A,
                              const spry_banner *banner, const char *mark, const char *comment,
                              const char *path) {
  return spry_write_file(
      path, print,
      &(document){*banner, mark, comment, .A = *A, .threads = (int)ctx->options.threads});
}

static spry_status choose_banner(const char *words, spry_type type, spry_banner *banner) {
  *banner = spry_banner_for(type, SPRY_COORDINATE);
  const int own_field = banner->says[SPRY_FIELD];
  banner->says[SPRY_FIELD] = -1;
  SPRY_TRY(spry_banner_parse(words ? words : "", banner));
  if (banner->says[SPRY_FIELD] >= 0) return SPRY_OK;
  banner->says[SPRY_FIELD] = own_field;
  spry_banner_normalise(banner); /* so that "hermitian" serves every type */
  return SPRY_OK;
}

spry_status spry_mat_write(spry_mat *A, const char *banner, const char *comment, const char *path) {
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_LOCAL_MAT *csr = NULL;
  spry_banner chosen;
  spry_sparse arrays;
  SPRY_TRY(choose_banner(banner, A->shape.type, &chosen));
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, A, SPRY_ON_HOST, &csr, &arrays));
  SPRY_TRY(spry_check_banner(&chosen, &arrays));
  return SPRY_PASS(spry_write_market(spry_mat_context(A), &arrays, &chosen, "% ", comment, path));
}

spry_status spry_block_write(const spry_block *X, const char *comment, const char *path) {
  spry_steps steps;
  SPRY_TRY(spry_check_writable(X, &steps));
  const spry_type type = spry_vec_type(X->vector);
  document d = {.banner = spry_banner_for(type, SPRY_ARRAY),
                .mark = "% ",
                .comment = comment,
                .A = {.type = type, .rows = (int32_t)X->rows, .cols = (int32_t)X->cols},
                .row_step = steps.row,
                .col_step = steps.col,
                .threads = (int)spry_vec_context(X->vector)->options.threads};
  SPRY_TRY(spry_vec_view(X->vector, SPRY_ON_HOST, (const void **)&d.A.values));
  const spry_status status = spry_write_file(path, print, &d);
  spry_vec_release(X->vector);
  return SPRY_PASS(status);
}

spry_status spry_vec_write(spry_vec *x, const char *comment, const char *path) {
  SPRY_NOT_NULL(x);
  const spry_block X = {.vector = x, .rows = spry_vec_size(x), .cols = 1};
  return SPRY_PASS(spry_block_write(&X, comment, path));
}
