#include "distributed/runs.h"

static spry_status take_rows(spry_arena *arena, spry_runs *r) {
  const spry_entries *e = &r->entries;
  r->count = e->rows;
  SPRY_TAKE(arena, e->rows + 1, r->offsets);
  for (int64_t i = 0; i <= e->rows; i++) r->offsets[i] = (int32_t)spry_index_in(e, e->row_part, i);
  return SPRY_OK;
}

/* With no branch: each entry is noted as the start of a run, and stays so only if it is one. */
static spry_status cut_into_runs(spry_arena *arena, spry_runs *r) {
  const spry_entries e = r->entries;
  int32_t *offsets, count = 1;
  SPRY_TRY(spry_check_count(e.count, "entries on one rank"));
  SPRY_TAKE(arena, e.count + 1, offsets);
  offsets[0] = 0;
  for (int32_t k = 1; k < e.count; k++) {
    offsets[count] = k;
    count += spry_index_in(&e, e.row_part, k) != spry_index_in(&e, e.row_part, k - 1);
  }
  offsets[count] = (int32_t)e.count;
  r->offsets = offsets, r->count = count;
  return SPRY_OK;
}

static spry_status place_runs(const spry_partition *rows, spry_arena *arena, spry_runs *r) {
  const spry_entries *e = &r->entries;
  int64_t strays = 0;
  SPRY_TAKE(arena, r->count, r->places);
#pragma omp parallel for reduction(+ : strays) num_threads(spry_threads(arena->ctx, r->count))
  for (int64_t run = 0; run < r->count; run++) {
    r->places[run] = (int32_t)spry_place_in(rows, spry_index_in(e, e->row_part, r->offsets[run]));
    if (r->places[run] < 0) strays += r->offsets[run + 1] - r->offsets[run];
  }
  r->strays = strays;
  return SPRY_OK;
}

spry_status spry_find_runs(const spry_mat *A, const spry_entries *e, spry_arena *arena,
                           spry_runs *r) {
  *r = (spry_runs){.entries = *e};
  SPRY_TRY(spry_offsets_check(arena->ctx, e));
  if (e->count == 0) return SPRY_OK;
  if (e->compressed) return take_rows(arena, r);
  SPRY_TRY(cut_into_runs(arena, r));
  return place_runs(A->partitions[0], arena, r);
}

spry_status spry_runs_of_list(const spry_mat *A, const spry_global_entries *list, bool is_pattern,
                              spry_arena *arena, spry_runs *r) {
  const spry_entries e = {A->shape.type, SPRY_I64,  0,          A->shape.rows, A->shape.cols,
                          list->count,   false,     list->rows, list->columns, list->values,
                          SPRY_ON_HOST,  is_pattern};
  return spry_find_runs(A, &e, arena, r);
}

spry_status spry_list_strays(const spry_runs *r, spry_arena *arena, spry_global_entries *strays) {
  const spry_entries *e = &r->entries;
  const int64_t size = spry_type_size(spry_values_in(e).type);
  strays->count = r->strays;
  SPRY_TAKE(arena, r->strays, strays->rows);
  SPRY_TAKE(arena, r->strays, strays->columns);
  SPRY_TAKE(arena, r->strays * size, strays->values);
  for (int64_t run = 0, at = 0; at < r->strays; run++) {
    if (r->places[run] >= 0) continue;
    for (int32_t k = r->offsets[run]; k < r->offsets[run + 1]; k++, at++) {
      strays->rows[at] = spry_index_in(e, e->row_part, k);
      strays->columns[at] = spry_index_in(e, e->columns, k);
      spry_copy_value(e, size, k, strays->values, at);
    }
  }
  return SPRY_OK;
}
