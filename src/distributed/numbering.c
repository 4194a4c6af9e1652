#include "core/value.h"
#include "vector/partition.h"

#include <spry/numbering.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  spry_arena arena;
  int64_t count, room;
  int64_t *indices;
  spry_table table;
} ghost_list;

struct spry_numbering {
  spry_partition *partition;
  ghost_list ghosts;
};

/* The caller frees the copy's arena, even on failure. */
static spry_status copy_list(spry_context *ctx, const ghost_list *old, int64_t room,
                             ghost_list *list) {
  *list = (ghost_list){.arena = {ctx, NULL}, .count = old->count, .room = room};
  SPRY_TAKE(&list->arena, room, list->indices);
  if (old->count > 0) memcpy(list->indices, old->indices, (size_t)old->count * sizeof(int64_t));
  return spry_table_make(&list->arena, room, list->count, list->indices, &list->table);
}

static spry_status grow(ghost_list *ghosts) {
  ghost_list larger;
  const spry_status status = copy_list(ghosts->arena.ctx, ghosts, 2 * ghosts->room + 1, &larger);
  spry_arena_free(status == SPRY_OK ? &ghosts->arena : &larger.arena);
  if (status == SPRY_OK) *ghosts = larger;
  return status;
}

static spry_status make(spry_partition *p, const ghost_list *ghosts, spry_numbering **n) {
  spry_numbering *made;
  SPRY_NEW(made);
  made->partition = spry_partition_keep(p);
  const spry_status status =
      copy_list(spry_partition_context(p), ghosts, ghosts->count, &made->ghosts);
  if (status == SPRY_OK)
    *n = made;
  else
    spry_numbering_destroy(made);
  return status;
}

spry_status spry_numbering_create(spry_partition *p, spry_numbering **n) {
  SPRY_NOT_NULL(n);
  *n = NULL;
  SPRY_NOT_NULL(p);
  return SPRY_PASS(make(p, &(ghost_list){0}, n));
}

spry_status spry_numbering_clone(const spry_numbering *n, spry_numbering **clone) {
  SPRY_NOT_NULL(clone);
  *clone = NULL;
  SPRY_NOT_NULL(n);
  return SPRY_PASS(make(n->partition, &n->ghosts, clone));
}

void spry_numbering_destroy(spry_numbering *n) {
  if (!n) return;
  spry_arena_free(&n->ghosts.arena);
  spry_partition_destroy(n->partition);
  free(n);
}

int64_t spry_numbering_count(const spry_numbering *n) {
  return n->partition->count + n->ghosts.count;
}

static spry_status add_ghost(spry_numbering *n, int64_t index) {
  ghost_list *ghosts = &n->ghosts;
  SPRY_TRY(spry_check_count(spry_numbering_count(n) + 1, "rows and ghosts on one rank"));
  if (ghosts->count == ghosts->room) SPRY_TRY(grow(ghosts));
  ghosts->indices[ghosts->count] = index;
  *spry_table_slot(&ghosts->table, ghosts->indices, index) = (int32_t)ghosts->count++;
  return SPRY_OK;
}

static int64_t place_of(const spry_numbering *n, spry_index_scope scope, int64_t index) {
  const int64_t place = spry_place_in(n->partition, index);
  if (place >= 0 || scope == SPRY_OWN_INDICES) return place;
  const int32_t ghost = spry_table_find(&n->ghosts.table, n->ghosts.indices, index);
  return ghost < 0 ? -1 : n->partition->count + ghost;
}

static spry_status check(const spry_numbering *n, int64_t count, int base, const int64_t *indices,
                         const int32_t *places) {
  SPRY_NOT_NULL(n);
  SPRY_TRY(spry_check_given(&(spry_given_indices){count, SPRY_I64, base, indices}, "index"));
  SPRY_REQUIRE(places || count == 0, "places is NULL");
  return SPRY_OK;
}

spry_status spry_numbering_places(spry_numbering *n, spry_index_scope scope, int64_t count,
                                  int base, const int64_t *indices, int32_t *places) {
  SPRY_TRY(check(n, count, base, indices, places));
  SPRY_REQUIRE(scope >= SPRY_OWN_INDICES && scope <= SPRY_ALL_INDICES, "%d is not an index scope",
               (int)scope);
  const spry_partition *p = n->partition;
  for (int64_t k = 0; k < count; k++) {
    const bool is_repeat = k > 0 && indices[k] == indices[k - 1];
    places[k] = is_repeat ? places[k - 1] : -1;
    if (is_repeat || indices[k] < base) continue;
    const int64_t index = indices[k] - base;
    int64_t place = place_of(n, scope, index);
    if (place < 0 && scope == SPRY_ALL_INDICES && (index < p->size || p->has_gaps)) {
      place = spry_numbering_count(n);
      SPRY_TRY(add_ghost(n, index));
    }
    if (place >= 0) places[k] = (int32_t)(place + base);
  }
  return SPRY_OK;
}

spry_status spry_numbering_indices(const spry_numbering *n, int64_t count, int base,
                                   const int32_t *places, int64_t *indices) {
  SPRY_TRY(check(n, count, base, indices, places));
  const spry_partition *p = n->partition;
  for (int64_t k = 0; k < count; k++) {
    const int64_t place = (int64_t)places[k] - base, ghost = place - p->count;
    if (place < 0 || ghost >= n->ghosts.count)
      indices[k] = -1;
    else
      indices[k] = base + (ghost < 0 ? spry_partition_index(p, place) : n->ghosts.indices[ghost]);
  }
  return SPRY_OK;
}
