/* What a solver tells its user about its choices, a line at a time. */
#include "core/text.h"
#include "solver/solver.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char *method_name(const spry_policy *policy) {
  return spry_method_name(&policy->loop->options);
}

void spry_clear_notes(spry_policy *policy) { policy->notes[policy->notes_length = 0] = 0; }

void spry_note(spry_policy *policy, const char *format, ...) {
  char *end = policy->notes + policy->notes_length;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(end, sizeof policy->notes - policy->notes_length, format, arguments);
  va_end(arguments);
  policy->notes_length += strlen(end);
}

void spry_note_choice(spry_policy *policy, const char *before, const char *after) {
  const char *precond = policy->loop->is_given ? "the given preconditioner"
                        : policy->loop->options.precond != SPRY_PRECOND_none
                            ? spry_precond_summary(policy->loop->M)
                            : "no preconditioner";
  spry_note(policy, "%s %s with %s%s\n", before, method_name(policy), precond, after);
}

void spry_note_failure(spry_policy *policy, const spry_report *failure) {
  spry_note(policy, "%s%s gave up after iteration %" PRId64 " (%s), at a residual of %.1e\n",
            method_name(policy), spry_is_mixed(policy->loop) ? " in mixed precision" : "",
            failure->iterations,
            failure->reason == SPRY_LIMIT ? "too slow" : spry_reason_name(failure->reason),
            failure->residual);
}

/* The remedy that follows a semicolon is for those who named the preconditioner. */
void spry_note_cause(spry_policy *policy) {
  char cause[256];
  snprintf(cause, sizeof cause, "%.*s", (int)strcspn(spry_cause(), ";"), spry_cause());
  if (!strstr(policy->notes, cause)) spry_note(policy, "%s\n", cause);
}

void spry_note_scaling(spry_policy *policy, spry_scaling scaling) {
  const bool by_rows = scaling == SPRY_ROWS_SCALED;
  const char *text = by_rows ? "scaled the rows" : "scaled the columns";
  if (strstr(policy->notes, text)) return;
  spry_note(policy, "%s, whose norms differed by a factor of %.0e%s\n", text,
            by_rows ? policy->loop->scales.rows.spread : policy->loop->scales.cols.spread,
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
static void note_if_unused(spry_policy *policy, const char *name) {
  const spry_options *o = &policy->loop->options;
  if ((false SPRY_METHODS(METHOD_TAKES)) && !lists(policy->loop->iteration.method->options, name))
    spry_note(policy, "%s has no effect on %s\n", name, method_name(policy));
  if ((false SPRY_PRECONDS(PRECOND_TAKES)) && !policy->loop->is_given &&
      !lists(spry_precond_kind_for(o)->options, name))
    spry_note(policy, "%s has no effect on precond=%s\n", name, spry_precond_name(o));
}

void spry_note_unused(spry_policy *policy) {
  for (int64_t k = 0; k < spry_option_count(); k++) {
    const char *name =
        spry_differing_option(&policy->asked, &spry_mat_context(policy->loop->A)->defaults, k);
    if (name) note_if_unused(policy, name);
  }
  const spry_options *o = &policy->loop->options;
  if (o->nested->path && !policy->loop->is_given && !spry_precond_kind_for(o)->has_children)
    spry_note(policy, "the options of inner solvers have no effect on precond=%s\n",
              spry_precond_name(o));
  if (spry_precond_varies(o) && !policy->loop->iteration.method->is_flexible)
    spry_note(policy,
              "%s needs a fixed preconditioner, and an inner method varies; try fcg or fgmres\n",
              method_name(policy));
  if (policy->loop->P && policy->loop->A->modes.vectors && !policy->loop->P->modes.vectors)
    spry_note(policy, "the coordinates and modes of A have no effect, only those of P\n");
  if (policy->candidates.source->modes.vectors && !policy->loop->is_given &&
      o->precond != SPRY_PRECOND_amg && o->precond != SPRY_PRECOND_fieldsplit)
    spry_note(policy, "coordinates and modes have no effect on precond=%s, only on amg\n",
              spry_precond_name(o));
}
