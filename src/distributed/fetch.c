#include "distributed/fetch.h"
#include "backend/kernels/setup/copies.h"
#include "backend/kernels/setup/strength.h"
#include "distributed/matrix.h"
#include "matrix/format.h"

spry_rows spry_keep_rows(spry_rows rows) {
  return (spry_rows){spry_mat_keep(rows.local), spry_halo_keep(rows.halo)};
}

void spry_drop_rows(spry_rows *rows) {
  spry_mat_destroy(rows->local);
  spry_halo_destroy(rows->halo);
  *rows = (spry_rows){0};
}

/* The off-diagonal block's columns are in the order of its halo's receive buffer. */
static spry_status halo_of_off_diagonal(const spry_halo *halo, spry_halo **made) {
  SPRY_ARENA(scratch, halo->exchanger.arena.ctx);
  int64_t *indices;
  SPRY_TAKE(&scratch, spry_ghosts_of(halo), indices);
  for (int64_t k = 0; k < spry_ghosts_of(halo); k++)
    indices[k] = halo->indices[halo->exchanger.exchange.order[k]];
  return spry_halo_make(halo->partition, spry_ghosts_of(halo), indices, "column", 0, made);
}

/* Counts or fills, for the diagonal block and then any off-diagonal block. */
static spry_status splice(const spry_workspace *w, spry_blocks blocks, spry_splice_row_args p) {
  SPRY_TRY(spry_mat_arrays(blocks.diagonal, w->side, &p.A));
  SPRY_TRY(SPRY_RUN_ON(w, splice_row, p.A.rows, &p));
  if (!blocks.off_diagonal) return SPRY_OK;
  p.first_column = p.A.rows;
  SPRY_TRY(spry_mat_arrays(blocks.off_diagonal, w->side, &p.A));
  SPRY_TRY(spry_array_of(blocks.boundary, w->side, SPRY_READ, &p.targets));
  return SPRY_RUN_ON(w, splice_row, p.A.rows, &p);
}

spry_status spry_join_blocks(spry_mat *A, spry_side side, spry_rows *rows) {
  SPRY_WORKSPACE(w, spry_mat_context(A), side);
  SPRY_LOCAL_MAT *transposed = NULL;
  spry_blocks blocks = spry_blocks_of(A);
  spry_splice_row_args p = {0};
  if (spry_is_by_columns(blocks.diagonal)) {
    SPRY_TRY(spry_mat_as_csr(SPRY_OP_N, blocks.diagonal, w.side, &transposed));
    blocks.diagonal = transposed;
  }
  if (!rows->local) {
    if (spry_is_distributed(A)) SPRY_TRY(halo_of_off_diagonal(spry_mat_halo(A), &rows->halo));
    const int64_t n = blocks.diagonal->shape.rows;
    spry_array counts;
    SPRY_TRY(spry_scratch(&w, SPRY_I32, n + 1, &counts));
    SPRY_TRY(spry_clear(&w, counts));
    SPRY_TRY(splice(&w, blocks, (spry_splice_row_args){.counts = counts}));
    SPRY_TRY(spry_csr_of_counts(&w, A->shape.type, counts, n + spry_ghosts_of(rows->halo), &p.C,
                                &rows->local));
  }
  SPRY_TRY(spry_mat_access(rows->local, w.side, SPRY_OVERWRITE, &p.C));
  return splice(&w, blocks, p);
}

void spry_shed_fetched(spry_fetched *f) {
  if (f->arrivals) spry_mat_shed_values(f->rows.local);
}

void spry_drop_fetched(spry_fetched *f) {
  spry_drop_rows(&f->rows);
  spry_exchanger_free(&f->exchanger);
  spry_vec_destroy(f->leaving);
  spry_vec_destroy(f->arrivals);
  *f = (spry_fetched){0};
}

typedef struct {
  spry_arena *arena;
  const spry_workspace *w;
  spry_rows B;
  spry_sparse pattern; /* B's */
  spry_halo *wanted;
  spry_fetched *result;
  int32_t *lengths; /* of the wanted rows */
  int64_t *columns; /* of their entries as they arrive: global, and then local */
} fetching;

static spry_status pick(const spry_workspace *w, spry_array source, spry_vec *places,
                        spry_array target) {
  spry_array list;
  SPRY_TRY(spry_array_of(places, w->side, SPRY_READ, &list));
  return SPRY_RUN(w, pick_row, list.count, .block = source, .buffer = target, .rows = list,
                  .row_step = 1, .columns = 1);
}

/* Brings some of the pattern's indices to the host. */
static spry_status download(fetching *f, spry_array source, spry_vec *places, int32_t **picked) {
  SPRY_LOCAL_VEC *x = NULL;
  spry_array target;
  SPRY_TAKE(f->arena, places->size, *picked);
  SPRY_TRY(spry_vec_wrap(f->w->ctx, SPRY_I32, places->size, SPRY_ON_HOST, *picked, &x));
  SPRY_TRY(spry_array_of(x, f->w->side, SPRY_OVERWRITE, &target));
  SPRY_TRY(pick(f->w, source, places, target));
  return spry_vec_from_gpu(x);
}

static spry_status upload(const fetching *f, int32_t *indices, int64_t count, int32_t *target) {
  SPRY_LOCAL_VEC *x = NULL;
  spry_array source;
  SPRY_TRY(spry_vec_wrap(f->w->ctx, SPRY_I32, count, SPRY_ON_HOST, indices, &x));
  SPRY_TRY(spry_array_of(x, f->w->side, SPRY_READ, &source));
  return spry_copy(f->w, source, target);
}

/* Lists the entries that others want of this rank, and tells each of them its rows' lengths. */
static spry_status plan_sends(fetching *f) {
  spry_exchange *rows = &f->wanted->exchanger.exchange;
  spry_exchanger *c = &f->result->exchanger;
  int32_t *begins, *lengths, *ranks, *slots;
  int64_t entries = 0;
  SPRY_TRY(
      download(f, spry_i32_array(f->pattern.offsets, f->pattern.rows), f->wanted->served, &begins));
  SPRY_TRY(download(f, spry_i32_array(f->pattern.offsets + 1, f->pattern.rows), f->wanted->served,
                    &lengths));
  for (int64_t k = 0; k < rows->count[SPRY_THEIRS]; k++) entries += lengths[k] -= begins[k];
  SPRY_TAKE(f->arena, entries, ranks);
  SPRY_TRY(spry_index_vector(f->w->ctx, entries, &f->result->leaving, &slots));
  int64_t entry = 0;
  for (const spry_neighbour *n = rows->neighbours; n < rows->neighbours + rows->neighbour_count;
       n++)
    for (int32_t k = n->first[SPRY_THEIRS]; k < n->first[SPRY_THEIRS] + n->count[SPRY_THEIRS]; k++)
      for (int32_t j = 0; j < lengths[k]; j++, entry++)
        ranks[entry] = n->rank, slots[entry] = begins[k] + j;
  SPRY_TAKE(f->arena, rows->count[SPRY_OURS], f->lengths);
  SPRY_TRY(spry_exchange_answer(rows, f->arena, sizeof *lengths, lengths, f->lengths));
  c->arena.ctx = f->w->ctx;
  return spry_exchange_plan(rows->comm, &c->arena, entries, ranks, &c->exchange);
}

static spry_status exchange_columns(fetching *f) {
  const spry_halo *halo = f->B.halo;
  const int64_t entries = f->result->leaving->size, own = halo->partition->count;
  int32_t *local;
  int64_t *global;
  SPRY_TRY(
      download(f, spry_i32_array(f->pattern.columns, f->pattern.nnz), f->result->leaving, &local));
  SPRY_TAKE(f->arena, entries, global);
  for (int64_t k = 0; k < entries; k++)
    global[k] = local[k] < own ? spry_partition_index(halo->partition, local[k])
                               : halo->indices[local[k] - own];
  return spry_exchange_send(&f->result->exchanger.exchange, f->arena, sizeof *global, global,
                            (void **)&f->columns);
}

/* The first `known` of B's ghosts keep their numbers, and new ones follow. */
static spry_status number_columns(fetching *f, spry_partition *p, int64_t known) {
  const int64_t entries = f->result->exchanger.exchange.count[SPRY_THEIRS];
  spry_listing *old, *fresh;
  int64_t *ghosts, count = known, waiting = 0;
  SPRY_TAKE(f->arena, known, old);
  SPRY_TAKE(f->arena, entries, fresh);
  SPRY_TAKE(f->arena, known + entries, ghosts);
  for (int64_t g = 0; g < known; g++)
    old[g] = (spry_listing){ghosts[g] = f->B.halo->indices[g], p->count + g};
  spry_sort_listings(old, known);
  for (int64_t k = 0; k < entries; k++) {
    const int64_t index = f->columns[k], place = spry_place_in(p, index);
    f->columns[k] = place >= 0 ? place : spry_look_up(old, known, index);
    if (f->columns[k] < 0) fresh[waiting++] = (spry_listing){index, k};
  }
  spry_sort_listings(fresh, waiting);
  for (int64_t k = 0; k < waiting; k++) {
    if (k == 0 || fresh[k].index != fresh[k - 1].index) ghosts[count++] = fresh[k].index;
    f->columns[fresh[k].number] = p->count + count - 1;
  }
  return spry_halo_make(p, count, ghosts, "column", 0, &f->result->rows.halo);
}

/* Puts the rows that arrived after those that are kept, in the order wanted and each by column. */
static spry_status append(fetching *f, const spry_sparse *kept, const spry_sparse *C) {
  const spry_exchange *rows = &f->wanted->exchanger.exchange;
  const int32_t count = C->rows - kept->rows, entries = C->nnz - kept->nnz;
  int32_t *offsets, *columns, *arrivals;
  spry_listing *list;
  SPRY_TAKE(f->arena, count + INT64_C(1), offsets);
  SPRY_TAKE(f->arena, entries, columns);
  SPRY_TAKE(f->arena, entries, list);
  SPRY_TRY(spry_index_vector(f->w->ctx, entries, &f->result->arrivals, &arrivals));
  offsets[0] = kept->nnz;
  for (int32_t g = 0; g < count; g++) offsets[g + 1] = offsets[g] + f->lengths[g];
  for (int32_t k = 0, arrival = 0; k < count; k++) {
    const int32_t g = rows->order[k];
    spry_listing *row = list + (offsets[g] - kept->nnz);
    for (int32_t j = 0; j < f->lengths[g]; j++, arrival++)
      row[j] = (spry_listing){f->columns[arrival], arrival};
    spry_sort_listings(row, f->lengths[g]);
  }
  for (int32_t k = 0; k < entries; k++)
    columns[k] = (int32_t)list[k].index, arrivals[k] = (int32_t)list[k].number;
  SPRY_TRY(spry_copy(f->w, spry_i32_array(kept->offsets, kept->rows), C->offsets));
  SPRY_TRY(spry_copy(f->w, spry_i32_array(kept->columns, kept->nnz), C->columns));
  SPRY_TRY(upload(f, offsets, count + INT64_C(1), C->offsets + kept->rows));
  return entries > 0 ? upload(f, columns, entries, C->columns + kept->nnz) : SPRY_OK;
}

spry_status spry_fetch_pattern(const spry_workspace *w, spry_rows B, spry_halo *wanted,
                               spry_partition *moved, spry_fetched *f) {
  if (!wanted) {
    f->rows = spry_keep_rows(B);
    return SPRY_OK;
  }
  SPRY_ARENA(scratch, w->ctx);
  fetching state = {&scratch, w, B, .wanted = wanted, .result = f};
  spry_partition *p = moved ? moved : B.halo->partition;
  spry_sparse C;
  SPRY_TRY(spry_mat_access_pattern(B.local, w->side, SPRY_READ, &state.pattern));
  SPRY_TRY(plan_sends(&state));
  SPRY_TRY(exchange_columns(&state));
  SPRY_TRY(number_columns(&state, p, moved ? 0 : spry_ghosts_of(B.halo)));
  const spry_sparse kept = moved ? (spry_sparse){0} : state.pattern;
  SPRY_TRY(spry_mat_new_csr(w->ctx, state.pattern.type, kept.rows + spry_ghosts_of(wanted),
                            p->count + spry_ghosts_of(f->rows.halo),
                            kept.nnz + f->exchanger.exchange.count[SPRY_THEIRS], &f->rows.local));
  SPRY_TRY(spry_mat_access_pattern(f->rows.local, w->side, SPRY_OVERWRITE, &C));
  return append(&state, &kept, &C);
}

spry_status spry_fetch_values(const spry_workspace *w, spry_mat *B, spry_fetched *f) {
  if (!f->arrivals) return SPRY_OK;
  spry_exchanger *c = &f->exchanger;
  spry_sparse from, to;
  spry_array buffer;
  SPRY_TRY(spry_mat_arrays(B, w->side, &from));
  SPRY_TRY(spry_mat_access(f->rows.local, w->side, SPRY_OVERWRITE, &to));
  SPRY_TRY(spry_exchanger_fit(c, w->side, to.type, 1));
  SPRY_TRY(spry_array_of(c->buffers[SPRY_OURS].vector, w->side, SPRY_OVERWRITE, &buffer));
  SPRY_TRY(pick(w, spry_values_of(&from), f->leaving, buffer));
  SPRY_TRY(spry_exchanger_run(c, SPRY_OURS, NULL, NULL));
  SPRY_TRY(spry_array_of(c->buffers[SPRY_THEIRS].vector, w->side, SPRY_READ, &buffer));
  const size_t kept = (size_t)((to.nnz - buffer.count) * spry_type_size(to.type));
  if (kept > 0)
    SPRY_TRY(w->device->backend->memory.duplicate(w->device, from.values, kept, to.values));
  if (buffer.count == 0) return SPRY_OK;
  return pick(w, buffer, f->arrivals,
              (spry_array){(char *)to.values + kept, buffer.count, to.type});
}

spry_status spry_fetch_ghosts(spry_halo *halo, spry_vec *x) {
  if (!halo) return SPRY_OK;
  SPRY_LOCAL_VEC *own = NULL;
  SPRY_LOCAL_VEC *ghosts = NULL;
  SPRY_TRY(spry_vec_slice(x, 0, halo->partition->count, &own));
  SPRY_TRY(spry_vec_slice(x, own->size, spry_ghosts_of(halo), &ghosts));
  return spry_halo_trade(SPRY_OP_N, halo, own, ghosts);
}

spry_status spry_move_block(spry_halo *halo, int32_t width, spry_vec **x) {
  spry_exchanger *c = &halo->exchanger;
  SPRY_LOCAL_VEC *before = *x;
  *x = NULL;
  SPRY_TRY(spry_vec_create(c->arena.ctx, before->type, spry_ghosts_of(halo) * width, x));
  const spry_operand from = {before, (int32_t)halo->partition->count, width, width,
                             .column_step = 1};
  const spry_operand to = {*x, (int32_t)spry_ghosts_of(halo), width, width, 1, false, false};
  SPRY_TRY(spry_exchanger_fit(c, spry_vec_side(before), before->type, width));
  SPRY_TRY(spry_halo_fetch(halo, &from, NULL, NULL));
  return spry_pick_rows(c->side, &c->buffers[SPRY_OURS], halo->row_of, &to);
}
