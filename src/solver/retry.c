/* What a column that has failed tries next, and how many iterations each try gets. */
#include "solver/solver.h"

/* A choice that is not the last gets half of the iterations that are left, or at least these.
 * Mixed precision gets a quarter, since what it leaves must do for a whole solve in full. */
enum { FAIR_TRIAL = 1000 };

/* Where multigrid suits, it needs a tenth of these. */
enum { AMG_TRIAL = 300 };

/* lsqr tries the system as it is given first, for the sake of the shortest x. */
int64_t spry_limit_for(const spry_policy *policy, const spry_rhs_state *state) {
  const spry_scaling scaling = state->column->scaling;
  const int64_t done = state->column->report.iterations, left = policy->loop->options.maxit - done;
  if (spry_is_least_squares(policy->loop) && scaling == SPRY_AS_GIVEN &&
      spry_next_scaling(policy->loop, state) != scaling && left > FAIR_TRIAL)
    return done + (left / 2 > FAIR_TRIAL ? FAIR_TRIAL : left / 2);
  const bool is_on_trial = policy->loop->can_fall_back && !spry_builds_lanczos(policy->loop);
  if (is_on_trial && policy->asked.precond == SPRY_AUTO &&
      policy->loop->options.precond == SPRY_PRECOND_amg && left > AMG_TRIAL)
    return done + AMG_TRIAL;
  const int64_t share = spry_is_mixed(policy->loop) ? left / 4 : is_on_trial ? left / 2 : left;
  if (left <= FAIR_TRIAL) return policy->loop->options.maxit;
  return done + (share > FAIR_TRIAL ? share : FAIR_TRIAL);
}

static bool may_go_on(const spry_policy *policy, const spry_rhs *column) {
  return !column->report.converged && column->report.iterations < policy->loop->options.maxit &&
         !policy->loop->is_stopped;
}

static bool deserves_retry(const spry_policy *policy, const spry_rhs *column) {
  return may_go_on(policy, column) && !column->is_past_help;
}

static void requeue(spry_rhs *column) {
  column->report.reason = 0;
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
    if (!may_go_on(policy, column) || column->next_scaling == column->scaling) continue;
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
  spry_note_failure(policy, &column->report);
  SPRY_TRY(spry_fall_back(policy, columns.count, &has_fallen_back));
  for (; column < end; column++)
    if (deserves_retry(policy, column) && (has_fallen_back || column->report.reason == SPRY_LIMIT))
      requeue(column);
  return SPRY_OK;
}

/* Scaling comes before another choice, since it keeps the set-up. */
spry_status spry_arrange_retry(spry_policy *policy, spry_columns columns, bool *retries) {
  *retries = false;
  if (spry_is_mixed(policy->loop)) return retry_in_full(policy, columns, retries);
  retry_scaled(policy, columns, retries);
  return *retries ? SPRY_OK : retry_with_next_choice(policy, columns, retries);
}
