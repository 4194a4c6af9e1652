/* The real matrices in the folder that SPRY_TEST_MATRICES names, against its INDEX.tsv. */
#include "support/files.h"

enum {
  FILE_NAME,
  ROWS,
  COLS,
  NNZ,
  FIELD,
  SYMMETRY,
  KIND,
  SPD,
  NORM_AX,
  NORM_AHU,
  SUM_RE,
  SUM_IM,
  FROBENIUS,
  CG_ITERATIONS,
  BICGSTAB_ITERATIONS,
  GMRES_ITERATIONS,
  NOTE,
  COLUMNS
};

typedef struct {
  char path[1024];
  const char *text[COLUMNS];
  double value[COLUMNS];
} listing;

static void close_file(void *file) { fclose(file); }

static void for_each_file(void (*check)(const listing *)) {
  const char *folder = getenv("SPRY_TEST_MATRICES");
  if (!folder || !*folder) skip("SPRY_TEST_MATRICES is not set");
  char line[2048];
  snprintf(line, sizeof line, "%s/INDEX.tsv", folder);
  FILE *index = fopen(line, "r");
  CHECK_THAT(index, "cannot open %s", line);
  own(index, close_file);
  int checked = 0;
  while (fgets(line, sizeof line, index)) {
    listing l;
    char *rest = NULL;
    for (int column = 0; column < COLUMNS; column++) {
      l.text[column] = strtok_r(column ? NULL : line, "\t", &rest);
      CHECK(l.text[column]);
      l.value[column] = strtod(l.text[column], NULL);
    }
    if (strcmp(l.text[FILE_NAME], "file") == 0) continue;
    snprintf(l.path, sizeof l.path, "%s/%s", folder, l.text[FILE_NAME]);
    variant.type = strcmp(l.text[FIELD], "complex") == 0 ? SPRY_C64 : SPRY_F64;
    check(&l);
    checked++;
  }
  CHECK(checked > 0);
}

static void expect_figure(const listing *l, int column, long double got, double scale) {
  CHECK_THAT(fabsl(got - l->value[column]) <= 1e-11 * scale, "%s: column %d is %.17Lg", l->path,
             column, got);
}

static spry_vec *sawtooth(int64_t size, int period, double step) {
  number *values = scratch(size, sizeof *values);
  for (int64_t i = 0; i < size; i++) values[i] = 1 + (double)(i % period) * step;
  return vec(size, values);
}

static void check_figures(const listing *l, spry_mat *A, spry_vec *x, spry_vec *u) {
  const number *y = contents(product(A, x));
  number sum = 0;
  for (int64_t i = 0; i < spry_mat_rows(A); i++) sum += y[i];
  expect_figure(l, NORM_AX, reference_norm(spry_mat_rows(A), y), l->value[NORM_AX]);
  expect_figure(l, SUM_RE, creall(sum), l->value[NORM_AX]);
  expect_figure(l, SUM_IM, cimagl(sum), l->value[NORM_AX]);

  spry_vec *adjoint = constant(spry_mat_cols(A), junk());
  double norm;
  OK(spry_spmv(SPRY_OP_H, 1, A, u, 0, adjoint));
  OK(spry_vec_norm2(adjoint, &norm));
  expect_figure(l, NORM_AHU, norm, l->value[NORM_AHU]);
  OK(spry_mat_norm(A, SPRY_NORM_FROBENIUS, &norm));
  expect_figure(l, FROBENIUS, norm, l->value[FROBENIUS]);
}

static void check_description(const listing *l, spry_mat *A, const spry_file_info *info) {
  expect_figure(l, ROWS, (double)spry_mat_rows(A), 0);
  expect_figure(l, COLS, (double)spry_mat_cols(A), 0);
  expect_figure(l, NNZ, (double)spry_mat_nnz(A), 0);
  CHECK_THAT(strcmp(info->field, l->text[FIELD]) == 0 &&
                 strcmp(*info->note ? "general" : info->symmetry, l->text[SYMMETRY]) == 0 &&
                 !*info->note == !strstr(l->text[NOTE], "both triangles") &&
                 !info->right_hand_sides == !strstr(l->text[NOTE], "full right-hand side"),
             "%s is %s %s", l->path, info->field, info->symmetry);
  if (info->right_hand_sides) CHECK(spry_vec_size(read_vec(l->path)) == spry_mat_rows(A));
}

static void check_values(const listing *l) {
  spry_file_info info;
  spry_mat *A = read_with_info(l->path, &info);
  check_description(l, A, &info);
  spry_vec *x = sawtooth(spry_mat_cols(A), 7, 0.125), *u = sawtooth(spry_mat_rows(A), 5, 0.25);
  for (spry_format format = SPRY_CSR; spry_format_name(format); format++) {
    int64_t bytes;
    OK(spry_mat_bytes_in(A, format, &bytes));
    if (format != SPRY_CSR && bytes > 20000000) continue; /* nearly all padding */
    spry_mat *B;
    OK(spry_mat_convert(A, format, &B));
    check_figures(l, B, x, u);
    spry_mat_destroy(B);
  }
}

TEST(real_matrices_give_their_listed_values) { for_each_file(check_values); }

static double iterations_of(const listing *l, spry_mat *A, const char *options) {
  spry_solver *solver;
  spry_report report;
  spry_vec *b = product(A, constant(spry_mat_cols(A), 1));
  OK(spry_solver_create(A, options, &solver));
  OK(spry_solve(own_solver(solver), b, constant(spry_mat_cols(A), 0), &report));
  CHECK_THAT(report.converged, "%s: '%s' ends with %s", l->path, options,
             spry_reason_name(report.reason));
  return (double)report.iterations;
}

static void check_solves(const listing *l) {
  const double cg = l->value[CG_ITERATIONS], bicgstab = l->value[BICGSTAB_ITERATIONS],
               gmres = l->value[GMRES_ITERATIONS];
  const bool has_zero_diagonal = strstr(l->path, "west0479") || strstr(l->path, "adder_dcop_05");
  const bool is_counted = cg > 0 || bicgstab > 0 || gmres > 0;
  if (!is_counted && !has_zero_diagonal && !strstr(l->text[KIND], "least squares")) return;
  spry_mat *A = read_mat(l->path);
  iterations_of(l, A, "");
  if (cg > 0) {
    /* Its rows differ by 3e10, and rounding decides whether the scaled residual passes at once. */
    const double taken = iterations_of(
        l, A, strstr(l->path, "bcsstk18") ? "precond=jacobi criterion=rhs" : "precond=jacobi");
    CHECK_THAT(fabs(taken - cg) <= fmax(0.05 * cg, 2), "%s: cg takes %g", l->path, taken);
  }
  /* BiCGStab's count depends strongly on rounding. */
  if (bicgstab > 0) {
    const double taken = iterations_of(l, A, "method=bicgstab precond=jacobi");
    CHECK_THAT(taken <= 2 * bicgstab, "%s: bicgstab takes %g", l->path, taken);
  }
  /* The listed count is with the preconditioner on the left, which tests another residual. */
  if (gmres > 0) {
    const double taken =
        iterations_of(l, A, "method=gmres restart=30 precond=jacobi criterion=rhs");
    CHECK_THAT(taken <= 2 * gmres, "%s: gmres takes %g", l->path, taken);
  }
}

TEST(real_matrices_solve_in_their_listed_iterations) { for_each_file(check_solves); }
