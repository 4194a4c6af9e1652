/* From the user's COO or CSR arrays to a matrix: check them, order them, and add up repeats. */
#include "matrix/matrix.h"

#include <stdlib.h>
#include <string.h>

/* An entry's column above its place in the input. Sorting keys orders a row, and leaves repeats in
 * the order given, so their sum is repeatable. */
typedef uint64_t entry_key;

static int32_t column_of(entry_key key) { return (int32_t)(key >> 32); }
static int64_t place_of(entry_key key) { return (uint32_t)key; }

typedef struct {
  const spry_entries *entries;
  int32_t *starts; /* of each row's keys */
  entry_key *keys;
} ordering;

static int64_t index_at(const spry_entries *e, const void *array, int64_t k) {
  return e->index_type == SPRY_I32 ? ((const int32_t *)array)[k] : ((const int64_t *)array)[k];
}

static spry_status check_indices(const spry_entries *e, const void *array, int64_t size,
                                 const char *what) {
  for (int64_t k = 0; k < e->count; k++) {
    const int64_t index = index_at(e, array, k);
    SPRY_REQUIRE(index >= e->base && index < size + e->base,
                 "entry %" PRId64 " has %s index %" PRId64 ", outside %d to %" PRId64, k + e->base,
                 what, index, e->base, size + e->base - 1);
  }
  return SPRY_OK;
}

static spry_status check_offsets(const spry_entries *e) {
  int64_t previous = index_at(e, e->row_part, 0);
  SPRY_REQUIRE(previous == e->base, "the first row offset is %" PRId64 ", but the index base is %d",
               previous, e->base);
  for (int64_t i = 1; i <= e->rows; i++) {
    const int64_t offset = index_at(e, e->row_part, i);
    SPRY_REQUIRE(offset >= previous,
                 "the row offsets fall from %" PRId64 " to %" PRId64 " in row %" PRId64, previous,
                 offset, i - 1 + e->base);
    previous = offset;
  }
  SPRY_REQUIRE(previous == e->count + e->base,
               "the last row offset is %" PRId64 ", but nnz and the index base make it %" PRId64,
               previous, e->count + e->base);
  return SPRY_OK;
}

static spry_status check(const spry_entries *e) {
  SPRY_TRY(spry_check_type(e->type));
  SPRY_TRY(spry_check_count(e->rows, "rows"));
  SPRY_TRY(spry_check_count(e->cols, "columns"));
  SPRY_TRY(spry_check_count(e->count, "entries"));
  SPRY_REQUIRE(e->index_type == SPRY_I32 || e->index_type == SPRY_I64,
               "the index type is %s; use SPRY_I32 or SPRY_I64", spry_type_name(e->index_type));
  SPRY_REQUIRE(e->base == 0 || e->base == 1, "the index base is %d; use 0 or 1", e->base);
  SPRY_REQUIRE(e->row_part || (!e->compressed && e->count == 0), "the row array is NULL");
  SPRY_REQUIRE(e->columns || e->count == 0, "the column array is NULL");
  SPRY_REQUIRE(e->values || e->count == 0, "the value array is NULL");
  SPRY_TRY(e->compressed ? check_offsets(e) : check_indices(e, e->row_part, e->rows, "row"));
  return check_indices(e, e->columns, e->cols, "column");
}

static entry_key key_at(const spry_entries *e, int64_t k) {
  return (entry_key)(index_at(e, e->columns, k) - e->base) << 32 | (entry_key)k;
}

static void group_by_row(const ordering *order) {
  const spry_entries *e = order->entries;
  int32_t *starts = order->starts;
  if (e->compressed) {
    for (int64_t i = 0; i <= e->rows; i++)
      starts[i] = (int32_t)(index_at(e, e->row_part, i) - e->base);
    for (int64_t k = 0; k < e->count; k++) order->keys[k] = key_at(e, k);
    return;
  }
  /* A counting sort, from the back: each start begins as its row's end. */
  memset(starts, 0, (size_t)(e->rows + 1) * sizeof *starts);
  for (int64_t k = 0; k < e->count; k++) starts[index_at(e, e->row_part, k) - e->base]++;
  for (int64_t i = 0; i < e->rows; i++) starts[i + 1] += starts[i];
  for (int64_t k = e->count - 1; k >= 0; k--)
    order->keys[--starts[index_at(e, e->row_part, k) - e->base]] = key_at(e, k);
}

static int compare_keys(const void *a, const void *b) {
  const entry_key first = *(const entry_key *)a, second = *(const entry_key *)b;
  return (first > second) - (first < second);
}

static void sort_row(const ordering *order, int64_t i) {
  entry_key *keys = order->keys + order->starts[i];
  const int32_t count = order->starts[i + 1] - order->starts[i];
  int32_t sorted = 1;
  while (sorted < count && keys[sorted - 1] < keys[sorted]) sorted++;
  if (sorted < count) qsort(keys, (size_t)count, sizeof *keys, compare_keys);
}

/* Adds up the keys that share a column with the next one in row i, and moves past them. */
static spry_scalar take_entry(const ordering *order, int32_t i, int32_t *next) {
  const spry_entries *e = order->entries;
  const int32_t column = column_of(order->keys[*next]);
  spry_scalar sum = spry_load(e->type, e->values, place_of(order->keys[*next]));
  while (++*next < order->starts[i + 1] && column_of(order->keys[*next]) == column)
    sum = spry_plus(sum, spry_load(e->type, e->values, place_of(order->keys[*next])));
  return sum;
}

static spry_status check_sums(const ordering *order) {
  for (int32_t i = 0; i < order->entries->rows; i++)
    for (int32_t next = order->starts[i]; next < order->starts[i + 1];)
      SPRY_TRY(
          spry_check_fits(order->entries->type, take_entry(order, i, &next), "the sum of repeats"));
  return SPRY_OK;
}

static int32_t distinct_columns(const void *data, int32_t i) {
  const ordering *order = data;
  int32_t count = 0;
  for (int32_t k = order->starts[i]; k < order->starts[i + 1]; k++)
    count += k == order->starts[i] || column_of(order->keys[k]) != column_of(order->keys[k - 1]);
  return count;
}

static void merge_row(const void *data, const spry_sparse *A, spry_row row) {
  const ordering *order = data;
  int32_t next = order->starts[row.index];
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t slot = spry_slot(A, row, k);
    A->columns[slot] = column_of(order->keys[next]);
    spry_store(A->type, A->values, slot, take_entry(order, row.index, &next));
  }
}

static spry_status order_and_build(spry_context *ctx, const ordering *order, spry_format format,
                                   spry_mat **A) {
  const spry_entries *e = order->entries;
  group_by_row(order);
#pragma omp parallel for schedule(dynamic, 1024) num_threads(spry_threads(ctx, e->rows))
  for (int64_t i = 0; i < e->rows; i++) sort_row(order, i);
  if (e->type == SPRY_I32 || spry_is_single(e->type)) SPRY_TRY(check_sums(order));
  const spry_row_source rows = {e->type, e->rows, e->cols, order, distinct_columns, merge_row};
  return spry_mat_build(ctx, &rows, format, -1, A);
}

spry_status spry_mat_from_entries(spry_context *ctx, const spry_entries *entries,
                                  spry_format format, spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  SPRY_TRY(check(entries));
  const int64_t key_bytes = entries->count * (int64_t)sizeof(entry_key);
  const int64_t start_bytes = (entries->rows + 1) * (int64_t)sizeof(int32_t);
  spry_buffer scratch;
  SPRY_TRY(spry_allocate(spry_host(ctx), key_bytes + start_bytes, &scratch));
  entry_key *keys = scratch.data;
  const ordering order = {entries, (int32_t *)(keys + entries->count), keys};
  const spry_status status = order_and_build(ctx, &order, format, A);
  spry_free(spry_host(ctx), &scratch);
  return status;
}

spry_status spry_mat_from_coo(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                              int64_t cols, int64_t nnz, spry_type index_type, int base,
                              const void *row_indices, const void *col_indices, const void *values,
                              spry_mat **A) {
  const spry_entries entries = {type, index_type, base,        rows,        cols,
                                nnz,  false,      row_indices, col_indices, values};
  return SPRY_PASS(spry_mat_from_entries(ctx, &entries, format, A));
}

spry_status spry_mat_from_csr(spry_context *ctx, spry_type type, spry_format format, int64_t rows,
                              int64_t cols, int64_t nnz, spry_type index_type, int base,
                              const void *row_offsets, const void *col_indices, const void *values,
                              spry_mat **A) {
  const spry_entries entries = {type, index_type, base,        rows,        cols,
                                nnz,  true,       row_offsets, col_indices, values};
  return SPRY_PASS(spry_mat_from_entries(ctx, &entries, format, A));
}
