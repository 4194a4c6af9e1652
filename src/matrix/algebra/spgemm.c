#include "matrix/algebra/spgemm.h"
#include "backend/kernels/setup/algebra.h"
#include "matrix/algebra/rows.h"

spry_status spry_has_blocks(const spry_workspace *w, spry_mat *A, int32_t height, int32_t width,
                            bool *has_blocks) {
  SPRY_WORKSPACE(own, w->ctx, w->side);
  spry_find_broken_block_args p = {.height = height, .width = width};
  spry_scalar found;
  SPRY_TRY(spry_mat_access_pattern(A, w->side, SPRY_READ, &p.A));
  SPRY_TRY(spry_scratch_mark(&own, &p.found));
  SPRY_TRY(SPRY_RUN_ON(w, find_broken_block, p.A.rows, &p));
  SPRY_TRY(spry_peek(w, p.found, 0, &found));
  *has_blocks = found.re == 0;
  return SPRY_OK;
}

static spry_status run_phase(const spry_workspace *w, spry_spgemm_phase phase, spry_spgemm_args p) {
  p.phase = phase;
  return p.A.rows > 0 ? w->device->backend->kernels.spgemm(w->device, &p) : SPRY_OK;
}

static spry_status symbolic(const spry_workspace *w, spry_spgemm_args p, int64_t most,
                            spry_mat **C) {
  SPRY_WORKSPACE(own, w->ctx, w->side);
  int64_t least;
  SPRY_TRY(spry_scratch(&own, SPRY_I32, p.A.rows + INT64_C(1), &p.counts));
  /* A product that is plainly too large is refused before the long work of counting it. */
  SPRY_TRY(SPRY_RUN(w, bound_spgemm, p.A.rows, .A = p.A, .B = p.B, .counts = p.counts));
  SPRY_TRY(spry_scan(w, p.counts, &least));
  SPRY_TRY(spry_check_room(least, most, "or more entries"));
  SPRY_TRY(run_phase(w, SPRY_COUNT_COLUMNS, p));
  SPRY_TRY(spry_pattern_of_counts(w, p.A.type, p.counts, p.B.cols, most, &p.C, C));
  p.counts = (spry_array){0};
  return run_phase(w, SPRY_LIST_COLUMNS, p);
}

spry_status spry_product_pattern(const spry_workspace *w, spry_mat *A, spry_mat *B, spry_mat **C) {
  spry_spgemm_args p = {.blocks = SPRY_NO_BLOCKS};
  SPRY_TRY(spry_mat_arrays(A, w->side, &p.A));
  SPRY_TRY(spry_mat_arrays(B, w->side, &p.B));
  return symbolic(w, p, INT32_MAX, C);
}

/* By blocks, a row's work is its length in C times those in A and B. */
spry_status spry_multiply_matrices(const spry_workspace *w, spry_mat *A, spry_mat *B,
                                   spry_block_shape blocks, int64_t most, spry_mat **C) {
  enum { MOST_BLOCKS_IN_ROW = 4096 };
  int32_t in_A = 0, in_B = 0;
  if (blocks.width > 1) SPRY_TRY(spry_longest_row_on(A, w->side, &in_A));
  if (blocks.width > 1) SPRY_TRY(spry_longest_row_on(B, w->side, &in_B));
  const bool has_long_row =
      in_A / blocks.inner > MOST_BLOCKS_IN_ROW || in_B / blocks.width > MOST_BLOCKS_IN_ROW;
  spry_spgemm_args p = {.blocks = has_long_row ? SPRY_NO_BLOCKS : blocks};
  SPRY_TRY(spry_mat_arrays(A, w->side, &p.A));
  SPRY_TRY(spry_mat_arrays(B, w->side, &p.B));
  if (!*C) SPRY_TRY(symbolic(w, p, most, C));
  SPRY_TRY(spry_mat_access(*C, w->side, SPRY_OVERWRITE, &p.C));
  return run_phase(w, SPRY_NUMERIC, p);
}

static spry_status run_triple_product(const spry_workspace *w, const spry_triple_product_args *p) {
  return p->R.rows > 0 ? w->device->backend->kernels.triple_product(w->device, p) : SPRY_OK;
}

static spry_status multiply_three(const spry_workspace *w, spry_mat *R, spry_mat *A, spry_mat *P,
                                  bool may_keep, int64_t most, spry_mat **C) {
  SPRY_WORKSPACE(own, w->ctx, w->side);
  spry_triple_product_args p = {.kept = may_keep ? &own.scratch[own.used++] : NULL};
  SPRY_TRY(spry_mat_arrays(R, w->side, &p.R));
  SPRY_TRY(spry_mat_arrays(A, w->side, &p.A));
  SPRY_TRY(spry_mat_arrays(P, w->side, &p.P));
  if (!*C) {
    SPRY_TRY(spry_scratch(&own, SPRY_I32, p.R.rows + INT64_C(1), &p.counts));
    SPRY_TRY(run_triple_product(w, &p));
    SPRY_TRY(spry_pattern_of_counts(w, p.A.type, p.counts, p.P.cols, most, &p.C, C));
    p.counts = (spry_array){0};
  }
  SPRY_TRY(spry_mat_access(*C, w->side, SPRY_OVERWRITE, &p.C));
  return run_triple_product(w, &p);
}

spry_status spry_triple_product(const spry_workspace *w, spry_mat *R, spry_mat *A, spry_mat *P,
                                int64_t most, spry_mat **C) {
  const bool is_new = !*C;
  const spry_status status = multiply_three(w, R, A, P, is_new, most, C);
  if (status != SPRY_ERR_MEMORY || !is_new) return status;
  spry_mat_destroy(spry_mat_take(C));
  return multiply_three(w, R, A, P, false, most, C);
}
