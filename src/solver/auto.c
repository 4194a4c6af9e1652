/* What "auto" picks. The choices form a ladder, from the cheapest to the sturdiest. A solver starts
 * on the first rung that suits its matrix and can be set up, and climbs when a solve fails. What
 * the user has named stays as it is, and with a named method there is no climbing. Whatever was
 * named, the first failure in mixed precision leads to full precision on the same rung. */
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

static bool picks_precond(const spry_solver *solver) {
  return solver->asked.precond == SPRY_AUTO && !solver->is_given;
}

/* A basis can have no more vectors than the whole system has rows. */
static int64_t longest_restart(const spry_solver *solver) {
  return (int64_t)fmax(1, fmin((double)spry_total_rows(solver->A), (double)solver->asked.maxit));
}

/* Whether the rung is one for this solver, and its options if so. */
static bool options_on(const spry_solver *solver, int candidate, spry_options *o) {
  const spry_mat *A = solver->system.A;
  *o = solver->asked;
  o->precision = solver->choice.is_mixed ? SPRY_MIXED_PRECISION : SPRY_FULL_PRECISION;
  if (o->method == SPRY_AUTO) {
    if (candidates[candidate].suits == (solver->choice.is_hermitian ? GENERAL : HERMITIAN))
      return false;
    o->method = spry_mat_is_square(A) ? candidates[candidate].method : SPRY_METHOD_lsqr;
    const bool may_vary = solver->is_given && solver->M->calls_user;
    if (o->method == SPRY_METHOD_gmres && may_vary) o->method = SPRY_METHOD_fgmres;
  }
  if (o->restart > longest_restart(solver)) o->restart = longest_restart(solver);
  if (picks_precond(solver) && spry_has_entries(A) && o->method != SPRY_METHOD_lsqr) {
    spry_options_parse(o, SPRY_FOR_SOLVER, candidates[candidate].precond);
    o->drop = fmin(o->drop, solver->asked.drop); /* a higher rung never drops more */
    if (o->keep < solver->asked.keep) o->keep = solver->asked.keep;
    if (o->precond == SPRY_PRECOND_amg)
      return solver->choice.suits_amg && o->method != SPRY_METHOD_minres;
    const bool factorises = o->precond == SPRY_PRECOND_ilu || o->precond == SPRY_PRECOND_ilut;
    return !(factorises && spry_method_for(o)->is_hermitian);
  }
  if (o->precond == SPRY_AUTO) o->precond = SPRY_PRECOND_none;
  return true;
}

/* The first rung above this one that has something new, and its options; RUNGS if there is none. */
static int next_candidate(const spry_solver *solver, int candidate, const spry_options *tried,
                          spry_options *o) {
  while (++candidate < CANDIDATES)
    if (options_on(solver, candidate, o) && !(tried && spry_options_agree(o, tried))) break;
  return candidate;
}

static spry_status equip_in_full(spry_solver *solver, spry_options *o, int64_t columns) {
  spry_options full = *o;
  full.precision = SPRY_FULL_PRECISION;
  spry_unequip(solver);
  SPRY_TRY(spry_equip(solver, &full, columns));
  solver->choice.is_mixed = false;
  *o = full;
  return SPRY_OK;
}

/* Changes the options to full precision if they can be set up only in that. */
static spry_status equip_somehow(spry_solver *solver, spry_options *o, int64_t columns) {
  const spry_status status = spry_equip(solver, o, columns);
  const bool may_blame_single = status == SPRY_ERR_LIMIT || status == SPRY_ERR_ZERO_PIVOT ||
                                status == SPRY_ERR_ARGUMENT || status == SPRY_ERR_MEMORY;
  if (o->precision == SPRY_FULL_PRECISION || !may_blame_single) return status;
  char cause[256];
  snprintf(cause, sizeof cause, "%.*s", (int)strcspn(spry_cause(), ";"), spry_cause());
  SPRY_TRY(equip_in_full(solver, o, columns));
  spry_note(solver, "took full precision, as single failed: %s\n", cause);
  return SPRY_OK;
}

/* Whether the failure to set these options up leaves hope for a later rung. */
static bool rules_out(const spry_solver *solver, const spry_options *o, spry_status status) {
  return status == SPRY_ERR_ZERO_PIVOT ||
         (picks_precond(solver) && o->precond == SPRY_PRECOND_amg &&
          (status == SPRY_ERR_MEMORY || status == SPRY_ERR_LIMIT));
}

/* Stands on the first rung from the present one up to `top` that can be set up. While a solve is
 * under way, a lack of memory only rules a rung out. */
static spry_status take_next_candidate(spry_solver *solver, int top, bool is_solving,
                                       int64_t columns) {
  spry_choice *choice = &solver->choice;
  spry_options tried = solver->options, next;
  spry_status status = SPRY_ERR_ZERO_PIVOT;
  int64_t failed_precond = SPRY_AUTO;
  for (int candidate = next_candidate(solver, choice->candidate, is_solving ? &tried : NULL, &next);
       candidate <= top; candidate = next_candidate(solver, candidate, &tried, &next)) {
    tried = next;
    status = equip_somehow(solver, &tried, columns);
    if (status == SPRY_OK) {
      choice->candidate = candidate;
      choice->can_fall_back = solver->asked.method == SPRY_AUTO &&
                              next_candidate(solver, candidate, &tried, &next) < LAST_RESORT;
    }
    if (!rules_out(solver, &tried, status) && !(status == SPRY_ERR_MEMORY && is_solving)) break;
    /* The remedy that follows a semicolon is for those who named the preconditioner. */
    if (tried.precond != failed_precond)
      spry_note(solver, "%.*s\n", (int)strcspn(spry_cause(), ";"), spry_cause());
    failed_precond = tried.precond;
  }
  return status;
}

/* Whether the preconditioner that is named is not Hermitian even if its matrix is. */
static bool spoils_symmetry(const spry_options *o) {
  return o->precond == SPRY_PRECOND_ilut ||
         (o->matching && (o->precond == SPRY_PRECOND_ilu || o->precond == SPRY_PRECOND_fsai));
}

/* Borrows the first track's vectors, if there is one and they are of A's type. */
static spry_status find_hermitian(spry_solver *solver, bool *hermitian) {
  spry_mat *A = spry_true_matrix(solver);
  *hermitian = solver->asked.method == SPRY_AUTO && spry_mat_is_square(A) &&
               !spoils_symmetry(&solver->asked);
  if (!*hermitian) return SPRY_OK;
  spry_vec *const *work =
      solver->block.count > 0 && !spry_is_mixed(solver) ? solver->block.states[0].work : NULL;
  SPRY_TRY(spry_looks_hermitian(A, work, hermitian));
  if (!*hermitian || !solver->is_given) return SPRY_OK;
  SPRY_TRY(spry_looks_hermitian(solver->M, work, hermitian));
  bool is_general = !*hermitian; /* each rank may have given an M of its own */
  SPRY_TRY(spry_allreduce_or(A->comm, &is_general));
  *hermitian = !is_general;
  return SPRY_OK;
}

static const char *grounds(const spry_solver *solver) {
  if (solver->asked.method != SPRY_AUTO) return "";
  if (!spry_mat_is_square(solver->system.A)) return ", as the matrix is not square";
  const bool is_complex = spry_is_complex(solver->system.A->shape.type);
  if (solver->choice.is_hermitian)
    return is_complex ? ", for a Hermitian system" : ", for a symmetric system";
  if (spoils_symmetry(&solver->asked)) return ", as that preconditioner is unsymmetric";
  if (solver->is_given)
    return is_complex ? ", as A or M is not Hermitian" : ", as A or M is unsymmetric";
  return is_complex ? ", for a non-Hermitian system" : ", for an unsymmetric system";
}

/* Why single precision does not apply, or NULL. A rounded matrix has another null space, and what
 * lsqr puts into the true one no residual shows. */
static const char *bar_to_single(const spry_solver *solver) {
  if (solver->is_given) return "a given preconditioner has no copy in single";
  if (!spry_has_entries(solver->A)) return "an operator has no copy in single";
  if (solver->asked.method == SPRY_METHOD_lsqr || !spry_mat_is_square(solver->A))
    return "lsqr would not find the shortest x in single";
  return NULL;
}

static void choose_precision(spry_solver *solver) {
  if (solver->asked.precision == SPRY_FULL_PRECISION || spry_is_single(solver->A->shape.type))
    return;
  const char *bar = bar_to_single(solver);
  solver->choice.is_mixed = !bar;
  if (bar) spry_note(solver, "took full precision, as %s\n", bar);
}

spry_status spry_choose(spry_solver *solver, int64_t columns) {
  spry_choice *choice = &solver->choice;
  bool hermitian;
  SPRY_TRY(find_hermitian(solver, &hermitian));
  const bool is_named = solver->asked.method != SPRY_AUTO && !picks_precond(solver);
  /* What has worked is kept through new values. A last resort is not worth keeping. */
  if (solver->method && hermitian == choice->is_hermitian && !choice->starts_over &&
      choice->candidate < LAST_RESORT) {
    const spry_status status = equip_somehow(solver, &solver->options, columns);
    if (!rules_out(solver, &solver->options, status) || !picks_precond(solver)) return status;
  }
  *choice = (spry_choice){.candidate = -1, .is_hermitian = hermitian, .starts_over = true};
  choose_precision(solver);
  if (picks_precond(solver)) SPRY_TRY(spry_suits_amg(spry_true_matrix(solver), &choice->suits_amg));
  SPRY_TRY(take_next_candidate(solver, CANDIDATES - 1, false, columns));
  choice->starts_over = false;
  if (!is_named) spry_note_equipment(solver, "picked", grounds(solver));
  spry_note_unused(solver);
  return SPRY_OK;
}

spry_status spry_leave_mixed(spry_solver *solver) {
  const double start = spry_now();
  SPRY_TRY(equip_in_full(solver, &solver->options, solver->column_count));
  spry_note(solver, "went on in full precision\n");
  solver->setup_seconds += spry_now() - start;
  return SPRY_OK;
}

spry_status spry_fall_back(spry_solver *solver, bool *has_fallen_back) {
  spry_choice *choice = &solver->choice;
  const spry_options present = solver->options;
  const double start = spry_now();
  choice->starts_over = true; /* unless all goes well */
  const spry_status status =
      take_next_candidate(solver, LAST_RESORT - 1, true, solver->column_count);
  *has_fallen_back = status == SPRY_OK;
  if (*has_fallen_back) {
    spry_note_equipment(solver, "moved on to", "");
    choice->starts_over = false;
  } else {
    if (status != SPRY_ERR_ZERO_PIVOT && status != SPRY_ERR_MEMORY) return SPRY_PASS(status);
    choice->can_fall_back = false;
    SPRY_TRY(spry_equip(solver, &present, solver->column_count));
  }
  solver->setup_seconds += spry_now() - start;
  return SPRY_OK;
}
