/* What a column that has failed tries next, and how many iterations each try gets. */
#include "solver/solver.h"

/* Mixed precision gets a quarter of the iterations that are left, or at least these, since what it
 * leaves must do for a whole solve in full. */
enum { FAIR_TRIAL = 1000 };

/* However well it seems to be doing, a candidate leaves these for a more robust one. */
enum { RESERVE = 200 };

/* lsqr tries the system as it is given first, for the sake of the shortest x. */
int64_t spry_limit_for(const spry_policy *policy, const spry_rhs_state *state) {
  const spry_scaling scaling = state->column->scaling;
  const int64_t done = state->column->report.iterations, left = policy->loop->options.maxit - done;
  if (policy->loop->lag.is_lagging && !spry_ends_on_request(policy->loop, SPRY_LIMIT) &&
      left > spry_lagging_limit(policy->loop))
    return done + spry_lagging_limit(policy->loop);
  if (spry_is_least_squares(policy->loop) && scaling == SPRY_AS_GIVEN &&
      spry_next_scaling(policy->loop, state) != scaling && left > FAIR_TRIAL)
    return done + (left / 2 > FAIR_TRIAL ? FAIR_TRIAL : left / 2);
  if (left <= FAIR_TRIAL) return policy->loop->options.maxit;
  if (spry_is_mixed(policy->loop)) return done + (left / 4 > FAIR_TRIAL ? left / 4 : FAIR_TRIAL);
  const bool is_on_trial =
      policy->loop->can_fall_back && !spry_ends_on_request(policy->loop, SPRY_LIMIT);
  if (spry_lacks_left(&policy->loop->null) && done == 0 && !spry_is_least_squares(policy->loop) &&
      !spry_ends_on_request(policy->loop, SPRY_LIMIT))
    return left / 2; /* the rest is for a b that turns out to miss the range */
  return done + left - (is_on_trial ? RESERVE : 0);
}

static bool may_go_on(const spry_policy *policy, const spry_rhs *column) {
  return !column->report.converged && column->report.iterations < policy->loop->options.maxit &&
         !policy->loop->is_stopped;
}

static bool deserves_retry(const spry_policy *policy, const spry_rhs *column) {
  return column->report.reason && may_go_on(policy, column) && !spry_is_past_help(column);
}

static void requeue(spry_rhs *column) {
  column->report.reason = 0;
  column->has_retried |= column->report.iterations > 0;
  column->is_past_help = column->is_at_floor = false;
  column->report.condition = column->most = 0;
}

/* The columns that mixed precision has failed go again in full, in which a scaled one must run. */
static spry_status retry_in_full(spry_policy *policy, spry_columns columns, bool *retries) {
  for (spry_rhs *column = columns.all; column < columns.all + columns.count; column++) {
    if (!deserves_retry(policy, column)) continue;
    if (!*retries && column->next_scaling == column->scaling)
      spry_note_failure(policy, &column->report);
    requeue(column);
    *retries = true;
  }
  return *retries ? spry_leave_mixed(policy, columns.count) : SPRY_OK;
}

static void retry_scaled(spry_policy *policy, spry_columns columns, bool *retries) {
  for (spry_rhs *column = columns.all; column < columns.all + columns.count; column++) {
    if (!may_go_on(policy, column) || column->misses_range ||
        column->next_scaling == column->scaling)
      continue;
    if (column->next_scaling != SPRY_AS_GIVEN) spry_note_scaling(policy, column->next_scaling);
    column->scaling = column->next_scaling;
    column->has_tried[column->scaling] = *retries = true;
    requeue(column);
  }
}

/* With no better choice to be had, only a column that was cut short goes on. */
static spry_status retry_with_next_choice(spry_policy *policy, spry_columns columns,
                                          bool *retries) {
  spry_rhs *column = columns.all, *const end = column + columns.count;
  while (column < end && !deserves_retry(policy, column)) column++;
  bool has_fallen_back = false;
  if (column < end && policy->loop->can_fall_back)
    SPRY_TRY(spry_fall_back(policy, &column->report, columns.count, &has_fallen_back));
  for (; column < end; column++)
    if (deserves_retry(policy, column) && (has_fallen_back || column->report.reason == SPRY_LIMIT))
      requeue(column), *retries = true;
  return SPRY_OK;
}

static bool has_failed(const spry_policy *policy, const spry_rhs *column) {
  return column->report.reason && !column->report.converged &&
         !spry_ends_on_request(policy->loop, column->report.reason);
}

/* A failure may be the first sign that A is singular, or that b misses its range. Only the second
 * needs the null space of the adjoint. */
static spry_status retry_projected(spry_policy *policy, spry_columns columns, bool *retries) {
  spry_refinement *loop = policy->loop;
  spry_mat *A = spry_true_matrix(loop);
  spry_rhs *column = columns.all, *const end = column + columns.count;
  while (column < end && !has_failed(policy, column)) column++;
  if (column == end || spry_is_least_squares(loop) ||
      !(loop->presumes_regular || spry_lacks_left(&loop->null)))
    return SPRY_OK;
  if (loop->presumes_regular) SPRY_TRY(spry_update_nullspace(A, &policy->asked, &loop->null));
  loop->presumes_regular = false;
  if (spry_lacks_left(&loop->null))
    SPRY_TRY(spry_seek_left(A, loop->M, (int64_t)fmin((double)loop->options.maxit, FAIR_TRIAL),
                            &loop->null));
  if (!spry_left_of(&loop->null)->Z) return SPRY_OK;
  for (; column < end; column++)
    if (may_go_on(policy, column)) requeue(column), *retries = true;
  return spry_set_up_refinement(loop, &loop->options, columns.count);
}

/* A preconditioner that lags is the first to be blamed, unless the rows are only to be scaled. */
static spry_status retry_refreshed(spry_policy *policy, spry_columns columns, bool *retries) {
  spry_refinement *loop = policy->loop;
  for (spry_rhs *column = columns.all; column < columns.all + columns.count; column++)
    if (deserves_retry(policy, column) && column->next_scaling == column->scaling)
      requeue(column), *retries = true;
  if (!*retries) return SPRY_OK;
  const double start = spry_now();
  loop->lag.excess = HUGE_VAL;
  SPRY_TRY(spry_choose(policy, columns.count));
  policy->setup_seconds += spry_now() - start;
  return SPRY_OK;
}

/* Scaling comes before another choice, since it keeps the set-up. */
spry_status spry_arrange_retry(spry_policy *policy, spry_columns columns, bool *retries) {
  *retries = false;
  if (policy->loop->lag.is_lagging) SPRY_TRY(retry_refreshed(policy, columns, retries));
  if (*retries) return SPRY_OK;
  if (spry_is_mixed(policy->loop)) return retry_in_full(policy, columns, retries);
  SPRY_TRY(retry_projected(policy, columns, retries));
  if (!*retries) retry_scaled(policy, columns, retries);
  return *retries ? SPRY_OK : retry_with_next_choice(policy, columns, retries);
}
