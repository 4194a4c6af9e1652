/* What -ksp_view shows. No call here is collective, since PETSc may view only one rank's block. */
#include "plugin.h"

#include <string.h>

/* The viewer indents only the first line that it is given. */
static PetscErrorCode print_lines(PetscViewer viewer, const char *text) {
  while (*text) {
    const int length = (int)strcspn(text, "\n");
    PetscCall(PetscViewerASCIIPrintf(viewer, "  %.*s\n", length, text));
    text += length + (text[length] == '\n');
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode view_precond(PetscViewer viewer, const spry_mat *M) {
  PetscCall(PetscViewerASCIIPrintf(viewer, "preconditioner: %s\n", spry_precond_summary(M)));
  return print_lines(viewer, spry_precond_hierarchy(M));
}

static PetscErrorCode view_report(PetscViewer viewer, const spry_report *report) {
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "%s (%s) after %lld iterations, residual %.3g; set-up %.3g s, solve %.3g s\n",
      report->converged ? "converged" : "not converged", spry_reason_name(report->reason),
      (long long)report->iterations, report->residual, report->setup_seconds,
      report->solve_seconds));
  if (report->removed > 0)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  the share of b outside the range: %.3g\n",
                                     report->removed));
  return PETSC_SUCCESS;
}

static PetscErrorCode view_solve(PetscViewer viewer, const plugin *self) {
  const linear_system *system = self->latest.system;
  PetscCall(PetscViewerASCIIPrintf(viewer, "a whole solve by %s, with %s%s\n",
                                   spry_solver_method_name(system->solver),
                                   system == self->systems ? "" : "the transpose of ",
                                   system->A.called   ? "the product by Amat"
                                   : system->A.matrix ? "a copy of Amat"
                                                      : "the copy of Pmat"));
  PetscCall(print_lines(viewer, spry_solver_notes(system->solver)));
  PetscCall(view_precond(viewer, spry_solver_precond(system->solver)));
  for (int64_t j = 0; j < self->latest.count; j++)
    PetscCall(view_report(viewer, &self->latest.reports[j]));
  return PETSC_SUCCESS;
}

static PetscErrorCode view_latest(PetscViewer viewer, const plugin *self) {
  const linear_system *system = self->latest.system;
  const bool has_solved = self->latest.has_solved;
  const char *defaults = has_solved ? system->solver_defaults : system->M_defaults;
  if (*defaults) PetscCall(PetscViewerASCIIPrintf(viewer, "from PETSc: %s\n", defaults));
  if (has_solved && system->solver) PetscCall(view_solve(viewer, self));
  if (!has_solved && system->M) {
    PetscCall(PetscViewerASCIIPrintf(viewer, "one application\n"));
    PetscCall(view_precond(viewer, system->M));
  }
  if (*self->latest.failure && self->latest.count == 0)
    PetscCall(PetscViewerASCIIPrintf(viewer, "failed: %s\n", self->latest.failure));
  return PETSC_SUCCESS;
}

static PetscErrorCode view_profile(PetscViewer viewer, const spry_context *ctx) {
  spry_profile_row row;
  for (int64_t k = 0; k < spry_profile_count(ctx); k++)
    if (spry_profile_describe(ctx, k, &row) == SPRY_OK)
      PetscCall(PetscViewerASCIIPrintf(viewer, "profile: %-20s %8lld calls %10.3f ms\n", row.name,
                                       (long long)row.calls, 1e3 * row.seconds));
  return PETSC_SUCCESS;
}

PetscErrorCode view_plugin(PC pc, PetscViewer viewer) {
  const plugin *self = plugin_of(pc);
  PetscBool is_ascii;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (!is_ascii) return PETSC_SUCCESS;
  PetscCall(PetscViewerASCIIPrintf(viewer, "Spry %s\n", spry_version()));
  if (*self->options) PetscCall(PetscViewerASCIIPrintf(viewer, "options: %s\n", self->options));
  if (!self->ctx) return PETSC_SUCCESS;
  PetscCall(PetscViewerASCIIPrintf(viewer, "backend %s: %s\n", spry_context_backend(self->ctx),
                                   spry_context_device(self->ctx)));
  if (self->latest.system) PetscCall(view_latest(viewer, self));
  return view_profile(viewer, self->ctx);
}
