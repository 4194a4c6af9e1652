/* Making leaders, running their work, and moving rows to them and back. */
#include "workers/leaders.h"
#include "distributed/matrix.h"

#include <stdio.h>
#include <string.h>

static void destroy(spry_workers *workers) {
  spry_leaders *l = spry_leaders_of(workers);
  spry_vec_destroy(l->arrivals);
  spry_vec_destroy(l->places);
  spry_sharing_destroy(l->sharing);
}

/* What the first leader tells all ranks: that the work has ended, or else to step aside. */
typedef struct {
  bool has_ended;
  spry_status status;
  char cause[SPRY_CAUSE_BYTES];
} news;

spry_status spry_step_aside(spry_workers *workers) {
  SPRY_TRY(spry_broadcast(workers->comm, 0, &(news){0}, sizeof(news)));
  workers->work->aside(workers->work->data);
  return SPRY_OK;
}

static spry_status run(spry_workers *workers, const spry_work *work) {
  spry_worker *w = workers->each;
  news latest = {.has_ended = true};
  SPRY_TRY(spry_meet(workers->comm));
  if (!w->is_idle) latest.status = SPRY_COLLECTIVELY(w->comm, work->run(w, work->data));
  if (latest.status != SPRY_OK) snprintf(latest.cause, sizeof latest.cause, "%s", spry_cause());
  for (;; work->aside(work->data)) {
    workers->comm->is_idle = w->is_idle;
    const spry_status status = spry_broadcast(workers->comm, 0, &latest, sizeof latest);
    workers->comm->is_idle = false;
    SPRY_TRY(status);
    if (latest.has_ended) break;
  }
  return latest.status == SPRY_OK ? SPRY_OK : SPRY_FAIL(latest.status, "%s", latest.cause);
}

static void copy_strided(int64_t count, int64_t bytes, const char *from, int64_t from_step,
                         char *to, int64_t to_step) {
  if (from_step == to_step)
    memcpy(to, from, (size_t)(count * bytes));
  else
    for (int64_t k = 0; k < count; k++)
      memcpy(to + k * to_step, from + k * from_step, (size_t)bytes);
}

void spry_pack_rows(const void *data, int64_t first, int64_t count, void *slot) {
  const spry_host_rows *r = data;
  copy_strided(count, r->bytes, r->data + first * r->step, r->step, slot, r->bytes);
}

static void unpack_rows(const void *data, int64_t first, int64_t count, void *slot) {
  const spry_host_rows *r = data;
  copy_strided(count, r->bytes, slot, r->bytes, r->data + first * r->step, r->step);
}

static spry_status permute(spry_vec *from, spry_vec *rows, spry_vec *to) {
  const int32_t width = rows->size ? (int32_t)(from->size / rows->size) : 1;
  const spry_operand source = {from, (int32_t)rows->size, width, width, 1, false, false};
  return spry_pick_rows(spry_vec_side(from), &source, rows, &(spry_operand){.vector = to});
}

static spry_status move(spry_workers *workers, spry_worker *w, spry_axis axis, bool to_worker,
                        spry_host_rows rows, spry_vec *x) {
  spry_leaders *l = spry_leaders_of(workers);
  const spry_own_items part = {l->counts[axis], rows.bytes,
                               to_worker ? spry_pack_rows : unpack_rows, &rows};
  SPRY_LOCAL_VEC *unsorted = NULL;
  void *array = NULL;
  if (l->places) SPRY_TRY(spry_vec_create(w->ctx, x->type, x->size, &unsorted));
  if (l->places && !to_worker) SPRY_TRY(permute(x, l->places, unsorted));
  if (x)
    SPRY_TRY(spry_vec_access(unsorted ? unsorted : x, workers->side,
                             to_worker ? SPRY_OVERWRITE : SPRY_READ, &array));
  SPRY_TRY(spry_move_items(l, to_worker, part, workers->side, array));
  return l->places && to_worker ? permute(unsorted, l->arrivals, x) : SPRY_OK;
}

static spry_status for_schur(const spry_workers *workers, spry_mat *A, spry_workers **made) {
  return spry_make_leaders(spry_fields_of(A)->schur, &workers->options, true, made);
}

static const spry_workers_kind kind = {run, move, spry_send_entries_to_leader, for_schur, destroy};

/* The rows of a leader's ranks, on one axis. */
typedef struct {
  spry_leaders *l;
  spry_axis axis;
  bool sorts;
  int64_t count, *indices; /* NULL if they are a block */
} joined_rows;

static void pack_indices(const void *p, int64_t first, int64_t count, void *slot) {
  for (int64_t k = 0; k < count; k++) ((int64_t *)slot)[k] = spry_partition_index(p, first + k);
}

static spry_status sort_rows(spry_leaders *l, spry_context *ctx, const joined_rows *rows) {
  int32_t *arrivals, *places;
  SPRY_TRY(spry_index_vector(ctx, rows->count, &l->arrivals, &arrivals));
  SPRY_TRY(spry_index_vector(ctx, rows->count, &l->places, &places));
  for (int32_t k = 0; k < rows->count; k++) arrivals[places[k] = (int32_t)rows->indices[k]] = k;
  return SPRY_OK;
}

static spry_status make_partition(spry_worker *w, void *data) {
  const joined_rows *rows = data;
  spry_context *leaders_ctx = rows->l->sharing->leaders;
  SPRY_LOCAL_PARTITION *p = NULL;
  if (rows->indices && !rows->sorts)
    SPRY_TRY(spry_partition_from_list(leaders_ctx, rows->count, SPRY_I64, 0, rows->indices, &p));
  else
    SPRY_TRY(spry_partition_from_count(leaders_ctx, rows->count, &p));
  if (rows->indices && rows->sorts) SPRY_TRY(sort_rows(rows->l, w->ctx, rows));
  return spry_partition_lend(p, w->ctx, &w->partitions[rows->axis]);
}

/* A leader that has all rows takes them in their global order, in which multigrid on one rank looks
 * for the nodes of a mesh. */
static spry_status join_rows(spry_leaders *l, const spry_mat *A, spry_axis axis, bool may_sort) {
  const spry_partition *p = A->partitions[axis];
  SPRY_ARENA(scratch, spry_mat_context(A));
  joined_rows rows = {l, axis, .sorts = may_sort && l->sharing->leader_count == 1 && !p->has_gaps};
  SPRY_TRY(spry_count_shared(A->comm, l->sharing, p->count, &rows.count));
  SPRY_TRY(spry_check_count(rows.count, "rows on one GPU"));
  if (!p->starts || !l->sharing->is_consecutive) {
    if (!l->workers.each->is_idle) SPRY_TAKE(&scratch, rows.count, rows.indices);
    SPRY_TRY(spry_move_items(l, true, (spry_own_items){p->count, sizeof(int64_t), pack_indices, p},
                             SPRY_ON_HOST, rows.indices));
  }
  return SPRY_WORK(&l->workers, make_partition, &rows);
}

spry_status spry_wants_leaders(spry_mat *A, const spry_options *options, bool *wants) {
  const spry_context *ctx = spry_mat_context(A);
  spry_sharing *sharing;
  bool is_kept_on_host = spry_mat_side(A) != spry_main_side(ctx);
  SPRY_TRY(spry_allreduce_or(A->comm, &is_kept_on_host));
  if (is_kept_on_host || !spry_has_entries(A)) return SPRY_OK;
  SPRY_TRY(spry_find_sharing(A->comm, ctx, options, &sharing));
  *wants = sharing;
  return SPRY_OK;
}

spry_status spry_make_leaders(spry_mat *A, const spry_options *options, bool keeps_order,
                              spry_workers **workers) {
  spry_context *ctx = spry_mat_context(A);
  const bool is_square = spry_mat_is_square(A);
  spry_leaders *l;
  SPRY_NEW(l);
  *(*workers = &l->workers) = (spry_workers){
      &kind, 1, A->comm, *options, .joins_ranks = true, .side = spry_main_side(ctx), .count = 1};
  spry_worker *w = l->workers.each;
  w->ctx = spry_context_keep(ctx);
  SPRY_TRY(spry_find_sharing(A->comm, ctx, options, &l->sharing));
  SPRY_REQUIRE(l->sharing, "the ranks can no longer share memory");
  l->sharing->references++;
  w->is_idle = !l->sharing->leaders;
  w->comm = w->is_idle ? NULL : spry_comm_of(l->sharing->leaders);
  snprintf(l->workers.summary, sizeof l->workers.summary,
           "consolidated %d ranks on %d, as they share GPUs", A->comm->size,
           l->sharing->leader_count);
  for (int axis = 0; axis < 2; axis++) l->counts[axis] = A->partitions[axis]->count;
  SPRY_TRY(join_rows(l, A, SPRY_COLUMN_AXIS, is_square && !keeps_order));
  if (!is_square) return join_rows(l, A, SPRY_ROW_AXIS, false);
  w->partitions[SPRY_ROW_AXIS] = spry_partition_keep(w->partitions[SPRY_COLUMN_AXIS]);
  return SPRY_OK;
}
