/* From a file, or a generator's name, to a matrix, a block or a vector. */
#include "io/generate.h"
#include "io/reader.h"

#include <string.h>

static spry_status check(const spry_context *ctx, const char *path, spry_type type) {
  SPRY_NOT_NULL(ctx);
  SPRY_NOT_NULL(path);
  return type == SPRY_NATURAL_TYPE ? SPRY_OK : spry_check_type(type);
}

/* Names the file in an error that belongs to no one line. Its shape may be what took the memory. */
static spry_status about(const char *path, const spry_triplets *list, spry_status status) {
  if (status == SPRY_OK) return status;
  return SPRY_FAIL(status, "%s, of %" PRId64 " x %" PRId64 ": %s", path, list->rows, list->cols,
                   spry_cause());
}

spry_status spry_mat_read_info(spry_context *ctx, const char *source, spry_type type,
                               spry_format format, spry_mat **A, spry_file_info *info) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(info);
  *info = (spry_file_info){0};
  SPRY_TRY(check(ctx, source, type));
  if (strncmp(source, "gen:", 4) == 0)
    return SPRY_PASS(spry_generate(ctx, source + 4, type, format, A, info));

  spry_triplets list = {.ctx = ctx, .type = type};
  spry_status status = spry_read_file(source, false, NULL, &list, info);
  if (status == SPRY_OK) status = about(source, &list, spry_triplets_assemble(&list, format, A));
  spry_triplets_free(&list);
  return SPRY_PASS(status);
}

spry_status spry_mat_read(spry_context *ctx, const char *source, spry_type type, spry_format format,
                          spry_mat **A) {
  return SPRY_PASS(spry_mat_read_info(ctx, source, type, format, A, &(spry_file_info){0}));
}

static void copy_dense(const spry_triplets *list, void *values) {
  const bool by_rows = list->order == SPRY_ROW_MAJOR;
  for (int64_t j = 0, k = 0; k < list->count; j++)
    for (int64_t i = 0; i < list->rows; i++, k++)
      spry_store(list->type, values, k,
                 spry_load(list->type, list->values.data, by_rows ? i * list->cols + j : k));
}

static spry_status spread(spry_triplets *list, void *values) {
  SPRY_LOCAL_MAT *csr = NULL;
  spry_sparse A;
  SPRY_TRY(spry_triplets_assemble(list, SPRY_CSR, &csr));
  SPRY_TRY(spry_mat_arrays(csr, SPRY_ON_HOST, &A));
  for (int32_t i = 0; i < A.rows; i++)
    for (int32_t k = A.offsets[i]; k < A.offsets[i + 1]; k++)
      spry_store(A.type, values, i + A.columns[k] * list->rows, spry_load(A.type, A.values, k));
  return SPRY_OK;
}

static spry_status make_vector(spry_triplets *list, spry_vec **x) {
  void *values;
  SPRY_TRY(spry_vec_create(list->ctx, list->type, list->rows * list->cols, x));
  SPRY_TRY(spry_vec_edit(*x, SPRY_ON_HOST, &values));
  if (list->is_dense)
    copy_dense(list, values);
  else
    SPRY_TRY(spread(list, values));
  return spry_vec_release(*x);
}

static spry_status read_block(spry_context *ctx, const char *path, const spry_boeing_part *part,
                              spry_type type, spry_block *X) {
  SPRY_NOT_NULL(X);
  *X = (spry_block){0};
  SPRY_TRY(check(ctx, path, type));
  spry_triplets list = {.ctx = ctx, .type = type};
  spry_vec *x = NULL;
  spry_status status = spry_read_file(path, true, part, &list, &(spry_file_info){0});
  if (status == SPRY_OK) status = about(path, &list, make_vector(&list, &x));
  spry_triplets_free(&list);
  if (status == SPRY_OK)
    *X = (spry_block){.vector = x, .rows = list.rows, .cols = list.cols};
  else
    spry_vec_destroy(x);
  return SPRY_PASS(status);
}

spry_status spry_block_read(spry_context *ctx, const char *path, spry_type type, spry_block *X) {
  return SPRY_PASS(read_block(ctx, path, NULL, type, X));
}

spry_status spry_block_read_boeing(spry_context *ctx, const char *path, spry_boeing_part part,
                                   spry_type type, spry_block *X) {
  SPRY_REQUIRE((unsigned)part <= SPRY_SOLUTIONS,
               "part %d is none of SPRY_RIGHT_HAND_SIDES, SPRY_GUESSES and SPRY_SOLUTIONS",
               (int)part);
  return SPRY_PASS(read_block(ctx, path, &part, type, X));
}

spry_status spry_vec_read(spry_context *ctx, const char *path, spry_type type, spry_vec **x) {
  SPRY_NOT_NULL(x);
  *x = NULL;
  spry_block X;
  SPRY_TRY(spry_block_read(ctx, path, type, &X));
  if (X.rows != 1 && X.cols != 1) {
    spry_vec_destroy(X.vector);
    return SPRY_FAIL(SPRY_ERR_PARSE,
                     "%s is %" PRId64 " x %" PRId64 "; a vector has one column or row", path,
                     X.rows, X.cols);
  }
  *x = X.vector;
  return SPRY_OK;
}
