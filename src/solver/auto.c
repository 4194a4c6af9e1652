/* What "auto" picks. The candidates form a fallback sequence, from the cheapest to the most robust.
 * A solver starts with the first that suits its matrix and can be set up, and falls back when a
 * solve fails. What the user has named stays as it is, and with a named method there is no
 * fallback. Whatever was named, the first failure in mixed precision leads to full precision with
 * the same candidate. */
#include "operator/spectrum.h"
#include "precond/amg/amg.h"
#include "solver/solver.h"

#include <stdio.h>
#include <string.h>

typedef enum { ANY, HERMITIAN, GENERAL } matrix_kind;

static const struct {
  matrix_kind suits;
  int method;
  const char *precond;
} candidates[] = {
    {HERMITIAN, SPRY_METHOD_cg, "precond=amg"},
    {HERMITIAN, SPRY_METHOD_cg, "precond=jacobi"},
    {HERMITIAN, SPRY_METHOD_minres, "precond=jacobi"},
    {GENERAL, SPRY_METHOD_bicgstab, "precond=amg"},
    {GENERAL, SPRY_METHOD_bicgstab, "precond=jacobi"},
    {GENERAL, SPRY_METHOD_gmres, "precond=ilu"},
    {ANY, SPRY_METHOD_gmres, "precond=ilut matching=1"},
    {ANY, SPRY_METHOD_gmres, "precond=ilut matching=1 drop=1e-10 keep=200"},
    /* These serve only if no other can be set up. */
    {HERMITIAN, SPRY_METHOD_minres, "precond=none"},
    {GENERAL, SPRY_METHOD_gmres, "precond=none"},
};

enum { CANDIDATES = sizeof candidates / sizeof *candidates, LAST_RESORT = CANDIDATES - 2 };

static bool picks_precond(const spry_policy *policy) {
  return policy->asked.precond == SPRY_AUTO && !policy->loop->is_given;
}

/* Whether the candidate suits this solver, and its options if so. */
static bool options_as_asked(const spry_policy *policy, int candidate, spry_options *o) {
  const spry_mat *A = policy->loop->A;
  *o = policy->asked;
  o->precision = policy->is_mixed ? SPRY_MIXED_PRECISION : SPRY_FULL_PRECISION;
  if (o->method == SPRY_AUTO) {
    if (candidates[candidate].suits == (policy->is_hermitian ? GENERAL : HERMITIAN)) return false;
    o->method = spry_mat_is_square(A) ? candidates[candidate].method : SPRY_METHOD_lsqr;
  }
  o->restart = spry_restart_for(A, o);
  if (picks_precond(policy) && spry_has_entries(A) && o->method != SPRY_METHOD_lsqr) {
    spry_options_parse(o, SPRY_FOR_SOLVER, candidates[candidate].precond);
    o->drop = fmin(o->drop, policy->asked.drop); /* a later candidate never drops more */
    if (o->keep < policy->asked.keep) o->keep = policy->asked.keep;
    if (o->precond == SPRY_PRECOND_amg) return policy->suits_amg && o->method != SPRY_METHOD_minres;
    const bool factorises = o->precond == SPRY_PRECOND_ilu || o->precond == SPRY_PRECOND_ilut;
    return !(factorises && spry_method_for(o)->is_hermitian);
  }
  if (o->precond == SPRY_AUTO) o->precond = SPRY_PRECOND_none;
  return true;
}

/* An inner Krylov method makes the preconditioner vary, and a callback may. */
static bool options_for(const spry_policy *policy, int candidate, spry_options *o) {
  if (!options_as_asked(policy, candidate, o)) return false;
  const spry_mat *given = policy->loop->is_given ? policy->loop->M : NULL;
  const bool varies =
      spry_precond_varies(spry_precond_of(given) ? &spry_precond_of(given)->options : o);
  if (policy->asked.method != SPRY_AUTO) return true;
  if (o->method == SPRY_METHOD_cg && varies) o->method = SPRY_METHOD_fcg;
  if (o->method == SPRY_METHOD_gmres && (varies || (given && given->calls_user)))
    o->method = SPRY_METHOD_fgmres;
  return !varies || spry_method_for(o)->is_flexible || o->method == SPRY_METHOD_lsqr;
}

/* The next candidate that differs from `tried`, and its options; CANDIDATES if there is none. */
static int next_candidate(const spry_policy *policy, int candidate, const spry_options *tried,
                          spry_options *o) {
  while (++candidate < CANDIDATES)
    if (options_for(policy, candidate, o) && !(tried && spry_options_agree(o, tried))) break;
  return candidate;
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

/* Changes the options to full precision if they can be set up only in that. */
static spry_status set_up_in_either(spry_policy *policy, spry_options *o, int64_t columns) {
  const spry_status status = spry_set_up_refinement(policy->loop, o, columns);
  const bool may_blame_single = status == SPRY_ERR_LIMIT || status == SPRY_ERR_ZERO_PIVOT ||
                                status == SPRY_ERR_ARGUMENT || status == SPRY_ERR_MEMORY;
  if (o->precision == SPRY_FULL_PRECISION || !may_blame_single) return status;
  char cause[256];
  snprintf(cause, sizeof cause, "%.*s", (int)strcspn(spry_cause(), ";"), spry_cause());
  SPRY_TRY(set_up_in_full(policy, o, columns));
  spry_note(policy, "took full precision, as single failed: %s\n", cause);
  return SPRY_OK;
}

/* Whether the failure to set these options up leaves hope for a later candidate. */
static bool rules_out(const spry_policy *policy, const spry_options *o, spry_status status) {
  return status == SPRY_ERR_ZERO_PIVOT ||
         (picks_precond(policy) && o->precond == SPRY_PRECOND_amg &&
          (status == SPRY_ERR_MEMORY || status == SPRY_ERR_LIMIT));
}

/* Takes the next candidate, up to `top`, that can be set up. While a solve is under way, a lack of
 * memory only rules a candidate out. */
static spry_status take_next_candidate(spry_policy *policy, int top, bool is_solving,
                                       int64_t columns) {
  spry_options tried = policy->loop->options, next;
  spry_status status = SPRY_ERR_ZERO_PIVOT;
  int64_t failed_precond = SPRY_AUTO;
  for (int candidate = next_candidate(policy, policy->candidate, is_solving ? &tried : NULL, &next);
       candidate <= top; candidate = next_candidate(policy, candidate, &tried, &next)) {
    tried = next;
    status = set_up_in_either(policy, &tried, columns);
    if (status == SPRY_OK) {
      policy->candidate = candidate;
      policy->loop->can_fall_back = policy->asked.method == SPRY_AUTO &&
                                    next_candidate(policy, candidate, &tried, &next) < LAST_RESORT;
    }
    if (!rules_out(policy, &tried, status) && !(status == SPRY_ERR_MEMORY && is_solving)) break;
    /* The remedy that follows a semicolon is for those who named the preconditioner. */
    if (tried.precond != failed_precond)
      spry_note(policy, "%.*s\n", (int)strcspn(spry_cause(), ";"), spry_cause());
    failed_precond = tried.precond;
  }
  return status;
}

/* Whether the preconditioner that is named is not Hermitian even if its matrix is. */
static bool spoils_symmetry(const spry_options *o) {
  return o->precond == SPRY_PRECOND_ilut ||
         (o->matching && (o->precond == SPRY_PRECOND_ilu || o->precond == SPRY_PRECOND_fsai));
}

/* Borrows the first right-hand side's work vectors, if they exist and are of A's type. */
static spry_status find_hermitian(spry_policy *policy, bool *hermitian) {
  spry_mat *A = spry_true_matrix(policy->loop);
  *hermitian = policy->asked.method == SPRY_AUTO && spry_mat_is_square(A) &&
               !spoils_symmetry(&policy->asked);
  if (!*hermitian) return SPRY_OK;
  const spry_refinement *loop = policy->loop;
  spry_vec *const *work = loop->copy.kind ? NULL : loop->iteration.block.states[0].work;
  SPRY_TRY(spry_looks_hermitian(A, work, hermitian));
  if (!*hermitian || !policy->loop->is_given) return SPRY_OK;
  SPRY_TRY(spry_looks_hermitian(policy->loop->M, work, hermitian));
  bool is_general = !*hermitian; /* each rank may have given an M of its own */
  SPRY_TRY(spry_allreduce_or(A->comm, &is_general));
  *hermitian = !is_general;
  return SPRY_OK;
}

static const char *reason_for_choice(const spry_policy *policy) {
  if (policy->asked.method != SPRY_AUTO) return "";
  if (!spry_mat_is_square(policy->loop->A)) return ", as the matrix is not square";
  const bool is_complex = spry_is_complex(policy->loop->A->shape.type);
  if (policy->is_hermitian)
    return is_complex ? ", for a Hermitian system" : ", for a symmetric system";
  if (spoils_symmetry(&policy->asked)) return ", as that preconditioner is unsymmetric";
  if (policy->loop->is_given)
    return is_complex ? ", as A or M is not Hermitian" : ", as A or M is unsymmetric";
  return is_complex ? ", for a non-Hermitian system" : ", for an unsymmetric system";
}

/* Why single precision does not apply, or NULL. A rounded matrix has another null space, and what
 * lsqr puts into the true one no residual shows. */
static const char *obstacle_to_single(const spry_policy *policy) {
  if (policy->loop->is_given) return "a given preconditioner has no copy in single";
  if (!spry_has_entries(policy->loop->A)) return "an operator has no copy in single";
  if (policy->asked.method == SPRY_METHOD_lsqr || !spry_mat_is_square(policy->loop->A))
    return "lsqr would not find the shortest x in single";
  return NULL;
}

static void choose_precision(spry_policy *policy) {
  if (policy->asked.precision == SPRY_FULL_PRECISION || spry_is_single(policy->loop->A->shape.type))
    return;
  const char *obstacle = obstacle_to_single(policy);
  policy->is_mixed = !obstacle;
  if (obstacle) spry_note(policy, "took full precision, as %s\n", obstacle);
}

spry_status spry_choose(spry_policy *policy, int64_t columns) {
  bool hermitian;
  SPRY_TRY(find_hermitian(policy, &hermitian));
  const bool is_named = policy->asked.method != SPRY_AUTO && !picks_precond(policy);
  /* What has worked is kept through new values. A last resort is not worth keeping. */
  if (policy->loop->iteration.method && hermitian == policy->is_hermitian && !policy->starts_over &&
      policy->candidate < LAST_RESORT) {
    const spry_status status = set_up_in_either(policy, &policy->loop->options, columns);
    if (!rules_out(policy, &policy->loop->options, status) || !picks_precond(policy)) return status;
  }
  policy->candidate = -1;
  policy->is_hermitian = hermitian;
  policy->is_mixed = policy->suits_amg = policy->loop->can_fall_back = false;
  policy->starts_over = true;
  policy->notes[0] = 0;
  choose_precision(policy);
  if (picks_precond(policy))
    SPRY_TRY(spry_suits_amg(spry_true_matrix(policy->loop), &policy->suits_amg));
  SPRY_TRY(take_next_candidate(policy, CANDIDATES - 1, false, columns));
  policy->starts_over = false;
  if (!is_named) spry_note_choice(policy, "picked", reason_for_choice(policy));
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

spry_status spry_fall_back(spry_policy *policy, int64_t columns, bool *has_fallen_back) {
  const spry_options present = policy->loop->options;
  const double start = spry_now();
  policy->starts_over = true; /* unless all goes well */
  const spry_status status = take_next_candidate(policy, LAST_RESORT - 1, true, columns);
  *has_fallen_back = status == SPRY_OK;
  if (*has_fallen_back) {
    spry_note_choice(policy, "moved on to", "");
    policy->starts_over = false;
  } else {
    if (status != SPRY_ERR_ZERO_PIVOT && status != SPRY_ERR_MEMORY) return SPRY_PASS(status);
    policy->loop->can_fall_back = false;
    SPRY_TRY(spry_set_up_refinement(policy->loop, &present, columns));
  }
  policy->setup_seconds += spry_now() - start;
  return SPRY_OK;
}
