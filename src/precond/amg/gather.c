/* Moving a small level to fewer ranks, and the P and R that then reach it there. */
#include "matrix/operand.h"
#include "precond/amg/hierarchy.h"

#include <stdlib.h>

typedef struct {
  spry_mat *local; /* the level's prolongation, or its restriction */
  bool restricts;
  spry_halo *gathering;
  spry_vec *ungathered; /* a coarse vector on this side of the gathering */
} transfer;

/* The cycle restricts with alpha 1 and beta 0. */
static spry_status multiply(const spry_call *call) {
  const transfer *t = call->A->state;
  spry_vec *x = call->x->vector, *y = call->y->vector;
  if (t->restricts == (call->op == SPRY_OP_N)) {
    SPRY_TRY(spry_apply_to(call->op, t->local, x, t->ungathered));
    return spry_halo_trade(SPRY_OP_N, t->gathering, t->ungathered, y);
  }
  SPRY_TRY(spry_vec_fill(t->ungathered, 0));
  SPRY_TRY(spry_halo_trade(SPRY_OP_T, t->gathering, t->ungathered, x));
  return spry_mat_multiply(call->op, call->alpha, t->local, t->ungathered, call->beta, y);
}

static spry_status prepare(spry_op op, spry_mat *A) {
  const transfer *t = A->state;
  SPRY_TRY(spry_vec_fill(t->ungathered, 0));
  return spry_prepare(op, t->local);
}

static void destroy(void *state) {
  transfer *t = state;
  spry_mat_destroy(t->local);
  spry_vec_destroy(t->ungathered);
  free(t);
}

static const spry_mat_kind gathered = {multiply, .prepare = prepare, .destroy = destroy};

/* Replaces one of the cycle's transfers by one that reaches the gathered level. */
static spry_status wrap(const spry_hierarchy *h, const spry_amg_level *l, bool restricts,
                        spry_mat **A) {
  const int64_t sizes[] = {spry_rows_on(l), spry_ghosts_of(l->gathering)};
  transfer *t;
  SPRY_NEW(t);
  *t = (transfer){spry_mat_take(A), restricts, l->gathering, NULL};
  SPRY_TRY(spry_mat_of_kind(&gathered, t, h->ctx, h->cycle_type, sizes[restricts],
                            sizes[!restricts], A));
  return spry_amg_vector(h, h->cycle_type, l->restriction->shape.rows, &t->ungathered);
}

/* Aggregates do not cross ranks, so fewer ranks are also the remedy for a stall. */
static void widen_stride(spry_hierarchy *h, int64_t rows, bool is_stalled) {
  const spry_options *o = &h->M->options;
  if (is_stalled) h->stride *= 2;
  while (spry_ranks_in_use(h) > 1 &&
         (rows <= o->coarsest || rows < o->gather * spry_ranks_in_use(h)))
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
  if (modes->vectors) SPRY_TRY(spry_move_block(l->gathering, modes->count, &modes->vectors));
  return spry_fetch_pattern(&w, l->galerkin.product, l->gathering, fewer, &l->gathered);
}

spry_status spry_choose_ranks(spry_hierarchy *h, spry_amg_level *l, int64_t rows, bool is_stalled,
                              spry_modes *modes) {
  const int ranks = spry_ranks_in_use(h);
  widen_stride(h, rows, is_stalled);
  if (spry_ranks_in_use(h) == ranks) return SPRY_OK;
  SPRY_TRY(gather(h, l, modes));
  SPRY_TRY(wrap(h, l, false, &l->cycle.P));
  return wrap(h, l, true, &l->cycle.R);
}
