/* Takes entries, and later a fixed pattern's values, to the ranks that own their rows. */
#include "distributed/assembly.h"
#include "comm/sharing.h"
#include "context/profile.h"

#include <string.h>

static spry_status list_block(spry_mat *A, bool is_off_diagonal, spry_global_entries *list) {
  const spry_distributed *d = spry_distributed_of(A);
  SPRY_LOCAL_MAT *csr = NULL;
  spry_sparse S;
  int32_t *boundary;
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, is_off_diagonal ? d->off_diagonal : d->diagonal,
                               SPRY_ON_HOST, &csr, &S));
  SPRY_TRY(spry_vec_access(d->boundary, SPRY_ON_HOST, SPRY_READ, (void **)&boundary));
  const int64_t size = spry_type_size(S.type);
  if (S.nnz > 0) memcpy(list->values + list->count * size, S.values, (size_t)(S.nnz * size));
  for (int32_t i = 0; i < S.rows; i++)
    for (int32_t k = S.offsets[i]; k < S.offsets[i + 1]; k++, list->count++) {
      list->rows[list->count] =
          spry_partition_index(A->partitions[0], is_off_diagonal ? boundary[i] : i);
      list->columns[list->count] =
          is_off_diagonal ? d->halo->indices[d->halo->exchanger.exchange.order[S.columns[k]]]
                          : spry_partition_index(A->partitions[1], S.columns[k]);
    }
  return SPRY_OK;
}

spry_status spry_list_entries(spry_mat *A, spry_arena *arena, spry_global_entries *entries) {
  const int64_t count = spry_mat_nnz(A);
  entries->count = 0;
  SPRY_TAKE(arena, count, entries->rows);
  SPRY_TAKE(arena, count, entries->columns);
  SPRY_TAKE(arena, count * spry_type_size(A->shape.type), entries->values);
  if (count == 0) return SPRY_OK;
  SPRY_TRY(list_block(A, false, entries));
  return list_block(A, true, entries);
}

/* Sends the strays' index pairs to their rows' owners. The exchange is kept in `lasting`. */
static spry_status route(const spry_mat *A, const spry_global_entries *strays, spry_arena *lasting,
                         spry_exchange *e, spry_arena *scratch, spry_global_entries *arrived) {
  SPRY_ARENA(temporary, scratch->ctx);
  int32_t *owners;
  SPRY_TAKE(&temporary, strays->count, owners);
  SPRY_TRY(spry_find_owners(A->partitions[0], strays->count, strays->rows, "row", A->pending.base,
                            owners));
  SPRY_TRY(spry_exchange_plan(A->comm, lasting, strays->count, owners, e));
  arrived->count = e->count[SPRY_THEIRS];
  SPRY_TRY(spry_exchange_send(e, scratch, sizeof(int64_t), strays->rows, (void **)&arrived->rows));
  return spry_exchange_send(e, scratch, sizeof(int64_t), strays->columns,
                            (void **)&arrived->columns);
}

/* A pattern's values will lie in one array: this rank's, and then those that arrive. */
static spry_status number_sources(const spry_mat *A, const spry_global_entries *strays,
                                  spry_arena *arena, spry_global_entries *arrived,
                                  spry_distributed *d) {
  const spry_exchange *e = &d->exchanger.exchange;
  const int32_t *given_positions = (const int32_t *)strays->values;
  int32_t *positions, *leaving;
  SPRY_TRY(spry_check_count(d->pairs + arrived->count, "entries on one rank"));
  SPRY_TAKE(arena, arrived->count, positions);
  for (int64_t k = 0; k < arrived->count; k++) positions[k] = (int32_t)(d->pairs + k + 1);
  arrived->values = (char *)positions;
  SPRY_TRY(spry_index_vector(arena->ctx, e->count[SPRY_OURS], &d->leaving, &leaving));
  for (int64_t k = 0; k < e->count[SPRY_OURS]; k++) leaving[k] = given_positions[e->order[k]] - 1;
  return spry_vec_create(arena->ctx, A->shape.type, d->pairs + arrived->count, &d->joined);
}

/* Sends the strays among the given entries to their owners, and takes in the other ranks'. */
static spry_status trade_strays(const spry_mat *A, const spry_runs *given, spry_arena *arena,
                                spry_distributed *d, spry_runs *received) {
  SPRY_ARENA(scratch, arena->ctx);
  spry_global_entries strays, arrived;
  SPRY_TRY(spry_list_strays(given, &scratch, &strays));
  if (d->has_pattern) {
    SPRY_TRY(route(A, &strays, &d->exchanger.arena, &d->exchanger.exchange, arena, &arrived));
    SPRY_TRY(number_sources(A, &strays, arena, &arrived, d));
  } else {
    spry_exchange e;
    SPRY_TRY(route(A, &strays, &scratch, &e, arena, &arrived));
    SPRY_TRY(spry_exchange_send(&e, arena, spry_type_size(A->shape.type), strays.values,
                                (void **)&arrived.values));
  }
  return spry_runs_of_list(A, &arrived, d->has_pattern, arena, received);
}

spry_status spry_count_entries(spry_comm *comm, spry_distributed *d) {
  spry_scalar total = spry_real((double)d->diagonal->shape.nnz + d->off_diagonal->shape.nnz);
  SPRY_TRY(spry_allreduce_sum(comm, &total, 1));
  d->total_nnz = (int64_t)total.re;
  return SPRY_OK;
}

/* The last step that can fail is an all-reduce, so all ranks take their new blocks or none. */
static spry_status install(spry_mat *A, spry_distributed *made) {
  SPRY_TRY(spry_mat_place(made->diagonal, spry_mat_placement(A)));
  SPRY_TRY(spry_mat_place(made->off_diagonal, spry_mat_placement(A)));
  SPRY_TRY(spry_count_entries(A->comm, made));
  spry_install_blocks(A, made);
  return SPRY_OK;
}

static spry_status assemble(spry_mat *A, const spry_global_entries *entries, spry_format format,
                            spry_repeats repeats) {
  SPRY_OPERATION(spry_mat_context(A), "assemble", 0);
  SPRY_ARENA(scratch, spry_mat_context(A));
  SPRY_LOCAL_DISTRIBUTED d = {0};
  spry_global_entries old;
  spry_runs lists[3];
  SPRY_TRY(spry_list_entries(A, &scratch, &old));
  SPRY_TRY(spry_runs_of_list(A, &old, false, &scratch, &lists[0]));
  SPRY_TRY(spry_runs_of_list(A, entries, false, &scratch, &lists[1]));
  SPRY_TRY(trade_strays(A, &lists[1], &scratch, &d, &lists[2]));
  SPRY_TRY(spry_split_entries(A, NULL, lists, 3, format, repeats, &d));
  return install(A, &d);
}

spry_status spry_assemble_global(spry_mat *A, const spry_global_entries *entries,
                                 spry_repeats repeats) {
  SPRY_TRY(spry_mat_check_replaceable(spry_distributed_of(A)->diagonal));
  if (spry_distributed_of(A)->halo->exchanger.is_under_way)
    return SPRY_FAIL(SPRY_ERR_ACCESS, "an exchange of A's halo is under way; end it first");
  return assemble(A, entries, spry_mat_format(A), repeats);
}

spry_status spry_distributed_assemble(spry_mat *A, spry_repeats repeats) {
  const spry_inserted *list = &A->pending;
  const spry_global_entries entries = {list->count, list->rows.data, list->columns.data,
                                       list->values.data};
  bool has_inserted = list->count > 0;
  SPRY_TRY(spry_repeats_check(repeats));
  SPRY_TRY(spry_allreduce_or(A->comm, &has_inserted));
  if (has_inserted) SPRY_TRY(spry_assemble_global(A, &entries, repeats));
  spry_inserted_free(A, &A->pending);
  return SPRY_OK;
}

static spry_status create(spry_partition *rows, spry_partition *cols, spry_type type,
                          spry_format format, spry_mat **A) {
  SPRY_TRY(spry_check_partitions(rows, &cols, type));
  SPRY_TRY(spry_distributed_new(rows, cols, type, A));
  return assemble(*A, &(spry_global_entries){0}, format, SPRY_REPEATS_ADD);
}

spry_status spry_mat_create_on(spry_partition *rows, spry_partition *cols, spry_type type,
                               spry_format format, spry_mat **A) {
  SPRY_NOT_NULL(rows);
  SPRY_NOT_NULL_ON_ANY(spry_partition_comm(rows), A);
  return SPRY_PASS(
      SPRY_MAKE_COLLECTIVELY(spry_partition_comm(rows), A, create(rows, cols, type, format, A)));
}

/* Makes the blocks of a new matrix on the side. */
static spry_status take_entries(spry_mat *A, spry_side side, spry_entries given, spry_format format,
                                spry_repeats repeats) {
  spry_context *ctx = spry_mat_context(A);
  SPRY_OPERATION(ctx, "assemble", 0);
  SPRY_WORKSPACE(w, ctx, side);
  SPRY_ARENA(scratch, ctx);
  SPRY_LOCAL_DISTRIBUTED d = {
      .has_pattern = given.is_pattern, .pairs = given.count, .exchanger.arena.ctx = ctx};
  spry_inner_entries inner;
  spry_global_entries outer;
  spry_runs lists[2];
  A->pending.base = given.base;
  SPRY_TRY(spry_allow_set_up(w.device));
  SPRY_TRY(spry_bring_entries(&w, &given));
  if (side == SPRY_ON_DEVICE) {
    SPRY_TRY(spry_part_entries(&w, A, &given, &inner, &scratch, &outer));
    SPRY_TRY(spry_runs_of_list(A, &outer, d.has_pattern, &scratch, &lists[0]));
  } else {
    SPRY_TRY(spry_find_runs(A, &given, &scratch, &lists[0]));
  }
  SPRY_TRY(trade_strays(A, &lists[0], &scratch, &d, &lists[1]));
  SPRY_TRY(
      spry_split_entries(A, side == SPRY_ON_DEVICE ? &inner : NULL, lists, 2, format, repeats, &d));
  if (d.has_pattern)
    d.diagonal->value_map.sources = d.off_diagonal->value_map.sources = d.joined->size;
  SPRY_TRY(w.device->backend->wait(w.device)); /* so that the caller's arrays are free */
  return install(A, &d);
}

static spry_status from_arrays(spry_partition *rows, spry_partition *cols, spry_type type,
                               spry_format format, const spry_entry_arrays *arrays, spry_side side,
                               spry_mat **A) {
  spry_context *ctx = spry_partition_context(rows);
  spry_sharing *sharing;
  spry_entries given;
  SPRY_TRY(spry_check_partitions(rows, &cols, type));
  SPRY_TRY(spry_entries_of_arrays(ctx, type, rows->count, cols->count, arrays, &given));
  SPRY_TRY(spry_require_same(rows->comm, given.is_pattern, "is_pattern"));
  SPRY_TRY(spry_distributed_new(rows, cols, type, A));
  /* Ranks that share a GPU would take turns on it, and their leader needs the entries on the host.
   * So do several devices, of which none may have room for them all. */
  SPRY_TRY(spry_find_sharing(rows->comm, ctx, &ctx->options, &sharing));
  const bool stays = (sharing || ctx->options.devices.count) && arrays->side == SPRY_ON_HOST;
  return take_entries(*A, stays ? SPRY_ON_HOST : side, given, format, arrays->repeats);
}

spry_status spry_mat_from_arrays_on(spry_partition *rows, spry_partition *cols, spry_type type,
                                    spry_format format, const spry_entry_arrays *arrays,
                                    spry_mat **A) {
  SPRY_NOT_NULL(rows);
  SPRY_NOT_NULL_ON_ANY(spry_partition_comm(rows), A);
  const spry_side side = spry_main_side(spry_partition_context(rows));
  return SPRY_PASS(SPRY_MAKE_COLLECTIVELY(spry_partition_comm(rows), A,
                                          from_arrays(rows, cols, type, format, arrays, side, A)));
}

spry_status spry_mat_from_pattern_on(spry_partition *rows, spry_partition *cols, spry_type type,
                                     spry_format format, int64_t count, spry_type index_type,
                                     int base, const void *row_indices, const void *col_indices,
                                     spry_repeats repeats, spry_mat **A) {
  SPRY_NOT_NULL(rows);
  SPRY_NOT_NULL_ON_ANY(spry_partition_comm(rows), A);
  const spry_entry_arrays pairs = {count,
                                   SPRY_ON_HOST,
                                   index_type,
                                   base,
                                   repeats,
                                   row_indices,
                                   .col_indices = col_indices,
                                   .is_pattern = true};
  return SPRY_PASS(
      SPRY_MAKE_COLLECTIVELY(spry_partition_comm(rows), A,
                             from_arrays(rows, cols, type, format, &pairs, SPRY_ON_HOST, A)));
}

/* Sets `values` to this rank's values, followed by those that it receives. */
static spry_status join_values(spry_distributed *d, spry_side side, spry_vec *own,
                               const void **values) {
  spry_exchanger *c = &d->exchanger;
  if (c->exchange.neighbour_count == 0) return SPRY_OK;
  const spry_operand source = spry_column_operand(own);
  SPRY_TRY(spry_exchanger_fit(c, side, own->type, 1));
  SPRY_TRY(spry_pick_rows(side, &source, d->leaving, &c->buffers[SPRY_OURS]));
  SPRY_TRY(spry_exchanger_run(c, SPRY_OURS, NULL, NULL));
  spry_vec *const pieces[] = {own, c->buffers[SPRY_THEIRS].vector};
  if (pieces[1]->size == 0) return SPRY_OK;

  spry_device *device = &spry_vec_context(own)->on[side];
  char *joined;
  SPRY_TRY(spry_vec_access(d->joined, side, SPRY_OVERWRITE, (void **)&joined));
  *values = joined;
  for (int j = 0; j < 2; joined += spry_vec_bytes(pieces[j++])) {
    void *piece;
    SPRY_TRY(spry_vec_access(pieces[j], side, SPRY_READ, &piece));
    if (piece)
      SPRY_TRY(device->backend->memory.duplicate(device, piece, (size_t)spry_vec_bytes(pieces[j]),
                                                 joined));
  }
  return SPRY_OK;
}

spry_status spry_distributed_set_values(spry_mat *A, spry_side side, const void *values) {
  spry_context *ctx = spry_mat_context(A);
  spry_distributed *d = spry_distributed_of(A);
  SPRY_LOCAL_VEC *own = NULL;
  SPRY_OPERATION(ctx, "set_values", 0);
  SPRY_TRY(spry_mat_check_entries(A, SPRY_UPDATE));
  SPRY_REQUIRE(d->has_pattern,
               "A has no order for its values; make it with spry_mat_from_pattern_on");
  SPRY_REQUIRE(values || d->pairs == 0, "the value array is NULL");
  SPRY_TRY(spry_vec_wrap(ctx, A->shape.type, d->pairs, side, (void *)values, &own));
  SPRY_TRY(join_values(d, spry_has_device(ctx) ? side : SPRY_ON_HOST, own, &values));
  SPRY_TRY(spry_meet(A->comm)); /* what a failed rank did not send must not reach A */
  A->values.version++;
  SPRY_TRY(spry_mat_gather(d->diagonal, side, values, false));
  return spry_mat_gather(d->off_diagonal, side, values, false);
}
