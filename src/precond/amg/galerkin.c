/* The next level's matrix, R A P. With the weights W, the strong entries S and the tentative
 * prolongation T, P is (I - w W S) T and R is T^H (I - w S W). Only a Hermitian matrix gets that R:
 * on convection it makes the coarse levels unstable, and T^H does not. */
#include "backend/kernels/setup/prolongation.h"
#include "matrix/algebra/spgemm.h"
#include "precond/amg/hierarchy.h"

/* A row block with fewer aggregates would not fill a GPU. */
enum { LEAST_BLOCK_NODES = 1 << 14 };

static void drop_products(spry_galerkin *g) {
  spry_drop_rows(&g->P);
  spry_drop_rows(&g->product);
  spry_drop_fetched(&g->all_T);
  spry_drop_fetched(&g->all_A);
  spry_drop_fetched(&g->all_P);
  for (int s = 0; s < SPRY_MAX_ROW_BLOCKS; s++) {
    spry_mat_destroy(spry_mat_take(&g->R[s]));
    spry_mat_destroy(spry_mat_take(&g->RA[s]));
  }
}

void spry_drop_galerkin(spry_galerkin *g) {
  drop_products(g);
  spry_mat_destroy(g->strong);
  spry_vec_destroy(g->mode);
  *g = (spry_galerkin){0};
}

static spry_mat *smoothing_entries(const spry_amg_level *l) {
  return l->galerkin.strong ? l->galerkin.strong : l->rows.local;
}

static int32_t row_block_start(const spry_galerkin *g, int32_t rows, int s) {
  return (int32_t)((int64_t)rows / g->modes * s / g->row_blocks * g->modes);
}

/* Some rows of a matrix, with all of its columns and values. */
static spry_sparse row_block_of(const spry_galerkin *g, spry_sparse A, int s) {
  A.nnz /= g->row_blocks;
  A.offsets += row_block_start(g, A.rows, s);
  A.rows = row_block_start(g, A.rows, s + 1) - row_block_start(g, A.rows, s);
  return A;
}

/* The symbolic phase of C = A B. A becomes C's pattern, whose entries are deducted from `room`. */
static spry_status symbolic_within(const spry_workspace *w, spry_sparse *A, int supernode,
                                   spry_mat *B, int64_t *room, spry_mat **C) {
  spry_sparse right;
  SPRY_TRY(spry_mat_access_pattern(B, w->side, SPRY_READ, &right));
  SPRY_TRY(spry_spgemm_symbolic(w, A, supernode, &right, *room, C));
  *room -= (*C)->shape.nnz;
  return spry_mat_access_pattern(*C, w->side, SPRY_READ, A);
}

static spry_status symbolic_prolongation(const spry_workspace *w, spry_amg_level *l, spry_rows T,
                                         int64_t most) {
  spry_galerkin *g = &l->galerkin;
  if (!g->smooths_P) {
    g->P = spry_keep_rows(T);
    return SPRY_OK;
  }
  spry_sparse S;
  SPRY_TRY(spry_fetch_pattern(w, T, l->rows.halo, NULL, &g->all_T));
  SPRY_TRY(spry_fetch_values(w, T.local, &g->all_T));
  SPRY_TRY(spry_mat_access_pattern(smoothing_entries(l), w->side, SPRY_READ, &S));
  g->P.halo = spry_halo_keep(g->all_T.rows.halo);
  return symbolic_within(w, &S, 1, g->all_T.rows.local, &most, &g->P.local);
}

static spry_status symbolic_row_blocks(spry_workspace *w, spry_amg_level *l, int64_t most) {
  spry_galerkin *g = &l->galerkin;
  spry_sparse restriction, P, C, RA[SPRY_MAX_ROW_BLOCKS];
  spry_array counts;
  int64_t room[] = {most, most};
  SPRY_TRY(spry_mat_access_pattern(l->restriction, w->side, SPRY_READ, &restriction));
  SPRY_TRY(spry_mat_access_pattern(g->all_P.rows.local, w->side, SPRY_READ, &P));
  SPRY_TRY(spry_scratch(w, SPRY_I32, restriction.rows + INT64_C(1), &counts));
  const int row_blocks = g->row_blocks = (int)fmax(
      1, fmin(SPRY_MAX_ROW_BLOCKS, (double)restriction.rows / g->modes / LEAST_BLOCK_NODES));
  for (int s = 0; s < row_blocks; s++) {
    RA[s] = row_block_of(g, restriction, s);
    if (g->smooths_R)
      SPRY_TRY(symbolic_within(w, &RA[s], g->modes, smoothing_entries(l), &room[0], &g->R[s]));
    SPRY_TRY(symbolic_within(w, &RA[s], g->modes, g->all_A.rows.local, &room[1], &g->RA[s]));
    int32_t *own_counts = (int32_t *)counts.data + row_block_start(g, restriction.rows, s);
    SPRY_TRY(SPRY_SPGEMM(w, SPRY_COUNT_COLUMNS, .A = RA[s], .B = P, .supernode = g->modes,
                         .counts = spry_i32_array(own_counts, RA[s].rows)));
  }
  g->product.halo = spry_halo_keep(g->all_P.rows.halo);
  SPRY_TRY(spry_pattern_of_counts(w, P.type, counts, P.cols, most, &C, &g->product.local));
  for (int s = 0; s < row_blocks; s++)
    SPRY_TRY(SPRY_SPGEMM(w, SPRY_LIST_COLUMNS, .A = RA[s], .B = P, .supernode = g->modes,
                         .C = row_block_of(g, C, s)));
  return SPRY_OK;
}

static spry_status symbolic(const spry_hierarchy *h, spry_amg_level *l, spry_rows T, bool smooths,
                            int64_t most) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_galerkin *g = &l->galerkin;
  g->smooths_P = smooths;
  g->smooths_R = smooths && h->is_hermitian;
  SPRY_TRY(symbolic_prolongation(&w, l, T, most));
  SPRY_TRY(spry_fetch_pattern(&w, l->rows, g->smooths_R ? l->rows.halo : NULL, NULL, &g->all_A));
  SPRY_TRY(spry_fetch_pattern(&w, g->P, g->all_A.rows.halo, NULL, &g->all_P));
  return symbolic_row_blocks(&w, l, most);
}

spry_status spry_galerkin_symbolic(const spry_hierarchy *h, spry_amg_level *l, spry_rows T,
                                   int64_t most) {
  const spry_status status =
      most > 0 ? SPRY_COLLECTIVELY(h->comm, symbolic(h, l, T, true, most)) : SPRY_ERR_LIMIT;
  if (status != SPRY_ERR_LIMIT) return status;
  drop_products(&l->galerkin);
  spry_mat_destroy(spry_mat_take(&l->galerkin.strong));
  return symbolic(h, l, T, false, INT32_MAX);
}

/* A becomes A B, in C. */
static spry_status multiply(const spry_workspace *w, spry_sparse *A, int supernode, spry_mat *B,
                            spry_mat *C) {
  const spry_sparse left = *A;
  spry_sparse right;
  SPRY_TRY(spry_mat_arrays(B, w->side, &right));
  return spry_spgemm_numeric(w, &left, supernode, &right, C, A);
}

/* Subtracts the weighted product from the tentative prolongation or restriction. */
static spry_status smooth(const spry_workspace *w, const spry_amg_level *l,
                          const spry_sparse *tentative, bool by_columns,
                          const spry_sparse *product) {
  spry_array weights;
  SPRY_TRY(spry_array_of(l->all_weights, w->side, SPRY_READ, &weights));
  return SPRY_RUN(w, smooth_row, product->rows, .B = *tentative, .C = *product, .weights = weights,
                  .by_columns = by_columns,
                  .alpha = spry_real(-4 / (3 * l->cycle.smoother.radius)));
}

static spry_status numeric_prolongation(const spry_workspace *w, spry_amg_level *l) {
  spry_galerkin *g = &l->galerkin;
  if (g->smooths_P) {
    spry_sparse P, T;
    SPRY_TRY(spry_mat_arrays(smoothing_entries(l), w->side, &P));
    SPRY_TRY(spry_mat_arrays(l->prolongation, w->side, &T));
    SPRY_TRY(multiply(w, &P, 1, g->all_T.rows.local, g->P.local));
    SPRY_TRY(smooth(w, l, &T, false, &P));
  }
  return spry_fetch_values(w, g->P.local, &g->all_P);
}

static spry_status numeric_row_block(const spry_workspace *w, spry_amg_level *l, int s,
                                     const spry_sparse *C) {
  spry_galerkin *g = &l->galerkin;
  spry_sparse restriction, P;
  SPRY_TRY(spry_mat_arrays(l->restriction, w->side, &restriction));
  SPRY_TRY(spry_mat_arrays(g->all_P.rows.local, w->side, &P));
  spry_sparse rows = restriction = row_block_of(g, restriction, s);
  if (g->smooths_R) {
    SPRY_TRY(multiply(w, &rows, g->modes, smoothing_entries(l), g->R[s]));
    SPRY_TRY(smooth(w, l, &restriction, true, &rows));
  }
  SPRY_TRY(multiply(w, &rows, g->modes, g->all_A.rows.local, g->RA[s]));
  SPRY_TRY(SPRY_SPGEMM(w, SPRY_NUMERIC, .A = rows, .B = P, .supernode = g->modes,
                       .C = row_block_of(g, *C, s)));
  if (g->smooths_R) spry_mat_shed_values(g->R[s]);
  spry_mat_shed_values(g->RA[s]);
  return SPRY_OK;
}

spry_status spry_galerkin_numeric(const spry_hierarchy *h, spry_amg_level *l) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_galerkin *g = &l->galerkin;
  spry_sparse C;
  SPRY_TRY(numeric_prolongation(&w, l));
  SPRY_TRY(spry_fetch_values(&w, l->rows.local, &g->all_A));
  SPRY_TRY(spry_mat_access(g->product.local, w.side, SPRY_OVERWRITE, &C));
  for (int s = 0; s < g->row_blocks; s++) SPRY_TRY(numeric_row_block(&w, l, s, &C));
  if (g->strong) spry_mat_shed_values(g->strong);
  if (g->smooths_P) spry_mat_shed_values(g->P.local);
  spry_shed_fetched(&g->all_A);
  spry_shed_fetched(&g->all_P);
  return SPRY_OK;
}
