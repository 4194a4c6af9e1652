/* What a solve has found out about its system, and what to try if it has failed. */
#include "solver/solver.h"

static void describe_nullspace(spry_policy *policy, const spry_rhs *column) {
  const spry_nullspace *null = &policy->loop->null;
  const int64_t rank = null->right.rank;
  if (spry_is_singular(null) && !null->is_declared)
    spry_note(policy,
              "A is singular: found %" PRId64 " constant null vector%s, and kept x clear of %s\n",
              rank, rank == 1 ? "" : "s", rank == 1 ? "it" : "them");
  if (column && column->misses_range && !null->is_exact)
    spry_note(policy, "its row sums were taken for rounding errors; if they are meant, "
                      "nullspace=none solves with them\n");
  if (column && column->report.reason == SPRY_INCONSISTENT)
    spry_note(policy,
              "no x meets b, of which %.1e lies outside the range of A; x is the least-squares "
              "solution, which %s accepts as converged\n",
              column->report.residual, column->misses_range ? "nullspace=constant" : "method=lsqr");
}

static double round_up(double x) { return pow(10, ceil(log10(x))); }

static void advise_after_all(spry_policy *policy, const spry_rhs *column) {
  const spry_candidate *lu = spry_candidate_with(&policy->candidates, SPRY_PRECOND_lu);
  const double maxit = (double)policy->asked.maxit;
  if (spry_seems_singular(&policy->candidates) && !spry_is_singular(&policy->loop->null))
    spry_note(policy,
              "a direct solve failed too, so A seems singular; its null vectors would help\n");
  if ((double)column->report.iterations >= maxit)
    spry_note(policy, "the iterations ran out; try maxit=%.0f\n",
              round_up(fmax(10 * fmax(maxit, 10), column->needed < 1e7 ? 2 * column->needed : 0)));
  else if (lu && lu->standing == SPRY_UNCHECKED)
    spry_note(policy, "no method converged, and precond=lu says why there was no direct solve\n");
  else if (column->report.error < 0.05)
    spry_note(policy, "no method got further; try rtol=%.0e\n", round_up(2 * column->report.error));
}

static bool has_stale_preconditioner(const spry_refinement *loop) {
  const spry_precond *M = loop->is_given ? spry_precond_of(loop->M) : NULL;
  return M && M->A && M->computed != M->A->values.version;
}

static void advise(spry_policy *policy, const spry_rhs *column) {
  const spry_refinement *loop = policy->loop;
  const spry_reason reason = column->report.reason;
  const bool is_named = policy->asked.method != SPRY_AUTO || policy->asked.precond != SPRY_AUTO;
  if (reason == SPRY_INCONSISTENT || spry_ends_on_request(loop, reason)) return;
  if (!isfinite(column->first_norm))
    spry_note(policy,
              "the first residual is not finite, so look for NaN or infinity in A, b and x\n");
  else if (column->is_at_floor)
    spry_note(policy, "rounding in %s keeps the residual near this one%s; try rtol=%.0e\n",
              spry_type_name(loop->A->shape.type),
              column->report.error > 1e6 * spry_epsilon_of(loop->A->shape.type)
                  ? ", as A is singular or nearly so"
                  : "",
              round_up(2 * column->report.error));
  else if (has_stale_preconditioner(loop))
    spry_note(policy, "M's matrix has changed since M was set up; try spry_precond_update\n");
  else if (is_named && policy->asked.method != SPRY_METHOD_lsqr && spry_mat_is_square(loop->A))
    spry_note(policy, "what was named is never replaced; try method=auto%s\n",
              loop->is_given ? "" : " precond=auto");
  else
    advise_after_all(policy, column);
}

void spry_note_findings(spry_policy *policy, spry_columns columns) {
  const spry_rhs *worst = NULL;
  for (const spry_rhs *column = columns.all; column < columns.all + columns.count; column++)
    if (!column->report.converged && !(worst && worst->report.error >= column->report.error))
      worst = column;
  const size_t lasting = policy->notes_length;
  policy->notes[lasting] = 0;
  describe_nullspace(policy, worst);
  if (worst) advise(policy, worst);
  policy->notes_length = lasting;
}
