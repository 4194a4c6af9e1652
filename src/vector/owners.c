/* From global indices to their owners and places, and back. */
#include "core/value.h"
#include "vector/partition.h"

#include <stdlib.h>
#include <string.h>

int spry_context_rank(const spry_context *ctx) { return spry_rank_in(ctx->comm); }
int spry_context_ranks(const spry_context *ctx) { return spry_ranks_in(ctx->comm); }

spry_status spry_context_agree(spry_context *ctx, spry_status status) {
  SPRY_NOT_NULL(ctx);
  return SPRY_PASS(SPRY_COLLECTIVELY(spry_comm_of(ctx), status));
}

int64_t spry_partition_size(const spry_partition *p) { return p->size; }
int64_t spry_partition_count(const spry_partition *p) { return p->count; }

int64_t spry_partition_index(const spry_partition *p, int64_t place) {
  if (place < 0 || place >= p->count) return -1;
  return p->starts ? spry_first_index(p) + place : p->indices[place];
}

int64_t spry_partition_place(const spry_partition *p, int64_t index) {
  return spry_place_in(p, index);
}

static int by_index(const void *a, const void *b) {
  const int64_t i = ((const spry_listing *)a)->index, j = ((const spry_listing *)b)->index;
  return (i > j) - (i < j);
}

/* Indices that are negative come last. The result is in the array that is returned. */
static spry_listing *radix_sort(spry_listing *list, int64_t count, spry_listing *spare) {
  enum { BITS = 11, DIGITS = 1 << BITS };
  uint64_t used = 0;
  for (int64_t k = 0; k < count; k++) used |= (uint64_t)list[k].index;
  for (int shift = 0; shift < 64 && used >> shift; shift += BITS) {
    int64_t starts[DIGITS + 1] = {0};
    for (int64_t k = 0; k < count; k++) starts[((uint64_t)list[k].index >> shift) % DIGITS + 1]++;
    for (int digit = 0; digit < DIGITS; digit++) starts[digit + 1] += starts[digit];
    for (int64_t k = 0; k < count; k++)
      spare[starts[((uint64_t)list[k].index >> shift) % DIGITS]++] = list[k];
    spry_listing *sorted = spare;
    spare = list, list = sorted;
  }
  return list;
}

/* A long list is several times quicker to sort by digits, given room for a second. */
void spry_sort_listings(spry_listing *list, int64_t count) {
  int64_t ascending = 1;
  while (ascending < count && list[ascending - 1].index <= list[ascending].index) ascending++;
  if (ascending >= count) return;
  spry_listing *spare = count > 1000 ? malloc((size_t)count * sizeof *spare) : NULL;
  if (!spare)
    qsort(list, (size_t)count, sizeof *list, by_index);
  else if (radix_sort(list, count, spare) == spare)
    memcpy(list, spare, (size_t)count * sizeof *list);
  free(spare);
}

int64_t spry_look_up(const spry_listing *list, int64_t count, int64_t index) {
  const spry_listing *found =
      bsearch(&(spry_listing){index, 0}, list, (size_t)count, sizeof *list, by_index);
  return found ? found->number : -1;
}

spry_status spry_check_given(const spry_given_indices *given, const char *what) {
  SPRY_TRY(spry_check_count(given->count, "indices"));
  SPRY_TRY(spry_check_index_form(given->type, given->base));
  SPRY_REQUIRE(given->array || given->count == 0, "the %s array is NULL", what);
  return SPRY_OK;
}

void spry_widen_given(const spry_given_indices *given, int64_t *indices) {
  for (int64_t k = 0; k < given->count; k++) {
    const int64_t index = given->type == SPRY_I32 ? ((const int32_t *)given->array)[k]
                                                  : ((const int64_t *)given->array)[k];
    indices[k] = index > INT64_MIN ? index - given->base : index;
  }
}

spry_status spry_take_given(spry_arena *arena, const spry_given_indices *given, const char *what,
                            int64_t **indices) {
  SPRY_TRY(spry_check_given(given, what));
  SPRY_TAKE(arena, given->count, *indices);
  spry_widen_given(given, *indices);
  return SPRY_OK;
}

spry_status spry_check_root(const spry_partition *p, int root) {
  const int ranks = spry_ranks_in(p->comm);
  SPRY_REQUIRE(root >= 0 && root < ranks, "the root is %d, but the ranks are 0 to %d", root,
               ranks - 1);
  SPRY_REQUIRE(!p->has_gaps,
               "the partition's indices have gaps, so they are not the rows of one whole");
  return spry_require_same(spry_partition_comm(p), root, "the root");
}

/* Blocks of indices are dealt out in turn, so near indices mostly have one directory rank. */
int32_t spry_directory_rank(const spry_partition *p, int64_t index) {
  const int ranks = spry_ranks_in(p->comm);
  return (int32_t)(index / (p->size / ranks + 1) % ranks);
}

/* Lists mostly ascend, so the owner of the index before is a good guess. */
static int32_t owner_of_block(const spry_partition *p, int64_t index, int32_t guess) {
  if (p->starts[guess] <= index && index < p->starts[guess + 1]) return guess;
  int32_t low = 0, high = spry_ranks_in(p->comm);
  while (high - low > 1) {
    const int32_t middle = (low + high) / 2;
    *(p->starts[middle] <= index ? &low : &high) = middle;
  }
  return index >= 0 && index < p->size ? low : -1;
}

static spry_status ask_directory(const spry_partition *p, int64_t count, const int64_t *indices,
                                 int32_t *owners) {
  SPRY_ARENA(scratch, p->arena.ctx);
  const int32_t own = spry_rank_in(p->comm);
  int32_t *directory_ranks, *answers;
  int64_t *asked;
  SPRY_TAKE(&scratch, count, directory_ranks);
  for (int64_t k = 0; k < count; k++) {
    owners[k] = spry_place_in(p, indices[k]) >= 0 ? own : -1;
    directory_ranks[k] =
        owners[k] == own || indices[k] < 0 ? SPRY_STAYS : spry_directory_rank(p, indices[k]);
  }
  spry_exchange e;
  SPRY_TRY(spry_exchange_plan(p->comm, &scratch, count, directory_ranks, &e));
  SPRY_TRY(spry_exchange_send(&e, &scratch, sizeof *asked, indices, (void **)&asked));
  SPRY_TAKE(&scratch, e.count[SPRY_THEIRS], answers);
  for (int64_t k = 0; k < e.count[SPRY_THEIRS]; k++) {
    const int32_t place = spry_table_find(&p->directory.places, p->directory.indices, asked[k]);
    answers[k] = place >= 0 ? p->directory.owners[place] : -1;
  }
  return spry_exchange_answer(&e, &scratch, sizeof *answers, answers, owners);
}

spry_status spry_find_owners(const spry_partition *p, int64_t count, const int64_t *indices,
                             const char *what, int base, int32_t *owners) {
  if (!p->starts) SPRY_TRY(ask_directory(p, count, indices, owners));
  int32_t latest = 0;
  for (int64_t k = 0; k < count; k++) {
    if (p->starts) owners[k] = latest = owner_of_block(p, indices[k], latest);
    if (owners[k] >= 0) continue;
    const uint64_t given = (uint64_t)indices[k] + (uint64_t)base;
    SPRY_REQUIRE(!p->has_gaps, "%s index %" PRId64 ", counting from %d, is on no rank", what,
                 (int64_t)given, base);
    return SPRY_FAIL(SPRY_ERR_ARGUMENT, "%s index %" PRId64 " is outside %d to %" PRId64, what,
                     (int64_t)given, base, p->size + base - 1);
  }
  return SPRY_OK;
}

spry_status spry_plan_for_owners(const spry_partition *p, spry_arena *arena, int64_t count,
                                 const int64_t *indices, const char *what, int base,
                                 spry_exchange *e) {
  SPRY_ARENA(scratch, p->arena.ctx);
  int32_t *owners;
  SPRY_TAKE(&scratch, count, owners);
  SPRY_TRY(spry_find_owners(p, count, indices, what, base, owners));
  return spry_exchange_plan(p->comm, arena, count, owners, e);
}

static spry_status send_indices(const spry_partition *p, spry_exchange *e, const int64_t *indices,
                                int32_t *places) {
  SPRY_ARENA(scratch, p->arena.ctx);
  int64_t *theirs;
  SPRY_TRY(spry_exchange_send(e, &scratch, sizeof *indices, indices, (void **)&theirs));
  for (int64_t k = 0; k < e->count[SPRY_THEIRS]; k++)
    places[k] = (int32_t)spry_place_in(p, theirs[k]);
  return SPRY_OK;
}

/* In blocks the sender knows the places, which are half as long as the indices. */
spry_status spry_send_places(const spry_partition *p, spry_exchange *e, const int64_t *indices,
                             int32_t *places) {
  if (!p->starts) return send_indices(p, e, indices, places);
  SPRY_ARENA(scratch, p->arena.ctx);
  int32_t *ours;
  SPRY_TAKE(&scratch, e->count[SPRY_OURS], ours);
  int64_t k = 0;
  for (const spry_neighbour *n = e->neighbours; n < e->neighbours + e->neighbour_count; n++)
    for (const int64_t end = k + n->count[SPRY_OURS], first = p->starts[n->rank]; k < end; k++)
      ours[k] = (int32_t)(indices[e->order[k]] - first);
  SPRY_TRY(spry_meet(e->comm));
  SPRY_TRY(spry_exchange_start(e, SPRY_OURS, sizeof *ours, ours, places));
  return spry_exchange_finish(e);
}

spry_status spry_reach_owners(const spry_partition *p, spry_arena *arena, int64_t count,
                              const int64_t *indices, const char *what, int base, spry_exchange *e,
                              int64_t **places) {
  SPRY_ARENA(scratch, p->arena.ctx);
  int32_t *narrow;
  SPRY_TRY(spry_plan_for_owners(p, arena, count, indices, what, base, e));
  SPRY_TAKE(&scratch, e->count[SPRY_THEIRS], narrow);
  SPRY_TAKE(arena, e->count[SPRY_THEIRS], *places);
  SPRY_TRY(spry_send_places(p, e, indices, narrow));
  spry_widen_given(&(spry_given_indices){e->count[SPRY_THEIRS], SPRY_I32, 0, narrow}, *places);
  return SPRY_OK;
}

static spry_status find_given(const spry_partition *p, const spry_given_indices *given,
                              int32_t *owners) {
  SPRY_ARENA(scratch, p->arena.ctx);
  int64_t *indices;
  SPRY_TRY(spry_take_given(&scratch, given, "index", &indices));
  SPRY_REQUIRE(owners || given->count == 0, "owners is NULL");
  return spry_find_owners(p, given->count, indices, "the", given->base, owners);
}

spry_status spry_partition_owners(spry_partition *p, int64_t count, spry_type index_type, int base,
                                  const void *indices, int32_t *owners) {
  SPRY_NOT_NULL(p);
  const spry_given_indices given = {count, index_type, base, indices};
  return SPRY_PASS(SPRY_COLLECTIVELY(spry_partition_comm(p), find_given(p, &given, owners)));
}
