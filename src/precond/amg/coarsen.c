/* From a level to the pattern of the next, and to the ranks that will hold it. */
#include "backend/kernels/setup/prolongation.h"
#include "precond/amg/hierarchy.h"

/* A level that keeps more than this share of the rows is not worth having. */
static const double stalled_share = 0.8;

/* No smoothed product may have more entries than so many times its level's, and a few more. */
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

/* Lumping cannot preserve several modes, and a copy that lacks few entries is not worth its memory.
 */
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
  SPRY_TRY(spry_amg_vector(h, h->type, rows * count, &modes->vectors));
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
  spry_mat *const transfers[] = {l->restriction, l->prolongation};
  for (int j = 0; j < 2; j++) {
    SPRY_TRY(spry_amg_place(h, transfers[j]));
    spry_mat_forgo_plan(transfers[j]); /* whose entries are too scattered to gain by one */
  }
  return SPRY_OK;
}

static int ranks_in_use(const spry_hierarchy *h) {
  return (spry_ranks_in(h->comm) - 1) / h->stride + 1;
}

/* Aggregates do not cross ranks, so fewer ranks are also the remedy for a stall. */
static void widen_stride(spry_hierarchy *h, int64_t rows, bool is_stalled) {
  const spry_options *o = &h->M->options;
  if (is_stalled) h->stride *= 2;
  while (ranks_in_use(h) > 1 && (rows <= o->coarsest || rows < o->gather * ranks_in_use(h)))
    h->stride *= 2;
}

/* Each rank that stays takes the rows of those that follow it. */
static spry_status gather(const spry_hierarchy *h, spry_amg_level *l, spry_modes *modes) {
  SPRY_WORKSPACE(w, h->ctx, h->side);
  SPRY_ARENA(scratch, h->ctx);
  SPRY_LOCAL_PARTITION *fewer = NULL;
  spry_partition *p = l->galerkin.product.halo->partition;
  const int rank = h->comm->rank, end = (int)fmin((double)rank + h->stride, h->comm->size);
  const int64_t count = rank % h->stride ? 0 : p->starts[end] - p->starts[rank];
  int64_t *rows;
  SPRY_TAKE(&scratch, count, rows);
  for (int64_t k = 0; k < count; k++) rows[k] = p->starts[rank] + k;
  SPRY_TRY(spry_partition_beside(p, count, &fewer));
  SPRY_TRY(spry_halo_make(p, count, rows, "row", 0, &l->gathering));
  SPRY_TRY(spry_amg_vector(h, h->type, p->count, &l->staged));
  SPRY_TRY(spry_move_block(l->gathering, modes->count, &modes->vectors));
  return spry_fetch_pattern(&w, l->galerkin.product, l->gathering, fewer, &l->gathered);
}

static spry_status symbolic(const spry_hierarchy *h, spry_amg_level *l, int64_t most) {
  SPRY_LOCAL_PARTITION *coarse = NULL;
  __attribute__((cleanup(spry_drop_rows))) spry_rows T = {spry_mat_keep(l->prolongation), NULL};
  if (l->rows.halo) {
    SPRY_TRY(spry_partition_beside(l->rows.halo->partition, T.local->shape.cols, &coarse));
    SPRY_TRY(spry_halo_make(coarse, 0, &(int64_t){0}, "column", 0, &T.halo));
  }
  return spry_galerkin_symbolic(h, l, T, most);
}

spry_status spry_coarsen(spry_hierarchy *h, spry_modes *modes) {
  spry_amg_level *l = &h->levels[h->count - 1];
  __attribute__((cleanup(free_aggregates))) spry_aggregates aggregates = {0};
  SPRY_TRY(keep_mode(h, l, modes));
  SPRY_TRY(spry_aggregate(h, l, modes->block_size, &aggregates));
  l->galerkin.modes = modes->count;
  if (!filters(l)) spry_mat_destroy(spry_mat_take(&l->galerkin.strong));

  spry_scalar rows[] = {spry_real(spry_rows_on(l)),
                        spry_real((double)aggregates.count * modes->count)};
  SPRY_TRY(spry_allreduce_sum(h->comm, rows, 2));
  const bool is_stalled = rows[1].re > stalled_share * rows[0].re;
  const int ranks = ranks_in_use(h);
  if (rows[1].re == 0 || (is_stalled && ranks == 1)) {
    spry_drop_galerkin(&l->galerkin);
    return SPRY_OK;
  }
  const double most =
      MOST_GROWTH * fmax(1, (double)modes->count / modes->block_size) * l->rows.local->shape.nnz +
      FEW_ENTRIES;
  SPRY_TRY(make_tentative(h, l, &aggregates, modes));
  SPRY_TRY(symbolic(h, l, is_stalled ? 0 : (int64_t)fmin(most, INT32_MAX)));
  widen_stride(h, (int64_t)rows[1].re, is_stalled);
  if (ranks_in_use(h) < ranks) SPRY_TRY(gather(h, l, modes));
  h->levels[h->count++].rows =
      spry_keep_rows(l->gathering ? l->gathered.rows : l->galerkin.product);
  return SPRY_OK;
}
