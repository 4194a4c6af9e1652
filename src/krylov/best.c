/* The x of a solve that fails. Most methods' residuals may rise, and on a singular system without
 * bound, so the last iterate need not be the best. Nothing is saved while the method iterates: a
 * cycle that passed a better x is run again, which only a failure pays for. */
#include "krylov/solver.h"

/* An x is about as good as another within this factor. */
static const double nearly = 2;

static spry_status save(spry_desk *desk, spry_vec *x) {
  SPRY_TRY(spry_vec_copy(x, desk->best));
  desk->job.is_past_best = true;
  return SPRY_OK;
}

spry_status spry_keep_best(spry_desk *desk) {
  spry_job *job = &desk->job;
  if (job->now.rank <= job->best || (!job->has_moved && !job->is_past_best)) {
    job->best = job->now.rank;
    job->is_past_best = false;
    return SPRY_OK;
  }
  return job->is_past_best ? SPRY_OK : save(desk, desk->full[SPRY_D]);
}

/* Tries x + step d. */
static spry_status try_step(const spry_solver *solver, spry_desk *desk, spry_scalar step,
                            spry_vec *d, spry_quality *q) {
  spry_vec *x = desk->trial[0];
  const spry_vec_sweep move = {SPRY_SWEEP_shifted, {desk->job.x, d, x}, .k = {step}};
  double x_norm;
  SPRY_TRY(spry_vec_run(&move, NULL, NULL));
  SPRY_TRY(spry_vec_norm(solver->A->comm, x, &x_norm));
  SPRY_TRY(spry_assess(solver, desk, x, x_norm, desk->trial[1], q));
  if (!(q->rank < desk->job.best)) return SPRY_OK;
  desk->job.best = q->rank;
  return save(desk, x);
}

static spry_status assess_x(const spry_solver *solver, spry_desk *desk) {
  spry_job *job = &desk->job;
  SPRY_TRY(spry_vec_norm(solver->A->comm, job->x, &job->x_norm));
  return spry_assess(solver, desk, job->x, job->x_norm, desk->full[SPRY_R], &job->now);
}

/* Takes x back to where the latest cycle began, and leaves that cycle's step in d. */
static spry_status step_back(const spry_solver *solver, spry_desk *desk) {
  spry_job *job = &desk->job;
  spry_vec *d = desk->full[SPRY_D], *before = desk->trial[0];
  if (!job->is_past_best) SPRY_TRY(save(desk, job->x));
  if (job->has_moved) {
    SPRY_TRY(spry_vec_copy(d, before));
    SPRY_TRY(spry_vec_combine(spry_real(1), job->x, spry_real(-1), d));
    SPRY_TRY(spry_vec_copy(before, job->x));
  }
  return assess_x(solver, desk);
}

/* Tries an iterate each time that the recurrence has halved, while the true residual follows it. */
static spry_status run_again(spry_solver *solver, int track) {
  spry_desk *desk = &solver->desks[track];
  spry_job *job = &desk->job;
  spry_scalars *seen = &solver->panel.tracks[track].seen;
  const int64_t last = job->lowest_at;
  job->resumes = false;
  SPRY_TRY(spry_begin_cycle(solver, track));
  seen->limit = last;
  SPRY_TRY(spry_start_method(solver, track));
  for (double tried = seen->norm; !seen->stop;) {
    SPRY_TRY(spry_iterate_once(solver, track));
    if (nearly * seen->norm > tried && !seen->stop) continue;
    tried = seen->norm;
    spry_vec *d;
    spry_quality q;
    SPRY_TRY(spry_correction(solver, track, &d));
    SPRY_TRY(try_step(solver, desk, spry_real(job->unit), d, &q));
    if (!(spry_method_norm(job->column, &q) <= nearly * nearly * tried * job->unit)) break;
  }
  return SPRY_OK;
}

/* CG's error falls even while its residual rises. So a few iterations are not thrown away: x goes
 * as far along their step as makes the residual least, which also serves an outer method. */
static spry_status shorten_step(const spry_solver *solver, spry_desk *desk) {
  spry_vec *d = desk->full[SPRY_D], *r = desk->full[SPRY_R], *image = desk->trial[1];
  const spry_scalar scale = spry_real(1 / spry_unit_for(r->type, desk->job.now.norm));
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  const spry_vec_sweep project = {.id = SPRY_SWEEP_project, .vectors = {r, image}};
  SPRY_TRY(spry_vec_rescale(scale, r));
  SPRY_TRY(spry_mat_multiply(SPRY_OP_N, scale, spry_true_matrix(solver), d, spry_real(0), image));
  SPRY_TRY(spry_vec_run(&project, solver->A->comm, sums));
  const spry_scalar step = spry_over(spry_conj(sums[0]), sums[1]);
  if (!spry_is_finite(step) || !spry_fits(d->type, step)) return SPRY_OK;
  return try_step(solver, desk, step, d, &(spry_quality){0});
}

spry_status spry_return_to_best(spry_solver *solver, int track, spry_reason failure) {
  spry_desk *desk = &solver->desks[track];
  spry_job *job = &desk->job;
  const double ends =
      fmin(spry_method_norm(job->column, &job->now), spry_method_norm(job->column, &job->before));
  const bool passed_better = job->lowest_at > 0 && nearly * job->lowest < ends;
  const bool overshot = failure == SPRY_LIMIT && job->has_moved && job->is_past_best;
  if (passed_better || overshot) {
    SPRY_TRY(step_back(solver, desk));
    SPRY_TRY((passed_better ? run_again(solver, track) : shorten_step(solver, desk)));
  }
  if (!job->is_past_best) return SPRY_OK;
  SPRY_TRY(spry_vec_copy(desk->best, job->x));
  return assess_x(solver, desk);
}
