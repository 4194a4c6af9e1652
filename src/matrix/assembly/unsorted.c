#include "matrix/assembly/unsorted.h"

#include <string.h>

spry_status spry_unsorted_create(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                 int64_t count, spry_unsorted_csr *unsorted) {
  return spry_mat_create_csr(ctx, type, rows, cols, count, SPRY_ON_HOST, &unsorted->arrays,
                             &unsorted->matrix);
}

static void copy_rows(const spry_entries *e, const spry_sparse *D) {
  for (int64_t i = 0; i <= e->rows; i++) D->offsets[i] = spry_row_part_at(e, i);
  for (int64_t k = 0; k < e->count; k++) D->columns[k] = spry_column_at(e, k);
  if (e->count > 0) memcpy(D->values, e->values, (size_t)(e->count * spry_type_size(e->type)));
}

static inline void prepend(const spry_sparse *D, int32_t i, int32_t j, spry_scalar value) {
  const int32_t slot = --D->offsets[i];
  D->columns[slot] = j;
  spry_store(D->type, D->values, slot, value);
}

/* A counting sort, from the back: each offset begins as its row's end. The arguments are copies, so
 * that the compiler can see that no store changes them. */
static void group_by_row(const spry_entries e, spry_scalar mirror, const spry_sparse D) {
  enum { NEAR = 16, FAR = 32 };
  const bool mirrors = !spry_is_zero(mirror);
  const int64_t size = spry_type_size(D.type);
  memset(D.offsets, 0, (size_t)(e.rows + 1) * sizeof *D.offsets);
  for (int64_t k = 0; k < e.count; k++) {
    D.offsets[spry_row_part_at(&e, k)]++;
    if (mirrors && spry_row_part_at(&e, k) != spry_column_at(&e, k))
      D.offsets[spry_column_at(&e, k)]++;
  }
  for (int64_t i = 0; i < e.rows; i++) D.offsets[i + 1] += D.offsets[i];
  for (int64_t k = e.count - 1; k >= 0; k--) {
    if (k >= FAR) { /* a shuffled entry misses the cache for its offset, and then for its slot */
      __builtin_prefetch(D.offsets + spry_row_part_at(&e, k - FAR));
      const int32_t slot = D.offsets[spry_row_part_at(&e, k - NEAR)] - 1;
      __builtin_prefetch(D.columns + slot);
      __builtin_prefetch((char *)D.values + slot * size);
    }
    const int32_t i = spry_row_part_at(&e, k), j = spry_column_at(&e, k);
    const spry_scalar value = e.values ? spry_load(D.type, e.values, k) : spry_real(1);
    prepend(&D, i, j, value);
    if (mirrors && i != j)
      prepend(&D, j, i, spry_complex(mirror.re * value.re, mirror.im * value.im));
  }
}

spry_status spry_unsorted_scatter(spry_context *ctx, const spry_entries *e, spry_scalar mirror,
                                  spry_unsorted_csr *unsorted) {
  int64_t count = e->count;
  if (!spry_is_zero(mirror))
    for (int64_t k = 0; k < e->count; k++) count += spry_row_part_at(e, k) != spry_column_at(e, k);
  unsorted->base = e->base;
  SPRY_TRY(spry_unsorted_create(ctx, e->type, e->rows, e->cols, count, unsorted));
  if (e->compressed)
    copy_rows(e, &unsorted->arrays);
  else
    group_by_row(*e, mirror, unsorted->arrays);
  return SPRY_OK;
}

spry_status spry_unsorted_finish(spry_unsorted_csr *unsorted, spry_format format, spry_mat **A) {
  SPRY_TRY(spry_mat_reformat(unsorted->matrix, format));
  *A = spry_mat_take(&unsorted->matrix);
  return SPRY_OK;
}
