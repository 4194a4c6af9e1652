/* New values for some of the entries that a matrix has, named by their rows and columns. */
#include "backend/kernels/update.h"
#include "backend/kernels/setup/update.h"
#include "context/profile.h"
#include "matrix/assembly/unsorted.h"
#include "matrix/format.h"
#include "matrix/workspace.h"

typedef struct {
  spry_array indices[2]; /* of the arrays' rows and columns, so swapped in CSC */
  spry_array values;
  int base;
  bool adds;
} updates;

static spry_status check(const spry_mat *A, spry_type index_type, int base, spry_repeats repeats,
                         int64_t *skipped) {
  if (skipped) *skipped = 0;
  SPRY_TRY(spry_mat_check(A, "A"));
  SPRY_TRY(spry_check_index_form(index_type, base));
  SPRY_REQUIRE(repeats == SPRY_REPEATS_ADD || repeats == SPRY_REPEATS_OVERWRITE,
               "an update needs SPRY_REPEATS_ADD or SPRY_REPEATS_OVERWRITE");
  return SPRY_OK;
}

static int32_t slot_of(const spry_sparse *S, const updates *n, int64_t k) {
  return spry_slot_named(S, n->indices[0].type, n->base, n->indices[0].data, n->indices[1].data, k);
}

static spry_status refuse(const spry_workspace *w, const spry_mat *A, const updates *n, int64_t k) {
  spry_scalar i, j;
  SPRY_TRY(spry_peek(w, n->indices[spry_is_by_columns(A)], k, &i));
  SPRY_TRY(spry_peek(w, n->indices[!spry_is_by_columns(A)], k, &j));
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "A has no entry (%.0f, %.0f), counting from %d", i.re, j.re,
                   n->base);
}

static spry_status update_on_host(spry_mat *A, const updates *n, int64_t *skipped) {
  spry_sparse S;
  if (!skipped) {
    SPRY_WORKSPACE(w, spry_mat_context(A), SPRY_ON_HOST);
    SPRY_TRY(spry_mat_arrays(A, SPRY_ON_HOST, &S));
    for (int64_t k = 0; k < n->values.count; k++)
      if (slot_of(&S, n, k) < 0) return refuse(&w, A, n, k);
  }
  SPRY_TRY(spry_mat_access(A, SPRY_ON_HOST, SPRY_UPDATE, &S));
  for (int64_t k = 0; k < n->values.count; k++) {
    const int32_t slot = slot_of(&S, n, k);
    if (slot >= 0)
      spry_update_slot(&S, slot, n->adds, spry_load(S.type, n->values.data, k));
    else if (skipped)
      ++*skipped;
  }
  return SPRY_OK;
}

static spry_status update_on_device(spry_mat *A, const updates *n, int64_t *skipped) {
  SPRY_WORKSPACE(w, spry_mat_context(A), SPRY_ON_DEVICE);
  /* An odd number, since the slots of a padded row lie a multiple of 32 apart. */
  const int32_t count = (int32_t)n->values.count, buckets = count / 2 | 1;
  spry_array slots, keys, offsets, order;
  spry_sparse S;
  spry_scalar found, first_missing;
  SPRY_TRY(spry_allow_set_up(w.device));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, count, &slots));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, count, &keys));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, buckets + 2, &offsets));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, count, &order));
  SPRY_TRY(spry_mat_arrays(A, w.side, &S));
  SPRY_TRY(SPRY_RUN(&w, locate_pair, count, .A = S, .rows = n->indices[0], .columns = n->indices[1],
                    .slots = slots, .buckets = keys, .base = n->base, .bucket_count = buckets));
  SPRY_TRY(SPRY_JOB(w.device, sort, keys.data, count, buckets + 1, offsets.data, order.data));
  SPRY_TRY(spry_peek(&w, offsets, buckets, &found));
  if (skipped) *skipped = count - (int64_t)found.re;
  if (!skipped && found.re < count) {
    SPRY_TRY(spry_peek(&w, order, (int64_t)found.re, &first_missing));
    return refuse(&w, A, n, (int64_t)first_missing.re);
  }
  SPRY_TRY(spry_mat_access(A, w.side, SPRY_UPDATE, &S));
  return SPRY_RUN(&w, update_bucket, buckets, .C = S, .values = n->values, .slots = slots,
                  .offsets = offsets, .order = order, .adds = n->adds);
}

spry_status spry_mat_update(spry_mat *A, int64_t count, spry_type index_type, int base,
                            const void *row_indices, const void *col_indices, const void *values,
                            spry_repeats repeats, int64_t *skipped) {
  SPRY_TRY(check(A, index_type, base, repeats, skipped));
  SPRY_TRY(spry_check_count(count, "entries"));
  if (count == 0) return SPRY_OK;
  SPRY_NOT_NULL(row_indices);
  SPRY_NOT_NULL(col_indices);
  SPRY_NOT_NULL(values);
  updates n = {.values = {(void *)values, count, A->shape.type},
               .base = base,
               .adds = repeats == SPRY_REPEATS_ADD};
  n.indices[spry_is_by_columns(A)] = (spry_array){(void *)row_indices, count, index_type};
  n.indices[!spry_is_by_columns(A)] = (spry_array){(void *)col_indices, count, index_type};
  return SPRY_PASS(update_on_host(A, &n, skipped));
}

spry_status spry_mat_update_from(spry_mat *A, int base, spry_vec *row_indices,
                                 spry_vec *col_indices, spry_vec *values, spry_repeats repeats,
                                 int64_t *skipped) {
  SPRY_NOT_NULL(row_indices);
  const spry_type index_type = row_indices->type;
  const int64_t count = row_indices->size;
  SPRY_TRY(check(A, index_type, base, repeats, skipped));
  spry_context *ctx = spry_mat_context(A);
  SPRY_TRY(spry_vec_check(row_indices, "row_indices", ctx, index_type, count));
  SPRY_TRY(spry_vec_check(col_indices, "col_indices", ctx, index_type, count));
  SPRY_TRY(spry_vec_check(values, "values", ctx, A->shape.type, count));
  if (count == 0) return SPRY_OK;
  SPRY_OPERATION(ctx, "mat_update", 2 * (spry_vec_bytes(row_indices) + spry_vec_bytes(values)));
  const spry_side side =
      spry_common_side(spry_common_side(spry_mat_side(A), spry_vec_side(values)),
                       spry_common_side(spry_vec_side(row_indices), spry_vec_side(col_indices)));
  updates n = {.base = base, .adds = repeats == SPRY_REPEATS_ADD};
  SPRY_TRY(spry_array_of(row_indices, side, SPRY_READ, &n.indices[spry_is_by_columns(A)]));
  SPRY_TRY(spry_array_of(col_indices, side, SPRY_READ, &n.indices[!spry_is_by_columns(A)]));
  SPRY_TRY(spry_array_of(values, side, SPRY_READ, &n.values));
  spry_count_call(ctx, side);
  return SPRY_PASS((side == SPRY_ON_HOST ? update_on_host : update_on_device)(A, &n, skipped));
}
