/* From a level to the next. */
#include "backend/kernels/setup/prolongation.h"
#include "precond/amg/hierarchy.h"

/* A level that keeps more than this share of the rows is not worth having. */
static const double stalled_share = 0.8;

/* A smoothed SpGEMM may have MOST_GROWTH times its level's entries, plus FEW_ENTRIES. */
enum { MOST_GROWTH = 3, FEW_ENTRIES = 1 << 16 };

static void free_aggregates(spry_aggregates *aggregates) {
  spry_vec_destroy(aggregates->starts);
  spry_vec_destroy(aggregates->members);
}

/* One mode can be lumped into the diagonal, with the ghosts' part of it. */
static spry_status keep_mode(const spry_hierarchy *h, spry_amg_level *l, const spry_modes *modes) {
  if (!modes->vectors || modes->count > 1) return SPRY_OK;
  SPRY_LOCAL_VEC *own = NULL;
  SPRY_TRY(spry_amg_vector(h, modes->vectors->type, l->all_weights->size, &l->galerkin.mode));
  SPRY_TRY(spry_vec_slice(l->galerkin.mode, 0, spry_rows_on(l), &own));
  SPRY_TRY(spry_vec_copy(modes->vectors, own));
  return spry_fetch_ghosts(l->rows.halo, l->galerkin.mode);
}

/* Lumping cannot preserve several modes, and dropping only a few entries is not worth a copy. */
static bool filters(const spry_amg_level *l) {
  const spry_galerkin *g = &l->galerkin;
  return g->strong && g->modes == 1 && g->strong->shape.nnz < 0.85 * l->rows.local->shape.nnz;
}

static spry_status make_tentative(const spry_hierarchy *h, spry_amg_level *l,
                                  const spry_aggregates *aggregates, spry_modes *modes) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_LOCAL_VEC *fine = modes->vectors;
  const int64_t size = modes->block_size, count = modes->count, rows = aggregates->count * count;
  spry_fit_modes_args p = {.node_size = modes->block_size, .modes = modes->count};
  spry_scalar members;
  *modes = (spry_modes){NULL, modes->count, modes->count};
  if (count > 1) SPRY_TRY(spry_amg_vector(h, h->type, rows * count, &modes->vectors));
  SPRY_TRY(spry_array_of(aggregates->starts, w.side, SPRY_READ, &p.starts));
  SPRY_TRY(spry_array_of(aggregates->members, w.side, SPRY_READ, &p.members));
  SPRY_TRY(spry_array_of(fine, w.side, SPRY_READ, &p.fine));
  SPRY_TRY(spry_array_of(modes->vectors, w.side, SPRY_OVERWRITE, &p.coarse));
  SPRY_TRY(spry_peek(&w, p.starts, aggregates->count, &members));
  SPRY_TRY(spry_mat_create_csr(h->ctx, h->type, rows, spry_rows_on(l),
                               (int64_t)members.re * size * count, w.side, &p.C, &l->restriction));
  if (rows == 0) SPRY_TRY(spry_clear(&w, spry_i32_array(p.C.offsets, 1)));
  SPRY_TRY(SPRY_RUN_ON(&w, fit_modes, aggregates->count, &p));
  SPRY_TRY(spry_mat_as_csr(SPRY_OP_H, l->restriction, w.side, &l->prolongation));
  spry_mat_forget_value_map(l->prolongation);
  return SPRY_OK;
}

static spry_status multiply(const spry_hierarchy *h, spry_amg_level *l, int64_t most) {
  SPRY_LOCAL_PARTITION *coarse = NULL;
  __attribute__((cleanup(spry_drop_rows))) spry_rows T = {spry_mat_keep(l->prolongation), NULL};
  if (l->rows.halo) {
    SPRY_TRY(spry_partition_beside(l->rows.halo->partition, T.local->shape.cols, &coarse));
    SPRY_TRY(spry_halo_make(coarse, 0, &(int64_t){0}, "column", 0, &T.halo));
  }
  return spry_make_galerkin(h, l, T, most);
}

spry_status spry_coarsen(spry_hierarchy *h, spry_modes *modes) {
  spry_amg_level *l = &h->levels[h->count - 1];
  __attribute__((cleanup(free_aggregates))) spry_aggregates aggregates = {0};
  SPRY_TRY(keep_mode(h, l, modes));
  SPRY_TRY(spry_aggregate(h, l, modes->block_size, &aggregates));
  l->galerkin.modes = modes->count;
  l->galerkin.node_size = modes->block_size;
  if (!filters(l)) spry_mat_destroy(spry_mat_take(&l->galerkin.strong));

  spry_scalar rows[] = {spry_real(spry_rows_on(l)),
                        spry_real((double)aggregates.count * modes->count)};
  SPRY_TRY(spry_allreduce_sum(h->comm, rows, 2));
  const bool is_stalled = rows[1].re > stalled_share * rows[0].re;
  if (rows[1].re == 0 || (is_stalled && spry_ranks_in_use(h) == 1)) {
    spry_drop_galerkin(&l->galerkin);
    return SPRY_OK;
  }
  const double most =
      MOST_GROWTH * fmax(1, (double)modes->count / modes->block_size) * l->rows.local->shape.nnz +
      FEW_ENTRIES;
  SPRY_TRY(make_tentative(h, l, &aggregates, modes));
  SPRY_TRY(multiply(h, l, is_stalled ? 0 : (int64_t)fmin(most, INT32_MAX)));
  SPRY_TRY(spry_make_transfers(h, l));
  SPRY_TRY(spry_choose_ranks(h, l, (int64_t)rows[1].re, is_stalled, modes));
  l->cycle.coarser = &l[1].cycle;
  h->levels[h->count++].rows =
      spry_keep_rows(l->gathering ? l->gathered.rows : l->galerkin.product);
  return SPRY_OK;
}

void spry_shed_tentative(spry_amg_level *l) {
  l->is_shed = l->restriction && l->galerkin.modes == 1;
  if (!l->is_shed) return;
  spry_mat_shed_values(l->prolongation);
  spry_mat_shed_values(l->restriction);
  spry_shed_pattern(l->restriction);
}

spry_status spry_restore_tentative(const spry_hierarchy *h, spry_amg_level *l) {
  if (!l->is_shed) return SPRY_OK;
  SPRY_WORKSPACE(w, h->ctx, h->side);
  spry_fill_tentative_args p = {0};
  l->is_shed = false;
  SPRY_TRY(spry_mat_access(l->prolongation, w.side, SPRY_OVERWRITE, &p.T));
  SPRY_TRY(spry_array_of(l->galerkin.mode, w.side, SPRY_READ, &p.mode));
  SPRY_TRY(SPRY_RUN_ON(&w, fill_tentative, p.T.rows, &p));
  spry_mat_destroy(spry_mat_take(&l->restriction));
  SPRY_TRY(spry_mat_as_csr(SPRY_OP_H, l->prolongation, w.side, &l->restriction));
  spry_mat_forget_value_map(l->restriction);
  return SPRY_OK;
}
