/* What "auto" picks. A solver starts with the candidate that suits its matrix. It leaves that when
 * a solve fails, or when its rate shows that another will be done sooner. What the user has named
 * stays as it is, and with a named method there is no fallback. Whatever was named, the first
 * failure in mixed precision leads to full precision with the same candidate. */
#include "operator/spectrum.h"
#include "solver/solver.h"

#include <stdio.h>
#include <string.h>

static spry_candidate *present_of(spry_policy *policy) {
  return &policy->candidates.all[policy->present];
}

static spry_status set_up_in_full(spry_policy *policy, spry_options *o, int64_t columns) {
  spry_options full = *o;
  full.precision = SPRY_FULL_PRECISION;
  spry_clear_refinement(policy->loop);
  SPRY_TRY(spry_set_up_refinement(policy->loop, &full, columns));
  policy->is_mixed = false;
  *o = full;
  return SPRY_OK;
}

/* Takes full precision if the options can be set up only in that. */
static spry_status set_up_in_either(spry_policy *policy, spry_options o, int64_t columns) {
  o.precision = policy->is_mixed ? SPRY_MIXED_PRECISION : SPRY_FULL_PRECISION;
  const spry_status status = spry_set_up_refinement(policy->loop, &o, columns);
  const bool may_blame_single = status == SPRY_ERR_LIMIT || status == SPRY_ERR_ZERO_PIVOT ||
                                status == SPRY_ERR_ARGUMENT || status == SPRY_ERR_MEMORY;
  if (!policy->is_mixed || !may_blame_single) return status;
  char cause[256];
  snprintf(cause, sizeof cause, "%.*s", (int)strcspn(spry_cause(), ";"), spry_cause());
  SPRY_TRY(set_up_in_full(policy, &o, columns));
  spry_note(policy, "took full precision, as single failed: %s\n", cause);
  return SPRY_OK;
}

/* Whether the failure to set these options up leaves hope for another candidate. */
static bool rules_out(const spry_policy *policy, const spry_options *o, spry_status status) {
  const bool is_large = o->precond != SPRY_PRECOND_jacobi && o->precond != SPRY_PRECOND_none;
  return spry_picks_precond(&policy->candidates) &&
         (status == SPRY_ERR_ZERO_PIVOT ||
          (is_large && (status == SPRY_ERR_MEMORY || status == SPRY_ERR_LIMIT)));
}

/* Sets up this candidate, or else the quickest that can be; `pick` tells which, if any. While a
 * solve is under way, a lack of memory only rules a candidate out. */
static spry_status take_candidate(spry_policy *policy, bool is_solving, int64_t columns,
                                  int *pick) {
  spry_candidates *c = &policy->candidates;
  while (*pick != SPRY_NO_CANDIDATE) {
    const spry_options *o = &c->all[*pick].options;
    const spry_status status = set_up_in_either(policy, *o, columns);
    if (status == SPRY_OK) break;
    if (!rules_out(policy, o, status) && !(status == SPRY_ERR_MEMORY && is_solving))
      return SPRY_PASS(status);
    spry_note_cause(policy);
    spry_rule_out(c, *pick, status);
    SPRY_TRY(spry_quickest_candidate(c, pick));
  }
  if (*pick != SPRY_NO_CANDIDATE) c->all[policy->present = *pick].visits++;
  return SPRY_OK;
}

/* The residual of lsqr stalls when it succeeds, so that is the end. */
static void look_ahead(spry_policy *policy) {
  policy->loop->can_fall_back = policy->asked.method == SPRY_AUTO &&
                                !spry_is_least_squares(policy->loop) &&
                                spry_has_other_candidate(&policy->candidates, policy->present);
}

/* Borrows the first right-hand side's work vectors, if they exist and are of A's type. */
static spry_status find_hermitian(spry_policy *policy, bool *hermitian) {
  const spry_refinement *loop = policy->loop;
  spry_mat *A = spry_true_matrix(loop), *other = loop->is_given ? loop->M : loop->P;
  *hermitian = policy->asked.method == SPRY_AUTO && spry_mat_is_square(A) &&
               !spry_spoils_symmetry(&policy->asked);
  if (!*hermitian) return SPRY_OK;
  spry_vec *const *work = loop->copy.kind ? NULL : loop->iteration.block.states[0].work;
  SPRY_TRY(spry_looks_hermitian(A, work, hermitian));
  if (!*hermitian || !other) return SPRY_OK;
  SPRY_TRY(spry_looks_hermitian(other, work, hermitian));
  bool is_general = !*hermitian; /* each rank may have given an M of its own */
  SPRY_TRY(spry_allreduce_or(A->comm, &is_general));
  *hermitian = !is_general;
  return SPRY_OK;
}

static const char *reason_for_choice(const spry_policy *policy) {
  const spry_refinement *loop = policy->loop;
  if (policy->asked.method != SPRY_AUTO) return "";
  if (!spry_mat_is_square(loop->A)) return ", as the matrix is not square";
  if (policy->asked.precond == SPRY_AUTO && loop->options.precond == SPRY_PRECOND_fieldsplit)
    return spry_fields_of(policy->candidates.source)->labels ? ", for the given fields"
                                                             : ", for a saddle point";
  if (loop->options.precond == SPRY_PRECOND_lu) return "";
  const bool is_complex = spry_is_complex(loop->A->shape.type);
  if (policy->candidates.is_hermitian)
    return is_complex ? ", for a Hermitian system" : ", for a symmetric system";
  if (spry_spoils_symmetry(&policy->asked)) return ", as that preconditioner is unsymmetric";
  if (loop->is_given || loop->P)
    return is_complex ? ", as A or M is not Hermitian" : ", as A or M is unsymmetric";
  return is_complex ? ", for a non-Hermitian system" : ", for an unsymmetric system";
}

/* Why single precision does not apply, or NULL. A rounded matrix has another null space, and what
 * lsqr puts into the true one no residual shows. */
static const char *obstacle_to_single(const spry_policy *policy) {
  const spry_refinement *loop = policy->loop;
  if (loop->is_given) return "a given preconditioner has no copy in single";
  if (!spry_has_entries(loop->A) || (loop->P && !spry_has_entries(loop->P)))
    return "an operator has no copy in single";
  if (policy->asked.method == SPRY_METHOD_lsqr || !spry_mat_is_square(loop->A))
    return "lsqr would not find the shortest x in single";
  return spry_is_singular(&loop->null) ? "rounding would change the null space" : NULL;
}

static void choose_precision(spry_policy *policy) {
  if (policy->asked.precision == SPRY_FULL_PRECISION || spry_is_single(policy->loop->A->shape.type))
    return;
  const char *obstacle = obstacle_to_single(policy);
  policy->is_mixed = !obstacle;
  if (obstacle) spry_note(policy, "took full precision, as %s\n", obstacle);
}

/* What has worked is kept through new values, unless it was the last resort. */
static bool keeps_choice(const spry_policy *policy, bool hermitian) {
  const spry_refinement *loop = policy->loop;
  const bool is_last_resort =
      policy->candidates.all[policy->present].set_up_seconds == SPRY_LAST_RESORT;
  return loop->iteration.method && hermitian == policy->candidates.is_hermitian &&
         !policy->starts_over && !is_last_resort &&
         !(policy->is_mixed && spry_is_singular(&loop->null));
}

static spry_status renew_choice(spry_policy *policy, int64_t columns) {
  spry_candidates *c = &policy->candidates;
  for (spry_candidate *k = c->all; k < c->all + SPRY_CANDIDATES; k++)
    if (k->standing == SPRY_FAILED && k != present_of(policy)) k->standing = SPRY_AVAILABLE;
  look_ahead(policy);
  return set_up_in_either(policy, policy->loop->options, columns);
}

spry_status spry_choose(spry_policy *policy, int64_t columns) {
  spry_refinement *loop = policy->loop;
  spry_candidates *c = &policy->candidates;
  bool hermitian;
  int pick;
  SPRY_TRY(find_hermitian(policy, &hermitian));
  if (keeps_choice(policy, hermitian)) {
    const spry_status status = renew_choice(policy, columns);
    if (!rules_out(policy, &loop->options, status)) return status;
  }
  c->asked = &policy->asked;
  c->A = spry_true_matrix(loop);
  c->source = loop->P ? spry_mat_alone(loop->P) : c->A;
  c->given = loop->is_given ? loop->M : NULL;
  c->is_hermitian = hermitian;
  loop->needs_solution = policy->asked.method == SPRY_AUTO && spry_mat_is_square(c->A);
  policy->is_mixed = loop->can_fall_back = false;
  policy->starts_over = true;
  spry_clear_notes(policy);
  choose_precision(policy);
  SPRY_TRY(spry_list_candidates(c, &pick));
  SPRY_TRY(take_candidate(policy, false, columns, &pick));
  if (pick == SPRY_NO_CANDIDATE) return SPRY_PASS(SPRY_ERR_ZERO_PIVOT);
  look_ahead(policy);
  policy->starts_over = false;
  if (policy->asked.method == SPRY_AUTO || spry_picks_precond(c))
    spry_note_choice(policy, "picked", reason_for_choice(policy));
  spry_note_unused(policy);
  return SPRY_OK;
}

spry_status spry_leave_mixed(spry_policy *policy, int64_t columns) {
  const double start = spry_now();
  SPRY_TRY(set_up_in_full(policy, &policy->loop->options, columns));
  spry_note(policy, "went on in full precision\n");
  policy->setup_seconds += spry_now() - start;
  return SPRY_OK;
}

/* CG's residual may stand still for long while its error falls, so it gets half of the iterations
 * before it is thought hopeless. */
static bool will_not_arrive(const spry_refinement *loop, spry_pace pace) {
  const int64_t patience = spry_is_plain(&loop->iteration.system) ? 200 : 100;
  if (pace.done < patience) return false;
  if (pace.done >= pace.left) return pace.needed > 2 * (double)pace.left;
  return !loop->iteration.method->is_hermitian && pace.needed > 4 * (double)pace.left;
}

/* A rate may mislead, and so may a model. So another candidate must promise half the time, and cost
 * no more than a few times what has been spent. With a good preconditioner, CG soon leaves a
 * plateau. */
spry_status spry_review(void *data, spry_pace pace, bool *gives_up) {
  spry_policy *policy = data;
  spry_candidate *k = present_of(policy);
  k->solve_seconds = (double)pace.done * k->iteration_seconds;
  const double spent = spry_seconds_of(&policy->candidates, k);
  const spry_iteration *it = &policy->loop->iteration;
  const bool speeds_up = it->method->is_hermitian && !spry_is_plain(&it->system);
  const double to_come =
      fmin(pace.needed, speeds_up ? 4 * (double)pace.done : HUGE_VAL) * k->iteration_seconds;
  const bool is_hopeless = will_not_arrive(policy->loop, pace);
  int pick;
  k->solve_seconds = is_hopeless ? SPRY_HOPELESS : 4 * to_come; /* if it is to be taken up again */
  SPRY_TRY(spry_quicker_candidate(&policy->candidates, policy->present,
                                  is_hopeless ? SPRY_HOPELESS / 2 : fmin(to_come / 2, 4 * spent),
                                  &pick));
  *gives_up = pick != SPRY_NO_CANDIDATE;
  return SPRY_OK;
}

static spry_status fall_back(spry_policy *policy, const spry_report *failure, int64_t columns,
                             int *pick) {
  spry_candidates *c = &policy->candidates;
  const spry_options before = policy->loop->options;
  SPRY_TRY(spry_candidate_after(c, policy->present, failure->reason == SPRY_LIMIT, pick));
  if (*pick == SPRY_NO_CANDIDATE) return SPRY_OK;
  spry_note_failure(policy, failure);
  SPRY_TRY(take_candidate(policy, true, columns, pick));
  if (*pick == SPRY_NO_CANDIDATE) return spry_set_up_refinement(policy->loop, &before, columns);
  spry_note_choice(policy, present_of(policy)->visits > 1 ? "went back to" : "moved on to", "");
  return SPRY_OK;
}

spry_status spry_fall_back(spry_policy *policy, const spry_report *failure, int64_t columns,
                           bool *has_fallen_back) {
  const double start = spry_now();
  int pick;
  policy->starts_over = true; /* unless all goes well */
  SPRY_TRY(fall_back(policy, failure, columns, &pick));
  *has_fallen_back = pick != SPRY_NO_CANDIDATE;
  look_ahead(policy);
  policy->loop->can_fall_back &= *has_fallen_back;
  policy->starts_over = !*has_fallen_back;
  policy->setup_seconds += spry_now() - start;
  return SPRY_OK;
}
