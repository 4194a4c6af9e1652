/* Under a backward error the residual to reach moves with x, so the host tests it as the method
 * goes. */
#include "backend/kernels/norm.h"
#include "solver/refinement.h"

/* A method knows only its residual's Euclidean norm, and the largest element may be less than that
 * by the root of their number. Within that range the residual is formed. */
static spry_status predict_maxima(const spry_refinement *loop, const spry_rhs_work *work,
                                  spry_vec *d, double *x_size, double *r_size) {
  const spry_rhs_state *state = &work->state;
  spry_mat *A = spry_true_matrix(loop);
  spry_vec *x = work->trial[0], *r = work->trial[1];
  SPRY_TRY(SPRY_RUN_FUSED(shifted, {state->x, d, x}, .k = {spry_real(state->unit)}));
  SPRY_TRY(spry_vec_largest(A->comm, x, x_size));
  const double target = state->aim * spry_target_for(loop, state->column, *x_size);
  if (*r_size <= target || *r_size > target * sqrt((double)spry_total_rows(A))) return SPRY_OK;
  SPRY_TRY(spry_residual(A, state->b, x, r));
  return spry_vec_largest(A->comm, r, r_size);
}

spry_status spry_test_moving_target(spry_refinement *loop, int i) {
  const spry_rhs_work *work = &loop->work[i];
  const spry_rhs_state *state = &work->state;
  spry_scalars *seen = &loop->iteration.block.states[i].seen;
  spry_vec *d;
  double x_size, r_size = seen->norm * state->unit;
  SPRY_TRY(spry_correction(loop, i, &d));
  if (loop->options.criterion == SPRY_BY_BACKWARD_INF) {
    SPRY_TRY(predict_maxima(loop, work, d, &x_size, &r_size));
  } else { /* the norm that x would have if the refinement step ended now */
    spry_scalar sums[SPRY_MAX_SUMS] = {0};
    SPRY_TRY(SPRY_RUN_REDUCTION(shifted_squares, loop->A->comm, sums, {state->x, d},
                                .k = {spry_real(state->unit)}));
    x_size = spry_norm_of_squares(sums);
  }
  if (r_size <= state->aim * spry_target_for(loop, state->column, x_size))
    seen->stop = SPRY_TOLERANCE;
  return SPRY_OK;
}
