/* What a solver tells its user about its choices, a line at a time. */
#include "core/text.h"
#include "solver/solver.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void spry_note(spry_solver *solver, const char *format, ...) {
  char *notes = solver->choice.notes;
  const size_t used = strlen(notes);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(notes + used, sizeof solver->choice.notes - used, format, arguments);
  va_end(arguments);
}

void spry_note_equipment(spry_solver *solver, const char *before, const char *after) {
  const char *precond = solver->is_given   ? "the given preconditioner"
                        : solver->system.M ? spry_precond_summary(solver->M)
                                           : "no preconditioner";
  spry_note(solver, "%s %s with %s%s\n", before, spry_solver_method_name(solver), precond, after);
}

void spry_note_failure(spry_solver *solver, const spry_report *failure) {
  spry_note(solver, "%s%s gave up after iteration %" PRId64 " (%s), at a residual of %.1e\n",
            spry_solver_method_name(solver), spry_is_mixed(solver) ? " in mixed precision" : "",
            failure->iterations,
            failure->reason == SPRY_LIMIT ? "too slow" : spry_reason_name(failure->reason),
            failure->residual);
}

void spry_note_scaling(spry_solver *solver, spry_scaling scaling) {
  const bool by_rows = scaling == SPRY_ROWS_SCALED;
  const char *text = by_rows ? "scaled the rows" : "scaled the columns";
  if (strstr(solver->choice.notes, text)) return;
  spry_note(solver, "%s, whose norms differed by a factor of %.0e%s\n", text,
            by_rows ? solver->scales.rows.spread : solver->scales.cols.spread,
            by_rows ? "" : "; if they are dependent, x need not be the shortest");
}

static bool lists(const char *names, const char *name) {
  for (spry_word word; names && (word = spry_next_word(&names)).length;)
    if (spry_word_is(word, name)) return true;
  return false;
}

#define METHOD_TAKES(id) || lists(spry_##id##_method.options, name)
#define PRECOND_TAKES(id, text) || lists(spry_##id##_precond.options, name)

/* A given preconditioner may have been made with the context's options. */
static void note_if_unused(spry_solver *solver, const char *name) {
  if ((false SPRY_METHODS(METHOD_TAKES)) && !lists(solver->method->options, name))
    spry_note(solver, "%s has no effect on %s\n", name, spry_solver_method_name(solver));
  if ((false SPRY_PRECONDS(PRECOND_TAKES)) && !solver->is_given &&
      !lists(spry_precond_kind_for(&solver->options)->options, name))
    spry_note(solver, "%s has no effect on precond=%s\n", name, spry_solver_precond_name(solver));
}

void spry_note_unused(spry_solver *solver) {
  for (int64_t k = 0; k < spry_option_count(); k++) {
    const char *name =
        spry_differing_option(&solver->asked, &spry_solver_context(solver)->defaults, k);
    if (name) note_if_unused(solver, name);
  }
  if (solver->A->modes.vectors && !solver->is_given && solver->options.precond != SPRY_PRECOND_amg)
    spry_note(solver, "coordinates and modes have no effect on precond=%s, only on amg\n",
              spry_solver_precond_name(solver));
}
