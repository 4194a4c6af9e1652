/* A vector's elements copied as they are: to and from host arrays, and into new storage. */
#include "context/profile.h"
#include "vector/vector.h"

static spry_status load(const void *source, int64_t offset, int64_t count, spry_vec *x,
                        spry_ticket *ticket) {
  SPRY_TRY(spry_vec_check_range(x, offset, count));
  SPRY_REQUIRE(source || count == 0, "source is NULL");
  const int64_t size = spry_type_size(x->type);
  SPRY_OPERATION(spry_vec_context(x), "load", count * size);
  return spry_mirror_load(spry_vec_mirror(x), x->start + offset * size, count * size, source,
                          ticket);
}

static spry_status store(spry_vec *x, int64_t offset, int64_t count, void *target,
                         spry_ticket *ticket) {
  SPRY_TRY(spry_vec_check_range(x, offset, count));
  SPRY_REQUIRE(target || count == 0, "target is NULL");
  const int64_t size = spry_type_size(x->type);
  /* One that does not wait has no time to set its bytes against. */
  SPRY_OPERATION(spry_vec_context(x), ticket ? "store_async" : "store", ticket ? 0 : count * size);
  return spry_mirror_store(spry_vec_mirror(x), x->start + offset * size, count * size, target,
                           ticket);
}

spry_status spry_vec_load(const void *source, int64_t offset, int64_t count, spry_vec *x) {
  return SPRY_PASS(load(source, offset, count, x, NULL));
}

spry_status spry_vec_store(spry_vec *x, int64_t offset, int64_t count, void *target) {
  return SPRY_PASS(store(x, offset, count, target, NULL));
}

spry_status spry_vec_load_async(const void *source, int64_t offset, int64_t count, spry_vec *x,
                                spry_ticket *ticket) {
  SPRY_NOT_NULL(ticket);
  *ticket = 0;
  return SPRY_PASS(load(source, offset, count, x, ticket));
}

spry_status spry_vec_store_async(spry_vec *x, int64_t offset, int64_t count, void *target,
                                 spry_ticket *ticket) {
  SPRY_NOT_NULL(ticket);
  *ticket = 0;
  return SPRY_PASS(store(x, offset, count, target, ticket));
}

spry_status spry_vec_clone(spry_vec *x, spry_vec **clone) {
  SPRY_NOT_NULL(clone);
  *clone = NULL;
  SPRY_NOT_NULL(x);
  SPRY_OPERATION(spry_vec_context(x), "clone", 2 * spry_vec_bytes(x));
  SPRY_TRY(spry_vec_create(spry_vec_context(x), x->type, x->size, clone));
  (*clone)->partition = spry_partition_keep(x->partition);
  const spry_status status =
      spry_mirror_copy(spry_vec_mirror(x), x->start, spry_vec_mirror(*clone));
  if (status == SPRY_OK) return SPRY_OK;
  spry_vec_destroy(*clone);
  *clone = NULL;
  return SPRY_PASS(status);
}

spry_status spry_vec_resize(spry_vec *x, int64_t size) {
  SPRY_NOT_NULL(x);
  SPRY_TRY(spry_check_count(size, "elements"));
  if (size == x->size) return SPRY_OK;
  spry_mirror *mirror = spry_vec_mirror(x);
  SPRY_TRY(spry_mirror_check(mirror, SPRY_UPDATE));
  SPRY_REQUIRE(!x->partition, "a distributed vector cannot be resized");
  SPRY_REQUIRE(x->storage->references == 1 && spry_vec_bytes(x) == mirror->bytes,
               "a vector that is a slice, or has one, cannot be resized");
  SPRY_REQUIRE(!mirror->borrowed[SPRY_ON_HOST] && !mirror->borrowed[SPRY_ON_DEVICE],
               "a vector that wraps an array cannot be resized");
  spry_mirror resized = spry_mirror_make(mirror->ctx, size * spry_type_size(x->type));
  SPRY_OPERATION(mirror->ctx, "resize",
                 resized.bytes + (size < x->size ? resized.bytes : mirror->bytes));
  const spry_status status = spry_mirror_copy(mirror, 0, &resized);
  spry_mirror_free(status == SPRY_OK ? mirror : &resized);
  SPRY_TRY(status);
  *mirror = resized;
  x->size = size;
  return SPRY_OK;
}
