/* What reads must also write and read back the same, wherever the reader's buffer ends in it. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memfd_create */
#include "core/element.h"
#include "fuzz.h"
#include "io/lines.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_WRITTEN = 2000 }; /* rows, columns or entries; more would only cost time */

/* One file in memory, which is emptied and given a start. */
static const char *file_with(const char *padding, size_t padding_size, const char *text,
                             size_t size) {
  static char path[32];
  static int file;
  if (!*path) snprintf(path, sizeof path, "/dev/fd/%d", file = memfd_create("input", 0));
  CHECK(ftruncate(file, 0) == 0 && pwrite(file, padding, padding_size, 0) >= 0 &&
        pwrite(file, text, size, (off_t)padding_size) >= 0);
  return path;
}

static const char *empty_file(void) { return file_with("", 0, "", 0); }

static bool same_number(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static void check_same_values(spry_type type, int64_t count, const void *a, const void *b) {
  for (int64_t k = 0; k < count; k++) {
    const spry_scalar x = spry_load(type, a, k), y = spry_load(type, b, k);
    CHECK(same_number(x.re, y.re) && same_number(x.im, y.im));
  }
}

static void check_reads_as(spry_mat *A, const char *path) {
  const int64_t rows = spry_mat_rows(A), nnz = spry_mat_nnz(A);
  spry_mat *B;
  spry_pattern p, q;
  const void *a, *b;
  OK(spry_mat_read(ctx, path, spry_mat_type(A), SPRY_CSR, &B));
  CHECK(spry_mat_rows(B) == rows && spry_mat_cols(B) == spry_mat_cols(A) && spry_mat_nnz(B) == nnz);
  OK(spry_mat_pattern(A, SPRY_ON_HOST, &p));
  OK(spry_mat_pattern(B, SPRY_ON_HOST, &q));
  for (int64_t i = 0; i <= rows; i++) CHECK(p.offsets[i] == q.offsets[i]);
  for (int64_t k = 0; k < nnz; k++) CHECK(p.columns[k] == q.columns[k]);
  OK(spry_mat_view(A, SPRY_ON_HOST, &a));
  OK(spry_mat_view(B, SPRY_ON_HOST, &b));
  check_same_values(spry_mat_type(A), nnz, a, b);
  OK(spry_mat_release(A));
  spry_mat_destroy(B);
}

static bool is_small(const spry_mat *A) {
  return spry_mat_rows(A) + spry_mat_cols(A) + spry_mat_nnz(A) <= MOST_WRITTEN;
}

void check_matrix(spry_mat *A) {
  if (!is_small(A)) return;
  spry_pattern p;
  OK(spry_mat_pattern(A, SPRY_ON_HOST, &p));
  CHECK(p.offsets[0] == 0 && p.offsets[spry_mat_rows(A)] == spry_mat_nnz(A));
  for (int64_t i = 0; i < spry_mat_rows(A); i++)
    for (int32_t k = p.offsets[i], before = -1; k < p.offsets[i + 1]; before = p.columns[k++])
      CHECK(p.columns[k] > before && p.columns[k] < spry_mat_cols(A));

  const char *path = empty_file();
  OK(spry_mat_write(A, NULL, "a\ncomment", path));
  check_reads_as(A, path);
  OK(spry_mat_write_boeing(A, "A title", "KEY", NULL, NULL, NULL, empty_file()));
  check_reads_as(A, path);
}

static void check_block(const spry_block *X) {
  const spry_type type = spry_vec_type(X->vector);
  CHECK(spry_vec_size(X->vector) == X->rows * X->cols);
  if (X->rows + X->cols + X->rows * X->cols > MOST_WRITTEN) return;
  const char *path = empty_file();
  spry_block Y;
  const void *x, *y;
  OK(spry_block_write(X, NULL, path));
  OK(spry_block_read(ctx, path, type, &Y));
  CHECK(Y.rows == X->rows && Y.cols == X->cols);
  OK(spry_vec_view(X->vector, SPRY_ON_HOST, &x));
  OK(spry_vec_view(Y.vector, SPRY_ON_HOST, &y));
  check_same_values(type, X->rows * X->cols, x, y);
  spry_vec_destroy(Y.vector);
}

static bool was_read(spry_status status, const char *call, const char *path) {
  CHECK(status == SPRY_OK || strstr(spry_last_error(), path));
  return accepted(status, call);
}

/* A comment in front puts the end of the first buffer somewhere in the text. */
static void check_behind_comment(spry_mat *A, const char *text, size_t size) {
  static char comment[SPRY_MAX_LINE];
  const size_t length = sizeof comment - (size_t)spry_mat_nnz(A) * 7 % size;
  memset(comment, '%', length);
  comment[length - 1] = '\n';
  check_reads_as(A, file_with(comment, length, text, size));
}

/* A symmetry may add or drop stored zeros, so this compares values alone. */
static void check_converted(spry_mat *A, const char *source) {
  static char path[32];
  static int file;
  if (!*path) snprintf(path, sizeof path, "/dev/fd/%d", file = memfd_create("output", 0));
  CHECK(ftruncate(file, 0) == 0);
  spry_mat *same, *B, *difference;
  spry_file_info info;
  double size, apart;
  const spry_type type = spry_mat_type(A);
  OK(spry_mat_convert_file(ctx, source, type, path, &same, &info));
  OK(spry_mat_read(ctx, path, type, SPRY_CSR, &B));
  OK(spry_mat_add(SPRY_OP_N, A, -1, SPRY_OP_N, B, &difference));
  OK(spry_mat_norm(A, SPRY_NORM_INFINITY, &size));
  OK(spry_mat_norm(difference, SPRY_NORM_INFINITY, &apart));
  CHECK(apart == 0 || !isfinite(size));
  spry_mat_destroy(difference);
  spry_mat_destroy(B);
  spry_mat_destroy(same);
}

static void check_as_matrix(const char *text, size_t size) {
  const char *path = file_with("", 0, text, size);
  spry_mat *A;
  spry_file_info info;
  if (!was_read(spry_mat_read_info(ctx, path, type_for(size), SPRY_CSR, &A, &info),
                "spry_mat_read_info", path)) {
    CHECK(!A);
    return;
  }
  CHECK(info.kind && info.field && info.symmetry);
  for (const char *c = info.title; *c; c++) CHECK(*c >= ' ' && *c <= '~');
  if (is_small(A)) check_converted(A, path);
  check_matrix(A);
  if (*text == '%' && strlen(text) == size && strcmp(info.kind, "Matrix Market") == 0 &&
      is_small(A))
    check_behind_comment(A, text, size);
  spry_mat_destroy(A);
}

static void check_as_system(const char *text, size_t size) {
  const char *path = file_with("", 0, text, size);
  spry_mat *A;
  spry_block B;
  spry_file_info info;
  if (was_read(spry_mat_read_system(ctx, path, type_for(size), SPRY_CSR, &A, &B, &info),
               "spry_mat_read_system", path) &&
      B.vector) {
    CHECK(B.cols == info.right_hand_sides && spry_vec_type(B.vector) == spry_mat_type(A));
    check_block(&B);
  }
  spry_vec_destroy(B.vector);
  spry_mat_destroy(A);
}

void check_file(const char *text, size_t size) {
  check_as_matrix(text, size);
  check_as_system(text, size);
  const spry_type type = type_for(size);
  spry_block X;
  const char *path = file_with("", 0, text, size);
  if (was_read(spry_block_read(ctx, path, type, &X), "spry_block_read", path)) check_block(&X);
  spry_vec_destroy(X.vector);

  const spry_boeing_part part = size % 5 % 2 ? SPRY_GUESSES : SPRY_SOLUTIONS;
  path = file_with("", 0, text, size);
  if (was_read(spry_block_read_boeing(ctx, path, part, type, &X), "spry_block_read_boeing", path))
    check_block(&X);
  spry_vec_destroy(X.vector);
}
