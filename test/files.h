/* Reading text as a file, for the tests of each kind of file. Every name ends in .mtx, since the
 * content must decide. */
#ifndef SPRY_TEST_FILES_H
#define SPRY_TEST_FILES_H

#include "fixture.h"

static inline const char *text_of(const char *path) {
  char *text = scratch(4096, 1);
  FILE *file = fopen(path, "rb");
  CHECK(file && fread(text, 1, 4096, file) > 0 && fclose(file) == 0);
  return text;
}

static inline spry_mat *parse(const char *text) { return read_mat(temporary_file(".mtx", text)); }

static inline spry_mat *read_with_info(const char *source, spry_file_info *info) {
  spry_mat *A;
  OK(spry_mat_read_info(ctx, source, variant.type, variant.format, &A, info));
  return own_mat(A);
}

static inline spry_vec *read_vec(const char *path) {
  spry_vec *x;
  OK(spry_vec_read(ctx, path, variant.type, &x));
  return own_vec(x);
}

static inline void expect_matrix_at(const char *file, int line, spry_mat *A, int64_t nnz,
                                    int64_t count, const number *by_rows) {
  const entries list = entries_of(A);
  number *dense = scratch(list.rows * list.cols, sizeof *dense);
  for (int64_t k = 0; k < list.count; k++)
    dense[list.row[k] * list.cols + list.col[k]] = list.value[k];
  if (list.count != nnz) fail_at(file, line, "%ld entries", (long)list.count);
  expect_at(file, line, vec(list.rows * list.cols, dense), 0, count, by_rows);
}
#define EXPECT_MATRIX(A, nnz, ...) \
  expect_matrix_at(__FILE__, __LINE__, A, nnz, NUMBERS(__VA_ARGS__))

static inline spry_vec *parse_block(const char *text, int64_t rows) {
  spry_block X;
  OK(spry_block_read(ctx, temporary_file(".mtx", text), variant.type, &X));
  own_vec(X.vector);
  CHECK(X.rows == rows && X.rows * X.cols == spry_vec_size(X.vector));
  return X.vector;
}
/* The values go column by column. */
#define EXPECT_BLOCK(text, rows, ...) EXPECT(parse_block(text, rows), __VA_ARGS__)

static inline spry_status refuse(const char *text) {
  spry_mat *A;
  const spry_status status =
      spry_mat_read(ctx, temporary_file(".mtx", text), variant.type, SPRY_CSR, &A);
  CHECK(A == NULL && strstr(spry_last_error(), "spry_mat_read: ") &&
        strstr(spry_last_error(), ".mtx"));
  return status;
}
#define BROKEN(cause, text) FAILS(SPRY_ERR_PARSE, cause, refuse(text))

#endif
