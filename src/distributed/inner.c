#include "distributed/inner.h"
#include "backend/kernels/setup/split.h"

static spry_status find_places(spry_context *ctx, const spry_entries *e, const spry_partition *p,
                               spry_array given, spry_array places) {
  SPRY_WORKSPACE(w, ctx, e->side);
  spry_place_index_args call = {
      .given = given, .places = places, .base = e->base, .count = p->count};
  if (p->starts) {
    call.first = spry_first_index(p);
  } else {
    call.list = (spry_array){p->indices, p->count, SPRY_I64};
    call.slots = spry_i32_array(p->places.slots, (int64_t)p->places.mask + 1);
    SPRY_TRY(spry_bring_array(&w, &call.list));
    SPRY_TRY(spry_bring_array(&w, &call.slots));
  }
  return SPRY_RUN_ON(&w, place_index, given.count, &call);
}

/* Completes the call with three arrays for `count` entries in the workspace, and runs it. */
static spry_status pick(spry_workspace *w, const spry_inner_entries *inner, spry_type index_type,
                        int64_t count, spry_pick_entry_args *call) {
  call->values = inner->values, call->outer_before = inner->outer_before;
  SPRY_TRY(spry_scratch(w, index_type, count, &call->to_rows));
  SPRY_TRY(spry_scratch(w, index_type, count, &call->to_columns));
  SPRY_TRY(spry_scratch(w, inner->values.type, count, &call->to_values));
  return SPRY_RUN_ON(w, pick_entry, call->columns.count, call);
}

static spry_status fetch(const spry_workspace *w, spry_array array, spry_arena *arena,
                         void **copy) {
  const int64_t bytes = array.count * spry_type_size(array.type);
  SPRY_TRY(spry_arena_take(arena, bytes, copy));
  return spry_transfer(w->ctx, SPRY_ON_HOST, array.data, bytes, *copy, NULL);
}

static spry_status list_outer(const spry_mat *A, const spry_entries *e,
                              const spry_inner_entries *inner, spry_arena *arena,
                              spry_global_entries *outer) {
  SPRY_WORKSPACE(w, arena->ctx, e->side);
  spry_pick_entry_args call = {.rows = e->compressed ? inner->row_places : spry_row_part_of(e),
                               .columns = spry_columns_of(e),
                               .picks_outer = true};
  SPRY_TRY(pick(&w, inner, SPRY_I64, outer->count, &call));
  SPRY_TRY(fetch(&w, call.to_rows, arena, (void **)&outer->rows));
  SPRY_TRY(fetch(&w, call.to_columns, arena, (void **)&outer->columns));
  SPRY_TRY(fetch(&w, call.to_values, arena, (void **)&outer->values));
  spry_widen_given(&(spry_given_indices){outer->count, SPRY_I64, e->base, outer->columns},
                   outer->columns);
  if (e->compressed)
    for (int64_t k = 0; k < outer->count; k++)
      outer->rows[k] = spry_partition_index(A->partitions[0], outer->rows[k]);
  else
    spry_widen_given(&(spry_given_indices){outer->count, SPRY_I64, e->base, outer->rows},
                     outer->rows);
  return SPRY_OK;
}

spry_status spry_part_entries(spry_workspace *w, const spry_mat *A, const spry_entries *e,
                              spry_inner_entries *inner, spry_arena *arena,
                              spry_global_entries *outer) {
  *inner = (spry_inner_entries){w, .values = spry_values_in(e)};
  SPRY_TRY(spry_offsets_check(w->ctx, e));
  SPRY_TRY(spry_scratch(w, SPRY_I32, e->count, &inner->row_places));
  SPRY_TRY(spry_scratch(w, SPRY_I32, e->count, &inner->col_places));
  SPRY_TRY(spry_scratch(w, SPRY_I32, e->count + 1, &inner->outer_before));
  if (e->compressed)
    SPRY_TRY(SPRY_RUN(w, expand_offsets, e->rows, .offsets = spry_row_part_of(e),
                      .rows = inner->row_places, .base = e->base));
  else
    SPRY_TRY(find_places(w->ctx, e, A->partitions[0], spry_row_part_of(e), inner->row_places));
  SPRY_TRY(find_places(w->ctx, e, A->partitions[1], spry_columns_of(e), inner->col_places));
  SPRY_TRY(SPRY_RUN(w, mark_outer, e->count, .row_places = inner->row_places,
                    .col_places = inner->col_places, .marks = inner->outer_before));
  SPRY_TRY(spry_scan(w, inner->outer_before, &outer->count));
  inner->count = e->count - outer->count;
  return list_outer(A, e, inner, arena, outer);
}

/* Copies the host's part to the end of the joined array, which then stands for it. */
static spry_status append(const spry_inner_entries *inner, spry_array joined, const void **part) {
  const int64_t size = spry_type_size(joined.type), count = joined.count - inner->count;
  if (count > 0)
    SPRY_TRY(spry_transfer(inner->w->ctx, SPRY_ON_DEVICE, *part, count * size,
                           (char *)joined.data + inner->count * size, NULL));
  *part = joined.data;
  return SPRY_OK;
}

spry_status spry_prepend_inner(const spry_mat *A, const spry_inner_entries *inner,
                               spry_entries *list) {
  SPRY_WORKSPACE(host, inner->w->ctx, SPRY_ON_HOST);
  spry_pick_entry_args call = {.rows = inner->row_places, .columns = inner->col_places};
  spry_array rows;
  SPRY_TRY(spry_scratch(&host, SPRY_I32, list->count, &rows));
  SPRY_TRY(
      SPRY_RUN(&host, expand_offsets, list->rows, .offsets = spry_row_part_of(list), .rows = rows));
  list->compressed = false, list->row_part = rows.data;
  list->rows = A->shape.rows, list->count += inner->count;
  list->side = SPRY_ON_DEVICE;
  SPRY_TRY(spry_check_count(list->count, "entries on one rank"));
  SPRY_TRY(pick(inner->w, inner, SPRY_I32, list->count, &call));
  SPRY_TRY(append(inner, call.to_rows, &list->row_part));
  SPRY_TRY(append(inner, call.to_columns, &list->columns));
  return append(inner, call.to_values, &list->values);
}
