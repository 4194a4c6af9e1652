#include "precond/amg/cycle.h"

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
spry_status spry_run_cycle(spry_cycle c, spry_op op, const spry_cycle_level *l, spry_vec *b,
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
    for (int k = 0; k < (next->solver ? 1 : c.visits); k++)
      SPRY_TRY(spry_run_cycle(c, op, next, next->b, k == 0, next->x));
    SPRY_TRY(spry_mat_multiply(transfer, spry_real(c.weight), up, next->x, spry_real(1), x[0]));
  }
  return spry_smooth(&l->smoother, op, l->A, b, false, x);
}
