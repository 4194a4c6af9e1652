#include "distributed/rows.h"

static spry_status sort_by_row(const spry_partition *rows, spry_arena *arena, spry_grouped *g) {
  SPRY_ARENA(scratch, arena->ctx);
  const spry_partition p = *rows;
  const spry_entries e = g->entries;
  int32_t *groups;
  SPRY_TRY(spry_check_count(e.count, "entries on one rank"));
  SPRY_TRY(spry_check_count(e.rows + 1, "groups of entries on one rank"));
  SPRY_TAKE(arena, e.count, g->order);
  SPRY_TAKE(&scratch, e.count, groups);
#pragma omp parallel for firstprivate(p, e) num_threads(spry_threads(arena->ctx, e.count))
  for (int64_t k = 0; k < e.count; k++) {
    const int64_t place = spry_place_in(&p, spry_index_in(&e, e.row_part, k));
    groups[k] = (int32_t)(place >= 0 ? place : e.rows);
  }
  return SPRY_JOB(spry_host(arena->ctx), sort, groups, (int32_t)e.count, (int32_t)e.rows + 1,
                  g->offsets, g->order);
}

spry_status spry_group_by_row(const spry_mat *A, const spry_entries *e, spry_arena *arena,
                              spry_grouped *g) {
  *g = (spry_grouped){.entries = *e};
  SPRY_TRY(spry_offsets_check(arena->ctx, e));
  if (e->count == 0) return SPRY_OK;
  SPRY_TAKE(arena, e->rows + 2, g->offsets);
  if (!e->compressed) return sort_by_row(A->partitions[0], arena, g);
  for (int64_t i = 0; i <= e->rows; i++) g->offsets[i] = (int32_t)spry_index_in(e, e->row_part, i);
  g->offsets[e->rows + 1] = (int32_t)e->count;
  return SPRY_OK;
}

spry_status spry_group_list(const spry_mat *A, const spry_global_entries *list, bool is_pattern,
                            spry_arena *arena, spry_grouped *g) {
  const spry_entries e = {A->shape.type, SPRY_I64,  0,          A->shape.rows, A->shape.cols,
                          list->count,   false,     list->rows, list->columns, list->values,
                          SPRY_ON_HOST,  is_pattern};
  return spry_group_by_row(A, &e, arena, g);
}

spry_status spry_list_strays(const spry_grouped *g, spry_arena *arena,
                             spry_global_entries *strays) {
  const spry_entries *e = &g->entries;
  const int64_t size = spry_type_size(spry_values_in(e).type);
  const int32_t first = g->offsets ? g->offsets[e->rows] : 0;
  strays->count = e->count - first;
  SPRY_TAKE(arena, strays->count, strays->rows);
  SPRY_TAKE(arena, strays->count, strays->columns);
  SPRY_TAKE(arena, strays->count * size, strays->values);
  for (int32_t at = 0; at < strays->count; at++) {
    const int32_t k = spry_grouped_entry(g, first + at);
    strays->rows[at] = spry_index_in(e, e->row_part, k);
    strays->columns[at] = spry_index_in(e, e->columns, k);
    spry_copy_value(e, size, k, strays->values, at);
  }
  return SPRY_OK;
}
