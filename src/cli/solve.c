/* spry solve */
#include "cli/hints.h"
#include "cli/modes.h"
#include "cli/solve_report.h"
#include "cli/watch.h"

#include <inttypes.h>
#include <limits.h>

static void load_guess(const arguments *args, problem *p) {
  p->result = load_columns(args, p, args->x, true);
  if (p->result.cols != p->given.cols)
    fail(EXIT_BAD_INPUT, "the guess in %s has %" PRId64 " column%s, but b has %" PRId64, args->x,
         p->result.cols, p->result.cols == 1 ? "" : "s", p->given.cols);
}

static problem load_system(const arguments *args, bool *has_rhs) {
  problem p = load_matrix(args, !args->rhs);
  const nodes n = load_nodes(args, &p);
  *has_rhs = load_rhs(args, &p, "A*ones");
  if (p.given.cols == 0) fail(EXIT_BAD_INPUT, "%s has no columns", p.rhs_source);
  if (args->x)
    load_guess(args, &p);
  else
    p.result = filled(&p, spry_mat_cols(p.A), p.given.cols, 0);
  load_precond_matrix(args, &p);
  set_modes(args, &p, n);
  set_fields(args, &p);
  return p;
}

/* The null vectors are read first, so that a slip in their file costs no set-up. */
static spry_solver *create_solver(const arguments *args, const problem *p) {
  spry_block null_space = {0};
  if (args->null_vectors)
    null_space = load_as(spry_mat_type(p->A), p, args->null_vectors, SPRY_OP_T);
  spry_solver *solver;
  COLLECTIVELY(p->P ? spry_solver_create_from(p->A, p->P, NULL, &solver)
                    : spry_solver_create(p->A, NULL, &solver));
  if (args->null_vectors) COLLECTIVELY(spry_solver_set_nullspace(solver, &null_space));
  spry_vec_destroy(null_space.vector);
  return solver;
}

/* A matrix that the solver has left on the host may not fit on the GPU. */
static void set_rhs_for_ones(const problem *p) {
  const spry_block ones = filled(p, spry_mat_cols(p->A), 1, 1);
  if (spry_mat_state(p->A) == SPRY_HOST) check(spry_vec_place(ones.vector, SPRY_HOST_ONLY));
  COLLECTIVELY(spry_spmv(SPRY_OP_N, 1, p->A, ones.vector, 0, p->given.vector));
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

static int run_solve(const arguments *args) {
  bool has_rhs;
  problem p = load_system(args, &has_rhs);
  const int64_t columns = p.given.cols;
  spry_report *reports = zeroed(columns, sizeof *reports);
  spry_solver *solver = create_solver(args, &p);
  if (!has_rhs) set_rhs_for_ones(&p); /* after the set-up, whose time includes the plan */
  check(solve_and_watch(solver, &p.given, &p.result, reports));

  /* The files come first: Ctrl-C may have ended the program that reads the report. */
  char *failures = describe_failures(reports, columns);
  save_result(args, &p, SPRY_OP_T, failures);
  free(failures);
  if (is_root() && (args->history || args->plot)) write_curves(args, solver, columns);

  const bool converged = report_solve(args, &p, solver, reports);

  free(reports);
  spry_solver_destroy(solver);
  close_problem(args, &p);
  return converged ? EXIT_DONE : EXIT_NO_ANSWER;
}

const command solve_command = {
    "solve",
    "MATRIX [--rhs FILE|ones|A*ones] [--x GUESS] [--method M] [--precond P] [--rtol R]\n"
    "             [--maxit N] [-o FILE] [--history FILE.csv] [--plot FILE.svg]\n"
    "             [--coordinates FILE | --modes FILE [--block_size B]] [--hierarchy]\n"
    "             [--fields FILE] [--schur-matrix MATRIX] [--precond-matrix MATRIX]\n"
    "             [--null-vectors FILE]",
    "solve A x = b for each column of the file, by least squares if A is not square;\n"
    "      without --rhs, b is the one that MATRIX holds, or else A * ones.\n"
    "      Ctrl-C stops the solve, and still writes the files.\n"
    "      For multigrid, --coordinates has a row of 2 or 3 for each node, or --modes has a "
    "column\n"
    "      for each vector of the near null space, on nodes of B rows (by default 1);\n"
    "      --hierarchy prints its levels.\n"
    "      For fieldsplit, --fields has each row's field, from 0 to 7, and --schur-matrix\n"
    "      approximates the Schur complement of the constraint's field.\n"
    "      The preconditioner is built from --precond-matrix, if that is given, and those hints\n"
    "      then describe it. --null-vectors has a column for each vector of A's null space",
    " rhs x output history plot coordinates modes hierarchy fields schur_matrix precond_matrix "
    "null_vectors ",
    1,
    1,
    run_solve};
