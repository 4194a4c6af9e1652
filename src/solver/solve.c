/* A solve: its columns go to the tracks, and those that fail go again if there is more to try. */
#include "backend/kernels/setup/copies.h"
#include "context/profile.h"
#include "matrix/operand.h"
#include "matrix/workspace.h"
#include "solver/solver.h"

#include <stdlib.h>
#include <string.h>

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
                               spry_vec **staged, spry_vec **x) {
  if (!is_strided(X)) return spry_slice_column(X, column, x);
  if (!*staged) SPRY_TRY(spry_mat_vector_of(A, X->rows, staged));
  SPRY_TRY(copy_column(X, column, *staged, false));
  return spry_vec_slice(*staged, 0, X->rows, x);
}

static spry_status open_rhs(spry_solver *solver, blocks io, int64_t number, spry_rhs_work *work) {
  const spry_mat *A = spry_true_matrix(solver);
  spry_rhs_state *state = &work->state;
  spry_rhs *column = &solver->columns[number];
  *state = (spry_rhs_state){.column = column, .x_norm = -1, .now.size = HUGE_VAL};
  SPRY_TRY(open_column(A, io.B, number, &work->staged[0], &state->b));
  SPRY_TRY(open_column(A, io.X, number, &work->staged[1], &state->x));
  SPRY_TRY(spry_measure_b(solver, work));
  /* An earlier method may have left an x so large that its residual is in doubt. */
  if (column->report.iterations > 0) SPRY_TRY(spry_vec_norm(A->comm, state->x, &state->x_norm));
  column->limit = spry_limit_for(solver, state);
  return column->b_norm == 0 ? spry_vec_fill(state->x, 0) : SPRY_OK;
}

static bool waits_for(const spry_rhs *column, spry_scaling scaling) {
  return !column->report.reason && column->scaling == scaling;
}

/* Serves as many waiting columns as there are tracks, from `next` on. */
static spry_status run_panel(spry_solver *solver, blocks io, int64_t *next) {
  int count = 0;
  for (; *next < solver->column_count && count < solver->block.count; ++*next)
    if (waits_for(&solver->columns[*next], solver->scales.in_use))
      SPRY_TRY(open_rhs(solver, io, *next, &solver->work[count++]));
  SPRY_TRY(spry_refine(solver));
  for (int i = 0; i < count && is_strided(io.X); i++) {
    const spry_rhs_state *state = &solver->work[i].state;
    SPRY_TRY(copy_column(io.X, state->column - solver->columns, state->x, true));
  }
  return SPRY_OK;
}

static spry_status serve_waiting_columns(spry_solver *solver, blocks io, spry_scaling scaling) {
  int64_t next = 0;
  while (next < solver->column_count && !waits_for(&solver->columns[next], scaling)) next++;
  spry_status status = next < solver->column_count ? spry_use_scaling(solver, scaling) : SPRY_OK;
  while (next < solver->column_count && status == SPRY_OK) {
    status = run_panel(solver, io, &next);
    for (spry_rhs_work *work = solver->work; work < solver->work + solver->block.count; work++) {
      spry_vec_destroy(work->state.b);
      spry_vec_destroy(work->state.x);
      work->state = (spry_rhs_state){0};
    }
  }
  return status;
}

static spry_status restart_columns(spry_solver *solver, int64_t count) {
  solver->column_count = 0;
  if (count > solver->column_room) {
    spry_rhs *more = spry_new((size_t)count * sizeof *more);
    if (!more) return SPRY_PASS(SPRY_ERR_MEMORY);
    if (solver->columns) memcpy(more, solver->columns, (size_t)solver->column_room * sizeof *more);
    free(solver->columns);
    solver->columns = more;
    solver->column_room = count;
  }
  for (spry_rhs *column = solver->columns; column < solver->columns + count; column++) {
    *column = (spry_rhs){.history = column->history};
    SPRY_TRY(spry_series_restart(spry_solver_context(solver), &column->history,
                                 spry_expected_iterations(solver) + 1));
  }
  solver->column_count = count;
  return SPRY_OK;
}

static spry_status solve(spry_solver *solver, blocks io, spry_report *reports) {
  SPRY_TRY(restart_columns(solver, io.X->cols));
  SPRY_TRY(spry_solver_set_up(solver, io.X->cols));
  const int first_candidate = solver->choice.candidate;
  const bool was_mixed = spry_is_mixed(solver);
  const double start = spry_now() - solver->setup_seconds; /* climbing counts as set-up */
  solver->is_stopped = false;
  solver->is_watched = solver->monitor != NULL;
  SPRY_TRY(spry_allreduce_or(solver->A->comm, &solver->is_watched));
  for (bool retries = true; retries;) {
    for (spry_scaling scaling = SPRY_AS_GIVEN; scaling < SPRY_SCALINGS; scaling++)
      SPRY_TRY(serve_waiting_columns(solver, io, scaling));
    SPRY_TRY(spry_arrange_retry(solver, &retries));
  }

  const double seconds = spry_now() - start - solver->setup_seconds;
  const bool has_moved_on =
      solver->choice.candidate != first_candidate || spry_is_mixed(solver) != was_mixed;
  spry_solver_context(solver)->counters.solve_seconds += seconds;
  for (int64_t j = 0; j < solver->column_count; j++) {
    reports[j] = solver->columns[j].report;
    reports[j].setup_seconds = solver->setup_seconds;
    reports[j].solve_seconds = seconds;
    solver->choice.starts_over |= !reports[j].converged && has_moved_on;
  }
  return SPRY_OK;
}

static spry_status check_and_solve(spry_solver *solver, blocks io, spry_report *reports) {
  spry_mat *A = spry_true_matrix(solver);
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
  if (spry_mat_makes_room(A, status)) status = spry_mat_retried(A, solve(solver, io, reports));
  solver->is_solving = false;
  SPRY_TRY(status);
  return io.X->is_array ? spry_vec_from_gpu(x) : SPRY_OK;
}

static spry_status solve_vector(spry_solver *solver, spry_vec *b, spry_vec *x,
                                spry_report *report) {
  SPRY_NOT_NULL(report);
  *report = (spry_report){0};
  spry_operand in, out;
  SPRY_TRY(spry_vector_operand(b, "b", SPRY_OP_N, solver->A, &in));
  SPRY_TRY(spry_vector_operand(x, "x", SPRY_OP_T, solver->A, &out));
  return check_and_solve(solver, (blocks){&in, &out}, report);
}

static spry_status solve_block(spry_solver *solver, const spry_block *B, const spry_block *X,
                               spry_report *reports) {
  const spry_mat *A = solver->A;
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
  if (status != SPRY_OK && solver->A->comm && !solver->is_solving)
    solver->stamp = solver->pattern_version = 0;
  return status;
}

spry_status spry_solve(spry_solver *solver, spry_vec *b, spry_vec *x, spry_report *report) {
  SPRY_NOT_NULL(solver);
  return SPRY_PASS(
      settle(solver, SPRY_COLLECTIVELY(solver->A->comm, solve_vector(solver, b, x, report))));
}

spry_status spry_solve_block(spry_solver *solver, const spry_block *B, const spry_block *X,
                             spry_report *reports) {
  SPRY_NOT_NULL(solver);
  return SPRY_PASS(
      settle(solver, SPRY_COLLECTIVELY(solver->A->comm, solve_block(solver, B, X, reports))));
}

spry_status spry_solver_history(const spry_solver *solver, int64_t column, int64_t *count,
                                const double **residuals) {
  SPRY_NOT_NULL(solver);
  SPRY_NOT_NULL(count);
  SPRY_NOT_NULL(residuals);
  SPRY_REQUIRE(column >= 0 && column < solver->column_count,
               "there is no column %" PRId64 ": the latest solve had %" PRId64, column,
               solver->column_count);
  *count = solver->columns[column].history.count;
  *residuals = spry_values_in(&solver->columns[column].history);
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
  default: return "unknown";
  }
}
