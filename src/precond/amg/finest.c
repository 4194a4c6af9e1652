/* The finest level's rows, which are the user's matrix where they can be, and else a copy. */
#include "backend/kernels/setup/strength.h"
#include "distributed/matrix.h"
#include "matrix/format.h"
#include "precond/amg/hierarchy.h"

/* The off-diagonal block's columns are in the order of its halo's receive buffer. */
static spry_status halo_of_off_diagonal(const spry_halo *halo, spry_halo **made) {
  SPRY_ARENA(scratch, halo->exchanger.arena.ctx);
  int64_t *indices;
  SPRY_TAKE(&scratch, spry_ghosts_of(halo), indices);
  for (int64_t k = 0; k < spry_ghosts_of(halo); k++)
    indices[k] = halo->indices[halo->exchanger.exchange.order[k]];
  return spry_halo_make(halo->partition, spry_ghosts_of(halo), indices, "column", 0, made);
}

/* Counts or fills, for the diagonal block and then any off-diagonal block. */
static spry_status splice(const spry_workspace *w, spry_blocks blocks, spry_splice_row_args p) {
  SPRY_TRY(spry_mat_arrays(blocks.diagonal, w->side, &p.A));
  SPRY_TRY(SPRY_RUN_ON(w, splice_row, p.A.rows, &p));
  if (!blocks.off_diagonal) return SPRY_OK;
  p.first_column = p.A.rows;
  SPRY_TRY(spry_mat_arrays(blocks.off_diagonal, w->side, &p.A));
  SPRY_TRY(spry_array_of(blocks.boundary, w->side, SPRY_READ, &p.targets));
  return SPRY_RUN_ON(w, splice_row, p.A.rows, &p);
}

static spry_status copy_rows(const spry_hierarchy *h, const spry_mat *A, spry_rows *rows) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_MAT *transposed = NULL;
  spry_blocks blocks = spry_blocks_of(A);
  spry_splice_row_args p = {0};
  if (spry_is_by_columns(blocks.diagonal)) {
    SPRY_TRY(spry_mat_as_csr(SPRY_OP_N, blocks.diagonal, w.side, &transposed));
    blocks.diagonal = transposed;
  }
  if (!rows->local) {
    const int64_t n = blocks.diagonal->shape.rows;
    spry_array counts;
    SPRY_TRY(spry_scratch(&w, SPRY_I32, n + 1, &counts));
    SPRY_TRY(spry_clear(&w, counts));
    SPRY_TRY(splice(&w, blocks, (spry_splice_row_args){.counts = counts}));
    SPRY_TRY(spry_csr_of_counts(&w, h->type, counts, n + spry_ghosts_of(rows->halo), &p.C,
                                &rows->local));
  }
  SPRY_TRY(spry_mat_access(rows->local, w.side, SPRY_OVERWRITE, &p.C));
  return splice(&w, blocks, p);
}

spry_status spry_take_rows(const spry_hierarchy *h, spry_mat *A, spry_rows *rows) {
  if (!rows->local && spry_is_distributed(A))
    SPRY_TRY(halo_of_off_diagonal(spry_mat_halo(A), &rows->halo));
  if (!spry_is_stored(A) || A->format != SPRY_CSR) return copy_rows(h, A, rows);
  if (!rows->local) rows->local = spry_mat_keep(A);
  return SPRY_OK;
}
