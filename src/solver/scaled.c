/* The equilibrated system, on which a method goes on where the given one has misled it. W and C are
 * the inverse norms of A's rows and columns.
 *
 *                                 matrix  preconditioner     the method follows
 *   rows, for a Hermitian method  A       M, or else W       |W r|
 *   rows, for any other           W A     M W^-1, or none    its own residual, W r
 *   columns, for lsqr             A       M, or else C       |r| and |C A^H r| */
#include "matrix/format.h"
#include "operator/operator.h"
#include "solver/refinement.h"

/* Only CG solves several right-hand sides at once, and it needs no operator with their weights. */
static spry_vec *weights_of(const spry_refinement *loop) {
  return spry_row_weights(loop, loop->work);
}

static spry_status apply_matrix(spry_mat *scaled, spry_op op, spry_vec *x, spry_vec *y) {
  const spry_refinement *loop = scaled->state;
  spry_vec *spare = loop->scales.spare;
  if (op == SPRY_OP_N) {
    SPRY_TRY(spry_apply_to(op, loop->iteration.system.A, x, y));
    return spry_scale_by(SPRY_OP_N, weights_of(loop), y, y);
  }
  SPRY_TRY(spry_scale_by(SPRY_OP_N, weights_of(loop), x, spare));
  return spry_apply_to(op, loop->iteration.system.A, spare, y);
}

static spry_status apply_preconditioner(spry_mat *scaled, spry_op op, spry_vec *x, spry_vec *y) {
  const spry_refinement *loop = scaled->state;
  spry_vec *diagonal = loop->work->scaled.diagonal, *spare = loop->scales.spare;
  if (diagonal) return spry_scale_by(SPRY_OP_N, diagonal, x, y);
  if (op == SPRY_OP_N) {
    SPRY_TRY(spry_divide_by(weights_of(loop), x, spare));
    return spry_apply_to(op, loop->iteration.system.M, spare, y);
  }
  SPRY_TRY(spry_apply_to(op, loop->iteration.system.M, x, y));
  return spry_divide_by(weights_of(loop), y, y);
}

/* The solver outlives these operators. */
static const spry_mat_kind scaled_matrix = {spry_multiply_by_columns, .apply = apply_matrix},
                           scaled_preconditioner = {spry_multiply_by_columns,
                                                    .apply = apply_preconditioner};

static spry_status make_operator(spry_refinement *loop, const spry_mat_kind *kind, spry_op rows_of,
                                 spry_mat **made) {
  const spry_mat *A = loop->iteration.system.A;
  if (!*made) {
    SPRY_TRY(spry_mat_of_kind(kind, loop, spry_mat_context(A), A->shape.type,
                              spry_rows_of(rows_of, A), spry_mat_cols(A), made));
    spry_mat_lay_on(*made, A->partitions[rows_of != SPRY_OP_N], A->partitions[1]);
  }
  return spry_mat_place(*made, spry_mat_placement(A));
}

static spry_system scaled_system(const spry_refinement *loop, const spry_rhs_work *work) {
  const spry_equilibration *e = &loop->scales;
  const bool by_rows = e->in_use == SPRY_ROWS_SCALED;
  spry_system system = loop->iteration.system;
  if (by_rows && !loop->iteration.method->is_hermitian)
    return (spry_system){.A = e->A, .M = system.M ? e->M : NULL, .period = system.period};
  system.weights = by_rows ? spry_row_weights(loop, work) : e->cols.inverses;
  if (system.M) return system;
  system.M = e->M;
  system.diagonal = by_rows ? e->rows.inverses : e->cols.inverses;
  return system;
}

spry_status spry_use_scaling(spry_refinement *loop, spry_scaling scaling) {
  spry_equilibration *e = &loop->scales;
  loop->iteration.variant = (int)(e->in_use = scaling);
  for (int i = 0; i < loop->iteration.block.count; i++)
    loop->iteration.block.states[i].system =
        loop->coloured.A ? &loop->coloured : &loop->iteration.system;
  if (scaling == SPRY_AS_GIVEN) return SPRY_OK;
  SPRY_TRY(spry_refine_scales(loop, scaling));
  SPRY_TRY(make_operator(loop, &scaled_matrix, SPRY_OP_N, &e->A));
  SPRY_TRY(make_operator(loop, &scaled_preconditioner, SPRY_OP_T, &e->M));
  if (!e->spare) SPRY_TRY(spry_mat_work_vector(loop->iteration.system.A, &e->spare));
  for (int i = 0; i < loop->iteration.block.count; i++) {
    loop->work[i].scaled = scaled_system(loop, &loop->work[i]);
    loop->iteration.block.states[i].system = &loop->work[i].scaled;
  }
  return SPRY_OK;
}

/* Scaled rows would change the least-squares solution of a tall system that is not consistent, and
 * scaled columns the shortest solution of a wide one. */
static spry_scaling untried_scaling(const spry_refinement *loop, const spry_rhs_state *state) {
  const spry_equilibration *e = &loop->scales;
  const spry_rhs *column = state->column;
  const int64_t excess = spry_total_rows(loop->A) - spry_total_cols(loop->A);
  const bool rows = e->rows.are_unequal && !column->has_tried[SPRY_ROWS_SCALED] &&
                    (excess <= 0 || state->now.size <= state->now.target);
  const bool cols = e->cols.are_unequal && !column->has_tried[SPRY_COLUMNS_SCALED] && excess >= 0;
  const bool prefers_rows =
      column->has_boundary || (!e->has_penalty && 2 * e->rows.spread > e->cols.spread);
  if (cols && !(rows && prefers_rows)) return SPRY_COLUMNS_SCALED;
  return rows ? SPRY_ROWS_SCALED : column->scaling;
}

/* Whether the method has no hope on the system as it is given. Of a callback, only the spread tells
 * of a penalty, and its estimate is rough. */
static bool needs_scaling(const spry_refinement *loop, const spry_rhs_state *state) {
  const spry_equilibration *e = &loop->scales;
  const double slack = spry_slack_of(loop);
  if (spry_is_least_squares(loop) && e->boundary && e->rows.spread > slack) return true;
  if (untried_scaling(loop, state) == SPRY_COLUMNS_SCALED) return e->cols.spread > slack * slack;
  const bool has_penalty =
      spry_has_entries(loop->A) ? e->has_penalty : e->rows.spread > slack * slack * slack;
  return state->column->needs_scaling || (has_penalty && !loop->iteration.system.M);
}

bool spry_wants_scaling(const spry_refinement *loop, const spry_rhs_state *state) {
  const spry_scaling scaling = state->column->scaling;
  return untried_scaling(loop, state) != scaling &&
         ((state->now.misleads && scaling != SPRY_ROWS_SCALED) ||
          (scaling == SPRY_AS_GIVEN && needs_scaling(loop, state)));
}

/* Least squares has no other method to fall back on, so any failure of it is worth a scaling. The
 * given system, if it was left too early, comes last. */
spry_scaling spry_next_scaling(const spry_refinement *loop, const spry_rhs_state *state) {
  const spry_rhs *column = state->column;
  const bool is_least_squares = spry_is_least_squares(loop);
  const spry_scaling untried = untried_scaling(loop, state);
  if (!isfinite(column->first_norm)) return column->scaling;
  if (spry_wants_scaling(loop, state) || (is_least_squares && untried != column->scaling))
    return untried;
  const bool has_no_other = !loop->can_fall_back && !column->is_past_help;
  const bool goes_back = !column->has_tried[SPRY_AS_GIVEN] &&
                         (is_least_squares || (has_no_other && !column->needs_scaling));
  return goes_back ? SPRY_AS_GIVEN : column->scaling;
}
