/* Makes one entry of the values that share a row and a column. */
#include "assembly/ordering.h"

typedef struct {
  const spry_ordering *order;
  spry_type type;
  const void *values;
  spry_repeats repeats;
} merger;

/* Whether the k-th key, which is in row i, has the column of the one before it. */
static bool repeats_at(const spry_ordering *order, int32_t i, int32_t k) {
  return k > order->starts[i] && k < order->starts[i + 1] &&
         spry_key_column(order->keys[k]) == spry_key_column(order->keys[k - 1]);
}

/* Merges the keys that share a column with the next one in row i, and moves past them. */
static spry_scalar take_entry(const merger *m, int32_t i, int32_t *next) {
  const spry_key *keys = m->order->keys;
  spry_scalar merged = spry_load(m->type, m->values, spry_key_place(keys[*next]));
  while (repeats_at(m->order, i, ++*next)) {
    const spry_scalar value = spry_load(m->type, m->values, spry_key_place(keys[*next]));
    merged = m->repeats == SPRY_REPEATS_ADD ? spry_plus(merged, value) : value;
  }
  return merged;
}

static spry_status check_repeats(const merger *m) {
  const spry_ordering *order = m->order;
  for (int32_t i = 0; i < order->rows; i++)
    for (int32_t k = order->starts[i]; k < order->starts[i + 1];) {
      if (!repeats_at(order, i, k + 1)) {
        k++;
        continue;
      }
      const int row = i + order->base, column = spry_key_column(order->keys[k]) + order->base;
      SPRY_REQUIRE(m->repeats != SPRY_REPEATS_REFUSE,
                   "entry (%d, %d), counting from %d, is given more than once", row, column,
                   order->base);
      SPRY_REQUIRE(spry_check_fits(m->type, take_entry(m, i, &k), "the sum") == SPRY_OK,
                   "entry (%d, %d), counting from %d, is repeated, and %s", row, column,
                   order->base, spry_cause());
    }
  return SPRY_OK;
}

static int32_t distinct_columns(const void *data, int32_t i) {
  const spry_ordering *order = ((const merger *)data)->order;
  int32_t count = 0;
  for (int32_t k = order->starts[i]; k < order->starts[i + 1]; k++)
    count += !repeats_at(order, i, k);
  return count;
}

static void merge_row(const void *data, const spry_sparse *A, spry_row row) {
  const merger *m = data;
  int32_t next = m->order->starts[row.index];
  for (int32_t k = 0; k < row.length; k++) {
    const int32_t slot = spry_slot(A, row, k);
    A->columns[slot] = spry_key_column(m->order->keys[next]);
    spry_store(A->type, A->values, slot, take_entry(m, row.index, &next));
  }
}

spry_status spry_ordering_merge(const spry_ordering *order, spry_type type, const void *values,
                                spry_repeats repeats, spry_mat **A) {
  const merger m = {order, type, values, repeats};
  if (repeats == SPRY_REPEATS_REFUSE || type == SPRY_I32 || spry_is_single(type))
    SPRY_TRY(check_repeats(&m));
  const spry_row_source rows = {type, order->rows, order->cols, &m, distinct_columns, merge_row};
  return spry_mat_build(order->ctx, &rows, SPRY_CSR, A);
}
