#include "base/options.h"

#include "solver_fixture.h"

#include <stdarg.h>

#define ALONE(name) "method=" #name " ",
#define WITH_EACH(name)                                               \
  "method=" #name " precond=none", "method=" #name " precond=jacobi", \
      "method=" #name " precond=ilu",
const char *const methods[] = {SPRY_METHODS(ALONE) NULL};
const char *const setups[] = {SPRY_METHODS(WITH_EACH) NULL};

bool names(const char *options, const char *method) {
  const char *name = options + strlen("method=");
  return strncmp(name, method, strlen(method)) == 0 && name[strlen(method)] == ' ';
}

bool needs_hermitian(const char *options) {
  return names(options, "cg") || names(options, "cg1") || names(options, "fcg") ||
         names(options, "minres");
}

double tolerance(void) { return epsilon() > 1e-10 ? 1e-4 : 1e-10; }

spry_solver *solver_with(spry_mat *A, spry_mat *M, const char *options, ...) {
  char text[256];
  const int used = snprintf(text, sizeof text, "rtol=%g ", tolerance());
  va_list arguments;
  va_start(arguments, options);
  vsnprintf(text + used, sizeof text - (size_t)used, options, arguments);
  va_end(arguments);
  spry_solver *solver;
  OK(M ? spry_solver_create_with(A, M, text, &solver) : spry_solver_create(A, text, &solver));
  return own_solver(solver);
}

spry_report solve(spry_solver *solver, spry_vec *b, spry_vec *x) {
  spry_report report;
  int64_t count;
  const double *history;
  OK(spry_solve(solver, b, x, &report));
  OK(spry_solver_history(solver, 0, &count, &history));
  CHECK(report.converged ==
        (report.reason == SPRY_TOLERANCE || report.reason == SPRY_LEAST_SQUARES));
  CHECK(count == report.iterations + 1);
  CHECK(history[count - 1] == report.residual || isnan(report.residual));
  return report;
}

const double *history_of(const spry_solver *solver, int64_t column) {
  int64_t count;
  const double *history;
  OK(spry_solver_history(solver, column, &count, &history));
  return memcpy(scratch(count, sizeof(double)), history, (size_t)count * sizeof(double));
}

double true_residual(entries list, spry_vec *b, spry_vec *x) {
  number *r = reference_product(list, contents(x));
  const number *rhs = contents(b);
  for (int64_t i = 0; i < list.rows; i++) r[i] -= rhs[i];
  return (double)(reference_norm(list.rows, r) / reference_norm(list.rows, rhs));
}

entries arrow(int64_t n, bool hermitian) {
  entries list = no_entries(n, n, 5 * n);
  for (int64_t i = 0; i < n; i++) {
    add_entry(&list, i, i, 4 + i % 9);
    if (i == 0) continue;
    const number near = random_value(), far = random_value() / 64;
    add_entry(&list, i, i - 1, near);
    add_entry(&list, i - 1, i, hermitian ? conjl(near) : random_value());
    add_entry(&list, i, 0, far);
    add_entry(&list, 0, i, conjl(far));
  }
  return list;
}
