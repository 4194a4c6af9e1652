/* V and W cycles. They only issue work, so a solver's graph holds them whole. */
#include "matrix/single.h"
#include "precond/amg/hierarchy.h"

/* Aggregates make the coarse levels too stiff, so a V cycle takes more than they offer. It stays
 * definite whatever the factor, which a W cycle would not. */
static const double overcorrection = 1.2;

typedef struct {
  const spry_hierarchy *h;
  spry_op op;
} cycling;

/* The transfers are each other's adjoints, so only a complex transpose changes them. */
static bool transposes_transfers(const spry_hierarchy *h, spry_op op) {
  return op == SPRY_OP_T && spry_is_complex(h->type);
}

spry_status spry_prepare_level(const spry_hierarchy *h, const spry_amg_level *l, spry_op op) {
  if (l->is_solved) return spry_mat_prepare(op, h->inverse);
  SPRY_TRY(spry_prepare(op, l->A));
  if (!l->restriction) return SPRY_OK;
  const spry_op transfer = transposes_transfers(h, op) ? op : SPRY_OP_N;
  SPRY_TRY(spry_mat_prepare(transfer, l->restriction));
  return spry_mat_prepare(transfer, l->prolongation);
}

static spry_status restrict_to_next(cycling c, const spry_amg_level *l, spry_vec *r) {
  spry_vec *b = l[1].b, *own = l->gathering ? l->staged : b;
  SPRY_TRY(transposes_transfers(c.h, c.op) ? spry_apply_to(c.op, l->prolongation, r, own)
                                           : spry_apply_to(SPRY_OP_N, l->restriction, r, own));
  return l->gathering ? spry_halo_trade(SPRY_OP_N, l->gathering, own, b) : SPRY_OK;
}

static spry_status correct_from_next(cycling c, const spry_amg_level *l, spry_vec *x) {
  spry_vec *own = l->gathering ? l->staged : l[1].x;
  const spry_scalar one = spry_real(1),
                    factor = spry_real(c.h->M->options.cycle == SPRY_V_CYCLE ? overcorrection : 1);
  if (l->gathering) {
    SPRY_TRY(spry_vec_fill(own, 0));
    SPRY_TRY(spry_halo_trade(SPRY_OP_T, l->gathering, own, l[1].x));
  }
  return transposes_transfers(c.h, c.op)
             ? spry_mat_multiply(c.op, factor, l->restriction, own, one, x)
             : spry_mat_multiply(SPRY_OP_N, factor, l->prolongation, own, one, x);
}

/* The steps go back and forth between two vectors, which `x` then names with the result first. */
static spry_status smooth(cycling c, const spry_amg_level *l, spry_vec *b, bool from_zero,
                          spry_vec **x) {
  spry_vec *weights =
      c.op == SPRY_OP_H && l->conjugated_weights ? l->conjugated_weights : l->weights;
  for (int64_t k = 0; k < c.h->M->options.degree; k++) {
    const spry_relaxation r = {1, spry_smoothing_step(c.h, l, k), weights, b};
    spry_vec *from = x[0], *to = x[1];
    const spry_fused_call first = {
        SPRY_FUSED_scaled_multiply, {weights, b, to}, .k = {spry_real(r.step)}};
    SPRY_TRY(from_zero && k == 0 ? spry_run_fused(&first, NULL, NULL)
                                 : spry_mat_relax(c.op, l->A, r, from, to));
    x[0] = to, x[1] = from;
  }
  return SPRY_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the levels */
static spry_status visit(cycling c, const spry_amg_level *l, spry_vec *b, bool from_zero,
                         spry_vec *result) {
  if (l->is_solved) return spry_apply_to(c.op, c.h->inverse, b, result);
  spry_vec *x[] = {result, l->work};
  SPRY_TRY(smooth(c, l, b, from_zero, x));
  if (l->restriction) {
    const spry_amg_level *next = l + 1;
    SPRY_TRY(spry_mat_relax(c.op, l->A, (spry_relaxation){.step = 1, .b = b}, x[0], x[1]));
    SPRY_TRY(restrict_to_next(c, l, x[1]));
    SPRY_TRY(visit(c, next, next->b, true, next->x));
    if (c.h->M->options.cycle == SPRY_W_CYCLE && !next->is_solved)
      SPRY_TRY(visit(c, next, next->b, false, next->x));
    SPRY_TRY(correct_from_next(c, l, x[0]));
  }
  return smooth(c, l, b, false, x);
}

spry_status spry_run_cycle(const spry_hierarchy *h, spry_op op, spry_vec *r, spry_vec *z) {
  const spry_amg_level *l = h->levels;
  const cycling c = {h, op};
  if (r->type == h->type) return visit(c, l, r, true, z);
  SPRY_TRY(spry_cast_vector(1, r, l->b, NULL));
  SPRY_TRY(visit(c, l, l->b, true, l->x));
  return spry_cast_vector(1, l->x, z, NULL);
}
