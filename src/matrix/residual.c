/* The residual b - A x, by an SpMV or in extended precision, and the size of its terms. */
#include "backend/kernels/setup/residual.h"
#include "context/profile.h"
#include "matrix/workspace.h"

spry_status spry_residual(spry_mat *A, spry_vec *b, spry_vec *x, spry_vec *r) {
  SPRY_TRY(spry_vec_copy(b, r));
  return spry_mat_multiply(SPRY_OP_N, spry_real(-1), A, x, spry_real(1), r);
}

static spry_status run_on_rows(spry_setup_id id, spry_mat *A, spry_vec *b, spry_vec *x,
                               spry_vec *r) {
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_common_side(spry_mat_side(A), spry_vec_side(x)));
  SPRY_OPERATION(w.ctx, "residual", 0);
  SPRY_LOCAL_MAT *diagonal_copy = NULL;
  SPRY_LOCAL_MAT *off_diagonal_copy = NULL;
  const spry_blocks blocks = spry_blocks_of(A);
  spry_residual_args p = {.alpha = spry_real(-1)};
  if (spry_is_distributed(A)) {
    spry_vec *ghosts;
    SPRY_TRY(A->kind->collectives->fetch_ghosts(A, w.side, x, &ghosts));
    SPRY_TRY(spry_mat_by_rows(SPRY_OP_N, blocks.off_diagonal, w.side, &p.B, &off_diagonal_copy));
    SPRY_TRY(spry_array_of(ghosts, w.side, SPRY_READ, &p.ghosts));
    SPRY_TRY(spry_array_of(blocks.boundary, w.side, SPRY_READ, &p.rows_of_b));
  }
  SPRY_TRY(spry_mat_by_rows(SPRY_OP_N, blocks.diagonal, w.side, &p.A, &diagonal_copy));
  SPRY_TRY(spry_vec_copy(b, r));
  SPRY_TRY(spry_array_of(x, w.side, SPRY_READ, &p.x));
  SPRY_TRY(spry_array_of(r, w.side, SPRY_UPDATE, &p.results));
  spry_count_call(w.ctx, w.side);
  return spry_run_setup(&w, id, r->size, &p);
}

spry_status spry_exact_residual(spry_mat *A, spry_vec *b, spry_vec *x, spry_vec *r) {
  return run_on_rows(SPRY_SETUP_exact_residual, A, b, x, r);
}

spry_status spry_residual_terms(spry_mat *A, spry_vec *b, spry_vec *x, spry_vec *sizes) {
  return run_on_rows(SPRY_SETUP_sum_terms, A, b, x, sizes);
}
