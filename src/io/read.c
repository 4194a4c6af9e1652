/* From a file, or a generator's name, to a matrix or a vector. */
#include "io/triplets.h"

#include <spry/io.h>
#include <string.h>

static spry_status check(const spry_context *ctx, const char *path, spry_type type) {
  SPRY_NOT_NULL(ctx);
  SPRY_NOT_NULL(path);
  return type == SPRY_NATURAL_TYPE ? SPRY_OK : spry_check_type(type);
}

spry_status spry_mat_read(spry_context *ctx, const char *source, spry_type type, spry_format format,
                          spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_TRY(check(ctx, source, type));
  if (strncmp(source, "gen:", 4) == 0)
    return SPRY_PASS(spry_generate(ctx, source + 4, type, format, A));

  spry_triplets list = {.ctx = ctx, .type = type};
  spry_status status = spry_read_market(source, false, &list);
  if (status == SPRY_OK) status = spry_triplets_assemble(&list, format, A);
  spry_triplets_free(&list);
  return SPRY_PASS(status);
}

static spry_status scatter(const spry_triplets *list, spry_vec *x) {
  void *values;
  SPRY_TRY(spry_vec_access(x, SPRY_ON_HOST, SPRY_UPDATE, &values));
  for (int64_t k = 0; k < list->count; k++) {
    const int32_t i = list->row[k] + list->col[k];
    const spry_scalar held = spry_load(x->type, values, i);
    spry_scalar value = spry_load(x->type, list->values.data, k);
    if (!spry_is_zero(held)) value = spry_plus(held, value); /* adding to 0 would lose a -0 */
    SPRY_TRY(spry_check_fits(x->type, value, "the sum of repeats"));
    spry_store(x->type, values, i, value);
  }
  return SPRY_OK;
}

static spry_status read_vector(const char *path, spry_triplets *list, spry_vec **x) {
  SPRY_TRY(spry_read_market(path, true, list));
  if (list->rows != 1 && list->cols != 1)
    return SPRY_FAIL(SPRY_ERR_PARSE,
                     "%s is %" PRId64 " x %" PRId64 "; a vector has one column or row", path,
                     list->rows, list->cols);
  SPRY_TRY(spry_vec_create(list->ctx, list->type, list->rows * list->cols, x));
  return scatter(list, *x);
}

spry_status spry_vec_read(spry_context *ctx, const char *path, spry_type type, spry_vec **x) {
  SPRY_NOT_NULL(x);
  *x = NULL;
  SPRY_TRY(check(ctx, path, type));
  spry_triplets list = {.ctx = ctx, .type = type};
  const spry_status status = read_vector(path, &list, x);
  spry_triplets_free(&list);
  if (status != SPRY_OK) {
    spry_vec_destroy(*x);
    *x = NULL;
  }
  return SPRY_PASS(status);
}
