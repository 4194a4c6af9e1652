/* CG's coefficients give the Lanczos matrix T, whose eigenvalues lie within those of M A and soon
 * reach both ends. Its diagonal is 1/alpha[j] + beta[j]/alpha[j-1], and the squares beside that are
 * beta[j]/alpha[j-1]^2. */
#include "solver/solver.h"

/* How many eigenvalues are below x: as many as T - x I has negative pivots. A negative definite
 * matrix counts as its negative. */
static int64_t count_below(const spry_series *lanczos, double x) {
  const double *pair = spry_values_in(lanczos), *end = pair + lanczos->count;
  int64_t count = 0;
  /* This form of the recurrence keeps small eigenvalues accurate. */
  for (double carried = -x; pair < end; pair += 2) {
    const double pivot = 1 / fabs(pair[0]) + carried;
    count += !(pivot > 0);
    if (pair + 2 < end) carried = carried / pivot * fabs(pair[3] / pair[0]) - x;
  }
  return count;
}

/* Narrows the bounds of the n-th eigenvalue, counting from 1, to a thousandth. */
static void bisect(const spry_series *lanczos, int64_t n, double *bounds) {
  while (bounds[1] > 1.001 * bounds[0]) {
    const double middle = sqrt(bounds[0]) * sqrt(bounds[1]);
    bounds[count_below(lanczos, middle) >= n] = middle;
  }
}

void spry_estimate_condition(const spry_series *lanczos, spry_rhs *column) {
  const double *pairs = spry_values_in(lanczos);
  double largest = 0;
  for (int64_t j = 0; j < lanczos->count; j += 2)
    largest = fmax(largest, fabs(1 / pairs[j]) + (j > 0 ? fabs(pairs[j + 1] / pairs[j - 2]) : 0));
  double low[] = {1e-20 * largest, largest}, high[] = {largest, 3 * largest};
  if (!isnormal(low[0]) || !isnormal(high[1])) return;
  bisect(lanczos, 1, low);
  bisect(lanczos, lanczos->count / 2, high);
  column->least = column->most > 0 ? fmin(column->least, low[1]) : low[1];
  column->most = fmax(column->most, high[0]);
  column->report.condition = fmax(1, column->most / column->least);
}
