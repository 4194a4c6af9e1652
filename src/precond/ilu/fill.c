/* The pattern of ILU(k). The matrix's entries have level 0, and eliminating an entry of level a
 * with one of level b makes one of level a + b + 1. So level 1 is the product of the matrix's
 * strict triangles, which is formed where it lives. Higher levels are found row by row on the host.
 */
#include "matrix/algebra/spgemm.h"
#include "matrix/sources.h"
#include "precond/ilu/factors.h"
#include "precond/ilu/rows.h"

static spry_status first_level(const spry_workspace *w, spry_mat *A, spry_mat **fill) {
  SPRY_LOCAL_MAT *L = NULL;
  SPRY_LOCAL_MAT *U = NULL;
  spry_selection below = spry_all_of(A, (spry_transposition){0}), above = below;
  below.window.highest = -1, above.window.lowest = 1;
  SPRY_TRY(spry_mat_select(A, w->side, &below, &L));
  SPRY_TRY(spry_mat_select(A, w->side, &above, &U));
  return spry_product_pattern(w, L, U, fill);
}

static void reach(spry_rows *r, int32_t j, int32_t level) {
  int32_t *levels = r->row;
  if (spry_rows_queue(r, j) || level < levels[j]) levels[j] = level;
}

static spry_status fill_row(const spry_pattern *A, int32_t i, int64_t most, spry_rows *r) {
  for (int32_t slot = A->offsets[i]; slot < A->offsets[i + 1]; slot++)
    reach(r, A->columns[slot], 0);
  for (int32_t k; (k = spry_rows_visit(r)) >= 0;) {
    const int32_t *own = (const int32_t *)r->row + k;
    SPRY_TRY(spry_rows_keep(r, i, k, own));
    if (k >= i || *own >= most) continue;
    for (int32_t slot = r->pivot_slots[k] + 1; slot < r->offsets[k + 1]; slot++) {
      const int64_t level = INT64_C(1) + *own + ((const int32_t *)r->items)[slot];
      if (level <= most) reach(r, r->columns[slot], (int32_t)level);
    }
  }
  return SPRY_OK;
}

static spry_status all_levels(spry_mat *A, int64_t levels, spry_mat **fill) {
  SPRY_LOCAL_ROWS r = {0};
  spry_pattern pattern;
  SPRY_TRY(spry_mat_pattern(A, SPRY_ON_HOST, &pattern));
  SPRY_TRY(spry_rows_start(spry_mat_context(A), A->shape.rows, sizeof(int32_t), &r));
  for (int32_t i = 0; i < r.rows; i++) SPRY_TRY(fill_row(&pattern, i, levels, &r));
  return spry_rows_to_matrix(&r, A, fill);
}

/* Adds the further entries with no source, and frees them. */
static spry_status take_in(const spry_workspace *w, spry_mat **further, spry_mat **sources) {
  SPRY_LOCAL_MAT *B = spry_mat_take(further);
  SPRY_LOCAL_MAT *A = spry_mat_take(sources);
  return spry_add_matrices(w, A, spry_real(0), B, sources);
}

spry_status spry_add_fill(spry_side side, int64_t levels, bool symmetric, spry_mat **copy) {
  SPRY_WORKSPACE(w, spry_mat_context(*copy), side);
  SPRY_LOCAL_MAT *sources = NULL;
  SPRY_LOCAL_MAT *further = NULL;
  SPRY_TRY(spry_sources_of(&w, *copy, &sources));
  SPRY_TRY(spry_zero_diagonal(&w, SPRY_I32, sources->shape.rows, &further));
  SPRY_TRY(take_in(&w, &further, &sources));
  if (symmetric) {
    SPRY_TRY(spry_mat_as_csr(SPRY_OP_T, sources, side, &further));
    SPRY_TRY(take_in(&w, &further, &sources));
  }
  if (levels > 0) {
    SPRY_TRY(levels == 1 ? first_level(&w, sources, &further)
                         : all_levels(sources, levels, &further));
    SPRY_TRY(take_in(&w, &further, &sources));
  }
  SPRY_LOCAL_MAT *unfilled = spry_mat_take(copy);
  return spry_mat_of_sources(&w, sources, unfilled->value_map.sources, unfilled, copy);
}
