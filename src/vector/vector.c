/* A vector's life, and the user's access to it. */
#include "vector/vector.h"
#include "base/access.h"

#include <stdlib.h>

spry_status spry_vec_create(spry_context *ctx, spry_type type, int64_t size, spry_vec **x) {
  SPRY_NOT_NULL(x);
  *x = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_TRY(spry_check_type(type));
  SPRY_TRY(spry_check_count(size, "elements"));
  SPRY_NEW(*x);
  **x =
      (spry_vec){type, size, spry_mirror_make(spry_context_keep(ctx), size * spry_type_size(type))};
  return SPRY_OK;
}

void spry_vec_destroy(spry_vec *x) {
  if (!x) return;
  spry_mirror_free(&x->values);
  spry_context_destroy(x->values.ctx);
  free(x);
}

int64_t spry_vec_size(const spry_vec *x) { return x->size; }
spry_type spry_vec_type(const spry_vec *x) { return x->type; }

spry_status spry_vec_check(const spry_vec *x, const char *name, const spry_context *ctx,
                           spry_type type, int64_t size) {
  SPRY_REQUIRE(x, "%s is NULL", name);
  SPRY_REQUIRE(x->values.ctx == ctx, "%s belongs to another context", name);
  SPRY_REQUIRE(x->type == type, "%s has type %s where %s is needed", name, spry_type_name(x->type),
               spry_type_name(type));
  SPRY_REQUIRE(x->size == size, "%s has %" PRId64 " elements where %" PRId64 " are needed", name,
               x->size, size);
  return SPRY_OK;
}

spry_status spry_vec_place(spry_vec *x, spry_placement placement) {
  SPRY_NOT_NULL(x);
  return SPRY_PASS(spry_mirror_place(&x->values, placement));
}

/* A vector is nothing but its values. */
static spry_status reach(spry_vec *x, spry_side side) {
  (void)x, (void)side;
  return SPRY_OK;
}

SPRY_DEFINE_ACCESS(vec)
#define TYPED_OPENERS(suffix, T, tag) SPRY_DEFINE_OPENERS(vec, _##suffix, T, tag)
SPRY_VALUE_TYPES(TYPED_OPENERS)
