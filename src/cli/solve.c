/* spry solve */
#include "cli/modes.h"
#include "cli/watch.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0, or the errno that writing would meet. */
static int obstacle_to_writing(const char *path) {
  struct stat file;
  char copy[PATH_MAX];
  if (stat(path, &file) == 0) {
    if (S_ISDIR(file.st_mode)) return EISDIR;
    return access(path, W_OK) == 0 ? 0 : errno;
  }
  if (errno != ENOENT || !*path || path[strlen(path) - 1] == '/') return errno;
  snprintf(copy, sizeof copy, "%s", path);
  return access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
}

/* A slip in a path should cost no solve. */
static void check_outputs(const arguments *args) {
  const char *const paths[] = {args->output, args->history, args->plot};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    if (!paths[i]) continue;
    const int obstacle = obstacle_to_writing(paths[i]);
    if (obstacle) fail(EXIT_BAD_INPUT, "cannot write %s: %s", paths[i], strerror(obstacle));
    for (size_t j = 0; j < i; j++)
      if (paths[j] && strcmp(paths[i], paths[j]) == 0)
        fail(EXIT_BAD_INPUT, "%s is named for two outputs", paths[i]);
  }
}

static void load_guess(const arguments *args, problem *p) {
  p->result = load_columns(args, p, args->x, true);
  if (p->result.cols != p->given.cols)
    fail(EXIT_BAD_INPUT, "the guess in %s has %" PRId64 " column%s, but b has %" PRId64, args->x,
         p->result.cols, p->result.cols == 1 ? "" : "s", p->given.cols);
  if (spry_vec_type(p->given.vector) == spry_vec_type(p->result.vector)) return;
  spry_vec_destroy(p->given.vector); /* the guess has made the problem complex */
  p->given = load_rhs(args, p);
}

static problem load_system(const arguments *args) {
  problem p = load_matrix(args);
  const nodes n = load_nodes(args, &p);
  p.given = load_rhs(args, &p);
  if (p.given.cols == 0) fail(EXIT_BAD_INPUT, "%s has no columns", args->rhs);
  if (args->x)
    load_guess(args, &p);
  else
    p.result = filled(&p, spry_mat_cols(p.A), p.given.cols, 0);
  set_modes(args, &p, n);
  return p;
}

static void set_rhs_for_ones(const problem *p) {
  const spry_block ones = filled(p, spry_mat_cols(p->A), 1, 1);
  TOGETHER(spry_spmv(SPRY_OP_N, 1, p->A, ones.vector, 0, p->given.vector));
  spry_vec_destroy(ones.vector);
}

static void write_curves(const arguments *args, const spry_solver *solver, int64_t columns) {
  int64_t *counts = zeroed(columns, sizeof *counts);
  const double **residuals = zeroed(columns, sizeof *residuals);
  for (int64_t j = 0; j < columns; j++)
    check(spry_solver_history(solver, j, &counts[j], &residuals[j]));
  char title[PATH_MAX];
  snprintf(title, sizeof title, "%s: %s with %s", args->operands[0],
           spry_solver_method_name(solver), spry_solver_precond_name(solver));
  if (args->history) check(spry_history_write(columns, counts, residuals, args->history));
  if (args->plot) check(spry_history_plot(columns, counts, residuals, title, args->plot));
  free(counts);
  free(residuals);
}

/* The worst of each figure, and the reason of the first column that did not converge. */
static spry_report summarise(const spry_report *reports, int64_t columns) {
  spry_report all = reports[0];
  for (const spry_report *one = reports + 1; one < reports + columns; one++) {
    if (all.converged && !one->converged) all.reason = one->reason;
    all.converged = all.converged && one->converged;
    if (one->iterations > all.iterations) all.iterations = one->iterations;
    if (one->residual > all.residual || isnan(one->residual)) all.residual = one->residual;
    all.condition = fmax(all.condition, one->condition);
    all.setup_seconds = fmax(all.setup_seconds, one->setup_seconds);
    all.solve_seconds = fmax(all.solve_seconds, one->solve_seconds);
  }
  return all;
}

static void put_outcome(record *r, const spry_report *report) {
  put_flag(r, "converged", report->converged);
  put_text(r, "reason", spry_reason_name(report->reason));
  put_integer(r, "iterations", report->iterations);
  put_number(r, "residual", report->residual);
  if (report->condition > 0) put_number(r, "condition", report->condition);
}

static void print_columns(const arguments *args, const spry_report *reports, int64_t columns) {
  for (int64_t j = 0; j < columns; j++) {
    record r = begin_record(args);
    if (r.json) {
      put_integer(&r, "column", j + 1);
      put_outcome(&r, &reports[j]);
      end_record(&r);
      continue;
    }
    if (j == 0) fputs("\ncolumn  iterations   residual  reason\n", r.stream);
    fprintf(r.stream, "%6" PRId64 " %11" PRId64 " %10.2e  %s\n", j + 1, reports[j].iterations,
            reports[j].residual, spry_reason_name(reports[j].reason));
  }
}

static void print_hierarchy(const arguments *args, const spry_solver *solver) {
  const spry_mat *M = spry_solver_precond(solver);
  if (!args->json && spry_precond_level_count(M) == 0)
    fprintf(report_stream(args), "\nprecond=%s has no hierarchy\n",
            spry_solver_precond_name(solver));
  else if (!args->json)
    fprintf(report_stream(args), "\n%s", spry_precond_hierarchy(M));
  for (int64_t k = 0; args->json && k < spry_precond_level_count(M); k++) {
    spry_level level;
    check(spry_precond_level_describe(M, k, &level));
    record r = begin_record(args);
    put_integer(&r, "level", k);
    put_integer(&r, "rows", level.rows);
    put_integer(&r, "entries", level.entries);
    put_integer(&r, "bytes", level.bytes);
    put_integer(&r, "ranks", level.ranks);
    end_record(&r);
  }
}

/* The default rtol is beyond single precision, which nothing in the report would tell. */
static void put_hint(record *r, const problem *p, const spry_report *report) {
  const spry_type type = spry_mat_type(p->A);
  if ((type == SPRY_F32 || type == SPRY_C32) && report->reason == SPRY_STAGNATION &&
      report->residual < 1e-3)
    put_text(r, "hint", "single precision may allow no less; try a larger --rtol");
}

static int run_solve(const arguments *args) {
  if (is_root()) check_outputs(args);
  problem p = load_system(args);
  const int64_t columns = p.given.cols;
  spry_solver *solver;
  spry_report *reports = zeroed(columns, sizeof *reports);
  TOGETHER(spry_solver_create(p.A, NULL, &solver));
  if (!args->rhs) set_rhs_for_ones(&p); /* after the set-up, whose time includes the plan */
  check(solve_and_watch(solver, &p.given, &p.result, reports));

  /* The files come first: Ctrl-C may have ended the program that reads the report. */
  save_result(args, &p, SPRY_OP_T);
  if (is_root() && (args->history || args->plot)) write_curves(args, solver, columns);

  const spry_report all = summarise(reports, columns);
  record r = begin_result(args, &p);
  put_integer(&r, "columns", columns);
  put_lines(&r, "notes", spry_solver_notes(solver));
  put_text(&r, "method", spry_solver_method_name(solver));
  put_text(&r, "precond", spry_solver_precond_name(solver));
  put_outcome(&r, &all);
  put_hint(&r, &p, &all);
  put_number(&r, "setup_s", all.setup_seconds);
  put_number(&r, "solve_s", all.solve_seconds);
  end_record(&r);
  if (columns > 1) print_columns(args, reports, columns);
  if (args->hierarchy) print_hierarchy(args, solver);

  free(reports);
  spry_solver_destroy(solver);
  close_problem(args, &p);
  return all.converged ? EXIT_DONE : EXIT_NOT_CONVERGED;
}

const command solve_command = {
    "solve",
    "MATRIX [--rhs FILE|ones] [--x GUESS] [--method M] [--precond P] [--rtol R]\n"
    "             [--maxit N] [-o FILE] [--history FILE.csv] [--plot FILE.svg]\n"
    "             [--coordinates FILE | --modes FILE [--block_size B]] [--hierarchy]",
    "solve A x = b for each column of the file, by least squares if A is not square;\n"
    "      without --rhs, b = A * ones. Ctrl-C stops the solve, and still writes the files.\n"
    "      For multigrid, --coordinates has a row of 2 or 3 for each node, or --modes has a "
    "column\n"
    "      for each vector of the near null space, on nodes of B rows (by default 1);\n"
    "      --hierarchy prints its levels",
    " rhs x output history plot coordinates modes hierarchy ",
    1,
    1,
    run_solve};
