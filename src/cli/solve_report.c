#include "cli/solve_report.h"

#include <inttypes.h>
#include <math.h>

static double worse(double a, double b) { return b > a || isnan(b) ? b : a; }

/* The worst of each figure, and the reason of the first column that did not converge. */
static spry_report summarise(const spry_report *reports, int64_t columns) {
  spry_report all = reports[0];
  for (const spry_report *one = reports + 1; one < reports + columns; one++) {
    if (all.converged && !one->converged) all.reason = one->reason;
    all.converged = all.converged && one->converged;
    if (one->iterations > all.iterations) all.iterations = one->iterations;
    all.residual = worse(all.residual, one->residual);
    all.error = worse(all.error, one->error);
    all.removed = worse(all.removed, one->removed);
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
  if (fabs(report->error - report->residual) > 0.01 * report->residual)
    put_number(r, "error", report->error);
  if (report->removed != 0) put_number(r, "removed", report->removed);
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

bool report_solve(const arguments *args, const problem *p, const spry_solver *solver,
                  const spry_report *reports) {
  const int64_t columns = p->given.cols;
  const spry_report all = summarise(reports, columns);
  record r = begin_result(args, p);
  put_integer(&r, "columns", columns);
  put_lines(&r, "notes", spry_solver_notes(solver));
  put_text(&r, "method", spry_solver_method_name(solver));
  put_text(&r, "precond", spry_solver_precond_name(solver));
  put_outcome(&r, &all);
  put_hint(&r, p, &all);
  put_number(&r, "setup_s", all.setup_seconds);
  put_number(&r, "solve_s", all.solve_seconds);
  end_record(&r);
  if (columns > 1) print_columns(args, reports, columns);
  if (args->hierarchy) print_hierarchy(args, solver);
  return all.converged;
}

char *describe_failures(const spry_report *reports, int64_t columns) {
  enum { LINE_BYTES = 160 };
  char *text = zeroed(columns, LINE_BYTES), *end = text;
  for (int64_t j = 0; j < columns; j++)
    if (!reports[j].converged)
      end += snprintf(end, LINE_BYTES,
                      "column %" PRId64
                      " did not converge: reason %.20s, residual %.6g, iterations %" PRId64 "\n",
                      j + 1, spry_reason_name(reports[j].reason), reports[j].residual,
                      reports[j].iterations);
  return text;
}
