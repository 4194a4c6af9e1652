/* A solve on the workers, whose monitor is called on the user's ranks and thread. */
#include "precond/delegated.h"
#include "solver/delegate.h"

#include <string.h>

typedef struct {
  spry_solver *solver;
  int64_t columns;
  spry_report *reports;
  bool is_watched, stops;
  struct {
    int64_t column, iteration;
    double residual;
  } progress;
  spry_status status; /* of the latest call of the monitor */
} solve;

static spry_status adopt_history(spry_solver *solver, int64_t column) {
  const spry_solver *first = solver->delegate->each[0];
  const spry_series *theirs = first ? &first->columns.all[column].history : NULL;
  spry_series *ours = &solver->columns.all[column].history;
  spry_comm *comm = solver->loop.A->comm;
  int64_t count = theirs ? theirs->count : 0;
  SPRY_TRY(spry_broadcast(comm, 0, &count, sizeof count));
  SPRY_TRY(spry_series_restart(spry_mat_context(solver->loop.A), ours, count));
  const size_t bytes = (size_t)count * sizeof(double);
  SPRY_TRY(spry_check_count((int64_t)bytes, "bytes of history"));
  if (theirs && bytes) memcpy(spry_values_in(ours), spry_values_in(theirs), bytes);
  SPRY_TRY(spry_broadcast(comm, 0, spry_values_in(ours), (int)bytes));
  ours->count = count;
  return SPRY_OK;
}

static spry_status consult_monitor(solve *s) {
  const spry_refinement *loop = &s->solver->loop;
  SPRY_TRY(spry_broadcast(loop->A->comm, 0, &s->progress, sizeof s->progress));
  SPRY_TRY(adopt_history(s->solver, s->progress.column));
  s->stops = loop->monitor && loop->monitor(loop->monitor_data, s->progress.column,
                                            s->progress.iteration, s->progress.residual);
  return spry_allreduce_or(loop->A->comm, &s->stops);
}

static void call_monitor(void *data) {
  solve *s = data;
  s->status = SPRY_COLLECTIVELY(s->solver->loop.A->comm, consult_monitor(s));
}

static int relay(void *data, int64_t column, int64_t iteration, double residual) {
  solve *s = data;
  s->progress.column = column, s->progress.iteration = iteration, s->progress.residual = residual;
  return spry_step_aside(s->solver->delegate->workers) != SPRY_OK || s->status != SPRY_OK ||
         s->stops;
}

static spry_status solve_own(spry_worker *w, void *data) {
  solve *s = data;
  const spry_delegate *d = s->solver->delegate;
  const spry_block B = spry_block_on(w, SPRY_ROW_AXIS, d->b, s->columns),
                   X = spry_block_on(w, SPRY_COLUMN_AXIS, d->x, s->columns);
  SPRY_ARENA(scratch, w->ctx);
  spry_report *reports = s->reports;
  if (w->number > 0) SPRY_TAKE(&scratch, s->columns, reports);
  SPRY_TRY(spry_solver_set_monitor(d->each[w->number],
                                   s->is_watched && w->number == 0 ? relay : NULL, s));
  return spry_solve_block(d->each[w->number], &B, &X, reports);
}

/* The workers would go on with their copies, and so solve another system. */
static spry_status check_unchanged(const spry_solver *solver) {
  const spry_mat *A = solver->loop.A;
  bool has_changed = solver->delegate->A.version != spry_mat_version(A) + 1;
  SPRY_TRY(spry_allreduce_or(A->comm, &has_changed));
  return has_changed ? SPRY_FAIL(SPRY_ERR_ACCESS, "the monitor changed A, while devices or leaders "
                                                  "solved with a copy; stop the solve first")
                     : SPRY_OK;
}

static spry_status run(solve *s, const spry_operand *B, const spry_operand *X) {
  spry_solver *solver = s->solver;
  spry_delegate *d = solver->delegate;
  spry_comm *comm = solver->loop.A->comm;
  double *counted = &spry_mat_context(solver->loop.A)->counters.solve_seconds;
  const double before = *counted, start = spry_now();
  SPRY_TRY(spry_restore_nullspace(solver));
  SPRY_TRY(spry_allreduce_or(comm, &s->is_watched));
  SPRY_TRY(spry_send_block(d->workers, SPRY_ROW_AXIS, B, d->b));
  SPRY_TRY(spry_send_block(d->workers, SPRY_COLUMN_AXIS, X, d->x));
  const double sent = spry_now();
  if (!solver->loop.is_given)
    spry_suspend(solver->loop.M); /* so that the workers can free theirs */
  SPRY_TRY(SPRY_WORK(d->workers, solve_own, s, call_monitor));
  SPRY_TRY(s->status);
  if (s->is_watched) SPRY_TRY(check_unchanged(solver));
  const double solved = spry_now();
  SPRY_TRY(spry_fetch_block(d->workers, SPRY_COLUMN_AXIS, d->x, X));
  const double moving = sent - start + spry_now() - solved;
  for (spry_report *report = s->reports; report < s->reports + s->columns; report++) {
    report->setup_seconds += d->copy_seconds;
    report->solve_seconds += moving;
    SPRY_TRY(spry_broadcast(comm, 0, report, sizeof *report));
    SPRY_TRY(adopt_history(solver, report - s->reports));
    *counted = before + report->solve_seconds;
  }
  return spry_adopt_choices(solver);
}

spry_status spry_delegate_solve(spry_solver *solver, const spry_operand *B, const spry_operand *X,
                                spry_report *reports) {
  SPRY_TRY(spry_update_delegate(solver));
  if (!solver->delegate) return SPRY_OK;
  solve s = {solver, X->cols, reports, .is_watched = solver->loop.monitor != NULL};
  return spry_or_take_back(solver, SPRY_COLLECTIVELY(solver->loop.A->comm, run(&s, B, X)));
}
