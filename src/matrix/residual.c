/* The residual b - A x, by an SpMV or in extended precision, and the size of its terms. */
#include "backend/kernels/setup/residual.h"
#include "context/profile.h"
#include "distributed/matrix.h"
#include "matrix/workspace.h"

spry_status spry_residual(spry_mat *A, spry_vec *b, spry_vec *x, spry_vec *r) {
  SPRY_TRY(spry_vec_copy(b, r));
  return spry_mat_multiply(SPRY_OP_N, spry_real(-1), A, x, spry_real(1), r);
}

/* Fetches the ghosts of x, and adds the off-diagonal block to the kernel's arguments. */
static spry_status add_off_diagonal(const spry_parts *parts, spry_side side, spry_vec *x,
                                    spry_residual_args *p, spry_mat **copy) {
  spry_exchanger *c = &parts->halo->exchanger;
  if (c->exchange.neighbour_count == 0) return SPRY_OK;
  const spry_operand column = spry_column_operand(x);
  SPRY_TRY(spry_exchanger_fit(c, side, x->type, 1));
  SPRY_TRY(spry_halo_fetch(parts->halo, &column, NULL, NULL));
  SPRY_TRY(spry_mat_by_rows(SPRY_OP_N, parts->off_diagonal, side, &p->B, copy));
  SPRY_TRY(spry_array_of(c->buffers[SPRY_OURS].vector, side, SPRY_READ, &p->ghosts));
  return spry_array_of(parts->boundary, side, SPRY_READ, &p->rows_of_b);
}

static spry_status run_on_rows(spry_setup_id id, spry_mat *A, spry_vec *b, spry_vec *x,
                               spry_vec *r) {
  if (spry_local_rows_of(A)) SPRY_TRY(spry_with_ghosts(A, x, &x));
  A = spry_rows_behind(A);
  SPRY_WORKSPACE(w, spry_mat_context(A), spry_common_side(spry_mat_side(A), spry_vec_side(x)));
  SPRY_OPERATION(w.ctx, "residual", 0);
  SPRY_LOCAL_MAT *own_copy = NULL;
  SPRY_LOCAL_MAT *off_diagonal_copy = NULL;
  spry_residual_args p = {.alpha = spry_real(-1)};
  if (A->parts) SPRY_TRY(add_off_diagonal(A->parts, w.side, x, &p, &off_diagonal_copy));
  SPRY_TRY(spry_mat_by_rows(SPRY_OP_N, spry_diagonal_block(A), w.side, &p.A, &own_copy));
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
