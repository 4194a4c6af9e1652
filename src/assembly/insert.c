/* Entries that are inserted a few at a time, and wait in a list until they are assembled. */
#include "assembly/global.h"
#include "assembly/resize.h"

#include <string.h>

/* If this fails midway, the arrays still hold the lesser of the two capacities. */
static spry_status resize(const spry_mat *A, int64_t capacity, spry_inserted *list) {
  spry_context *ctx = spry_mat_context(A);
  const int64_t index_bytes = A->parts ? sizeof(int64_t) : sizeof(int32_t);
  if (capacity == list->capacity) return SPRY_OK;
  if (capacity < list->capacity) list->capacity = capacity;
  SPRY_TRY(spry_resize(ctx, index_bytes, list->count, capacity, &list->rows));
  SPRY_TRY(spry_resize(ctx, index_bytes, list->count, capacity, &list->columns));
  SPRY_TRY(spry_resize(ctx, spry_type_size(A->shape.type), list->count, capacity, &list->values));
  list->capacity = capacity;
  return SPRY_OK;
}

static void empty(const spry_mat *A, spry_inserted *list) {
  spry_device *host = spry_host(spry_mat_context(A));
  spry_free(host, &list->rows);
  spry_free(host, &list->columns);
  spry_free(host, &list->values);
  list->count = list->capacity = 0;
}

/* The entries are sound, and there is room for them. */
static void append(const spry_entries *e, spry_inserted *list) {
  if (e->count == 0 || list->capacity == 0) return;
  int32_t *rows = (int32_t *)list->rows.data + list->count;
  int32_t *columns = (int32_t *)list->columns.data + list->count;
  for (int64_t k = 0, i = 0; k < e->count; k++) {
    while (e->compressed && spry_row_part_at(e, i + 1) <= k) i++;
    rows[k] = e->compressed ? (int32_t)i : spry_row_part_at(e, k);
    columns[k] = spry_column_at(e, k);
  }
  const int64_t size = spry_type_size(e->type);
  memcpy((char *)list->values.data + list->count * size, e->values, (size_t)(e->count * size));
  list->count += e->count;
}

spry_status spry_mat_create(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                            int64_t cols, int64_t capacity, spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_LOCAL_MAT *made = NULL;
  SPRY_TRY(
      spry_mat_from_coo(ctx, type, format, rows, cols, 0, SPRY_I32, 0, NULL, NULL, NULL, &made));
  SPRY_TRY(spry_mat_reserve(made, capacity));
  *A = spry_mat_take(&made);
  return SPRY_OK;
}

int64_t spry_mat_capacity(const spry_mat *A) { return spry_mat_nnz(A) + A->pending.capacity; }
int64_t spry_mat_pending(const spry_mat *A) { return A->pending.count; }

spry_status spry_mat_reserve(spry_mat *A, int64_t capacity) {
  if (!spry_has_parts(A)) SPRY_TRY(spry_mat_refuse_operator(A, "A"));
  SPRY_TRY(spry_check_count(capacity, "entries"));
  if (capacity <= spry_mat_capacity(A)) return SPRY_OK;
  return SPRY_PASS(resize(A, capacity - spry_mat_nnz(A), &A->pending));
}

spry_status spry_mat_trim(spry_mat *A) {
  SPRY_NOT_NULL(A);
  return SPRY_PASS(resize(A, A->pending.count, &A->pending));
}

spry_status spry_mat_discard(spry_mat *A) {
  SPRY_NOT_NULL(A);
  A->pending.count = 0;
  return SPRY_OK;
}

static spry_status make_room(spry_mat *A, int64_t count, const void *values) {
  SPRY_REQUIRE(values || count == 0, "the value array is NULL");
  SPRY_TRY(spry_mirror_check(&A->values, SPRY_UPDATE));
  const int64_t needed = spry_mat_nnz(A) + A->pending.count + count;
  SPRY_TRY(spry_check_count(needed, "entries"));
  if (needed <= spry_mat_capacity(A)) return SPRY_OK;
  const int64_t ample = needed + A->pending.count + 16;
  return spry_mat_reserve(A, ample < INT32_MAX ? ample : INT32_MAX);
}

/* The indices' range is left to the assembly, whose errors reach all ranks. */
static spry_status insert_global(spry_mat *A, spry_given_indices rows, const void *col_indices,
                                 const void *values) {
  spry_inserted *list = &A->pending;
  spry_given_indices columns = rows;
  columns.array = col_indices;
  SPRY_TRY(spry_check_given(&rows, "row"));
  SPRY_TRY(spry_check_given(&columns, "column"));
  SPRY_TRY(make_room(A, rows.count, values));
  if (rows.count == 0) return SPRY_OK;
  const int64_t size = spry_type_size(A->shape.type);
  spry_widen_given(&rows, (int64_t *)list->rows.data + list->count);
  spry_widen_given(&columns, (int64_t *)list->columns.data + list->count);
  memcpy((char *)list->values.data + list->count * size, values, (size_t)(rows.count * size));
  list->count += rows.count;
  A->parts->base = rows.base;
  return SPRY_OK;
}

spry_status spry_mat_insert(spry_mat *A, int64_t count, spry_type index_type, int base,
                            const void *row_indices, const void *col_indices, const void *values) {
  if (spry_has_parts(A))
    return SPRY_PASS(insert_global(A, (spry_given_indices){count, index_type, base, row_indices},
                                   col_indices, values));
  SPRY_TRY(spry_mat_refuse_operator(A, "A"));
  const spry_entries e = {A->shape.type,    index_type, base,  spry_mat_rows(A),
                          spry_mat_cols(A), count,      false, row_indices,
                          col_indices,      values};
  SPRY_TRY(spry_entries_check(&e));
  SPRY_TRY(make_room(A, count, values));
  append(&e, &A->pending);
  A->pending.base = base;
  return SPRY_OK;
}

static spry_entries entries_in(const spry_mat *A, const spry_inserted *list) {
  return (spry_entries){A->shape.type,      SPRY_I32,         0,     spry_mat_rows(A),
                        spry_mat_cols(A),   list->count,      false, list->rows.data,
                        list->columns.data, list->values.data};
}

/* The matrix's own entries come first, so that inserted ones overwrite them. */
static spry_status join(spry_mat *A, const spry_entries *inserted, spry_inserted *all) {
  SPRY_LOCAL_MAT *csr = NULL;
  spry_sparse S;
  SPRY_TRY(spry_mat_as_csr(SPRY_OP_N, A, SPRY_ON_HOST, &csr));
  SPRY_TRY(spry_mat_arrays(csr, SPRY_ON_HOST, &S));
  SPRY_TRY(resize(A, S.nnz + inserted->count, all));
  append(&(spry_entries){S.type, SPRY_I32, 0, S.rows, S.cols, S.nnz, true, S.offsets, S.columns,
                         S.values},
         all);
  append(inserted, all);
  return SPRY_OK;
}

static void keep_within(int64_t rows, int64_t cols, spry_type type, spry_inserted *list) {
  int32_t *i = list->rows.data, *j = list->columns.data;
  char *values = list->values.data;
  const int64_t size = spry_type_size(type);
  int64_t kept = 0;
  for (int64_t k = 0; k < list->count; k++) {
    if (i[k] >= rows || j[k] >= cols) continue;
    if (kept < k) {
      i[kept] = i[k], j[kept] = j[k];
      memcpy(values + kept * size, values + k * size, (size_t)size);
    }
    kept++;
  }
  list->count = kept;
}

static spry_status draft_all(spry_mat *A, const spry_inserted *inserted, spry_draft *draft) {
  spry_entries entries = entries_in(A, inserted);
  spry_inserted all = {0};
  spry_status status = SPRY_OK;
  if (spry_mat_nnz(A) > 0) {
    status = join(A, &entries, &all);
    entries = entries_in(A, &all);
  }
  if (status == SPRY_OK)
    status = spry_draft_scatter(spry_mat_context(A), &entries, spry_real(0), draft);
  draft->base = inserted->base;
  empty(A, &all);
  return status;
}

static spry_status replace_by(spry_draft *draft, spry_mat *A) {
  SPRY_LOCAL_MAT *B = NULL;
  SPRY_TRY(spry_draft_finish(draft, A->format, &B));
  if (A->values.host_only) SPRY_TRY(spry_mat_place(B, SPRY_HOST_ONLY));
  spry_mat_adopt(A, B);
  return SPRY_OK;
}

static spry_status rebuild(spry_mat *A, const spry_inserted *inserted, spry_repeats repeats) {
  SPRY_DRAFT(draft);
  SPRY_TRY(draft_all(A, inserted, &draft));
  SPRY_TRY(spry_draft_merge(&draft, repeats));
  return replace_by(&draft, A);
}

static spry_status reshape(spry_mat *A, int64_t rows, int64_t cols, spry_inserted *own) {
  SPRY_DRAFT(draft);
  if (spry_mat_nnz(A) > 0 && rows > 0 && cols > 0) SPRY_TRY(join(A, &(spry_entries){0}, own));
  keep_within(rows, cols, A->shape.type, own);
  spry_entries entries = entries_in(A, own);
  entries.rows = rows, entries.cols = cols;
  SPRY_TRY(spry_draft_scatter(spry_mat_context(A), &entries, spry_real(0), &draft));
  return replace_by(&draft, A);
}

spry_status spry_mat_resize(spry_mat *A, int64_t rows, int64_t cols) {
  SPRY_TRY(spry_mat_refuse_operator(A, "A"));
  SPRY_TRY(spry_check_count(rows, "rows"));
  SPRY_TRY(spry_check_count(cols, "columns"));
  if (rows == spry_mat_rows(A) && cols == spry_mat_cols(A)) return SPRY_OK;
  SPRY_TRY(spry_mat_check_replaceable(A));
  const int64_t waiting = A->pending.count;
  spry_inserted own = {0};
  A->pending.count = 0; /* or A could not be read */
  const spry_status status = reshape(A, rows, cols, &own);
  A->pending.count = waiting;
  empty(A, &own);
  SPRY_TRY(status);
  keep_within(rows, cols, A->shape.type, &A->pending);
  return SPRY_OK;
}

static spry_status assemble_global(spry_mat *A, spry_repeats repeats) {
  const spry_inserted *list = &A->pending;
  const spry_global_entries entries = {list->count, list->rows.data, list->columns.data,
                                       list->values.data};
  bool has_news = list->count > 0;
  SPRY_TRY(spry_repeats_check(repeats));
  SPRY_TRY(spry_any_of(A->comm, &has_news));
  if (has_news) SPRY_TRY(spry_assemble_global(A, &entries, repeats));
  empty(A, &A->pending);
  return SPRY_OK;
}

spry_status spry_mat_assemble(spry_mat *A, spry_repeats repeats) {
  SPRY_NOT_NULL(A);
  if (A->parts) return SPRY_PASS(SPRY_TOGETHER(A->comm, assemble_global(A, repeats)));
  SPRY_TRY(spry_repeats_check(repeats));
  const spry_inserted inserted = A->pending;
  if (inserted.count > 0) {
    SPRY_TRY(spry_mat_check_replaceable(A));
    A->pending.count = 0; /* or A could not be read */
    const spry_status status = rebuild(A, &inserted, repeats);
    A->pending = inserted;
    SPRY_TRY(status);
  }
  empty(A, &A->pending);
  return SPRY_OK;
}
