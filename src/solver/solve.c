/* A solve: its columns are solved in blocks, and those that fail are retried if there is more to
 * try. */
#include "backend/kernels/setup/copies.h"
#include "context/profile.h"
#include "matrix/operand.h"
#include "matrix/workspace.h"
#include "solver/delegate.h"

#include <stdlib.h>
#include <string.h>

/* The iterations that it takes to tell a rate. */
enum { FIRST_REVIEW = 32 };

typedef struct {
  spry_operand *B, *X;
} blocks;

/* Copies a column with gaps to a plain vector, or back. */
static spry_status copy_column(const spry_operand *X, int64_t column, spry_vec *x, bool back) {
  const spry_side side = spry_common_side(spry_vec_side(X->vector), spry_vec_side(x));
  SPRY_LOCAL_VEC *rest = NULL;
  SPRY_WORKSPACE(w, spry_vec_context(x), side);
  SPRY_TRY(spry_vec_slice(X->vector, column, X->vector->size - column, &rest));
  spry_array strided, plain;
  SPRY_TRY(spry_array_of(rest, side, back ? SPRY_UPDATE : SPRY_READ, &strided));
  SPRY_TRY(spry_array_of(x, side, back ? SPRY_READ : SPRY_OVERWRITE, &plain));
  if (back)
    return SPRY_RUN(&w, copy_strided, x->size, .from = plain, .to = strided, .from_step = 1,
                    .to_step = X->row_step);
  return SPRY_RUN(&w, copy_strided, x->size, .from = strided, .to = plain, .from_step = X->row_step,
                  .to_step = 1);
}

static bool is_strided(const spry_operand *X) { return X->row_step != 1 && X->rows > 0; }

/* A handle on a column, for the caller to destroy. */
static spry_status open_column(const spry_mat *A, const spry_operand *X, int64_t column,
                               spry_vec **packed, spry_vec **x) {
  if (!is_strided(X)) return spry_slice_column(X, column, x);
  if (!*packed) SPRY_TRY(spry_mat_vector_of(A, X->rows, packed));
  SPRY_TRY(copy_column(X, column, *packed, false));
  return spry_vec_slice(*packed, 0, X->rows, x);
}

/* Other methods let x grow along a null vector, which lsqr would never take out again. */
static spry_status drop_blown_up_x(const spry_refinement *loop, const spry_rhs_work *work) {
  const spry_rhs *column = work->state.column;
  double floor;
  if (!spry_is_least_squares(loop) || !loop->needs_solution || column->report.iterations == 0)
    return SPRY_OK;
  SPRY_TRY(spry_find_floor(loop, work, &floor));
  const double usual = 1e4 * spry_epsilon_of(loop->A->shape.type) * column->b_norm;
  return floor > usual ? spry_vec_fill(work->state.x, 0) : SPRY_OK;
}

static spry_guessed_system guessed_system(const spry_solver *solver, const spry_rhs_work *work) {
  const spry_refinement *loop = &solver->loop;
  const spry_rhs *column = work->state.column;
  const double scaled_norm = column->added[SPRY_SCALED_NORM].b_norm;
  return (spry_guessed_system){spry_true_matrix(loop),
                               solver->set_ups,
                               loop->scales.rows.are_unequal ? loop->scales.rows.inverses : NULL,
                               work->state.b,
                               work->state.x,
                               work->full[SPRY_D],
                               work->full[SPRY_R],
                               loop->scales.rows.are_unequal ? scaled_norm : column->b_norm};
}

static spry_status improve_guess(spry_solver *solver, const spry_rhs_work *work) {
  spry_rhs *column = work->state.column;
  if (solver->guesses.count == 0 || column->is_guessed || column->has_retried) return SPRY_OK;
  const spry_guessed_system system = guessed_system(solver, work);
  SPRY_TRY(spry_improve_guess(&solver->guesses, &system, &column->first_norm));
  column->is_guessed = solver->guesses.count > 0;
  return SPRY_OK;
}

/* An x that needed no iteration adds nothing. */
static spry_status learn_from(spry_solver *solver, const spry_rhs_work *work) {
  const spry_rhs *column = work->state.column;
  const int most = (int)solver->loop.options.guesses;
  spry_count_lag(&solver->loop, column);
  if (most == 0 || !column->report.converged || column->report.iterations == 0) return SPRY_OK;
  const spry_guessed_system system = guessed_system(solver, work);
  return spry_remember_solution(&solver->guesses, &system, most);
}

static spry_status open_rhs(spry_solver *solver, blocks io, int64_t number, spry_rhs_work *work) {
  const spry_mat *A = spry_true_matrix(&solver->loop);
  spry_rhs_state *state = &work->state;
  spry_rhs *column = &solver->columns.all[number];
  *state = (spry_rhs_state){.column = column,
                            .x_norm = -1,
                            .now.size = HUGE_VAL,
                            .first_iteration = column->report.iterations,
                            .next_review = column->report.iterations + FIRST_REVIEW};
  SPRY_TRY(open_column(A, io.B, number, &work->packed[0], &state->b));
  SPRY_TRY(open_column(A, io.X, number, &work->packed[1], &state->x));
  SPRY_TRY(spry_measure_b(&solver->loop, work));
  SPRY_TRY(improve_guess(solver, work));
  SPRY_TRY(spry_project(&solver->loop.null.right, state->x, NULL));
  SPRY_TRY(drop_blown_up_x(&solver->loop, work));
  /* An earlier method may have left an x so large that its residual is in doubt. */
  if (column->report.iterations > 0) SPRY_TRY(spry_vec_norm(A->comm, state->x, &state->x_norm));
  column->limit = spry_limit_for(&solver->policy, state);
  return column->b_norm == 0 ? spry_vec_fill(state->x, 0) : SPRY_OK;
}

static bool waits_for(const spry_rhs *column, spry_scaling scaling) {
  return !column->report.reason && column->scaling == scaling;
}

/* Solves one block of waiting columns, from `next` on. */
static spry_status run_block(spry_solver *solver, blocks io, int64_t *next) {
  int count = 0;
  for (; *next < solver->columns.count && count < solver->loop.iteration.block.count; ++*next)
    if (waits_for(&solver->columns.all[*next], solver->loop.scales.in_use))
      SPRY_TRY(open_rhs(solver, io, *next, &solver->loop.work[count++]));
  SPRY_TRY(spry_refine(&solver->loop));
  for (int i = 0; i < count; i++) SPRY_TRY(learn_from(solver, &solver->loop.work[i]));
  for (int i = 0; i < count && is_strided(io.X); i++) {
    const spry_rhs_state *state = &solver->loop.work[i].state;
    SPRY_TRY(copy_column(io.X, state->column->number, state->x, true));
  }
  return SPRY_OK;
}

static spry_status serve_waiting_columns(spry_solver *solver, blocks io, spry_scaling scaling) {
  const int64_t count = solver->columns.count;
  int64_t next = 0;
  while (next < count && !waits_for(&solver->columns.all[next], scaling)) next++;
  spry_status status = next < count ? spry_use_scaling(&solver->loop, scaling) : SPRY_OK;
  while (next < count && status == SPRY_OK && !solver->loop.is_too_slow) {
    status = run_block(solver, io, &next);
    for (int i = 0; i < solver->loop.iteration.block.count; i++) {
      spry_rhs_state *state = &solver->loop.work[i].state;
      spry_vec_destroy(state->b);
      spry_vec_destroy(state->x);
      *state = (spry_rhs_state){0};
    }
  }
  return status;
}

static spry_status restart_columns(spry_solver *solver, int64_t count) {
  solver->columns.count = 0;
  if (count > solver->columns.room) {
    spry_rhs *more = spry_new((size_t)count * sizeof *more);
    if (!more) return SPRY_PASS(SPRY_ERR_MEMORY);
    if (solver->columns.all)
      memcpy(more, solver->columns.all, (size_t)solver->columns.room * sizeof *more);
    free(solver->columns.all);
    solver->columns.all = more;
    solver->columns.room = count;
  }
  for (spry_rhs *column = solver->columns.all; column < solver->columns.all + count; column++) {
    *column = (spry_rhs){column - solver->columns.all, .history = column->history};
    SPRY_TRY(spry_series_restart(spry_mat_context(solver->loop.A), &column->history,
                                 spry_expected_iterations(&solver->loop) + 1));
  }
  solver->columns.count = count;
  return SPRY_OK;
}

static spry_status solve(spry_solver *solver, blocks io, spry_report *reports) {
  SPRY_TRY(restart_columns(solver, io.X->cols));
  if (solver->delegate) SPRY_TRY(spry_delegate_solve(solver, io.B, io.X, reports));
  if (solver->delegate) return SPRY_OK;
  SPRY_TRY(spry_solver_set_up(solver, io.X->cols));
  const int first_candidate = solver->policy.present;
  const bool was_mixed = spry_is_mixed(&solver->loop);
  const double start = spry_now() - solver->policy.setup_seconds; /* fallback counts as set-up */
  solver->loop.is_stopped = false;
  solver->loop.is_watched = solver->loop.monitor != NULL;
  SPRY_TRY(spry_allreduce_or(solver->loop.A->comm, &solver->loop.is_watched));
  for (bool retries = true; retries;) {
    solver->loop.is_too_slow = false;
    for (spry_scaling scaling = SPRY_AS_GIVEN; scaling < SPRY_SCALINGS; scaling++)
      SPRY_TRY(serve_waiting_columns(solver, io, scaling));
    SPRY_TRY(spry_arrange_retry(&solver->policy, solver->columns, &retries));
    retries |= solver->loop.is_too_slow;
  }

  const double seconds = spry_now() - start - solver->policy.setup_seconds;
  const bool has_moved_on =
      solver->policy.present != first_candidate || spry_is_mixed(&solver->loop) != was_mixed;
  spry_mat_context(solver->loop.A)->counters.solve_seconds += seconds;
  for (int64_t j = 0; j < solver->columns.count; j++) {
    reports[j] = solver->columns.all[j].report;
    reports[j].setup_seconds = solver->policy.setup_seconds;
    reports[j].solve_seconds = seconds;
    solver->policy.starts_over |=
        has_moved_on && !reports[j].converged && !spry_is_past_help(&solver->columns.all[j]);
  }
  /* What one b needed is too slow for the next. */
  solver->policy.starts_over |= solver->loop.needs_solution && spry_is_least_squares(&solver->loop);
  spry_note_findings(&solver->policy, solver->columns);
  return SPRY_OK;
}

static spry_status check_and_solve(spry_solver *solver, blocks io, spry_report *reports) {
  spry_mat *A = spry_true_matrix(&solver->loop);
  spry_vec *b = io.B->vector, *x = io.X->vector;
  SPRY_REQUIRE(io.B->cols == io.X->cols, "B has %d columns, but X has %d", io.B->cols, io.X->cols);
  SPRY_REQUIRE(b != x && !spry_vec_overlaps(b, x), "b and x are the same vector, or overlap");
  SPRY_TRY(spry_mirror_check(spry_vec_mirror(x), SPRY_UPDATE));
  SPRY_TRY(spry_require_same(A->comm, io.X->cols, "the number of columns"));
  if (solver->is_solving)
    return SPRY_FAIL(
        SPRY_ERR_ACCESS,
        "this solver is in the middle of a solve; a callback or a monitor needs one of its own");
  SPRY_OPERATION(spry_mat_context(A), "solve", 0);
  solver->is_solving = true;
  spry_status status = solve(solver, io, reports);
  if (spry_loop_makes_room(&solver->loop, status))
    status = spry_mat_retried(A, solve(solver, io, reports));
  solver->is_solving = false;
  SPRY_TRY(status);
  return io.X->is_array ? spry_vec_from_gpu(x) : SPRY_OK;
}

static spry_status solve_vector(spry_solver *solver, spry_vec *b, spry_vec *x,
                                spry_report *report) {
  SPRY_NOT_NULL(report);
  *report = (spry_report){0};
  spry_operand in, out;
  SPRY_TRY(spry_vector_operand(b, "b", SPRY_OP_N, solver->loop.A, &in));
  SPRY_TRY(spry_vector_operand(x, "x", SPRY_OP_T, solver->loop.A, &out));
  return check_and_solve(solver, (blocks){&in, &out}, report);
}

static spry_status solve_block(spry_solver *solver, const spry_block *B, const spry_block *X,
                               spry_report *reports) {
  const spry_mat *A = solver->loop.A;
  SPRY_LOCAL_OPERAND in = {0};
  SPRY_LOCAL_OPERAND out = {0};
  SPRY_TRY(spry_block_operand(B, "B", A, spry_mat_rows(A), &in));
  SPRY_TRY(spry_block_operand(X, "X", A, spry_mat_cols(A), &out));
  SPRY_REQUIRE(reports || out.cols == 0, "reports is NULL");
  for (int32_t j = 0; j < out.cols; j++) reports[j] = (spry_report){0};
  return check_and_solve(solver, (blocks){&in, &out}, reports);
}

/* After a failure the ranks may have got to different points, so they all start afresh. */
static spry_status settle(spry_solver *solver, spry_status status) {
  if (status != SPRY_OK && solver->loop.A->comm && !solver->is_solving)
    solver->loop.stamp = solver->pattern_version = 0;
  return status;
}

spry_status spry_solve(spry_solver *solver, spry_vec *b, spry_vec *x, spry_report *report) {
  SPRY_NOT_NULL(solver);
  return SPRY_PASS(
      settle(solver, SPRY_COLLECTIVELY(solver->loop.A->comm, solve_vector(solver, b, x, report))));
}

spry_status spry_solve_block(spry_solver *solver, const spry_block *B, const spry_block *X,
                             spry_report *reports) {
  SPRY_NOT_NULL(solver);
  return SPRY_PASS(
      settle(solver, SPRY_COLLECTIVELY(solver->loop.A->comm, solve_block(solver, B, X, reports))));
}

spry_status spry_solver_history(const spry_solver *solver, int64_t column, int64_t *count,
                                const double **residuals) {
  SPRY_NOT_NULL(solver);
  SPRY_NOT_NULL(count);
  SPRY_NOT_NULL(residuals);
  SPRY_REQUIRE(column >= 0 && column < solver->columns.count,
               "there is no column %" PRId64 ": the latest solve had %" PRId64, column,
               solver->columns.count);
  *count = solver->columns.all[column].history.count;
  *residuals = spry_values_in(&solver->columns.all[column].history);
  return SPRY_OK;
}

const char *spry_reason_name(spry_reason reason) {
  switch (reason) {
  case SPRY_TOLERANCE: return "tolerance";
  case SPRY_LIMIT: return "limit";
  case SPRY_BREAKDOWN: return "breakdown";
  case SPRY_STAGNATION: return "stagnation";
  case SPRY_NON_FINITE: return "non-finite";
  case SPRY_INDEFINITE: return "indefinite";
  case SPRY_STOPPED: return "stopped";
  case SPRY_LEAST_SQUARES: return "least-squares";
  case SPRY_INCONSISTENT: return "inconsistent";
  default: return "unknown";
  }
}
