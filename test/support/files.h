/* Reading text as a file, for the tests of each kind of file. Every name ends in .mtx, since the
 * content must decide. */
#pragma once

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

#define BANNER "%%MatrixMarket matrix "
#define GENERAL BANNER "coordinate real general\n"

static inline spry_status refuse_block(const char *text) {
  spry_block X;
  const spry_status status = spry_block_read(ctx, temporary_file(".mtx", text), variant.type, &X);
  CHECK(X.vector == NULL && strstr(spry_last_error(), "spry_block_read: ") &&
        strstr(spry_last_error(), ".mtx"));
  return status;
}
#define BROKEN_BLOCK(cause, text) FAILS(SPRY_ERR_PARSE, cause, refuse_block(text))

/* The notes on a text as a matrix, and as a block. */
static inline const char *note_on(const char *text) {
  spry_file_info *info = scratch(1, sizeof *info);
  read_with_info(temporary_file(".mtx", text), info);
  return info->note;
}

static inline const char *note_on_block(const char *text) {
  spry_file_info *info = scratch(1, sizeof *info);
  spry_block X;
  OK(spry_block_read_info(ctx, temporary_file(".mtx", text), variant.type, 1, &X, info));
  own_vec(X.vector);
  return info->note;
}

/* The right-hand sides that come with the matrix, which must be there. */
static inline spry_vec *read_system(const char *path, spry_mat **A, spry_file_info *info) {
  spry_block B;
  OK(spry_mat_read_system(ctx, path, variant.type, variant.format, A, &B, info));
  own_mat(*A);
  CHECK(own_vec(B.vector) && B.rows == spry_mat_rows(*A) && B.cols == info->right_hand_sides);
  return B.vector;
}

static inline spry_status refuse(const char *text) {
  spry_mat *A;
  const spry_status status =
      spry_mat_read(ctx, temporary_file(".mtx", text), variant.type, SPRY_CSR, &A);
  CHECK(A == NULL && strstr(spry_last_error(), "spry_mat_read: ") &&
        strstr(spry_last_error(), ".mtx"));
  return status;
}
#define BROKEN(cause, text) FAILS(SPRY_ERR_PARSE, cause, refuse(text))
