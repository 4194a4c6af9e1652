/* The steps of refinement. */
#include "solver/refinement.h"
#include "backend/kernels/norm.h"

/* x += step d, and the old x stays in the work vector d. A step that overflows is taken back. */
static spry_status take_step(const spry_refinement *loop, spry_rhs_work *work, double step,
                             spry_vec *d) {
  spry_rhs_state *state = &work->state;
  spry_vec *before = work->full[SPRY_D];
  spry_scalar squares[SPRY_MAX_SUMS] = {0};
  SPRY_TRY(SPRY_RUN_REDUCTION(step_and_keep, loop->A->comm, squares, {d, state->x, before},
                              .k = {spry_real(step)}));
  state->has_moved = isfinite(spry_norm_of_squares(squares));
  if (state->has_moved) state->x_norm = spry_norm_of_squares(squares);
  return state->has_moved ? SPRY_OK : spry_vec_copy(before, state->x);
}

/* Whether the boundary rows outweigh all else in the residual, through b or through the guess. */
static bool lacks_boundary(const spry_refinement *loop, const spry_rhs_state *state, int steps) {
  const spry_rhs *column = state->column;
  const double far = pow(spry_slack_of(loop), 2);
  if (!spry_is_running(state) || state->step_end || !loop->scales.boundary) return false;
  if (steps == 0 && column->has_boundary && column->scaling == SPRY_ROWS_SCALED) return true;
  return loop->scales.has_penalty && state->now.norm > far * column->b_size &&
         (steps == 0 || far * state->now.norm < state->before.norm);
}

/* Gives the unknowns of the boundary rows their values, so that the method starts as it would with
 * those rows eliminated. Each step leaves a rounding of the one before. */
static spry_status impose_boundary(spry_refinement *loop, int i) {
  spry_rhs_work *work = &loop->work[i];
  spry_vec *r = work->full[SPRY_R];
  for (int steps = 0; lacks_boundary(loop, &work->state, steps); steps++) {
    SPRY_TRY(spry_scale_by(SPRY_OP_N, loop->scales.boundary, r, r));
    SPRY_TRY(take_step(loop, work, 1, r));
    SPRY_TRY(spry_judge(loop, i));
  }
  return SPRY_OK;
}

/* What rounding leaves in a penalty's row can outweigh all other rows in the inner product of a
 * Hermitian method. It stays only once nothing else is left. */
static spry_status drop_rounding(const spry_rhs_state *state, spry_vec *weights, spry_vec *r) {
  const double share = 2 * spry_epsilon_of(r->type);
  const bool has_more =
      state->x_norm >= 0 && state->now.added[SPRY_SCALED_NORM] > 2 * share * state->x_norm;
  return has_more ? SPRY_RUN_FUSED(drop_rounding, {weights, state->x, r}, .k = {spry_real(share)})
                  : SPRY_OK;
}

/* A step that resumes keeps its direction's scale. */
static spry_status scale_residual(spry_refinement *loop, spry_rhs_work *work,
                                  const spry_krylov_state *krylov) {
  spry_rhs_state *state = &work->state;
  spry_vec *r = work->full[SPRY_R];
  if (!state->resumes)
    state->unit = spry_unit_for(r->type, spry_method_norm(state->column, &state->now));
  if (loop->copy.kind)
    return loop->copy.kind->in(&loop->copy, 1 / state->unit, r, krylov->work[SPRY_R]);
  if (state->column->scaling == SPRY_ROWS_SCALED) {
    spry_vec *weights = spry_row_weights(loop, work);
    if (weights == work->weights) SPRY_TRY(spry_weigh_rows(loop, work, state->x, weights));
    SPRY_TRY(loop->iteration.method->is_hermitian ? drop_rounding(state, weights, r)
                                                  : spry_scale_by(SPRY_OP_N, weights, r, r));
  }
  return spry_vec_rescale(spry_real(1 / state->unit), r);
}

/* The gradient at which lsqr stops. On scaled rows it is of another problem than the tested one. */
static double slope_for(const spry_refinement *loop, const spry_rhs_state *state, double epsilon) {
  const spry_scaling scaling = state->column->scaling;
  const double slope = scaling == SPRY_ROWS_SCALED ? loop->options.rtol : state->now.slope;
  return fmax(state->aim * slope, epsilon * (scaling == SPRY_AS_GIVEN ? loop->matrix_norm : 1));
}

static spry_scalars first_scalars(const spry_refinement *loop, spry_rhs_state *state) {
  const spry_type type = loop->iteration.system.A->shape.type;
  const double underflow = spry_is_single(type) ? 1e-30 : 1e-140; /* of r, or of its square */
  const int64_t period = loop->iteration.system.period,
                left = state->column->limit - state->column->report.iterations;
  /* After a near miss, rounding will take its share again. */
  state->aim = spry_has_claimed(state) && !state->resumes ? 0.5 : 1;
  return (spry_scalars){
      .norm = spry_method_norm(state->column, &state->now) / state->unit,
      .target = fmax(state->aim * spry_method_target(loop, state) / state->unit, underflow),
      .slope = slope_for(loop, state, spry_epsilon_of(type)),
      .epsilon = spry_epsilon_of(type),
      .limit = loop->iteration.method->restarts && period < left ? period : left,
      .period = (int32_t)period};
}

/* The method's own scalars stay, and its count goes on. x has taken the step that was owed. */
static spry_scalars resumed_scalars(spry_scalars s, const spry_scalars *first) {
  s.norm = first->norm;
  s.target = first->target;
  s.limit = s.iterations + first->limit;
  s.owed = s.k[SPRY_ALPHA] = spry_real(0);
  s.stop = 0;
  return s;
}

spry_status spry_begin_step(spry_refinement *loop, int i) {
  spry_rhs_work *work = &loop->work[i];
  spry_rhs_state *state = &work->state;
  spry_krylov_state *krylov = &loop->iteration.block.states[i];
  SPRY_TRY(scale_residual(loop, work, krylov));
  SPRY_TRY(spry_enter_colours(loop, krylov));
  const spry_scalars first = first_scalars(loop, state);
  krylov->seen = state->resumes ? resumed_scalars(krylov->seen, &first) : first;
  if (spry_is_mixed(loop)) spry_limit_interval(loop->iteration.method, &krylov->seen);
  state->lowest = state->resumes ? 0 : HUGE_VAL;
  state->lowest_at = 0;
  if (state->resumes) return SPRY_OK;
  const int64_t room = spry_builds_lanczos(loop) ? spry_expected_iterations(loop) : 0;
  return spry_restart_lanczos(spry_mat_context(loop->A), &work->lanczos, room);
}

/* In the method's type. */
static spry_status find_correction(spry_refinement *loop, int i, spry_vec **d) {
  spry_krylov_state *krylov = &loop->iteration.block.states[i];
  SPRY_TRY(spry_find_correction(&loop->iteration, krylov, d));
  return spry_leave_colours(loop, krylov, d);
}

spry_status spry_correction(spry_refinement *loop, int i, spry_vec **d) {
  SPRY_TRY(find_correction(loop, i, d));
  if (!loop->copy.kind) return spry_project(&loop->null.right, *d, NULL);
  SPRY_TRY(loop->copy.kind->out(&loop->copy, *d, loop->work[i].full[SPRY_D]));
  *d = loop->work[i].full[SPRY_D];
  return SPRY_OK;
}

static spry_status move_x(spry_refinement *loop, int i) {
  spry_vec *d;
  SPRY_TRY(spry_correction(loop, i, &d));
  SPRY_TRY(take_step(loop, &loop->work[i], loop->work[i].state.unit, d));
  /* A step that was huge leaves its rounding in the null space, where no residual shows it. */
  return spry_project(&loop->null.right, loop->work[i].state.x, NULL);
}

/* The same with no d of x's kind in between, since steps that resume are short and many. */
static spry_status move_x_in_one_pass(spry_refinement *loop, int i) {
  spry_rhs_work *work = &loop->work[i];
  spry_rhs_state *state = &work->state;
  spry_vec *d;
  double d_norm;
  SPRY_TRY(find_correction(loop, i, &d));
  SPRY_TRY(spry_vec_norm(loop->A->comm, d, &d_norm));
  state->has_moved = isfinite(state->unit * d_norm);
  state->x_norm = -1;
  return state->has_moved
             ? loop->copy.kind->add_out(&loop->copy, state->unit, d, state->x, work->full[SPRY_D])
             : SPRY_OK;
}

/* A correction that overflowed is dropped, so that x stays as good as it was. */
static spry_status end_step(spry_refinement *loop, int i) {
  spry_rhs_state *state = &loop->work[i].state;
  const bool is_lean =
      loop->copy.kind && loop->copy.kind->add_out && !loop->iteration.method->restarts;
  state->step_end = (spry_reason)loop->iteration.block.states[i].seen.stop;
  state->has_moved = false;
  if (state->step_end != SPRY_NON_FINITE)
    SPRY_TRY(is_lean ? move_x_in_one_pass(loop, i) : move_x(loop, i));
  if (!state->has_moved) state->step_end = SPRY_NON_FINITE;
  return SPRY_OK;
}

/* Judges a right-hand side's x, and begins a refinement step if it needs another. */
static spry_status prepare_rhs(spry_refinement *loop, int i) {
  const spry_rhs_state *state = &loop->work[i].state;
  if (spry_is_running(state)) SPRY_TRY(spry_judge(loop, i));
  SPRY_TRY(impose_boundary(loop, i));
  if (spry_is_running(state)) return spry_begin_step(loop, i);
  loop->iteration.block.states[i].seen = (spry_scalars){.stop = SPRY_STOPPED};
  return SPRY_OK;
}

spry_status spry_refine(spry_refinement *loop) {
  for (;;) {
    bool goes_on = false;
    for (int i = 0; i < loop->iteration.block.count; i++) {
      SPRY_TRY(prepare_rhs(loop, i));
      goes_on |= spry_is_running(&loop->work[i].state);
    }
    if (!goes_on) return SPRY_OK;
    SPRY_TRY(spry_iterate(loop));
    for (int i = 0; i < loop->iteration.block.count; i++)
      if (spry_is_running(&loop->work[i].state)) SPRY_TRY(end_step(loop, i));
    SPRY_TRY(spry_drop_stale_colours(loop));
  }
}
