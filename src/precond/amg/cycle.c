#include "precond/amg/cycle.h"
#include "operator/spectrum.h"

/* P and R are each other's adjoints, so only a complex transpose changes them. */
static spry_op op_on_transfers(spry_op op, const spry_cycle_level *l) {
  return op == SPRY_OP_T && spry_is_complex(l->A->shape.type) ? op : SPRY_OP_N;
}

spry_status spry_prepare_level(spry_op op, const spry_cycle_level *l) {
  SPRY_TRY(spry_prepare(op, l->solver ? l->solver : l->A));
  if (!l->coarser) return SPRY_OK;
  SPRY_TRY(spry_prepare(op_on_transfers(op, l), l->R));
  return spry_prepare(op_on_transfers(op, l), l->P);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the levels */
spry_status spry_run_cycle(int visits, spry_op op, const spry_cycle_level *l, spry_vec *b,
                           bool from_zero, spry_vec *result) {
  if (l->solver) return spry_apply_to(op, l->solver, b, result);
  spry_vec *x[] = {result, l->work};
  SPRY_TRY(spry_smooth(&l->smoother, op, l->A, b, from_zero, x));
  if (l->coarser) {
    const spry_cycle_level *next = l->coarser;
    const spry_op transfer = op_on_transfers(op, l);
    spry_mat *down = transfer == SPRY_OP_N ? l->R : l->P, *up = transfer == SPRY_OP_N ? l->P : l->R;
    SPRY_TRY(spry_mat_relax(op, l->A, (spry_relaxation){.step = 1, .b = b}, x[0], x[1]));
    SPRY_TRY(spry_apply_to(transfer, down, x[1], next->b));
    for (int k = 0; k < (next->solver ? 1 : visits); k++)
      SPRY_TRY(spry_run_cycle(visits, op, next, next->b, k == 0, next->x));
    SPRY_TRY(spry_mat_multiply(transfer, spry_real(l->weight), up, next->x, spry_real(1), x[0]));
  }
  return spry_smooth(&l->smoother, op, l->A, b, false, x);
}

/* Two visits with the cycle B act as 2 B - B A B, which is definite only if the spectrum of B A
 * lies below 2. Nothing bounds it, since the coarser matrix comes from a smoother P than the
 * cycle's. But the smoother alone stays below 1, so the weight scales the excess. The iteration is
 * on B A less a half, and a cycle with no right-hand side multiplies by I - B A. */
spry_status spry_tame_level(spry_cycle_level *l, const spry_mat *ranks) {
  enum { POWER_STEPS = 10 };
  const double most_excess = 0.5;
  SPRY_LOCAL_VEC *before = NULL;
  double growth = 1;
  SPRY_TRY(spry_mat_work_vector(l->A, &before));
  SPRY_TRY(spry_vec_fill(l->b, 0));
  SPRY_TRY(spry_randomise(ranks, l->smoother.weights, 0, l->x));
  SPRY_TRY(spry_scale_by(SPRY_OP_N, l->smoother.weights, l->x, l->x));
  for (int step = 0; step < POWER_STEPS && isnormal(growth); step++) {
    SPRY_TRY(spry_vec_rescale(spry_real(1 / growth), l->x));
    SPRY_TRY(spry_vec_copy(l->x, before));
    SPRY_TRY(spry_run_cycle(2, SPRY_OP_N, l, l->b, false, l->x));
    SPRY_TRY(spry_vec_axpby(0.5, before, -1, l->x));
    SPRY_TRY(spry_growth(ranks->comm, l->smoother.weights, before, l->x, &growth));
  }
  const double excess = growth + 0.5 - 1;
  if (isfinite(excess) && excess > most_excess) l->weight *= most_excess / excess;
  return SPRY_OK;
}
