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
  if (spry_is_least_squares(policy->loop) && scaling == SPRY_AS_GIVEN &&
      spry_next_scaling(policy->loop, state) != scaling && left > FAIR_TRIAL)
    return done + (left / 2 > FAIR_TRIAL ? FAIR_TRIAL : left / 2);
  if (left <= FAIR_TRIAL) return policy->loop->options.maxit;
  if (spry_is_mixed(policy->loop)) return done + (left / 4 > FAIR_TRIAL ? left / 4 : FAIR_TRIAL);
  const bool is_on_trial =
      policy->loop->can_fall_back && !spry_ends_on_request(policy->loop, SPRY_LIMIT);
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
  *retries = column < end && policy->loop->can_fall_back;
  if (!*retries) return SPRY_OK;
  bool has_fallen_back;
  SPRY_TRY(spry_fall_back(policy, &column->report, columns.count, &has_fallen_back));
  for (; column < end; column++)
    if (deserves_retry(policy, column) && (has_fallen_back || column->report.reason == SPRY_LIMIT))
      requeue(column);
  return SPRY_OK;
}

/* A failure may be the first sign that A is singular. */
static spry_status retry_as_singular(spry_policy *policy, spry_columns columns, bool *retries) {
  spry_refinement *loop = policy->loop;
  spry_rhs *column = columns.all, *const end = column + columns.count;
  while (column < end &&
         (column->report.converged || spry_ends_on_request(loop, column->report.reason)))
    column++;
  if (column == end || !loop->presumes_regular) return SPRY_OK;
  SPRY_TRY(spry_update_nullspace(spry_true_matrix(loop), &policy->asked, &loop->null));
  loop->presumes_regular = false;
  if (!spry_is_singular(&loop->null)) return SPRY_OK;
  for (; column < end; column++)
    if (may_go_on(policy, column)) requeue(column), *retries = true;
  return spry_set_up_refinement(loop, &loop->options, columns.count);
}

/* A's null vectors stand in for its adjoint's until a b misses the range. Only then does the
 * difference matter, and the least-squares solution needs the true ones. */
static spry_status retry_with_left(spry_policy *policy, spry_columns columns, bool *retries) {
  spry_refinement *loop = policy->loop;
  spry_rhs *column = columns.all, *const end = column + columns.count;
  while (column < end && !column->misses_range) column++;
  if (column == end || loop->null.has_sought_left || !spry_has_entries(loop->A)) return SPRY_OK;
  const spry_status status =
      spry_seek_left(spry_true_matrix(loop), loop->M, loop->options.maxit, &loop->null);
  if (status != SPRY_OK && status != SPRY_ERR_LIMIT) return SPRY_PASS(status);
  *retries = loop->null.left.Z;
  for (; column < end && (*retries || status != SPRY_OK); column++) {
    if (!column->misses_range) continue;
    column->report.converged = column->misses_range = false;
    column->report.reason = *retries ? 0 : SPRY_STAGNATION;
  }
  return *retries ? spry_set_up_refinement(loop, &loop->options, columns.count) : SPRY_OK;
}

/* Scaling comes before another choice, since it keeps the set-up. */
spry_status spry_arrange_retry(spry_policy *policy, spry_columns columns, bool *retries) {
  *retries = false;
  if (spry_is_mixed(policy->loop)) return retry_in_full(policy, columns, retries);
  SPRY_TRY(retry_as_singular(policy, columns, retries));
  if (!*retries) retry_scaled(policy, columns, retries);
  if (!*retries) SPRY_TRY(retry_with_left(policy, columns, retries));
  return *retries ? SPRY_OK : retry_with_next_choice(policy, columns, retries);
}
