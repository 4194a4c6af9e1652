/* Writes Matrix Market files. */
#include "io/banner.h"
#include "io/writer.h"

#include <spry/io.h>
#include <string.h>

typedef struct {
  spry_banner banner;
  const char *comment;
  spry_sparse A;              /* for a block: its values, with no pattern */
  int64_t row_step, col_step; /* between a block's elements; 0 for a matrix */
  int64_t entries;            /* that a coordinate file holds */
} document;

static spry_banner banner_for(spry_type type, int layout) {
  const int field = spry_is_complex(type) ? SPRY_COMPLEX
                    : type == SPRY_I32    ? SPRY_INTEGER
                                          : SPRY_REAL;
  return (spry_banner){{layout, field, SPRY_GENERAL}};
}

static spry_scalar value_in(const spry_sparse *A, int32_t slot) {
  return slot < 0 ? spry_real(0) : spry_load(A->type, A->values, slot);
}

/* Enough digits to read back the same bits. */
static void print_value(gzFile file, const document *d, int32_t slot) {
  const int field = d->banner.says[SPRY_FIELD];
  const int digits = spry_is_single(d->A.type) && field != SPRY_INTEGER ? 9 : 17;
  const spry_scalar value = value_in(&d->A, slot);
  if (field != SPRY_PATTERN) gzprintf(file, "%.*g", digits, value.re);
  if (field == SPRY_COMPLEX) gzprintf(file, " %.*g", digits, value.im);
  gzputc(file, '\n');
}

static void print_array(gzFile file, const document *d) {
  const spry_sparse *A = &d->A;
  gzprintf(file, "%d %d\n", A->rows, A->cols);
  for (int32_t j = 0; j < A->cols; j++)
    for (int32_t i = (int32_t)spry_banner_first_row(&d->banner, j); i < A->rows; i++)
      print_value(file, d,
                  d->row_step ? (int32_t)(i * d->row_step + j * d->col_step)
                              : spry_find_slot(A, i, j));
}

static void print_coordinates(gzFile file, const document *d) {
  const spry_sparse *A = &d->A;
  const char *gap = d->banner.says[SPRY_FIELD] == SPRY_PATTERN ? "" : " ";
  gzprintf(file, "%d %d %" PRId64 "\n", A->rows, A->cols, d->entries);
  for (int32_t i = 0; i < A->rows; i++) {
    const spry_row row = spry_row_at(A, i);
    for (int32_t k = 0; k < row.length; k++) {
      const int32_t slot = spry_slot(A, row, k), j = A->columns[slot];
      if (i < spry_banner_first_row(&d->banner, j)) break;
      gzprintf(file, "%d %d%s", i + 1, j + 1, gap);
      print_value(file, d, slot);
    }
  }
}

static void print_comment(gzFile file, const char *text) {
  while (text && *text) {
    const size_t length = strcspn(text, "\r\n");
    gzputs(file, "% ");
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
  print_comment(file, d->comment);
  if (d->banner.says[SPRY_LAYOUT] == SPRY_ARRAY)
    print_array(file, d);
  else
    print_coordinates(file, d);
}

/* Whether reading the file back would give this entry. */
static bool banner_fits(const document *d, int32_t i, int32_t slot) {
  const int field = d->banner.says[SPRY_FIELD];
  const spry_scalar value = value_in(&d->A, slot);
  if (field == SPRY_REAL && !spry_fits(SPRY_F64, value)) return false;
  if (field == SPRY_INTEGER && !spry_fits(SPRY_I32, value)) return false;
  if (d->banner.says[SPRY_SYMMETRY] == SPRY_GENERAL) return true;

  const int32_t opposite = spry_find_slot(&d->A, d->A.columns[slot], i);
  if (field == SPRY_PATTERN) return opposite >= 0;
  const spry_scalar wanted = spry_banner_mirror(&d->banner, value),
                    held = value_in(&d->A, opposite);
  return held.re == wanted.re && held.im == wanted.im;
}

static spry_status check_and_count(document *d) {
  const spry_sparse *A = &d->A;
  const char *symmetry = spry_banner_word(&d->banner, SPRY_SYMMETRY);
  SPRY_REQUIRE(d->banner.says[SPRY_SYMMETRY] == SPRY_GENERAL || A->rows == A->cols,
               "a %s matrix must be square", symmetry);
  if (d->banner.says[SPRY_LAYOUT] == SPRY_ARRAY)
    SPRY_TRY(spry_check_count((int64_t)A->rows * A->cols, "entries in an array"));
  for (int32_t i = 0; i < A->rows; i++) {
    const spry_row row = spry_row_at(A, i);
    for (int32_t k = 0; k < row.length; k++) {
      const int32_t slot = spry_slot(A, row, k), j = A->columns[slot];
      SPRY_REQUIRE(banner_fits(d, i, slot), "the matrix is not %s %s at (%d, %d), counting from 1",
                   spry_banner_word(&d->banner, SPRY_FIELD), symmetry, i + 1, j + 1);
      d->entries += i >= spry_banner_first_row(&d->banner, j);
    }
  }
  return SPRY_OK;
}

spry_status spry_mat_write(spry_mat *A, const char *banner, const char *comment, const char *path) {
  SPRY_TRY(spry_mat_check(A, "A"));
  document d = {.banner = banner_for(A->shape.type, SPRY_COORDINATE), .comment = comment};
  if (banner) SPRY_TRY(spry_banner_parse(banner, &d.banner));
  SPRY_LOCAL_MAT *csr = NULL;
  SPRY_TRY(spry_mat_as_csr(SPRY_OP_N, A, SPRY_ON_HOST, &csr));
  SPRY_TRY(spry_mat_arrays(csr, SPRY_ON_HOST, &d.A));
  SPRY_TRY(check_and_count(&d));
  return SPRY_PASS(spry_write_file(path, print, &d));
}

spry_status spry_block_write(const spry_block *X, const char *comment, const char *path) {
  spry_steps steps;
  SPRY_TRY(spry_check_writable(X, &steps));
  const spry_type type = spry_vec_type(X->vector);
  document d = {.banner = banner_for(type, SPRY_ARRAY),
                .comment = comment,
                .A = {.type = type, .rows = (int32_t)X->rows, .cols = (int32_t)X->cols},
                .row_step = steps.row,
                .col_step = steps.col};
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
