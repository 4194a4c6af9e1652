/* Splits a rank's entries into the diagonal and off-diagonal blocks, and numbers each locally. */
#include "distributed/assembly.h"

#include <string.h>

/* One block's entries from the lists. */
typedef struct {
  int64_t count;
  int32_t *rows, *columns;
  char *values;
  spry_labels labels;
  int64_t row_count, column_count;
} block;

typedef struct {
  spry_arena *arena;
  const spry_mat *A;
  spry_distributed *made;
  int64_t value_size;
  block diagonal, off_diagonal;
  spry_listing *ghost_columns; /* global columns of the off-diagonal entries */
} splitting;

/* With no arrays yet, it only counts. */
static void assign_entries(splitting *s, const spry_global_entries *lists, int list_count) {
  const int64_t size = s->value_size;
  s->diagonal.count = s->off_diagonal.count = 0;
  for (const spry_global_entries *list = lists; list < lists + list_count; list++)
    for (int64_t k = 0; k < list->count; k++) {
      const int64_t row = spry_partition_place(s->A->partitions[0], list->rows[k]);
      if (row < 0) continue;
      const int64_t column = spry_partition_place(s->A->partitions[1], list->columns[k]);
      block *to = column >= 0 ? &s->diagonal : &s->off_diagonal;
      const int64_t at = to->count++;
      if (!to->rows) continue;
      to->rows[at] = (int32_t)row;
      to->columns[at] = (int32_t)column;
      if (column < 0) s->ghost_columns[at] = (spry_listing){list->columns[k], at};
      memcpy(to->values + at * size, list->values + k * size, (size_t)size);
    }
}

static spry_status allocate_block(splitting *s, block *p) {
  SPRY_TAKE(s->arena, p->count, p->rows);
  SPRY_TAKE(s->arena, p->count, p->columns);
  SPRY_TAKE(s->arena, p->count * s->value_size, p->values);
  return SPRY_OK;
}

static spry_numbers numbers_of(const spry_partition *p) {
  return (spry_numbers){p->indices, p->starts ? spry_first_index(p) : 0};
}

static spry_status number_boundary(splitting *s) {
  block *c = &s->off_diagonal;
  int32_t *numbers, *boundary;
  int64_t *labels;
  const int64_t rows = c->count > 0 ? s->diagonal.row_count : 0; /* that are worth a look */
  SPRY_TAKE(s->arena, rows, numbers);
  memset(numbers, 0, (size_t)rows * sizeof *numbers);
  for (int64_t k = 0; k < c->count; k++) {
    c->row_count += !numbers[c->rows[k]];
    numbers[c->rows[k]] = 1;
  }
  SPRY_TRY(spry_index_vector(s->arena->ctx, c->row_count, &s->made->boundary, &boundary));
  SPRY_TAKE(s->arena, c->row_count, labels);
  for (int32_t row = 0, next = 0; row < rows; row++) {
    if (!numbers[row]) continue;
    labels[next] = spry_partition_index(s->A->partitions[0], row);
    boundary[next] = row;
    numbers[row] = next++;
  }
  for (int64_t k = 0; k < c->count; k++) c->rows[k] = numbers[c->rows[k]];
  c->labels.rows.list = labels;
  return SPRY_OK;
}

static spry_status number_ghosts(splitting *s) {
  block *c = &s->off_diagonal;
  int64_t *ghosts, *labels;
  int32_t *row_of;
  spry_sort_listings(s->ghost_columns, c->count);
  SPRY_TAKE(s->arena, c->count, ghosts);
  for (int64_t k = 0; k < c->count; k++) {
    if (k == 0 || s->ghost_columns[k].index != s->ghost_columns[k - 1].index)
      ghosts[c->column_count++] = s->ghost_columns[k].index;
    c->columns[s->ghost_columns[k].number] = (int32_t)c->column_count - 1;
  }
  SPRY_TRY(spry_halo_make(s->A->partitions[1], c->column_count, ghosts, "column",
                          s->A->pending.base, &s->made->halo));
  SPRY_TRY(spry_vec_access(s->made->halo->row_of, SPRY_ON_HOST, SPRY_READ, (void **)&row_of));
  SPRY_TAKE(s->arena, c->column_count, labels);
  for (int64_t k = 0; k < c->count; k++) c->columns[k] = row_of[c->columns[k]];
  for (int64_t g = 0; g < c->column_count; g++) labels[row_of[g]] = ghosts[g];
  c->labels.columns.list = labels;
  return SPRY_OK;
}

static spry_status build(splitting *s, const spry_inner_entries *inner, block *p,
                         spry_format format, spry_repeats repeats, spry_mat **A) {
  SPRY_WORKSPACE(w, s->arena->ctx, inner ? inner->w->side : SPRY_ON_HOST);
  spry_entries entries = {s->A->shape.type,
                          SPRY_I32,
                          0,
                          p->row_count,
                          p->column_count,
                          p->count,
                          false,
                          p->rows,
                          p->columns,
                          p->values,
                          .is_pattern = s->made->has_pattern};
  p->labels.base = s->A->pending.base;
  if (inner && inner->rows && p == &s->diagonal) {
    inner->rows->labels = &p->labels;
    return spry_unsorted_complete(inner->rows, &entries, repeats, format, A);
  }
  if (inner && p == &s->diagonal) SPRY_TRY(spry_prepend_inner(inner, &entries));
  SPRY_TRY(spry_bring_entries(&w, &entries));
  return spry_mat_of_entries(w.ctx, &entries, repeats, &p->labels, format, A);
}

spry_status spry_split_entries(const spry_mat *A, const spry_inner_entries *inner,
                               const spry_global_entries *lists, int list_count, spry_format format,
                               spry_repeats repeats, spry_distributed *made) {
  SPRY_ARENA(scratch, spry_mat_context(A));
  splitting s = {&scratch, A, made, spry_type_size(made->has_pattern ? SPRY_I32 : A->shape.type),
                 .diagonal = {.row_count = A->shape.rows, .column_count = A->shape.cols}};
  int64_t sources = 0;
  for (int j = 0; j < list_count; j++) sources += lists[j].count;
  SPRY_TRY(spry_check_count(sources, "entries on one rank"));
  assign_entries(&s, lists, list_count);
  SPRY_TRY(allocate_block(&s, &s.diagonal));
  SPRY_TRY(allocate_block(&s, &s.off_diagonal));
  SPRY_TAKE(&scratch, s.off_diagonal.count, s.ghost_columns);
  assign_entries(&s, lists, list_count);
  s.diagonal.labels.rows = numbers_of(A->partitions[0]);
  s.diagonal.labels.columns = numbers_of(A->partitions[1]);
  SPRY_TRY(number_boundary(&s));
  SPRY_TRY(number_ghosts(&s));
  SPRY_TRY(build(&s, inner, &s.diagonal, format, repeats, &made->diagonal));
  return build(&s, inner, &s.off_diagonal, SPRY_CSR, repeats, &made->off_diagonal);
}
