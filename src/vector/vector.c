/* Creating and destroying vectors, and the user's access to them. */
#include "vector/vector.h"
#include "context/access.h"

#include <stdlib.h>

spry_status spry_vec_create(spry_context *ctx, spry_type type, int64_t size, spry_vec **x) {
  SPRY_NOT_NULL(x);
  *x = NULL;
  SPRY_NOT_NULL(ctx);
  if (type != SPRY_I64) SPRY_TRY(spry_check_type(type));
  SPRY_TRY(spry_check_count(size, "elements"));
  spry_storage *storage;
  SPRY_NEW(storage);
  *x = spry_new(sizeof **x);
  if (!*x) {
    free(storage);
    return SPRY_PASS(SPRY_ERR_MEMORY);
  }
  **x = (spry_vec){.type = type, .size = size, .storage = storage};
  *storage = (spry_storage){spry_mirror_make(spry_context_keep(ctx), spry_vec_bytes(*x)), 1};
  return SPRY_OK;
}

spry_status spry_vec_wrap(spry_context *ctx, spry_type type, int64_t size, spry_side side,
                          void *data, spry_vec **x) {
  SPRY_TRY(spry_vec_create(ctx, type, size, x));
  spry_status status = spry_mirror_wrap(spry_vec_mirror(*x), side, data);
  if (status == SPRY_OK) status = spry_check_aligned(type, side, data);
  if (status == SPRY_OK) return SPRY_OK;
  spry_vec_destroy(*x);
  *x = NULL;
  return SPRY_PASS(status);
}

spry_status spry_vec_slice(spry_vec *x, int64_t offset, int64_t count, spry_vec **part) {
  SPRY_NOT_NULL(part);
  *part = NULL;
  SPRY_TRY(spry_vec_check_range(x, offset, count));
  SPRY_NEW(*part);
  **part = (spry_vec){.type = x->type,
                      .size = count,
                      .storage = x->storage,
                      .start = x->start + offset * spry_type_size(x->type)};
  x->storage->references++;
  return SPRY_OK;
}

void spry_vec_destroy(spry_vec *x) {
  if (!x) return;
  while (x->accesses > 0) spry_vec_release(x);
  spry_partition_destroy(x->partition);
  if (--x->storage->references == 0) {
    spry_mirror_free(spry_vec_mirror(x));
    spry_context_destroy(spry_vec_context(x));
    free(x->storage);
  }
  free(x);
}

int64_t spry_vec_size(const spry_vec *x) { return x->size; }
spry_type spry_vec_type(const spry_vec *x) { return x->type; }

spry_status spry_vec_check(const spry_vec *x, const char *name, const spry_context *ctx,
                           spry_type type, int64_t size) {
  SPRY_REQUIRE(x, "%s is NULL", name);
  SPRY_REQUIRE(spry_vec_context(x) == ctx, "%s belongs to another context", name);
  SPRY_REQUIRE(x->type == type, "%s has type %s where %s is needed", name, spry_type_name(x->type),
               spry_type_name(type));
  SPRY_REQUIRE(x->size == size, "%s has %" PRId64 " elements where %" PRId64 " are needed", name,
               x->size, size);
  return SPRY_OK;
}

spry_status spry_vec_check_range(const spry_vec *x, int64_t offset, int64_t count) {
  SPRY_NOT_NULL(x);
  SPRY_REQUIRE(offset >= 0 && count >= 0 && count <= x->size - offset,
               "%" PRId64 " elements from offset %" PRId64
               " do not lie within the vector's %" PRId64,
               count, offset, x->size);
  return SPRY_OK;
}

static bool ranges_overlap(uintptr_t at_x, const spry_vec *x, uintptr_t at_y, const spry_vec *y,
                           bool wholly) {
  at_x += (uintptr_t)x->start;
  at_y += (uintptr_t)y->start;
  if (wholly) return at_x == at_y && x->type == y->type && x->size == y->size;
  return x->size > 0 && y->size > 0 && at_x < at_y + (uintptr_t)spry_vec_bytes(y) &&
         at_y < at_x + (uintptr_t)spry_vec_bytes(x);
}

/* The host and the device have one address space, so any two buffers can be compared. */
static bool share(const spry_vec *x, const spry_vec *y, bool wholly) {
  if (x->storage == y->storage) return ranges_overlap(0, x, 0, y, wholly);
  const spry_buffer *of_x = x->storage->mirror.on, *of_y = y->storage->mirror.on;
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      if (of_x[i].data && of_y[j].data &&
          ranges_overlap((uintptr_t)of_x[i].data, x, (uintptr_t)of_y[j].data, y, wholly))
        return true;
  return false;
}

bool spry_vec_overlaps(const spry_vec *x, const spry_vec *y) { return share(x, y, false); }
bool spry_vec_coincides(const spry_vec *x, const spry_vec *y) { return share(x, y, true); }

spry_status spry_vec_place(spry_vec *x, spry_placement placement) {
  SPRY_NOT_NULL(x);
  return SPRY_PASS(spry_mirror_place(spry_vec_mirror(x), placement));
}

typedef spry_status accessor(spry_mirror *, spry_side, spry_intent, void **);

static spry_status reach(accessor *access, spry_vec *x, spry_side side, spry_intent intent,
                         void **data) {
  spry_mirror *mirror = spry_vec_mirror(x);
  if (intent == SPRY_OVERWRITE && spry_vec_bytes(x) < mirror->bytes) intent = SPRY_UPDATE;
  SPRY_TRY(access(mirror, side, intent, data));
  if (x->start > 0) *data = (char *)*data + x->start;
  return SPRY_OK;
}

spry_status spry_vec_access(spry_vec *x, spry_side side, spry_intent intent, void **data) {
  return reach(spry_mirror_access, x, side, intent, data);
}

static spry_status open_values(spry_vec *x, spry_side side, spry_intent intent, void **values) {
  SPRY_TRY(reach(spry_mirror_open, x, side, intent, values));
  x->accesses++;
  return SPRY_OK;
}

static spry_status release_values(spry_vec *x) {
  if (x->accesses == 0) return SPRY_FAIL(SPRY_ERR_ACCESS, "no view, edit or overwrite is open");
  x->accesses--;
  return spry_mirror_release(spry_vec_mirror(x));
}

static spry_status freshen(spry_vec *x, spry_side side) {
  return spry_mirror_freshen(spry_vec_mirror(x), side);
}

static spry_status relabel(spry_vec *x, spry_state state) {
  return spry_mirror_relabel(&x->storage->mirror, state);
}

SPRY_DEFINE_CALLS(vec, &object->storage->mirror)
#define TYPED_OPENERS(suffix, T, tag) SPRY_DEFINE_OPENERS(vec, _##suffix, T, tag)
SPRY_VALUE_TYPES(TYPED_OPENERS)
TYPED_OPENERS(i64, int64_t, SPRY_I64)
