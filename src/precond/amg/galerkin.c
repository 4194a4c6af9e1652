/* The next level's matrix, R A P. With the weights W, the strong entries S and the tentative
 * prolongation T, P is (I - w W S) T. Only a Hermitian matrix gets its adjoint for R: on convection
 * that makes the coarse levels unstable, and T^H does not. */
#include "backend/kernels/setup/prolongation.h"
#include "backend/kernels/setup/truncation.h"
#include "matrix/algebra/spgemm.h"
#include "precond/amg/hierarchy.h"

/* w times the radius of W A. Truncation makes P rougher, so where the aggregates are wide and most
 * rows are full, it takes more than the usual. */
static double damping(const spry_amg_level *l, const spry_sparse *P) {
  const bool are_wide = P->rows / 4 > l->restriction->shape.rows;
  return are_wide && P->nnz > 0.7 * SPRY_KEPT_IN_ROW * P->rows ? 1.6 : 4.0 / 3;
}

static void drop_products(spry_galerkin *g) {
  spry_drop_rows(&g->P);
  spry_drop_rows(&g->product);
  spry_drop_fetched(&g->all_T);
  spry_drop_fetched(&g->all_A);
  spry_drop_fetched(&g->all_P);
  spry_mat_destroy(spry_mat_take(&g->AP));
}

void spry_drop_galerkin(spry_galerkin *g) {
  drop_products(g);
  spry_mat_destroy(g->strong);
  spry_vec_destroy(g->mode);
  *g = (spry_galerkin){0};
}

static spry_status smooth_and_truncate(const spry_hierarchy *h, spry_amg_level *l) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_galerkin *g = &l->galerkin;
  spry_smooth_and_truncate_args p = {.keeps_columns = g->P.local};
  spry_sparse T;
  SPRY_TRY(spry_mat_access_pattern(g->all_T.rows.local, w.side, SPRY_READ, &T));
  SPRY_TRY(spry_scratch(&w, SPRY_I32, T.rows, &p.aggregates));
  SPRY_TRY(SPRY_RUN(&w, list_aggregate, T.rows, T, p.aggregates));
  SPRY_TRY(spry_mat_arrays(g->strong ? g->strong : l->rows.local, w.side, &p.S));
  SPRY_TRY(spry_array_of(g->mode, w.side, SPRY_READ, &p.mode));
  SPRY_TRY(spry_array_of(l->all_weights, w.side, SPRY_READ, &p.weights));
  if (!g->P.local) {
    SPRY_TRY(spry_scratch(&w, SPRY_I32, p.S.rows + INT64_C(1), &p.counts));
    SPRY_TRY(SPRY_RUN_ON(&w, smooth_and_truncate, p.S.rows, &p));
    SPRY_TRY(spry_pattern_of_counts(&w, h->type, p.counts, T.cols, INT32_MAX, &p.P, &g->P.local));
    p.counts = (spry_array){0};
  }
  SPRY_TRY(spry_mat_access(g->P.local, w.side, SPRY_OVERWRITE, &p.P));
  p.alpha = -damping(l, &p.P) / l->cycle.smoother.radius;
  return SPRY_RUN_ON(&w, smooth_and_truncate, p.S.rows, &p);
}

/* Whether dense blocks join A's nodes, to each other and to the modes in B. */
static spry_status find_blocks(const spry_workspace *w, spry_galerkin *g, spry_mat *A,
                               spry_mat *B) {
  g->has_blocks = g->node_size > 1;
  if (g->has_blocks) SPRY_TRY(spry_has_blocks(w, A, g->node_size, g->node_size, &g->has_blocks));
  if (!g->has_blocks || !g->P.halo) return SPRY_OK; /* only ghosts can upset B's */
  return spry_has_blocks(w, B, g->node_size, g->modes, &g->has_blocks);
}

static spry_block_shape blocks_on_right(const spry_galerkin *g) {
  const int32_t size = g->has_blocks ? g->node_size : 1;
  return (spry_block_shape){size, size, g->modes};
}

/* Truncation could not preserve several modes. */
static spry_status smooth_in_blocks(const spry_workspace *w, spry_amg_level *l, int64_t most) {
  spry_galerkin *g = &l->galerkin;
  spry_mat *T = g->all_T.rows.local;
  spry_smooth_row_args p = {.alpha = spry_real(-4 / (3 * l->cycle.smoother.radius))};
  if (!g->P.local || g->P.halo) SPRY_TRY(find_blocks(w, g, l->rows.local, T));
  SPRY_TRY(spry_multiply_matrices(w, l->rows.local, T, blocks_on_right(g), most, &g->P.local));
  SPRY_TRY(spry_mat_access(g->P.local, w->side, SPRY_UPDATE, &p.C));
  SPRY_TRY(spry_mat_arrays(T, w->side, &p.B));
  SPRY_TRY(spry_array_of(l->all_weights, w->side, SPRY_READ, &p.weights));
  return SPRY_RUN_ON(w, smooth_row, p.C.rows, &p);
}

/* This rank's columns of P have entries only in its own rows and its ghosts. */
static spry_status make_R(const spry_workspace *w, const spry_amg_level *l, spry_mat **R) {
  const spry_galerkin *g = &l->galerkin;
  spry_mat *P = g->all_P.rows.local;
  spry_selection own = spry_all_of(P, spry_transposition_for(SPRY_OP_H, P));
  own.window.rows = g->all_A.rows.local->shape.rows, own.window.cols = l->restriction->shape.rows;
  if (!g->smooths_R) {
    *R = spry_mat_keep(l->restriction);
    return SPRY_OK;
  }
  SPRY_TRY(spry_mat_select(P, w->side, &own, R));
  spry_mat_forget_value_map(*R);
  return SPRY_OK;
}

static spry_status multiply_factors(const spry_workspace *w, spry_amg_level *l, int64_t most) {
  spry_galerkin *g = &l->galerkin;
  spry_mat *A = g->all_A.rows.local, *P = g->all_P.rows.local;
  SPRY_LOCAL_MAT *R = NULL;
  SPRY_TRY(make_R(w, l, &R));
  if (g->modes == 1) return spry_triple_product(w, R, A, P, most, &g->product.local);
  if (g->P.halo || !g->smooths_P) SPRY_TRY(find_blocks(w, g, A, P));
  const spry_block_shape right = blocks_on_right(g), left = {g->modes, right.height, g->modes};
  /* A P has the ghosts' rows too, and is wider than the result. */
  const double room = 2 * (double)most * (A->shape.nnz + 1.0) / (l->rows.local->shape.nnz + 1.0);
  SPRY_TRY(spry_multiply_matrices(w, A, P, right, (int64_t)fmin(room, INT32_MAX), &g->AP));
  if (g->smooths_P) spry_mat_shed_values(g->P.local);
  SPRY_TRY(spry_multiply_matrices(w, R, g->AP, left, most, &g->product.local));
  spry_mat_shed_values(g->AP);
  return SPRY_OK;
}

/* It makes the patterns that are missing. */
static spry_status multiply(const spry_hierarchy *h, spry_amg_level *l, int64_t most) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_galerkin *g = &l->galerkin;
  if (g->smooths_P)
    SPRY_TRY(g->modes == 1 ? smooth_and_truncate(h, l) : smooth_in_blocks(&w, l, most));
  if (g->strong) spry_mat_shed_values(g->strong);
  if (!g->product.local) {
    SPRY_TRY(spry_fetch_pattern(&w, l->rows, g->smooths_R ? l->rows.halo : NULL, NULL, &g->all_A));
    SPRY_TRY(spry_fetch_pattern(&w, g->P, g->all_A.rows.halo, NULL, &g->all_P));
    g->product.halo = spry_halo_keep(g->all_P.rows.halo);
  }
  SPRY_TRY(spry_fetch_values(&w, g->P.local, &g->all_P));
  SPRY_TRY(spry_fetch_values(&w, l->rows.local, &g->all_A));
  SPRY_TRY(multiply_factors(&w, l, most));
  if (g->smooths_P) spry_mat_shed_values(g->P.local);
  spry_shed_fetched(&g->all_A);
  spry_shed_fetched(&g->all_P);
  return SPRY_OK;
}

static spry_status make_smoothed(const spry_hierarchy *h, spry_amg_level *l, spry_rows T,
                                 int64_t most) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_galerkin *g = &l->galerkin;
  g->smooths_P = true, g->smooths_R = h->is_hermitian;
  SPRY_TRY(spry_fetch_pattern(&w, T, l->rows.halo, NULL, &g->all_T));
  SPRY_TRY(spry_fetch_values(&w, T.local, &g->all_T));
  g->P.halo = spry_halo_keep(g->all_T.rows.halo);
  return multiply(h, l, most);
}

spry_status spry_make_galerkin(const spry_hierarchy *h, spry_amg_level *l, spry_rows T,
                               int64_t most) {
  spry_galerkin *g = &l->galerkin;
  const spry_status status =
      most > 0 ? SPRY_COLLECTIVELY(h->comm, make_smoothed(h, l, T, most)) : SPRY_ERR_LIMIT;
  if (status != SPRY_ERR_LIMIT) return status;
  drop_products(g);
  spry_mat_destroy(spry_mat_take(&g->strong));
  g->smooths_P = g->smooths_R = false;
  g->P = spry_keep_rows(T);
  return multiply(h, l, INT32_MAX);
}

spry_status spry_update_galerkin(const spry_hierarchy *h, spry_amg_level *l) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  if (!l->galerkin.smooths_R) SPRY_TRY(spry_restore_tentative(h, l));
  SPRY_TRY(spry_lump(&w, l));
  return multiply(h, l, INT32_MAX);
}
