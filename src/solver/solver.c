/* A solver's life and its set-up. */
#include "solver/solver.h"
#include "context/profile.h"
#include "matrix/single.h"
#include "operator/spectrum.h"

#include <stdlib.h>

#define ROW(name) [SPRY_METHOD_##name] = {#name, &spry_##name##_method},
static const struct {
  const char *name;
  const spry_method *method;
} table[] = {SPRY_METHODS(ROW)};

const spry_method *spry_method_for(const spry_options *options) {
  return table[options->method].method;
}

/* A sum of versions, which only grow. */
static uint64_t stamp_of(const spry_solver *solver) {
  return spry_mat_version(spry_true_matrix(solver)) + (solver->M ? spry_mat_version(solver->M) : 0);
}

bool spry_is_current(const spry_solver *solver) { return solver->stamp == stamp_of(solver); }

static spry_status describe_system(spry_solver *solver) {
  spry_system *system = &solver->system;
  const spry_precond *inner = spry_precond_of(solver->M);
  const bool is_near =
      inner && inner->computed && spry_mat_side(solver->M) == spry_mat_side(system->A);
  system->M = inner && inner->kind == &spry_none_precond ? NULL : solver->M;
  system->diagonal = is_near ? inner->inverse_diagonal : NULL;
  /* Methods make other sums where M is plain, so it must be that on all ranks or on none. */
  bool is_dear = !spry_is_plain(system);
  SPRY_TRY(spry_allreduce_or(system->A->comm, &is_dear));
  if (is_dear) system->M = solver->M, system->diagonal = NULL;
  SPRY_TRY(spry_prepare(SPRY_OP_N, solver->M));
  if (spry_is_mixed(solver)) SPRY_TRY(spry_prepare(SPRY_OP_N, system->A));
  if (!solver->method->uses_adjoint) return SPRY_OK;
  SPRY_TRY(spry_prepare(SPRY_OP_H, system->A));
  return spry_prepare(SPRY_OP_H, solver->M);
}

static spry_status renew_preconditioner(spry_solver *solver, spry_mat *A,
                                        const spry_options *options, bool is_same) {
  if (solver->is_given) return SPRY_OK;
  if (is_same) return spry_precond_update(solver->M);
  spry_mat *M;
  SPRY_TRY(spry_precond_make(A, options, &M));
  spry_mat_destroy(solver->M);
  solver->M = M;
  return SPRY_OK;
}

static spry_status find_norm_inf(spry_solver *solver) {
  spry_mat *A = spry_true_matrix(solver);
  SPRY_REQUIRE(spry_has_entries(A),
               "criterion=backward-inf needs entries, and an operator has none");
  return spry_mat_norm(A, SPRY_NORM_INFINITY, &solver->matrix_norm_inf);
}

static spry_status equip(spry_solver *solver, const spry_options *options, int64_t columns) {
  const bool is_same = solver->method && spry_options_agree(options, &solver->options);
  solver->stamp = 0;
  spry_drop_graphs(solver);
  const bool is_mixed = options->precision == SPRY_MIXED_PRECISION;
  if (is_mixed) SPRY_TRY(spry_round_matrix(solver->A, &solver->single));
  spry_mat *A = is_mixed ? solver->single : solver->A;
  SPRY_TRY(renew_preconditioner(solver, A, options, is_same));
  if (!is_same) spry_drop_panel(solver);
  solver->system.A = spry_mat_alone(A);
  solver->options = *options;
  solver->method = spry_method_for(options);
  SPRY_TRY(describe_system(solver));
  SPRY_TRY(spry_fit_panel(solver, columns));
  spry_vec *const *work = solver->work[0].full;
  if (spry_is_least_squares(solver) || options->criterion == SPRY_BY_BACKWARD_ERROR)
    SPRY_TRY(spry_estimate_norm(spry_true_matrix(solver), NULL, work[SPRY_D], work[SPRY_R],
                                &solver->matrix_norm));
  if (options->criterion == SPRY_BY_BACKWARD_INF) SPRY_TRY(find_norm_inf(solver));
  SPRY_TRY(spry_measure_scales(solver));
  solver->stamp = stamp_of(solver);
  return SPRY_OK;
}

/* Some ranks may have taken the new options before another failed, so none keeps any. */
spry_status spry_equip(spry_solver *solver, const spry_options *options, int64_t columns) {
  spry_comm *comm = solver->A->comm;
  const spry_status status = SPRY_COLLECTIVELY(comm, equip(solver, options, columns));
  if (status != SPRY_OK && comm) solver->method = NULL;
  return status;
}

void spry_unequip(spry_solver *solver) {
  spry_drop_panel(solver);
  spry_drop_scales(solver);
  if (!solver->is_given) spry_mat_destroy(spry_mat_take(&solver->M));
  spry_mat_destroy(spry_mat_take(&solver->single));
  solver->system = (spry_system){.A = spry_true_matrix(solver)};
  solver->method = NULL;
}

static spry_status check_matrices(const spry_solver *solver) {
  const spry_mat *A = solver->A, *M = solver->M;
  const int64_t cols = spry_mat_cols(A), method = solver->asked.method;
  SPRY_TRY(spry_mat_check_factor(A, "A"));
  SPRY_REQUIRE(A->shape.type != SPRY_I32, "solvers need a floating-point matrix, not i32");
  if (method != SPRY_AUTO && method != SPRY_METHOD_lsqr)
    SPRY_TRY(spry_require_square(A, "any method but lsqr", ""));
  if (!solver->is_given) return SPRY_OK;
  SPRY_TRY(spry_mat_check_factor(M, "M"));
  SPRY_REQUIRE(spry_mat_context(M) == spry_mat_context(A), "M belongs to another context");
  SPRY_REQUIRE(M->shape.type == A->shape.type, "M has type %s where %s is needed",
               spry_type_name(M->shape.type), spry_type_name(A->shape.type));
  SPRY_REQUIRE(spry_mat_rows(M) == cols && spry_mat_cols(M) == cols,
               "M is %" PRId64 " x %" PRId64 " where %" PRId64 " x %" PRId64 " is needed",
               spry_mat_rows(M), spry_mat_cols(M), cols, cols);
  SPRY_REQUIRE(spry_partitions_agree(M->partitions[0], A->partitions[1]) &&
                   spry_partitions_agree(M->partitions[1], A->partitions[1]),
               "M lies on another partition than the columns of A");
  return SPRY_OK;
}

spry_status spry_solver_set_up(spry_solver *solver, int64_t columns) {
  spry_mat *A = spry_true_matrix(solver);
  SPRY_TRY(check_matrices(solver));
  SPRY_TRY(spry_mat_refresh(solver->A));
  bool is_stale = !spry_is_current(solver) || solver->choice.starts_over;
  bool has_new_pattern = solver->pattern_version != A->pattern_version ||
                         (solver->single && !spry_copy_fits(solver->A, solver->single));
  SPRY_TRY(spry_allreduce_or(A->comm, &is_stale));
  if (!is_stale) {
    SPRY_TRY(spry_fit_panel(solver, columns));
    return spry_reads_wrap(A) ? spry_measure_scales(solver) : SPRY_OK;
  }
  SPRY_TRY(spry_allreduce_or(A->comm, &has_new_pattern));
  SPRY_OPERATION(spry_mat_context(A), "solver_setup", 0);
  const double start = spry_now();
  if (has_new_pattern) {
    spry_unequip(solver);
    solver->pattern_version = A->pattern_version;
  }
  solver->stamp = 0;
  SPRY_TRY(spry_mat_prepare(SPRY_OP_N, A));
  SPRY_TRY(spry_choose(solver, columns));
  solver->setup_seconds = spry_now() - start;
  return SPRY_OK;
}

static spry_status fill_in(spry_mat *A, spry_mat *M, const char *options, spry_solver **solver) {
  spry_options asked = spry_mat_context(A)->options;
  if (M) asked.precond = SPRY_AUTO;
  SPRY_TRY(spry_options_parse(&asked, SPRY_FOR_SOLVER, options));
  SPRY_REQUIRE(!M || asked.precond == SPRY_AUTO, "the options name a precond, but M is given");
  const int kind_of_M = !M ? 0 : 1 + M->calls_user + 2 * (M->comm != NULL);
  SPRY_TRY(spry_require_same(A->comm, spry_solver_options_digest(&asked) + kind_of_M,
                             "their options, or in the kind of M"));

  SPRY_NEW(*solver);
  (*solver)->A = spry_mat_keep(A);
  (*solver)->system.A = spry_mat_alone(A);
  (*solver)->M = M ? spry_mat_keep(M) : NULL;
  (*solver)->is_given = M != NULL;
  (*solver)->asked = asked;
  const spry_status status = spry_solver_set_up(*solver, 1);
  A = spry_mat_alone(A);
  return spry_mat_makes_room(A, status) ? spry_mat_retried(A, spry_solver_set_up(*solver, 1))
                                        : status;
}

static spry_status create(spry_mat *A, spry_mat *M, const char *options, spry_solver **solver) {
  SPRY_NOT_NULL(A);
  const spry_status status = SPRY_COLLECTIVELY(A->comm, fill_in(A, M, options, solver));
  if (status == SPRY_OK) return SPRY_OK;
  spry_solver_destroy(*solver);
  *solver = NULL;
  return status;
}

spry_status spry_solver_create(spry_mat *A, const char *options, spry_solver **solver) {
  SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), solver);
  *solver = NULL;
  return SPRY_PASS(create(A, NULL, options, solver));
}

spry_status spry_solver_create_with(spry_mat *A, spry_mat *M, const char *options,
                                    spry_solver **solver) {
  SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), solver);
  *solver = NULL;
  SPRY_NOT_NULL_ON_ANY(spry_mat_comm(A), M);
  return SPRY_PASS(create(A, M, options, solver));
}

void spry_solver_destroy(spry_solver *solver) {
  if (!solver) return;
  spry_drop_panel(solver);
  spry_drop_scales(solver);
  for (int64_t j = 0; j < solver->column_room; j++)
    spry_series_free(spry_solver_context(solver), &solver->columns[j].history);
  free(solver->columns);
  spry_mat_destroy(solver->M);
  spry_mat_destroy(solver->single);
  spry_mat_destroy(solver->A);
  free(solver);
}

spry_status spry_solver_set_monitor(spry_solver *solver, spry_monitor *monitor, void *data) {
  SPRY_NOT_NULL(solver);
  solver->monitor = monitor;
  solver->monitor_data = data;
  return SPRY_OK;
}

const char *spry_solver_method_name(const spry_solver *solver) {
  return table[solver->options.method].name;
}

const char *spry_solver_precond_name(const spry_solver *solver) {
  return solver->is_given ? "given" : spry_precond_name(&solver->options);
}

spry_mat *spry_solver_precond(const spry_solver *solver) { return solver->M; }

const char *spry_solver_notes(const spry_solver *solver) { return solver->choice.notes; }
