/* The x of a solve that fails. Most methods' residuals may rise, and on a singular system without
 * bound, so the last iterate need not be the best. Nothing is saved while the method iterates: a
 * refinement step that passed a better x is run again, which only a failure pays for. */
#include "solver/refinement.h"

/* An x is about as good as another within this factor. */
static const double nearly = 2;

static spry_status save(spry_rhs_work *work, spry_vec *x) {
  SPRY_TRY(spry_vec_copy(x, work->best));
  work->state.is_past_best = true;
  return SPRY_OK;
}

spry_status spry_keep_best(spry_rhs_work *work) {
  spry_rhs_state *state = &work->state;
  if (state->now.rank <= state->best || (!state->has_moved && !state->is_past_best)) {
    state->best = state->now.rank;
    state->is_past_best = false;
    return SPRY_OK;
  }
  return state->is_past_best ? SPRY_OK : save(work, work->full[SPRY_D]);
}

/* Tries x + step d. */
static spry_status try_step(const spry_refinement *loop, spry_rhs_work *work, spry_scalar step,
                            spry_vec *d, spry_quality *q) {
  spry_vec *x = work->trial[0];
  double x_norm;
  SPRY_TRY(SPRY_RUN_FUSED(shifted, {work->state.x, d, x}, .k = {step}));
  SPRY_TRY(spry_vec_norm(loop->A->comm, x, &x_norm));
  SPRY_TRY(spry_assess(loop, work, x, x_norm, work->trial[1], q));
  if (!(q->rank < work->state.best)) return SPRY_OK;
  work->state.best = q->rank;
  return save(work, x);
}

static spry_status assess_x(const spry_refinement *loop, spry_rhs_work *work) {
  spry_rhs_state *state = &work->state;
  SPRY_TRY(spry_vec_norm(loop->A->comm, state->x, &state->x_norm));
  return spry_assess(loop, work, state->x, state->x_norm, work->full[SPRY_R], &state->now);
}

/* Takes x back to where the latest refinement step began, and leaves that step's correction in
 * d. */
static spry_status step_back(const spry_refinement *loop, spry_rhs_work *work) {
  spry_rhs_state *state = &work->state;
  spry_vec *d = work->full[SPRY_D], *before = work->trial[0];
  if (!state->is_past_best) SPRY_TRY(save(work, state->x));
  if (state->has_moved) {
    SPRY_TRY(spry_vec_copy(d, before));
    SPRY_TRY(spry_vec_combine(spry_real(1), state->x, spry_real(-1), d));
    SPRY_TRY(spry_vec_copy(before, state->x));
  }
  return assess_x(loop, work);
}

/* Tries an iterate each time that the recurrence has halved, while the true residual follows it. */
static spry_status run_again(spry_refinement *loop, int i) {
  spry_rhs_work *work = &loop->work[i];
  spry_rhs_state *state = &work->state;
  spry_krylov_state *krylov = &loop->iteration.block.states[i];
  spry_scalars *seen = &krylov->seen;
  const int64_t last = state->lowest_at;
  state->resumes = false;
  SPRY_TRY(spry_begin_step(loop, i));
  seen->limit = last;
  SPRY_TRY(spry_start_method(&loop->iteration, krylov, false));
  for (double tried = seen->norm; !seen->stop;) {
    SPRY_TRY(spry_iterate_once(&loop->iteration, krylov));
    if (nearly * seen->norm > tried && !seen->stop) continue;
    tried = seen->norm;
    spry_vec *d;
    spry_quality q;
    SPRY_TRY(spry_correction(loop, i, &d));
    SPRY_TRY(try_step(loop, work, spry_real(state->unit), d, &q));
    if (!(spry_method_norm(state->column, &q) <= nearly * nearly * tried * state->unit)) break;
  }
  return SPRY_OK;
}

/* CG's error falls even while its residual rises. So a few iterations are not thrown away: x goes
 * as far along their step as minimises the residual, which also serves an outer method. */
static spry_status shorten_step(const spry_refinement *loop, spry_rhs_work *work) {
  spry_vec *d = work->full[SPRY_D], *r = work->full[SPRY_R], *image = work->trial[1];
  const spry_scalar scale = spry_real(1 / spry_unit_for(r->type, work->state.now.norm));
  spry_scalar sums[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(spry_vec_rescale(scale, r));
  SPRY_TRY(spry_mat_multiply(SPRY_OP_N, scale, spry_true_matrix(loop), d, spry_real(0), image));
  SPRY_TRY(SPRY_RUN_REDUCTION(dot_and_norm, loop->A->comm, sums, {r, image}));
  const spry_scalar step = spry_over(spry_conj(sums[0]), sums[1]);
  if (!spry_is_finite(step) || !spry_fits(d->type, step)) return SPRY_OK;
  return try_step(loop, work, step, d, &(spry_quality){0});
}

spry_status spry_return_to_best(spry_refinement *loop, int i, spry_reason failure) {
  spry_rhs_work *work = &loop->work[i];
  spry_rhs_state *state = &work->state;
  const double ends = fmin(spry_method_norm(state->column, &state->now),
                           spry_method_norm(state->column, &state->before));
  const bool passed_better = state->lowest_at > 0 && nearly * state->lowest < ends;
  const bool overshot = failure == SPRY_LIMIT && state->has_moved && state->is_past_best;
  if (passed_better || overshot) {
    SPRY_TRY(step_back(loop, work));
    SPRY_TRY((passed_better ? run_again(loop, i) : shorten_step(loop, work)));
  }
  if (!state->is_past_best) return SPRY_OK;
  SPRY_TRY(spry_vec_copy(work->best, state->x));
  return assess_x(loop, work);
}
