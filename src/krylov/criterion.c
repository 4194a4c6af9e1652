/* When a residual is small enough. A size is a norm of the kind that the criterion takes. */
#include "krylov/solver.h"

static bool takes_maxima(const spry_solver *solver) {
  return solver->options.criterion == SPRY_BY_BACKWARD_INF;
}

spry_status spry_size_of(const spry_solver *solver, spry_vec *x, double norm, double *size) {
  spry_comm *comm = solver->system.A->comm;
  if (takes_maxima(solver)) return spry_vec_largest(comm, x, size);
  *size = norm;
  return norm < 0 ? spry_vec_norm(comm, x, size) : SPRY_OK;
}

/* What rtol is relative to. */
static double reference_for(const spry_solver *solver, const spry_rhs *column, double x_size) {
  switch (solver->options.criterion) {
  case SPRY_BY_INITIAL_RESIDUAL: return column->first_norm;
  case SPRY_BY_BACKWARD_ERROR: return column->b_size + solver->matrix_norm * x_size;
  case SPRY_BY_BACKWARD_INF: return column->b_size + solver->matrix_norm_inf * x_size;
  default: return column->b_size;
  }
}

double spry_target_for(const spry_solver *solver, const spry_rhs *column, double x_size) {
  return spry_larger(solver->options.rtol * reference_for(solver, column, x_size),
                     solver->options.atol);
}

spry_status spry_apply_criterion(const spry_solver *solver, spry_job *job, spry_vec *r) {
  double x_size = 0;
  if (spry_has_moving_target(solver)) SPRY_TRY(spry_size_of(solver, job->x, -1, &x_size));
  SPRY_TRY(spry_size_of(solver, r, job->norm, &job->size));
  const double reference = reference_for(solver, job->column, x_size);
  job->column->report.error = reference == 0 ? job->size : job->size / reference;
  job->target = spry_target_for(solver, job->column, x_size);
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
  const int64_t rows = A->partitions[0] ? A->partitions[0]->size : r->size;
  if (*r_size <= target || *r_size > target * sqrt((double)rows)) return SPRY_OK;
  SPRY_TRY(spry_vec_copy(job->b, r));
  SPRY_TRY(spry_mat_multiply(SPRY_OP_N, spry_real(-1), A, x, spry_real(1), r));
  return spry_vec_largest(A->comm, r, r_size);
}

spry_status spry_test_moving_target(spry_solver *solver, int track) {
  const spry_desk *desk = &solver->desks[track];
  const spry_job *job = &desk->job;
  spry_scalars *seen = &solver->panel.tracks[track].seen;
  spry_vec *d;
  double x_size, r_size = seen->norm * job->unit;
  SPRY_TRY(spry_foresee(solver, track, &d, &x_size));
  if (takes_maxima(solver)) SPRY_TRY(foresee_maxima(solver, desk, d, &x_size, &r_size));
  if (r_size <= job->aim * spry_target_for(solver, job->column, x_size))
    seen->stop = SPRY_TOLERANCE;
  return SPRY_OK;
}
