/* Making partitions. */
#include "vector/partition.h"
#include "core/random.h"
#include "core/value.h"

#include <stdlib.h>

spry_partition *spry_partition_keep(spry_partition *p) {
  if (p) p->references++;
  return p;
}

void spry_partition_destroy(spry_partition *p) {
  while (p && --p->references == 0) {
    spry_partition *lender = p->lender;
    spry_arena_free(&p->arena);
    spry_context_destroy(p->arena.ctx);
    free(p);
    p = lender;
  }
}

/* Every rank's value, in the real parts. */
static spry_status from_all_ranks(spry_arena *arena, double value, spry_scalar **values) {
  spry_comm *comm = spry_comm_of(arena->ctx);
  SPRY_TAKE(arena, spry_ranks_in(comm), *values);
  for (int rank = 0; rank < spry_ranks_in(comm); rank++)
    (*values)[rank] = spry_real(rank == spry_rank_in(comm) ? value : 0);
  return spry_allreduce_sum(comm, *values, spry_ranks_in(comm));
}

/* Sets the sizes, and the starts as if the ranks had blocks. */
static spry_status count_rows(spry_partition *p, int64_t count) {
  SPRY_ARENA(scratch, p->arena.ctx);
  const int ranks = spry_ranks_in(p->comm);
  spry_scalar *counts;
  SPRY_TRY(spry_check_count(count, "rows on one rank"));
  SPRY_TRY(from_all_ranks(&scratch, (double)count, &counts));
  SPRY_TAKE(&p->arena, ranks + 1, p->starts);
  p->count = count;
  p->starts[0] = 0;
  for (int rank = 0; rank < ranks; rank++) {
    p->starts[rank + 1] = p->size += (int64_t)counts[rank].re;
    p->largest_count = (int64_t)fmax((double)p->largest_count, counts[rank].re);
  }
  p->first = p->starts[spry_rank_in(p->comm)];
  return SPRY_OK;
}

static spry_status by_weight(spry_partition *p, int64_t size) {
  spry_context *ctx = p->arena.ctx;
  SPRY_ARENA(scratch, ctx);
  SPRY_REQUIRE(size >= 0, "the number of rows is negative (%" PRId64 ")", size);
  SPRY_TRY(spry_require_same(spry_comm_of(ctx), (double)size, "the number of rows"));
  spry_scalar *weights;
  SPRY_TRY(from_all_ranks(&scratch, spry_rank_weight(ctx), &weights));
  const int own = spry_context_rank(ctx), ranks = spry_context_ranks(ctx);
  double most = 0;
  for (int rank = 0; rank < ranks; rank++) most = fmax(most, weights[rank].re);
  SPRY_REQUIRE(most > 0, "every rank's weight is 0");

  /* Over the largest, equal weights are ones, and their sums are exact. */
  long double before = 0, through = 0, all = 0;
  for (int rank = 0; rank < ranks; rank++) {
    if (rank == own) before = all;
    all += weights[rank].re / most;
    if (rank == own) through = all;
  }
  const long double first = before == all ? size : ceill(size * before / all);
  const long double end = through == all ? size : ceill(size * through / all);
  return count_rows(p, (int64_t)(end - first));
}

static spry_status register_indices(spry_partition *p, int base) {
  SPRY_ARENA(scratch, p->arena.ctx);
  spry_exchange e;
  int32_t *directory_ranks;
  SPRY_TAKE(&scratch, p->count, directory_ranks);
  for (int64_t k = 0; k < p->count; k++) directory_ranks[k] = spry_directory_rank(p, p->indices[k]);
  SPRY_TRY(spry_exchange_plan(p->comm, &scratch, p->count, directory_ranks, &e));
  SPRY_TRY(spry_exchange_send(&e, &p->arena, sizeof *p->indices, p->indices,
                              (void **)&p->directory.indices));

  const int64_t *indices = p->directory.indices;
  int32_t k = 0;
  SPRY_TAKE(&p->arena, e.count[SPRY_THEIRS], p->directory.owners);
  SPRY_TRY(spry_table_make(&p->arena, e.count[SPRY_THEIRS], 0, indices, &p->directory.places));
  for (const spry_neighbour *n = e.neighbours; n < e.neighbours + e.neighbour_count; n++)
    for (; k < n->first[SPRY_THEIRS] + n->count[SPRY_THEIRS]; k++) {
      int32_t *slot = spry_table_slot(&p->directory.places, indices, indices[k]);
      SPRY_REQUIRE(*slot < 0, "index %" PRId64 " is listed twice, by rank %d and by rank %d",
                   indices[k] + base, p->directory.owners[*slot], n->rank);
      *slot = k;
      p->directory.owners[k] = n->rank;
    }
  return SPRY_OK;
}

static spry_status by_indices(spry_partition *p, int64_t count, int base) {
  SPRY_TRY(count_rows(p, count));
  p->starts = NULL;
  for (int64_t k = 0; k < count; k++) {
    SPRY_REQUIRE(p->indices[k] >= 0, "index %" PRId64 " is below the base, %d",
                 p->indices[k] + base, base);
    p->has_gaps |= p->indices[k] >= p->size;
  }
  SPRY_TRY(spry_table_make(&p->arena, count, count, p->indices, &p->places));
  SPRY_TRY(spry_allreduce_or(spry_partition_comm(p), &p->has_gaps));
  return register_indices(p, base);
}

static spry_status by_list(spry_partition *p, const spry_given_indices *given) {
  SPRY_TRY(spry_take_given(&p->arena, given, "row", &p->indices));
  return by_indices(p, given->count, given->base);
}

static spry_status by_owners(spry_partition *p, int64_t size, const int32_t *owners) {
  const int own = spry_rank_in(p->comm), ranks = spry_ranks_in(p->comm);
  SPRY_REQUIRE(size >= 0, "the number of rows is negative (%" PRId64 ")", size);
  SPRY_REQUIRE(owners || size == 0, "owners is NULL");
  int64_t count = 0;
  double checksum = (double)size;
  for (int64_t i = 0; i < size; i++) {
    SPRY_REQUIRE(owners[i] >= 0 && owners[i] < ranks,
                 "owners[%" PRId64 "] is %d, but the ranks are 0 to %d", i, owners[i], ranks - 1);
    count += owners[i] == own;
    checksum += spry_random((uint64_t)owners[i], (uint64_t)i);
  }
  SPRY_TRY(spry_require_same(spry_partition_comm(p), checksum, "the array of owners"));
  SPRY_TAKE(&p->arena, count, p->indices);
  for (int64_t i = 0, k = 0; i < size; i++)
    if (owners[i] == own) p->indices[k++] = i;
  return by_indices(p, count, 0);
}

/* It goes by runs of indices, so that a block and the list of its rows get the same. */
static spry_status take_fingerprint(spry_partition *p) {
  const uint64_t rank = (uint64_t)spry_rank_in(p->comm);
  uint64_t hash = rank + ((uint64_t)p->count << 32);
  for (int64_t k = 0; k < (p->starts && p->count > 0 ? 1 : p->count); k++) {
    const int64_t index = spry_partition_index(p, k);
    if (k == 0 || index - 1 != spry_partition_index(p, k - 1))
      hash = (uint64_t)(0x1p53 * spry_random(hash + (uint64_t)k, (uint64_t)index));
  }
  spry_scalar sum = spry_real(floor(0x1p40 * spry_random(rank, hash)));
  SPRY_TRY(spry_allreduce_sum(spry_partition_comm(p), &sum, 1));
  p->fingerprint = sum.re;
  return SPRY_OK;
}

static spry_status begin(spry_context *ctx, spry_partition **p) {
  spry_enter_scope(spry_comm_of(ctx));
  SPRY_NEW(*p);
  **p = (spry_partition){
      .arena = {spry_context_keep(ctx), NULL}, .references = 1, .comm = spry_comm_of(ctx)};
  return SPRY_OK;
}

static spry_status end(spry_context *ctx, spry_status status, spry_partition **p) {
  status = spry_leave_scope(spry_comm_of(ctx), status == SPRY_OK ? take_fingerprint(*p) : status);
  if (status == SPRY_OK) return SPRY_OK;
  spry_partition_destroy(*p);
  *p = NULL;
  return status;
}

#define MAKE(filling)                                      \
  SPRY_NOT_NULL_ON_ANY(ctx ? spry_comm_of(ctx) : NULL, p); \
  *p = NULL;                                               \
  SPRY_NOT_NULL(ctx);                                      \
  const spry_status status = begin(ctx, p);                \
  return SPRY_PASS(end(ctx, status == SPRY_OK ? (filling) : status, p))

spry_status spry_partition_create(spry_context *ctx, int64_t size, spry_partition **p) {
  MAKE(by_weight(*p, size));
}

spry_status spry_partition_from_count(spry_context *ctx, int64_t count, spry_partition **p) {
  MAKE(count_rows(*p, count));
}

spry_status spry_partition_from_owners(spry_context *ctx, int64_t size, const int32_t *owners,
                                       spry_partition **p) {
  MAKE(by_owners(*p, size, owners));
}

spry_status spry_partition_from_list(spry_context *ctx, int64_t count, spry_type index_type,
                                     int base, const void *indices, spry_partition **p) {
  const spry_given_indices given = {count, index_type, base, indices};
  MAKE(by_list(*p, &given));
}

spry_status spry_partition_lend(spry_partition *p, spry_context *ctx, spry_partition **lent) {
  SPRY_NOT_NULL(lent);
  *lent = NULL;
  SPRY_NOT_NULL(p);
  SPRY_NOT_NULL(ctx);
  SPRY_NEW(*lent);
  **lent = *p;
  (*lent)->arena = (spry_arena){spry_context_keep(ctx), NULL};
  (*lent)->references = 1;
  (*lent)->lender = spry_partition_keep(p);
  return SPRY_OK;
}

spry_status spry_partition_beside(const spry_partition *like, int64_t count, spry_partition **p) {
  SPRY_LOCAL_PARTITION *made = NULL;
  const spry_partition *source = like;
  while (source->lender) source = source->lender;
  SPRY_TRY(spry_partition_from_count(spry_partition_context(source), count, &made));
  return spry_partition_lend(made, spry_partition_context(like), p);
}
