/* Consolidation: the leader of the ranks that share a GPU works on all their rows. These keep their
 * global numbers. */
#include "comm/sharing.h"
#include "distributed/matrix.h"
#include "workers/workers.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  spry_workers workers; /* first, so that each leads to the other */
  spry_sharing *sharing;
  int64_t counts[2]; /* of this rank's rows and columns */
  /* If the leader sorts the rows: where each of its own arrives, and where each arrival goes. */
  spry_vec *arrivals, *places;
} leaders;

static leaders *leaders_of(spry_workers *workers) { return (leaders *)workers; }

static void destroy(spry_workers *workers) {
  leaders *l = leaders_of(workers);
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

static spry_status move_part(leaders *l, bool to_leader, spry_own_items part, spry_side side,
                             void *array) {
  return spry_move_shared(l->workers.comm, l->sharing, to_leader, &part, l->workers.each->ctx, side,
                          array);
}

static void copy_strided(int64_t count, int64_t bytes, const char *from, int64_t from_step,
                         char *to, int64_t to_step) {
  if (from_step == to_step)
    memcpy(to, from, (size_t)(count * bytes));
  else
    for (int64_t k = 0; k < count; k++)
      memcpy(to + k * to_step, from + k * from_step, (size_t)bytes);
}

static void pack_rows(const void *data, int64_t first, int64_t count, void *slot) {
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
  leaders *l = leaders_of(workers);
  const spry_own_items part = {l->counts[axis], rows.bytes, to_worker ? pack_rows : unpack_rows,
                               &rows};
  SPRY_LOCAL_VEC *unsorted = NULL;
  void *array = NULL;
  if (l->places) SPRY_TRY(spry_vec_create(w->ctx, x->type, x->size, &unsorted));
  if (l->places && !to_worker) SPRY_TRY(permute(x, l->places, unsorted));
  if (x)
    SPRY_TRY(spry_vec_access(unsorted ? unsorted : x, workers->side,
                             to_worker ? SPRY_OVERWRITE : SPRY_READ, &array));
  SPRY_TRY(move_part(l, to_worker, part, workers->side, array));
  return l->places && to_worker ? permute(unsorted, l->arrivals, x) : SPRY_OK;
}

/* One of a rank's two blocks, in CSR on the host. */
typedef struct {
  spry_sparse arrays;
  const spry_mat *A;
  const int32_t *boundary; /* NULL in the diagonal block */
  spry_type index_type;
} block;

static inline void put_index(spry_type type, void *slot, int64_t k, int64_t index) {
  if (type == SPRY_I32)
    ((int32_t *)slot)[k] = (int32_t)index;
  else
    ((int64_t *)slot)[k] = index;
}

static void pack_row_indices(const void *data, int64_t first, int64_t count, void *slot) {
  const block *b = data;
  const int32_t *offsets = b->arrays.offsets;
  int32_t row = 0;
  for (int32_t step = 1 << 30; step > 0; step /= 2)
    if (step < b->arrays.rows - row && offsets[row + step] <= first) row += step;
  for (int64_t k = 0; k < count; row++) {
    const int64_t index =
        spry_partition_index(b->A->partitions[0], b->boundary ? b->boundary[row] : row);
    const int64_t end = offsets[row + 1] - first < count ? offsets[row + 1] - first : count;
    for (; k < end; k++) put_index(b->index_type, slot, k, index);
  }
}

static void pack_column_indices(const void *data, int64_t first, int64_t count, void *slot) {
  const block *b = data;
  const spry_type type = b->index_type;
  const spry_partition *p = b->A->partitions[1];
  const spry_halo *halo = spry_distributed_of(b->A)->halo;
  const int32_t *columns = b->arrays.columns + first, *ghost_at = halo->exchanger.exchange.order;
  const int64_t start = p->starts ? spry_first_index(p) : 0;
  if (b->boundary)
    for (int64_t k = 0; k < count; k++)
      put_index(type, slot, k, halo->indices[ghost_at[columns[k]]]);
  else if (p->starts)
    for (int64_t k = 0; k < count; k++) put_index(type, slot, k, start + columns[k]);
  else
    for (int64_t k = 0; k < count; k++) put_index(type, slot, k, p->indices[columns[k]]);
}

/* Makes one array of the entries' rows, columns or values: all ranks' diagonal blocks, and then
 * their others. NULL packs the values. */
static spry_status send_array(leaders *l, const block blocks[2], spry_type type,
                              void (*pack)(const void *, int64_t, int64_t, void *),
                              spry_workspace *memory, int64_t *count, const void **array) {
  const int64_t bytes = spry_type_size(type);
  int64_t totals[2];
  spry_array made = {0};
  for (int j = 0; j < 2; j++)
    SPRY_TRY(spry_count_shared(l->workers.comm, l->sharing, blocks[j].arrays.nnz, &totals[j]));
  SPRY_TRY(spry_check_count(*count = totals[0] + totals[1], "entries on one GPU"));
  if (!l->workers.each->is_idle) SPRY_TRY(spry_scratch(memory, type, *count, &made));
  *array = made.data;
  for (int j = 0; j < 2; j++) {
    const spry_host_rows values = {blocks[j].arrays.values, bytes, bytes};
    const spry_own_items part = {blocks[j].arrays.nnz, bytes, pack ? pack : pack_rows,
                                 pack ? (const void *)&blocks[j] : &values};
    SPRY_TRY(move_part(l, true, part, memory->side,
                       made.data ? (char *)made.data + j * totals[0] * bytes : NULL));
  }
  return SPRY_OK;
}

static bool is_narrow(const spry_partition *p) { return !p->has_gaps && p->size <= INT32_MAX; }

static spry_status send_entries(spry_workers *workers, spry_worker *w, spry_original original,
                                spry_workspace *memory, spry_entry_arrays *e) {
  (void)w;
  leaders *l = leaders_of(workers);
  const spry_mat *A = original.A;
  const spry_blocks stored = spry_blocks_of(A);
  const spry_type type =
      is_narrow(A->partitions[0]) && is_narrow(A->partitions[1]) ? SPRY_I32 : SPRY_I64;
  block blocks[2] = {{.A = A, .index_type = type}, {.A = A, .index_type = type}};
  SPRY_LOCAL_MAT *diagonal = NULL;
  SPRY_LOCAL_MAT *other = NULL;
  SPRY_TRY(
      spry_mat_csr_arrays(SPRY_OP_N, stored.diagonal, SPRY_ON_HOST, &diagonal, &blocks[0].arrays));
  if (!original.only_diagonal_blocks) {
    SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, stored.off_diagonal, SPRY_ON_HOST, &other,
                                 &blocks[1].arrays));
    SPRY_TRY(
        spry_vec_access(stored.boundary, SPRY_ON_HOST, SPRY_READ, (void **)&blocks[1].boundary));
  }
  if (!e->is_pattern)
    return send_array(l, blocks, A->shape.type, NULL, memory, &e->count, &e->values);
  e->index_type = type;
  SPRY_TRY(send_array(l, blocks, type, pack_row_indices, memory, &e->count, &e->row_indices));
  return send_array(l, blocks, type, pack_column_indices, memory, &e->count, &e->col_indices);
}

static spry_status for_schur(const spry_workers *workers, spry_mat *A, spry_workers **made) {
  return spry_make_leaders(spry_fields_of(A)->schur, &workers->options, true, made);
}

static const spry_workers_kind kind = {run, move, send_entries, for_schur, destroy};

/* The rows of a leader's ranks, on one axis. */
typedef struct {
  leaders *l;
  spry_axis axis;
  bool sorts;
  int64_t count, *indices; /* NULL if they are a block */
} joined_rows;

static void pack_indices(const void *p, int64_t first, int64_t count, void *slot) {
  for (int64_t k = 0; k < count; k++) ((int64_t *)slot)[k] = spry_partition_index(p, first + k);
}

static spry_status sort_rows(leaders *l, spry_context *ctx, const joined_rows *rows) {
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
static spry_status join_rows(leaders *l, const spry_mat *A, spry_axis axis, bool may_sort) {
  const spry_partition *p = A->partitions[axis];
  SPRY_ARENA(scratch, spry_mat_context(A));
  joined_rows rows = {l, axis, .sorts = may_sort && l->sharing->leader_count == 1 && !p->has_gaps};
  SPRY_TRY(spry_count_shared(A->comm, l->sharing, p->count, &rows.count));
  SPRY_TRY(spry_check_count(rows.count, "rows on one GPU"));
  if (!p->starts || !l->sharing->is_consecutive) {
    if (!l->workers.each->is_idle) SPRY_TAKE(&scratch, rows.count, rows.indices);
    SPRY_TRY(move_part(l, true, (spry_own_items){p->count, sizeof(int64_t), pack_indices, p},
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
  leaders *l;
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
