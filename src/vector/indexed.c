/* Gather and scatter. */
#include "context/profile.h"
#include "vector/vector.h"

static spry_status find_bad_index(spry_device *device, const spry_indices *list, bool distinct,
                                  int64_t *place) {
  spry_buffer claims;
  SPRY_TRY(spry_allocate(device, distinct ? list->range * (int64_t)sizeof(int32_t) : 0, &claims));
  spry_status status = SPRY_OK;
  if (claims.data) status = device->backend->memory.zero(device, claims.data, (size_t)claims.bytes);
  if (status == SPRY_OK) status = SPRY_JOB(device, find_bad_index, *list, claims.data, place);
  spry_free(device, &claims);
  return status;
}

static spry_status name_bad_index(spry_vec *indices, spry_indices list, int64_t place) {
  union {
    int32_t narrow;
    int64_t wide;
  } held = {.wide = 0};
  SPRY_TRY(spry_vec_store(indices, place, 1, &held));
  const int64_t index = list.type == SPRY_I32 ? held.narrow : held.wide;
  list.data = &held;
  SPRY_REQUIRE(spry_element_named(&list, 0) < 0,
               "element %" PRId64 " of the indices repeats %" PRId64, place + list.base, index);
  return SPRY_FAIL(SPRY_ERR_ARGUMENT,
                   "element %" PRId64 " of the indices is %" PRId64 ", outside %" PRId64
                   " to %" PRId64,
                   place + list.base, index, list.base, list.base + list.range - 1);
}

/* Remembering the checks lets a time step run without a wait, and a graph capture it. */
static spry_status check_indices(spry_device *device, spry_vec *indices, const spry_indices *list,
                                 bool distinct) {
  spry_index_facts *known = &indices->facts;
  const uint64_t version = spry_vec_mirror(indices)->version;
  const int64_t end = list->base + list->range;
  const bool current = known->end > 0 && known->version == version;
  if (current && known->least >= list->base && known->end <= end && (known->distinct || !distinct))
    return SPRY_OK;

  int64_t place = -1;
  SPRY_TRY(find_bad_index(device, list, distinct, &place));
  if (place >= 0) return name_bad_index(indices, *list, place);
  if (!current) *known = (spry_index_facts){.version = version, .end = end};
  if (list->base > known->least) known->least = list->base;
  if (end < known->end) known->end = end;
  known->distinct |= distinct;
  return SPRY_OK;
}

static spry_status check(const spry_vec *indices, int base, const spry_vec *x, const spry_vec *y,
                         bool scatters) {
  SPRY_NOT_NULL(indices);
  SPRY_NOT_NULL(x);
  SPRY_NOT_NULL(y);
  SPRY_REQUIRE(indices->type == SPRY_I32 || indices->type == SPRY_I64,
               "the indices have type %s where i32 or i64 is needed",
               spry_type_name(indices->type));
  SPRY_REQUIRE(base == 0 || base == 1, "the index base is %d, and must be 0 or 1", base);
  const spry_context *ctx = spry_vec_context(indices);
  SPRY_TRY(spry_vec_check(x, "x", ctx, x->type, scatters ? indices->size : x->size));
  SPRY_TRY(spry_vec_check(y, "y", ctx, x->type, scatters ? y->size : indices->size));
  SPRY_REQUIRE(!spry_vec_overlaps(x, y), "x and y overlap");
  SPRY_REQUIRE(!spry_vec_overlaps(indices, y), "the indices and y overlap");
  return SPRY_OK;
}

static spry_status move(spry_vec *indices, int base, spry_vec *x, spry_vec *y, bool scatters) {
  SPRY_TRY(check(indices, base, x, y, scatters));
  if (indices->size == 0) return spry_mirror_check(spry_vec_mirror(y), SPRY_UPDATE);
  spry_context *ctx = spry_vec_context(x);
  SPRY_OPERATION(ctx, scatters ? "scatter" : "gather",
                 spry_vec_bytes(indices) + 2 * spry_vec_bytes(scatters ? x : y));
  const bool on_host = spry_vec_side(indices) == SPRY_ON_HOST || spry_vec_side(x) == SPRY_ON_HOST ||
                       spry_vec_side(y) == SPRY_ON_HOST;
  const spry_side side = on_host ? SPRY_ON_HOST : SPRY_ON_DEVICE;
  spry_move_args call = {
      .indices = {indices->type, NULL, indices->size, base, (scatters ? y : x)->size},
      .scatters = scatters,
      .type = x->type};
  SPRY_TRY(spry_vec_access(indices, side, SPRY_READ, (void **)&call.indices.data));
  SPRY_TRY(check_indices(&ctx->on[side], indices, &call.indices, scatters));
  SPRY_TRY(spry_vec_access(x, side, SPRY_READ, (void **)&call.source));
  /* As many distinct indices as y has elements name them all. */
  SPRY_TRY(spry_vec_access(y, side, y->size == indices->size ? SPRY_OVERWRITE : SPRY_UPDATE,
                           &call.target));
  return ctx->on[side].backend->kernels.move(&ctx->on[side], &call);
}

spry_status spry_vec_gather(int base, spry_vec *indices, spry_vec *x, spry_vec *y) {
  return SPRY_PASS(move(indices, base, x, y, false));
}

spry_status spry_vec_scatter(int base, spry_vec *indices, spry_vec *x, spry_vec *y) {
  return SPRY_PASS(move(indices, base, x, y, true));
}
