/* The pattern of ILU(k), found on the host. The matrix's entries have level 0, and eliminating an
 * entry of level a with one of level b makes one of level a + b + 1. */
#include "precond/ilu/factors.h"
#include "precond/ilu/rows.h"

static void reach(spry_rows *r, int32_t j, int32_t level) {
  int32_t *levels = r->row;
  if (spry_rows_queue(r, j) || level < levels[j]) levels[j] = level;
}

static spry_status fill_row(const spry_pattern *A, int32_t i, int64_t most, spry_rows *r) {
  reach(r, i, 0);
  for (int32_t slot = A->offsets[i]; slot < A->offsets[i + 1]; slot++)
    reach(r, A->columns[slot], 0);
  while (r->queued > 0) {
    const int32_t k = spry_rows_visit(r), own = ((const int32_t *)r->row)[k];
    SPRY_TRY(spry_rows_keep(r, i, k));
    if (k >= i || own >= most) continue;
    for (int32_t slot = r->pivot_slots[k] + 1; slot < r->offsets[k + 1]; slot++) {
      const int64_t level = INT64_C(1) + own + ((const int32_t *)r->items)[slot];
      if (level <= most) reach(r, r->columns[slot], (int32_t)level);
    }
  }
  return SPRY_OK;
}

static spry_status find_fill(spry_mat *A, int64_t levels, bool symmetric, spry_rows *r) {
  SPRY_LOCAL_MAT *mirrored = NULL;
  spry_pattern pattern;
  if (symmetric) SPRY_TRY(spry_mat_add(SPRY_OP_N, A, 0, SPRY_OP_T, A, &mirrored));
  SPRY_TRY(spry_mat_pattern(symmetric ? mirrored : A, SPRY_ON_HOST, &pattern));
  SPRY_TRY(spry_rows_start(spry_mat_context(A), A->shape.rows, sizeof(int32_t), r));
  for (int32_t i = 0; i < r->rows; i++) SPRY_TRY(fill_row(&pattern, i, levels, r));
  return SPRY_OK;
}

/* Extends A's value map to the larger matrix. Fill has no source, and so is zero. */
static spry_status pass_value_map_on(spry_mat *A, const spry_rows *r, spry_mat *filled) {
  spry_pattern pattern;
  int32_t *old, *permutation;
  filled->value_map.sources = A->value_map.sources;
  filled->value_map.permutation.bytes = r->count * (int64_t)sizeof(int32_t);
  SPRY_TRY(spry_mat_pattern(A, SPRY_ON_HOST, &pattern));
  SPRY_TRY(spry_mirror_access(&A->value_map.permutation, SPRY_ON_HOST, SPRY_READ, (void **)&old));
  SPRY_TRY(spry_mirror_access(&filled->value_map.permutation, SPRY_ON_HOST, SPRY_OVERWRITE,
                              (void **)&permutation));
  for (int32_t i = 0, next = 0; i < r->rows; i++)
    for (int32_t slot = r->offsets[i]; slot < r->offsets[i + 1]; slot++) {
      const bool is_old =
          next < pattern.offsets[i + 1] && pattern.columns[next] == r->columns[slot];
      permutation[slot] = is_old ? old[next++] : 0;
    }
  return SPRY_OK;
}

spry_status spry_add_fill(int64_t levels, bool symmetric, spry_mat **copy) {
  SPRY_LOCAL_ROWS r = {0};
  SPRY_LOCAL_MAT *filled = NULL;
  SPRY_TRY(find_fill(*copy, levels, symmetric, &r));
  SPRY_TRY(spry_rows_to_matrix(&r, *copy, &filled));
  SPRY_TRY(pass_value_map_on(*copy, &r, filled));
  spry_mat_destroy(*copy);
  *copy = spry_mat_take(&filled);
  return SPRY_OK;
}
