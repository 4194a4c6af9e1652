#pragma once

#include "comm/exchange.h"
#include "vector/table.h"

#include <spry/partition.h>

/* An index and a number that goes with it. Lists of these are sorted by index. */
typedef struct {
  int64_t index, number;
} spry_listing;

/* Blocks need only their starts. For lists, each rank also keeps a share of the directory, which
 * says who owns an index, so that none holds anything of global size. */
struct spry_partition {
  spry_arena arena;
  int64_t references;
  spry_comm *comm;
  spry_partition *lender; /* NULL, or the partition whose ranks and arrays these are */
  int64_t size, count, largest_count;
  double fingerprint; /* the same on all ranks, and for equal partitions */
  bool has_gaps;      /* whether some index is not below the size */

  int64_t *starts; /* of each rank's block, and then the size; NULL for lists */
  int64_t first;   /* this rank's start */

  int64_t *indices;
  spry_table places; /* of this rank's indices */
  struct {
    int64_t *indices;
    int32_t *owners;
    spry_table places;
  } directory;
};

static inline spry_context *spry_partition_context(const spry_partition *p) { return p->arena.ctx; }
static inline spry_comm *spry_partition_comm(const spry_partition *p) { return p ? p->comm : NULL; }

/* Of a partition into blocks. */
static inline int64_t spry_first_index(const spry_partition *p) { return p->first; }

/* spry_partition_place, for loops. */
static inline int64_t spry_place_in(const spry_partition *p, int64_t index) {
  if (!p->starts) return spry_table_find(&p->places, p->indices, index);
  const uint64_t place = (uint64_t)index - (uint64_t)p->first;
  return place < (uint64_t)p->count ? (int64_t)place : -1;
}

/* Takes a reference, which spry_partition_destroy gives back. Both take NULL. */
SPRY_FOR_FORTRAN spry_partition *spry_partition_keep(spry_partition *p);

#define SPRY_LOCAL_PARTITION __attribute__((cleanup(spry_partition_leave))) spry_partition
static inline void spry_partition_leave(spry_partition **p) { spry_partition_destroy(*p); }

/* spry_partition_from_count on the ranks and in the context of `like`, which may have been lent. */
spry_status spry_partition_beside(const spry_partition *like, int64_t count, spry_partition **p);

/* Whether the two own the same rows in the same order, or either is NULL. */
static inline bool spry_partitions_agree(const spry_partition *p, const spry_partition *q) {
  return !p || !q || (p->size == q->size && p->fingerprint == q->fingerprint);
}

/* Whether the partition's indices run from 0 to its size, and the root is one of its ranks. It is
 * collective. */
spry_status spry_check_root(const spry_partition *p, int root);

/* Global indices as the user gives them. */
typedef struct {
  int64_t count;
  spry_type type;
  int base;
  const void *array;
} spry_given_indices;

/* Checks all but their range; `what` is "row", say. The second then copies them, from 0. */
spry_status spry_check_given(const spry_given_indices *given, const char *what);
void spry_widen_given(const spry_given_indices *given, int64_t *indices);
spry_status spry_take_given(spry_arena *arena, const spry_given_indices *given, const char *what,
                            int64_t **indices);

void spry_sort_listings(spry_listing *list, int64_t count);
/* The number that goes with the index, or -1. */
int64_t spry_look_up(const spry_listing *list, int64_t count, int64_t index);

/* The rank whose share of the directory has this index. */
int32_t spry_directory_rank(const spry_partition *p, int64_t index);

/* Collective. An index that no rank owns is an error, which counts it from the base. */
spry_status spry_find_owners(const spry_partition *p, int64_t count, const int64_t *indices,
                             const char *what, int base, int32_t *owners);

/* Collective. The first plans an exchange that takes each index to its owner, and the second finds
 * the places that the others' indices have here. The third does both. */
spry_status spry_plan_for_owners(const spry_partition *p, spry_arena *arena, int64_t count,
                                 const int64_t *indices, const char *what, int base,
                                 spry_exchange *e);
spry_status spry_send_places(const spry_partition *p, spry_exchange *e, const int64_t *indices,
                             int32_t *places);
spry_status spry_reach_owners(const spry_partition *p, spry_arena *arena, int64_t count,
                              const int64_t *indices, const char *what, int base, spry_exchange *e,
                              int64_t **places);
