/* Creating, setting up and destroying a solver. */
#include "solver/solver.h"
#include "context/profile.h"
#include "solver/delegate.h"

#include <stdlib.h>

/* A preconditioner, or the matrix to build one from. */
static spry_status check_companion(const spry_mat *A, const spry_mat *M, const char *name) {
  const int64_t cols = spry_mat_cols(A);
  SPRY_TRY(spry_mat_check_factor(M, name));
  SPRY_REQUIRE(spry_mat_context(M) == spry_mat_context(A), "%s belongs to another context", name);
  SPRY_REQUIRE(M->shape.type == A->shape.type, "%s has type %s where %s is needed", name,
               spry_type_name(M->shape.type), spry_type_name(A->shape.type));
  SPRY_REQUIRE(spry_mat_rows(M) == cols && spry_mat_cols(M) == cols,
               "%s is %" PRId64 " x %" PRId64 " where %" PRId64 " x %" PRId64 " is needed", name,
               spry_mat_rows(M), spry_mat_cols(M), cols, cols);
  SPRY_REQUIRE(spry_partitions_agree(M->partitions[0], A->partitions[1]) &&
                   spry_partitions_agree(M->partitions[1], A->partitions[1]),
               "%s lies on another partition than the columns of A", name);
  return SPRY_OK;
}

spry_status spry_check_matrices(const spry_solver *solver) {
  spry_mat *A = solver->loop.A, *P = solver->loop.P;
  const int64_t method = solver->policy.asked.method;
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  SPRY_REQUIRE(A->shape.type != SPRY_I32, "solvers need a floating-point matrix, not i32");
  if (method != SPRY_AUTO && method != SPRY_METHOD_lsqr)
    SPRY_TRY(spry_require_square(A, "any method but lsqr", ""));
  if (P) SPRY_TRY(check_companion(A, P, "P"));
  SPRY_REQUIRE(!P || P->comm == A->comm, "P must be distributed if A is, and only then");
  if (solver->loop.is_given) SPRY_TRY(check_companion(A, solver->loop.M, "M"));
  SPRY_TRY(spry_mat_refresh(A));
  return P ? spry_mat_refresh(P) : SPRY_OK;
}

/* The search for a null space costs some 30 SpMVs. Multigrid's set-up makes it needless, and new
 * values seldom make a regular matrix singular, so then it waits for a solve that fails. */
static spry_status choose(spry_solver *solver, bool has_new_pattern, int64_t columns) {
  spry_refinement *loop = &solver->loop;
  spry_policy *policy = &solver->policy;
  spry_mat *A = spry_true_matrix(loop);
  loop->presumes_regular = policy->asked.nullspace == SPRY_AUTO && !spry_is_singular(&loop->null);
  if (!loop->presumes_regular) SPRY_TRY(spry_update_nullspace(A, &policy->asked, &loop->null));
  SPRY_TRY(spry_choose(policy, columns));
  const spry_precond *M = loop->is_given || loop->P ? NULL : spry_precond_of(loop->M);
  bool searches = loop->presumes_regular && has_new_pattern && !(M && M->is_anchored);
  SPRY_TRY(spry_allreduce_or(A->comm, &searches));
  if (!searches) return SPRY_OK;
  loop->presumes_regular = false;
  const uint64_t stamp = loop->stamp;
  loop->stamp = 0; /* unless all goes well */
  SPRY_TRY(spry_update_nullspace(A, &policy->asked, &loop->null));
  if (spry_is_singular(&loop->null)) return spry_choose(policy, columns);
  loop->stamp = stamp;
  return SPRY_OK;
}

spry_status spry_solver_set_up(spry_solver *solver, int64_t columns) {
  spry_refinement *loop = &solver->loop;
  solver->policy.candidates.columns = columns > 1 ? columns : 1;
  SPRY_TRY(spry_check_matrices(solver));
  spry_mat *A = spry_true_matrix(loop);
  const uint64_t pattern_version = spry_pattern_version_of(loop);
  bool is_stale = !spry_is_current(loop) || (loop->lag.is_lagging && !spry_may_lag(loop)) ||
                  solver->policy.starts_over ||
                  (spry_reads_wrap(A) && spry_is_singular(&loop->null));
  bool has_new_pattern = solver->pattern_version != pattern_version ||
                         (loop->copy.A && !loop->copy.kind->fits(&loop->copy, loop->A));
  SPRY_TRY(spry_allreduce_or(A->comm, &is_stale));
  solver->set_ups += is_stale || spry_reads_wrap(A);
  if (!is_stale) {
    SPRY_TRY(spry_fit_columns(loop, columns));
    return spry_reads_wrap(A) ? spry_measure_scales(loop) : SPRY_OK;
  }
  SPRY_TRY(spry_allreduce_or(A->comm, &has_new_pattern));
  SPRY_OPERATION(spry_mat_context(A), "solver_setup", 0);
  const double start = spry_now();
  if (has_new_pattern) {
    spry_clear_refinement(loop);
    spry_forget_solutions(&solver->guesses);
    if (!loop->null.is_given) spry_free_nullspace(&loop->null);
    solver->pattern_version = pattern_version;
  }
  loop->stamp = 0;
  SPRY_TRY(spry_mat_prepare(SPRY_OP_N, A));
  SPRY_TRY(choose(solver, has_new_pattern, columns));
  solver->policy.setup_seconds = spry_now() - start;
  return SPRY_OK;
}

static spry_status fill_in(spry_mat *A, spry_mat *P, spry_mat *M, const spry_options *asked,
                           spry_solver **solver) {
  SPRY_NEW(*solver);
  spry_refinement *loop = &(*solver)->loop;
  loop->A = spry_mat_keep(A);
  loop->M = M ? spry_mat_keep(M) : NULL;
  loop->P = P && P != A ? spry_mat_keep(P) : NULL;
  loop->is_given = M != NULL;
  loop->review = spry_review;
  loop->review_data = &(*solver)->policy;
  (*solver)->policy.loop = loop;
  (*solver)->policy.asked = *asked;
  if (A->comm || asked->devices.count) SPRY_TRY(spry_update_delegate(*solver));
  if ((*solver)->delegate) return SPRY_OK;
  const spry_status status = spry_solver_set_up(*solver, 1);
  if (!spry_loop_makes_room(loop, status)) return status;
  return spry_mat_retried(spry_true_matrix(loop), spry_solver_set_up(*solver, 1));
}

static spry_status keep_or_destroy(spry_status status, spry_solver **solver) {
  if (status == SPRY_OK) return SPRY_OK;
  spry_solver_destroy(*solver);
  *solver = NULL;
  return status;
}

spry_status spry_solver_make(spry_mat *A, spry_mat *P, spry_mat *M, const spry_options *options,
                             spry_solver **solver) {
  return keep_or_destroy(SPRY_COLLECTIVELY(A->comm, fill_in(A, P, M, options, solver)), solver);
}

static spry_status parse_and_fill_in(spry_mat *A, spry_mat *P, spry_mat *M, const char *options,
                                     spry_solver **solver) {
  spry_options asked = spry_mat_context(A)->options;
  if (M) asked.precond = SPRY_AUTO;
  SPRY_TRY(spry_options_parse(&asked, SPRY_FOR_SOLVER, options));
  SPRY_REQUIRE(!M || asked.precond == SPRY_AUTO, "the options name a precond, but M is given");
  const int kind_of_M = !M ? -(P != NULL) : 1 + M->calls_user + 2 * (M->comm != NULL);
  SPRY_TRY(spry_require_same(A->comm, spry_solver_options_digest(&asked) + kind_of_M,
                             "their options, or in the kind of M"));
  return fill_in(A, P, M, &asked, solver);
}

static spry_status create(spry_mat *A, spry_mat *P, spry_mat *M, const char *options,
                          spry_solver **solver) {
  SPRY_NOT_NULL(A);
  return keep_or_destroy(SPRY_COLLECTIVELY(A->comm, parse_and_fill_in(A, P, M, options, solver)),
                         solver);
}

spry_status spry_solver_create(spry_mat *A, const char *options, spry_solver **solver) {
  SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), solver);
  *solver = NULL;
  return SPRY_PASS(create(A, NULL, NULL, options, solver));
}

spry_status spry_solver_create_with(spry_mat *A, spry_mat *M, const char *options,
                                    spry_solver **solver) {
  SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), solver);
  *solver = NULL;
  SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), M);
  return SPRY_PASS(create(A, NULL, M, options, solver));
}

spry_status spry_solver_create_from(spry_mat *A, spry_mat *P, const char *options,
                                    spry_solver **solver) {
  SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), solver);
  *solver = NULL;
  SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), P);
  return SPRY_PASS(create(A, P, NULL, options, solver));
}

static spry_status check_and_give(spry_solver *solver, const spry_block *vectors,
                                  spry_nullspace *given) {
  spry_mat *A = solver->loop.A;
  if (solver->is_solving)
    return SPRY_FAIL(SPRY_ERR_ACCESS, "this solver is in the middle of a solve");
  SPRY_TRY(spry_require_same(A->comm, vectors != NULL, "whether they give null vectors"));
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  if (solver->delegate) SPRY_TRY(spry_update_delegate(solver));
  if (solver->delegate) return spry_delegate_nullspace(solver, vectors);
  return vectors ? spry_give_nullspace(spry_mat_alone(A), vectors, given) : SPRY_OK;
}

spry_status spry_solver_set_nullspace(spry_solver *solver, const spry_block *vectors) {
  SPRY_NOT_NULL(solver);
  spry_refinement *loop = &solver->loop;
  spry_nullspace given = {0};
  const spry_status status =
      SPRY_COLLECTIVELY(loop->A->comm, check_and_give(solver, vectors, &given));
  spry_free_nullspace(status == SPRY_OK ? &loop->null : &given);
  if (status == SPRY_OK) loop->null = given, loop->stamp = 0;
  if (status == SPRY_OK && !vectors) solver->pattern_version = 0; /* to search again */
  return SPRY_PASS(status);
}

void spry_solver_destroy(spry_solver *solver) {
  if (!solver) return;
  spry_refinement *loop = &solver->loop;
  spry_drop_delegate(solver);
  spry_clear_refinement(loop);
  for (int64_t j = 0; j < solver->columns.room; j++)
    spry_free(spry_host(spry_mat_context(loop->A)), &solver->columns.all[j].history.buffer);
  free(solver->columns.all);
  spry_forget_solutions(&solver->guesses);
  spry_free_nullspace(&loop->null);
  spry_mat_destroy(loop->P);
  spry_mat_destroy(loop->M);
  spry_mat_destroy(loop->A);
  free(solver);
}

spry_status spry_solver_set_monitor(spry_solver *solver, spry_monitor *monitor, void *data) {
  SPRY_NOT_NULL(solver);
  solver->loop.monitor = monitor;
  solver->loop.monitor_data = data;
  return SPRY_OK;
}

const char *spry_solver_method_name(const spry_solver *solver) {
  return spry_method_name(&solver->loop.options);
}

const char *spry_solver_precond_name(const spry_solver *solver) {
  return solver->loop.is_given ? "given" : spry_precond_name(&solver->loop.options);
}

spry_mat *spry_solver_precond(const spry_solver *solver) { return solver->loop.M; }
const char *spry_solver_notes(const spry_solver *solver) { return solver->policy.notes; }
