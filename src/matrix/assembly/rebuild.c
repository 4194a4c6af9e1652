/* A matrix made anew from its own entries: with those that were inserted, or at another size. */
#include "matrix/assembly/unsorted.h"

#include <string.h>

static spry_entries entries_in(const spry_mat *A, const spry_inserted *list) {
  return (spry_entries){A->shape.type,
                        SPRY_I32,
                        0,
                        spry_mat_rows(A),
                        spry_mat_cols(A),
                        list->count,
                        false,
                        list->rows.data,
                        list->columns.data,
                        .values = list->values.data};
}

/* The matrix's own entries come first, so that inserted ones overwrite them. */
static spry_status join(spry_mat *A, const spry_entries *inserted, spry_inserted *all) {
  SPRY_LOCAL_MAT *csr = NULL;
  spry_sparse S;
  SPRY_TRY(spry_mat_csr_arrays(SPRY_OP_N, A, SPRY_ON_HOST, &csr, &S));
  SPRY_TRY(spry_inserted_resize(A, S.nnz + inserted->count, all));
  spry_append_entries(&(spry_entries){S.type, SPRY_I32, 0, S.rows, S.cols, S.nnz, true, S.offsets,
                                      S.columns, .values = S.values},
                      all);
  spry_append_entries(inserted, all);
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

static spry_status replace_by(spry_unsorted_csr *unsorted, spry_mat *A) {
  SPRY_LOCAL_MAT *B = NULL;
  SPRY_TRY(spry_unsorted_finish(unsorted, A->format, &B));
  if (A->values.host_only) SPRY_TRY(spry_mat_place(B, SPRY_HOST_ONLY));
  spry_mat_adopt(A, B);
  return SPRY_OK;
}

/* The caller frees `all`, even on failure. */
static spry_status rebuild(spry_mat *A, const spry_inserted *inserted, spry_repeats repeats,
                           spry_inserted *all) {
  SPRY_UNSORTED_CSR(unsorted);
  spry_entries entries = entries_in(A, inserted);
  if (spry_mat_nnz(A) > 0) {
    SPRY_TRY(join(A, &entries, all));
    entries = entries_in(A, all);
  }
  SPRY_TRY(spry_unsorted_scatter(spry_mat_context(A), &entries, &unsorted));
  spry_inserted_free(A, all); /* early, to lower the peak memory */
  unsorted.base = inserted->base;
  SPRY_TRY(spry_unsorted_merge(&unsorted, repeats));
  return replace_by(&unsorted, A);
}

static spry_status reshape(spry_mat *A, int64_t rows, int64_t cols, spry_inserted *own) {
  SPRY_UNSORTED_CSR(unsorted);
  if (spry_mat_nnz(A) > 0 && rows > 0 && cols > 0) SPRY_TRY(join(A, &(spry_entries){0}, own));
  keep_within(rows, cols, A->shape.type, own);
  spry_entries entries = entries_in(A, own);
  entries.rows = rows, entries.cols = cols;
  SPRY_TRY(spry_unsorted_scatter(spry_mat_context(A), &entries, &unsorted));
  return replace_by(&unsorted, A);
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
  spry_inserted_free(A, &own);
  SPRY_TRY(status);
  keep_within(rows, cols, A->shape.type, &A->pending);
  return SPRY_OK;
}

spry_status spry_mat_assemble(spry_mat *A, spry_repeats repeats) {
  SPRY_NOT_NULL(A);
  if (spry_is_distributed(A)) return SPRY_PASS(SPRY_COLLECTIVE(A, assemble, A, repeats));
  SPRY_TRY(spry_repeats_check(repeats));
  const spry_inserted inserted = A->pending;
  if (inserted.count > 0) {
    SPRY_TRY(spry_mat_check_replaceable(A));
    A->pending.count = 0; /* or A could not be read */
    spry_inserted all = {0};
    const spry_status status = rebuild(A, &inserted, repeats, &all);
    spry_inserted_free(A, &all);
    A->pending = inserted;
    SPRY_TRY(status);
  }
  spry_inserted_free(A, &A->pending);
  return SPRY_OK;
}
