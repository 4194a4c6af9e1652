/* Vectors on a partition, and moving their elements between ranks by global index. */
#include "vector/vector.h"
#include "context/profile.h"

#include <string.h>

spry_status spry_vec_create_on(spry_partition *p, spry_type type, spry_vec **x) {
  SPRY_NOT_NULL(x);
  *x = NULL;
  SPRY_NOT_NULL(p);
  SPRY_TRY(spry_vec_create(spry_partition_context(p), type, p->count, x));
  (*x)->partition = spry_partition_keep(p);
  return SPRY_OK;
}

spry_status spry_vec_set_partition(spry_vec *x, spry_partition *p) {
  SPRY_NOT_NULL(x);
  if (p) SPRY_TRY(spry_vec_check(x, "x", spry_partition_context(p), x->type, p->count));
  spry_partition_keep(p);
  spry_partition_destroy(x->partition);
  x->partition = p;
  return SPRY_OK;
}

spry_partition *spry_vec_partition(const spry_vec *x) { return x->partition; }

spry_status spry_vec_check_partition(const spry_vec *x, const char *name, const spry_partition *p) {
  SPRY_REQUIRE(spry_partitions_agree(x->partition, p),
               "%s lies on another partition than the one that is needed", name);
  return SPRY_OK;
}

static spry_status refuse_repeats(const spry_vec *x, int64_t count, const int64_t *places,
                                  int base) {
  SPRY_ARENA(scratch, spry_vec_context(x));
  bool *is_given;
  SPRY_TAKE(&scratch, x->size, is_given);
  memset(is_given, 0, (size_t)x->size * sizeof *is_given);
  for (int64_t k = 0; k < count; k++) {
    SPRY_REQUIRE(!is_given[places[k]], "index %" PRId64 " is given more than once",
                 spry_partition_index(x->partition, places[k]) + base);
    is_given[places[k]] = true;
  }
  return SPRY_OK;
}

static spry_status insert(spry_vec *x, const spry_given_indices *given, const void *values,
                          spry_repeats repeats) {
  spry_comm *comm = spry_vec_comm(x);
  SPRY_OPERATION(spry_vec_context(x), "vec_insert", 0);
  SPRY_ARENA(scratch, spry_vec_context(x));
  int64_t *indices, *places;
  void *arrived, *elements;
  SPRY_TRY(spry_check_type(x->type));
  SPRY_TRY(spry_repeats_check(repeats));
  SPRY_TRY(spry_take_given(&scratch, given, "index", &indices));
  SPRY_REQUIRE(values || given->count == 0, "the value array is NULL");
  SPRY_TRY(spry_require_same(comm, x->type, "the vector's type"));

  spry_exchange e;
  SPRY_TRY(spry_reach_owners(x->partition, &scratch, given->count, indices, "the", given->base, &e,
                             &places));
  SPRY_TRY(spry_exchange_send(&e, &scratch, spry_type_size(x->type), values, &arrived));
  if (repeats == SPRY_REPEATS_REFUSE)
    SPRY_TRY(refuse_repeats(x, e.count[SPRY_THEIRS], places, given->base));
  SPRY_TRY(spry_vec_access(x, SPRY_ON_HOST, SPRY_UPDATE, &elements));
  SPRY_TRY(spry_meet(comm)); /* so that no rank changes x unless all can */
  for (int64_t k = 0; k < e.count[SPRY_THEIRS]; k++) {
    spry_scalar value = spry_load(x->type, arrived, k);
    if (repeats == SPRY_REPEATS_ADD)
      value = spry_add(x->type, spry_load(x->type, elements, places[k]), value);
    spry_store(x->type, elements, places[k], value);
  }
  return SPRY_OK;
}

static spry_status check_distributed(const spry_vec *x) {
  SPRY_NOT_NULL(x);
  SPRY_REQUIRE(x->partition, "x is a local vector; make it with spry_vec_create_on");
  return SPRY_OK;
}

spry_status spry_vec_insert(spry_vec *x, int64_t count, spry_type index_type, int base,
                            const void *indices, const void *values, spry_repeats repeats) {
  SPRY_TRY(check_distributed(x));
  const spry_given_indices given = {count, index_type, base, indices};
  return SPRY_PASS(SPRY_COLLECTIVELY(spry_vec_comm(x), insert(x, &given, values, repeats)));
}

/* Each rank tells the root its indices, and the elements then follow them or come back. */
static spry_status move_whole(spry_vec *x, int root, spry_vec *whole, bool collects) {
  spry_context *ctx = spry_vec_context(x);
  const spry_partition *p = x->partition;
  const bool is_root = spry_rank_in(p->comm) == root;
  const int64_t size = spry_type_size(x->type), count = is_root ? p->size : 0;
  SPRY_OPERATION(ctx, collects ? "collect" : "distribute", 0);
  SPRY_ARENA(scratch, ctx);
  SPRY_TRY(spry_check_root(p, root));
  SPRY_TRY(spry_require_same(spry_vec_comm(x), x->type, "the vector's type"));
  if (is_root) SPRY_TRY(spry_vec_check(whole, "the whole vector", ctx, x->type, p->size));

  int32_t *roots;
  int64_t *indices, *all_indices;
  char *moved;
  void *own, *all = NULL;
  SPRY_TAKE(&scratch, x->size, roots);
  SPRY_TAKE(&scratch, x->size, indices);
  for (int64_t k = 0; k < x->size; k++) roots[k] = root, indices[k] = spry_partition_index(p, k);
  spry_exchange e;
  SPRY_TRY(spry_exchange_plan(p->comm, &scratch, x->size, roots, &e));
  SPRY_TRY(spry_exchange_send(&e, &scratch, sizeof *indices, indices, (void **)&all_indices));

  /* SPRY_UPDATE, not SPRY_OVERWRITE, so that a failure on another rank loses no data. */
  if (is_root)
    SPRY_TRY(spry_vec_access(whole, SPRY_ON_HOST, collects ? SPRY_UPDATE : SPRY_READ, &all));
  SPRY_TRY(spry_vec_access(x, SPRY_ON_HOST, collects ? SPRY_READ : SPRY_UPDATE, &own));
  if (collects) {
    SPRY_TRY(spry_exchange_send(&e, &scratch, size, own, (void **)&moved));
    for (int64_t k = 0; k < count; k++)
      memcpy((char *)all + all_indices[k] * size, moved + k * size, (size_t)size);
    return SPRY_OK;
  }
  SPRY_TAKE(&scratch, count * size, moved);
  for (int64_t k = 0; k < count; k++)
    memcpy(moved + k * size, (char *)all + all_indices[k] * size, (size_t)size);
  return spry_exchange_answer(&e, &scratch, size, moved, own);
}

spry_status spry_vec_distribute(int root, spry_vec *whole, spry_vec *x) {
  SPRY_TRY(check_distributed(x));
  return SPRY_PASS(SPRY_COLLECTIVELY(spry_vec_comm(x), move_whole(x, root, whole, false)));
}

spry_status spry_vec_collect(int root, spry_vec *x, spry_vec *whole) {
  SPRY_TRY(check_distributed(x));
  return SPRY_PASS(SPRY_COLLECTIVELY(spry_vec_comm(x), move_whole(x, root, whole, true)));
}
