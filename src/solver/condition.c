/* CG's coefficients give the Lanczos matrix T, whose eigenvalues lie within those of M A and soon
 * reach both ends. Its diagonal is 1/alpha[j] + beta[j]/alpha[j-1], and the squares beside that are
 * beta[j]/alpha[j-1]^2. A negative definite matrix counts as its negative. */
#include "solver/refinement.h"

/* LAPACK's bisection for the eigenvalue of this number, counting from 1. */
void dlarrk_(const int *n, const int *number, const double *low, const double *high,
             const double *diagonal, const double *squares, const double *least_pivot,
             const double *tolerance, double *value, double *error, int *info);

spry_status spry_restart_lanczos(spry_context *ctx, spry_lanczos *T, int64_t room) {
  SPRY_TRY(spry_series_restart(ctx, &T->squares, room));
  return spry_series_restart(ctx, &T->diagonal, room);
}

spry_status spry_extend_lanczos(spry_context *ctx, spry_lanczos *T, const spry_log_entry *entry) {
  double carried = 0;
  if (T->diagonal.count == 0) {
    T->first_alpha = entry->alpha;
  } else {
    const double pivot = fabs(T->first_alpha / T->last_alpha);
    carried = fabs(entry->beta) * pivot;
    SPRY_TRY(spry_series_add(ctx, &T->squares, carried * pivot));
  }
  T->last_alpha = entry->alpha;
  return spry_series_add(ctx, &T->diagonal, fabs(T->first_alpha / entry->alpha) + carried);
}

static double eigenvalue(const spry_lanczos *T, int number, double bound) {
  const int n = (int)T->diagonal.count;
  double value, error;
  int info;
  dlarrk_(&n, &number, &(double){0}, &bound, spry_values_in(&T->diagonal),
          spry_values_in(&T->squares), &(double){DBL_MIN * bound * bound}, &(double){1e-3}, &value,
          &error, &info);
  return fmax(value, DBL_EPSILON * bound / 3) / fabs(T->first_alpha);
}

void spry_estimate_condition(const spry_lanczos *T, spry_rhs *column) {
  double bound = 0; /* on the eigenvalues, as T is definite */
  for (int64_t j = 0; j < T->diagonal.count; j++)
    bound = spry_larger(bound, 3 * spry_values_in(&T->diagonal)[j]);
  if (!isnormal(bound * bound) || !isnormal(bound / T->first_alpha)) return;
  const double least = eigenvalue(T, 1, bound);
  column->least = column->most > 0 ? fmin(column->least, least) : least;
  column->most = fmax(column->most, eigenvalue(T, (int)T->diagonal.count, bound));
  column->report.condition = fmax(1, column->most / column->least);
}
