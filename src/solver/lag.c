/* Keeping a preconditioner through new values. The iterations that its age costs are added up, and
 * it is refreshed once they have cost as much as that does. They are counted against the rate of
 * the first solve after a refresh, so a better guess does not pass for a better preconditioner. */
#include "solver/refinement.h"

/* In iterations with it, roughly, on a GPU. */
static double refresh_cost(const spry_options *o) {
  switch (o->precond) {
  case SPRY_PRECOND_none:
  case SPRY_PRECOND_jacobi: return 0;
  case SPRY_PRECOND_block_jacobi:
  case SPRY_PRECOND_ilu:
  case SPRY_PRECOND_ic: return 3;
  case SPRY_PRECOND_ilut:
  case SPRY_PRECOND_lu: return 40;
  default: return 12;
  }
}

bool spry_may_lag(const spry_refinement *loop) {
  const spry_lag *lag = &loop->lag;
  return loop->options.lag && lag->decades > 0 && lag->excess < refresh_cost(&loop->options);
}

static double iterations_for(const spry_lag *lag, double decades) {
  return decades * lag->iterations / lag->decades;
}

int64_t spry_lagging_limit(const spry_refinement *loop) {
  const double rtol = fmax(loop->options.rtol, spry_epsilon_of(loop->A->shape.type));
  return (int64_t)ceil(iterations_for(&loop->lag, -log10(rtol)) + refresh_cost(&loop->options));
}

void spry_count_lag(spry_refinement *loop, const spry_rhs *column) {
  spry_lag *lag = &loop->lag;
  const double *history = spry_values_in(&column->history),
               iterations = (double)column->report.iterations;
  const double decades = log10(history[0] / fmax(column->report.residual, DBL_EPSILON));
  if (!column->report.converged || iterations == 0 || !(decades > 0)) return;
  if (lag->is_lagging)
    lag->excess += fmax(0, iterations - iterations_for(lag, decades));
  else if (!column->has_retried)
    *lag = (spry_lag){.iterations = iterations, .decades = decades};
}
