/* Under a backward error the residual to reach moves with x, so the host tests it as the method
 * goes. */
#include "kernels/norm.h"
#include "krylov/solver.h"

/* The norm that x would have if the cycle ended now. */
static spry_status foresee_norm(const spry_solver *solver, const spry_job *job, spry_vec *d,
                                double *x_norm) {
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  const spry_vec_sweep squares = {
      SPRY_SWEEP_shifted_squares, {job->x, d}, .k = {spry_real(job->unit)}};
  SPRY_TRY(spry_vec_run(&squares, solver->A->comm, sums));
  *x_norm = spry_norm_of_squares(sums);
  return SPRY_OK;
}

/* A method knows only its residual's Euclidean norm, and the largest element may be less than that
 * by the root of their number. Within that range the residual is formed. */
static spry_status foresee_maxima(const spry_solver *solver, const spry_desk *desk, spry_vec *d,
                                  double *x_size, double *r_size) {
  const spry_job *job = &desk->job;
  spry_mat *A = spry_true_matrix(solver);
  spry_vec *x = desk->trial[0], *r = desk->trial[1];
  const spry_vec_sweep move = {SPRY_SWEEP_shifted, {job->x, d, x}, .k = {spry_real(job->unit)}};
  SPRY_TRY(spry_vec_run(&move, NULL, NULL));
  SPRY_TRY(spry_vec_largest(A->comm, x, x_size));
  const double target = job->aim * spry_target_for(solver, job->column, *x_size);
  if (*r_size <= target || *r_size > target * sqrt((double)spry_total_rows(A))) return SPRY_OK;
  SPRY_TRY(spry_residual(A, job->b, x, r));
  return spry_vec_largest(A->comm, r, r_size);
}

spry_status spry_test_moving_target(spry_solver *solver, int track) {
  const spry_desk *desk = &solver->desks[track];
  const spry_job *job = &desk->job;
  spry_scalars *seen = &solver->panel.tracks[track].seen;
  spry_vec *d;
  double x_size, r_size = seen->norm * job->unit;
  SPRY_TRY(spry_correction(solver, track, &d));
  SPRY_TRY(solver->options.criterion == SPRY_BY_BACKWARD_INF
               ? foresee_maxima(solver, desk, d, &x_size, &r_size)
               : foresee_norm(solver, job, d, &x_size));
  if (r_size <= job->aim * spry_target_for(solver, job->column, x_size))
    seen->stop = SPRY_TOLERANCE;
  return SPRY_OK;
}
