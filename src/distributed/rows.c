/* Parts CSR arrays on the host. Fresh memory costs a host more than its loops do, so the inner
 * entries go straight to the diagonal block. */
#include "distributed/inner.h"

#include <string.h>

static inline int64_t index_in(const spry_entries *e, const void *array, int64_t k) {
  const int64_t given =
      e->index_type == SPRY_I32 ? ((const int32_t *)array)[k] : ((const int64_t *)array)[k];
  return given > INT64_MIN ? given - e->base : given;
}

/* Fills `before` with the inner entries that precede each row, and then all. */
static void count_inner(const spry_mat *A, const spry_entries *e, int32_t *before) {
  const spry_partition columns = *A->partitions[1];
#pragma omp parallel for num_threads(spry_threads(spry_mat_context(A), e->count))
  for (int64_t i = 0; i < e->rows; i++) {
    int32_t count = 0;
    for (int64_t k = index_in(e, e->row_part, i), end = index_in(e, e->row_part, i + 1); k < end;
         k++)
      count += spry_place_in(&columns, index_in(e, e->columns, k)) >= 0;
    before[i + 1] = count;
  }
  before[0] = 0;
  for (int64_t i = 0; i < e->rows; i++) before[i + 1] += before[i];
}

/* A pattern's entries get their positions as values. */
static inline void put_value(const spry_entries *e, int64_t size, int64_t k, char *to) {
  if (e->is_pattern)
    *(int32_t *)to = (int32_t)k + 1;
  else if (size == sizeof(double))
    memcpy(to, (const double *)e->values + k, sizeof(double));
  else
    memcpy(to, (const char *)e->values + k * size, (size_t)size);
}

static void deal_entries(const spry_mat *A, const spry_entries *e, const spry_sparse *D,
                         const spry_global_entries *outer) {
  const spry_partition columns = *A->partitions[1];
  const int64_t size = spry_type_size(D->type);
#pragma omp parallel for num_threads(spry_threads(spry_mat_context(A), e->count))
  for (int64_t i = 0; i < e->rows; i++) {
    const int64_t row = spry_partition_index(A->partitions[0], i);
    int64_t at = D->offsets[i];
    for (int64_t k = index_in(e, e->row_part, i), end = index_in(e, e->row_part, i + 1); k < end;
         k++) {
      const int64_t column = index_in(e, e->columns, k), place = spry_place_in(&columns, column);
      if (place >= 0) {
        put_value(e, size, k, (char *)D->values + at * size);
        D->columns[at++] = (int32_t)place;
      } else {
        put_value(e, size, k, outer->values + (k - at) * size);
        outer->rows[k - at] = row, outer->columns[k - at] = column;
      }
    }
  }
}

spry_status spry_part_rows(spry_workspace *w, const spry_mat *A, const spry_entries *e,
                           spry_inner_entries *inner, spry_arena *arena,
                           spry_global_entries *outer) {
  const spry_type type = spry_values_in(e).type;
  spry_unsorted_csr *rows = inner->rows;
  int32_t *before;
  SPRY_TRY(spry_offsets_check(w->ctx, e));
  SPRY_TRY(spry_scratch_indices(w, e->rows + 1, &before));
  count_inner(A, e, before);
  inner->w = w, inner->count = before[e->rows];
  outer->count = e->count - inner->count;
  SPRY_TAKE(arena, outer->count, outer->rows);
  SPRY_TAKE(arena, outer->count, outer->columns);
  SPRY_TAKE(arena, outer->count * spry_type_size(type), outer->values);
  SPRY_TRY(spry_mat_create_csr(w->ctx, type, e->rows, A->shape.cols, inner->count, SPRY_ON_HOST,
                               &rows->arrays, &rows->matrix));
  memcpy(rows->arrays.offsets, before, (size_t)(e->rows + 1) * sizeof *before);
  deal_entries(A, e, &rows->arrays, outer);
  return SPRY_OK;
}
