/* The levels' matrices in their two forms. The finest is the user's where it can be, and else a
 * copy. */
#include "backend/kernels/setup/strength.h"
#include "distributed/matrix.h"
#include "matrix/format.h"
#include "precond/amg/hierarchy.h"

spry_mat *spry_entries_behind(spry_mat *A) {
  return spry_local_rows_of(A) ? spry_local_rows_of(A) : spry_diagonal_block(A);
}

/* The coupling's columns are in the order of its halo's box. */
static spry_status halo_of_off_diagonal(const spry_halo *halo, spry_halo **made) {
  SPRY_ARENA(scratch, halo->exchanger.arena.ctx);
  int64_t *indices;
  SPRY_TAKE(&scratch, spry_ghosts_of(halo), indices);
  for (int64_t k = 0; k < spry_ghosts_of(halo); k++)
    indices[k] = halo->indices[halo->exchanger.exchange.order[k]];
  return spry_halo_make(halo->partition, spry_ghosts_of(halo), indices, "column", 0, made);
}

static spry_status find_halo(spry_mat *A, spry_halo **halo) {
  if (A->parts) return halo_of_off_diagonal(A->parts->halo, halo);
  if (spry_local_rows_of(A) && (A->comm || spry_ghosts_of(spry_local_halo_of(A)) > 0))
    *halo = spry_halo_keep(spry_local_halo_of(A));
  return SPRY_OK;
}

/* Counts or fills, for the own block and then any coupling. */
static spry_status splice(const spry_workspace *w, spry_mat *own, spry_parts *parts,
                          spry_splice_row_args p) {
  SPRY_TRY(spry_mat_arrays(own, w->side, &p.A));
  SPRY_TRY(SPRY_RUN_ON(w, splice_row, p.A.rows, &p));
  if (!parts) return SPRY_OK;
  p.first_column = p.A.rows;
  SPRY_TRY(spry_mat_arrays(parts->off_diagonal, w->side, &p.A));
  SPRY_TRY(spry_array_of(parts->boundary, w->side, SPRY_READ, &p.targets));
  return SPRY_RUN_ON(w, splice_row, p.A.rows, &p);
}

static spry_status copy_rows(const spry_hierarchy *h, spry_mat *entries, spry_rows *rows) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_MAT *transposed = NULL;
  spry_parts *parts = h->M->A->parts;
  spry_splice_row_args p = {0};
  if (spry_is_by_columns(entries)) {
    SPRY_TRY(spry_mat_as_csr(SPRY_OP_N, entries, w.side, &transposed));
    entries = transposed;
  }
  if (!rows->local) {
    const int64_t n = entries->shape.rows;
    spry_array counts;
    SPRY_TRY(spry_scratch(&w, SPRY_I32, n + 1, &counts));
    SPRY_TRY(spry_clear(&w, counts));
    SPRY_TRY(splice(&w, entries, parts, (spry_splice_row_args){.counts = counts}));
    SPRY_TRY(spry_csr_of_counts(&w, h->type, counts, n + spry_ghosts_of(rows->halo), &p.C,
                                &rows->local));
  }
  SPRY_TRY(spry_mat_access(rows->local, w.side, SPRY_OVERWRITE, &p.C));
  return splice(&w, entries, parts, p);
}

spry_status spry_take_finest(spry_hierarchy *h) {
  spry_mat *A = h->M->A, *entries = spry_entries_behind(A);
  spry_rows *rows = &h->levels[0].rows;
  if (!rows->local) SPRY_TRY(find_halo(A, &rows->halo));
  if (A->parts || spry_mat_format(entries) != SPRY_CSR || entries->shape.type != h->type)
    return copy_rows(h, entries, rows);
  if (!rows->local) rows->local = spry_mat_keep(entries);
  return SPRY_OK;
}

spry_status spry_open_level(const spry_hierarchy *h, spry_amg_level *l) {
  spry_mat *A = h->M->A;
  if (l == h->levels && A->shape.type == h->type) {
    l->A = spry_mat_keep(l->rows.halo ? A : spry_entries_behind(A));
    return SPRY_OK;
  }
  SPRY_TRY(spry_amg_place(h, l->rows.local));
  if (l->rows.halo) SPRY_TRY(spry_mat_from_local(l->rows.local, l->rows.halo, &l->A));
  if (l->rows.halo && l->rows.halo->exchanger.exchange.neighbour_count > 0) return SPRY_OK;
  spry_mat_destroy(l->A);
  l->A = spry_mat_keep(l->rows.local);
  return SPRY_OK;
}
