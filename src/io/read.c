/* From a file, or a generator's name, to a matrix, a block or a vector. */
#include "gallery/generate.h"
#include "io/request.h"

#include <string.h>

static spry_status check(const spry_request *request, const char *path, spry_type type) {
  const spry_context *ctx = request->ctx;
  spry_file_info *info = request->info;
  SPRY_NOT_NULL(info);
  *info = (spry_file_info){0};
  SPRY_NOT_NULL(ctx);
  SPRY_NOT_NULL(path);
  return type == SPRY_NATURAL_TYPE ? SPRY_OK : spry_check_type(type);
}

/* Adds the file to an error that has no line, and the size, which may explain a lack of memory. */
static spry_status name_file(const char *path, const spry_triplets *list, spry_status status) {
  if (status == SPRY_OK) return status;
  return SPRY_FAIL(status, "%s, of %" PRId64 " x %" PRId64 ": %s", spry_input_name(path),
                   list->rows, list->cols, spry_cause());
}

static void copy_dense(const spry_triplets *list, void *values) {
  const bool by_rows = list->order == SPRY_ROW_MAJOR;
  for (int64_t j = 0, k = 0; k < list->count; j++)
    for (int64_t i = 0; i < list->rows; i++, k++)
      spry_store(list->type, values, k,
                 spry_load(list->type, list->values.data, by_rows ? i * list->cols + j : k));
}

static spry_status copy_sparse(spry_triplets *list, void *values) {
  SPRY_LOCAL_MAT *csr = NULL;
  spry_sparse A;
  SPRY_TRY(spry_triplets_assemble(list, SPRY_CSR, &csr));
  SPRY_TRY(spry_mat_arrays(csr, SPRY_ON_HOST, &A));
  for (int32_t i = 0; i < A.rows; i++)
    for (int32_t k = A.offsets[i]; k < A.offsets[i + 1]; k++)
      spry_store(A.type, values, i + A.columns[k] * list->rows, spry_load(A.type, A.values, k));
  return SPRY_OK;
}

static spry_status make_block(spry_triplets *list, spry_block *X) {
  SPRY_LOCAL_VEC *x = NULL;
  void *values;
  SPRY_TRY(spry_vec_create(list->ctx, list->type, list->rows * list->cols, &x));
  SPRY_TRY(spry_vec_edit(x, SPRY_ON_HOST, &values));
  if (list->is_dense)
    copy_dense(list, values);
  else
    SPRY_TRY(copy_sparse(list, values));
  SPRY_TRY(spry_vec_release(x));
  *X = (spry_block){.vector = x, .rows = list->rows, .cols = list->cols};
  x = NULL;
  return SPRY_OK;
}

static spry_status make_system(const char *path, spry_triplets *matrix, spry_triplets *rhs,
                               spry_format format, spry_mat **A, spry_block *B) {
  if (rhs->is_read && rhs->type != matrix->type) { /* then both are natural */
    SPRY_TRY(name_file(path, matrix, spry_triplets_make_complex(matrix)));
    SPRY_TRY(name_file(path, rhs, spry_triplets_make_complex(rhs)));
  }
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(name_file(path, matrix, spry_triplets_assemble(matrix, format, &made)));
  if (B && rhs->is_read) SPRY_TRY(name_file(path, rhs, make_block(rhs, B)));
  *A = spry_mat_take(&made);
  return SPRY_OK;
}

spry_status spry_read_system(spry_request request, const char *source, spry_type type,
                             spry_format format, spry_mat **A, spry_block *B) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_TRY(check(&request, source, type));
  if (strncmp(source, "gen:", 4) == 0)
    return spry_generate(request.ctx, source + 4, type, format, A, request.info);

  SPRY_LOCAL_TRIPLETS matrix = {.ctx = request.ctx, .type = type};
  SPRY_LOCAL_TRIPLETS rhs = {.ctx = request.ctx, .type = type, .is_block = true};
  request.parts[SPRY_MATRIX] = &matrix;
  request.parts[SPRY_RIGHT_HAND_SIDES] = B ? &rhs : NULL;
  SPRY_TRY(spry_read_file(source, &request));
  return make_system(source, &matrix, &rhs, format, A, B);
}

spry_status spry_mat_read_system(spry_context *ctx, const char *source, spry_type type,
                                 spry_format format, spry_mat **A, spry_block *B,
                                 spry_file_info *info) {
  if (B) *B = (spry_block){0};
  return SPRY_PASS(spry_read_system((spry_request){ctx, .info = info}, source, type, format, A, B));
}

spry_status spry_mat_read_info(spry_context *ctx, const char *source, spry_type type,
                               spry_format format, spry_mat **A, spry_file_info *info) {
  return SPRY_PASS(spry_mat_read_system(ctx, source, type, format, A, NULL, info));
}

spry_status spry_mat_read(spry_context *ctx, const char *source, spry_type type, spry_format format,
                          spry_mat **A) {
  return SPRY_PASS(spry_mat_read_info(ctx, source, type, format, A, &(spry_file_info){0}));
}

static spry_status read_block(spry_request request, const char *path, spry_boeing_part part,
                              spry_type type, spry_block *X) {
  static const char *const names[] = {"right-hand side", "guess", "solution"};
  SPRY_NOT_NULL(X);
  *X = (spry_block){0};
  SPRY_TRY(check(&request, path, type));
  SPRY_LOCAL_TRIPLETS list = {.ctx = request.ctx, .type = type, .is_block = true};
  request.parts[part] = &list;
  SPRY_TRY(spry_read_file(path, &request));
  if (list.is_read) return name_file(path, &list, make_block(&list, X));
  return SPRY_FAIL(SPRY_ERR_PARSE, "%s holds no %s beside a matrix", spry_input_name(path),
                   names[part]);
}

spry_status spry_block_read_info(spry_context *ctx, const char *path, spry_type type,
                                 int64_t least_cols, spry_block *X, spry_file_info *info) {
  if (X) *X = (spry_block){0};
  SPRY_TRY(spry_check_count(least_cols, "columns"));
  const spry_request request = {ctx, .takes_any_block = true, .least_cols = least_cols,
                                .info = info};
  return SPRY_PASS(read_block(request, path, SPRY_RIGHT_HAND_SIDES, type, X));
}

spry_status spry_block_read(spry_context *ctx, const char *path, spry_type type, spry_block *X) {
  return SPRY_PASS(spry_block_read_info(ctx, path, type, 1, X, &(spry_file_info){0}));
}

spry_status spry_block_read_boeing(spry_context *ctx, const char *path, spry_boeing_part part,
                                   spry_type type, spry_block *X) {
  SPRY_REQUIRE((unsigned)part <= SPRY_SOLUTIONS,
               "part %d is none of SPRY_RIGHT_HAND_SIDES, SPRY_GUESSES and SPRY_SOLUTIONS",
               (int)part);
  spry_file_info info;
  return SPRY_PASS(read_block((spry_request){ctx, .info = &info}, path, part, type, X));
}

spry_status spry_vec_read(spry_context *ctx, const char *path, spry_type type, spry_vec **x) {
  SPRY_NOT_NULL(x);
  *x = NULL;
  spry_block X;
  SPRY_TRY(spry_block_read(ctx, path, type, &X));
  if (X.rows != 1 && X.cols != 1) {
    spry_vec_destroy(X.vector);
    return SPRY_FAIL(SPRY_ERR_PARSE,
                     "%s is %" PRId64 " x %" PRId64 "; a vector has one column or row",
                     spry_input_name(path), X.rows, X.cols);
  }
  *x = X.vector;
  return SPRY_OK;
}
