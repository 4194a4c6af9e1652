#include "config.h"
#include "core/options.h"

#include "solver_fixture.h"

#include <stdarg.h>

#define ALONE(name) "method=" #name " ",
#define WITH_EACH(name)                                               \
  "method=" #name " precond=none", "method=" #name " precond=jacobi", \
      "method=" #name " precond=ilu",
const char *const methods[] = {SPRY_METHODS(ALONE) NULL};
const char *const setups[] = {SPRY_METHODS(WITH_EACH) NULL};

bool names(const char *options, const char *method) {
  char name[16];
  return sscanf(options, "method=%15s", name) == 1 && strcmp(name, method) == 0;
}

bool needs_hermitian(const char *options) {
  return names(options, "cg") || names(options, "cg1") || names(options, "fcg") ||
         names(options, "minres");
}

bool is_built(const char *precond) {
#ifdef SPRY_HAVE_SUPERLU
  return precond != NULL;
#else
  return strncmp(precond, "lu", 2) != 0 && !strstr(precond, "precond=lu");
#endif
}

void need_lu(void) {
  if (!is_built("lu")) skip("this build has no SuperLU");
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

/* PSBLAS's PDE sample: a scaled Laplacian, whose boundary values make the right side. */
static number *pde_right_side(int n, int dimensions) {
  const int64_t rows = dimensions == 3 ? n * n * n : n * n;
  number *b = scratch(rows, sizeof *b);
  for (int64_t row = 0; row < rows; row++) {
    const int64_t index[] = {row % n, row / n % n, row / n / n};
    for (int axis = 0; axis < dimensions; axis++)
      for (int side = 0; side < 2; side++) {
        if (index[axis] != (side ? n - 1 : 0)) continue;
        double at[3];
        for (int d = 0; d < 3; d++) at[d] = d == axis ? side : (double)index[d] / (n + 1);
        const double power = dimensions == 3 ? at[1] * at[1] - at[2] * at[2] : -at[1] * at[1];
        b[row] += at[0] == 1 ? 1 : at[0] == 0 ? exp(power) : 0;
      }
  }
  return b;
}

void expect_psblas_counts(int parts, spry_mat *read(const char *source),
                          spry_vec *vec_for(spry_mat *A, const number *values)) {
  static const char *const method[] = {"cg", "bicgstab", "gmres"};
  static const struct {
    const char *matrix, *precond;
    int n, dimensions, iterations[2][3]; /* by ranks and method */
  } cases[] = {{"gen:poisson3d:10", "none", 10, 3, {{33, 26, 33}, {33, 26, 33}}},
               {"gen:poisson3d:10", "ilu", 10, 3, {{12, 8, 12}, {15, 9, 14}}},
               {"gen:poisson3d:20", "none", 20, 3, {{62, 47, 81}, {62, 51, 81}}},
               {"gen:poisson3d:20", "ilu", 20, 3, {{21, 14, 21}, {25, 17, 24}}},
               {"gen:poisson2d:16", "none", 16, 2, {{43, 31, 48}, {43, 31, 48}}},
               {"gen:poisson2d:16", "ilu", 16, 2, {{16, 10, 15}, {19, 12, 19}}}};
  for (int i = 0; i < 6; i++) {
    spry_mat *A = read(cases[i].matrix);
    const number *rhs = pde_right_side(cases[i].n, cases[i].dimensions);
    for (int m = 0; m < 3; m++) {
      spry_solver *solver =
          solver_for(A, "method=%s precond=%s rtol=1e-6", method[m], cases[i].precond);
      spry_vec *b = vec_for(A, rhs), *x = vec_for(A, rhs);
      OK(spry_vec_fill(x, 0));
      const spry_report report = solve(solver, b, x);
      const int wanted = cases[i].iterations[parts - 1][m];
      const double slack = m != 1 ? 0 : i % 2 ? 1 : 0.15 * wanted;
      CHECK_THAT(report.converged && abs((int)report.iterations - wanted) <= slack,
                 "%s with %s takes %d on %s", method[m], cases[i].precond, (int)report.iterations,
                 cases[i].matrix);
    }
  }
}
