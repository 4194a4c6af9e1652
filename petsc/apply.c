/* An application: Spry's whole solve, or its preconditioner once. */
#include "plugin.h"

#include <math.h>
#include <string.h>

static void drop_solver(linear_system *system) {
  spry_solver_destroy(system->solver);
  system->solver = NULL;
  system->null_space = 0;
}

static void drop_precond(linear_system *system) {
  spry_mat_destroy(system->M);
  system->M = NULL;
}

PetscErrorCode free_system(linear_system *system) {
  drop_solver(system);
  drop_precond(system);
  PetscCall(free_copy(&system->P));
  PetscCall(free_copy(&system->A));
  *system = (linear_system){0};
  return PETSC_SUCCESS;
}

static PetscErrorCode check_type(Mat P) {
  PetscBool has_entries;
  PetscCall(is_stored(P, &has_entries));
  PetscCheck(has_entries, PetscObjectComm((PetscObject)P), PETSC_ERR_SUP,
             "Spry builds its preconditioner from an AIJ, BAIJ or SBAIJ matrix, and Pmat has type "
             "%s; assemble one, or make one with MatConvert()",
             ((PetscObject)P)->type_name);
  return PETSC_SUCCESS;
}

static PetscErrorCode copy_pmat(PC pc, bool is_transposed, linear_system *system) {
  bool is_another;
  PetscCall(check_type(pc->pmat));
  if (!plugin_of(pc)->ctx) PetscCall(open_context(pc));
  PetscCall(update_copy(plugin_of(pc)->ctx, pc->pmat, is_transposed, &system->P, &is_another));
  if (is_another) {
    drop_solver(system);
    drop_precond(system);
    PetscCall(free_copy(&system->A));
    system->modes = system->coordinates = 0;
  }
  return PETSC_SUCCESS;
}

/* P changes only with PETSc's set-ups, which a program can hold back to reuse a preconditioner. */
PetscErrorCode follow_set_up(PC pc, bool is_transposed) {
  plugin *self = plugin_of(pc);
  linear_system *system = &self->systems[is_transposed];
  if (system->set_up == self->set_ups) return PETSC_SUCCESS;
  const PetscErrorCode error = copy_pmat(pc, is_transposed, system);
  if (error == PETSC_SUCCESS)
    system->set_up = self->set_ups;
  else
    PetscCall(free_system(system));
  return error;
}

/* A solve must be with Amat as it is now, of which PETSc's set-ups take no notice. */
static PetscErrorCode follow_amat(PC pc, bool is_transposed, linear_system *system) {
  bool takes_P = !pc->useAmat, is_another = false;
  PetscErrorCode error = PETSC_SUCCESS;
  if (!takes_P && !system->A.matrix) PetscCall(is_copy_of(&system->P, pc->mat, &takes_P));
  if (!takes_P)
    error = update_copy(plugin_of(pc)->ctx, pc->mat, is_transposed, &system->A, &is_another);
  const bool drops_A = error != PETSC_SUCCESS || (takes_P && system->A.matrix);
  if (is_another || drops_A) drop_solver(system);
  if (drops_A) PetscCall(free_copy(&system->A));
  return error;
}

/* Values that defeat a solver are no error, since SNES and TS recover by a shorter step. */
static PetscErrorCode fail(PC pc, PCFailedReason reason, const char *cause) {
  char *failure = plugin_of(pc)->latest.failure;
  snprintf(failure, MOST_TEXT, "%s", cause);
  PetscCall(PCSetFailedReason(pc, reason));
  PetscCall(PetscInfo(pc, "Spry has failed: %s\n", failure));
  PetscCheck(!pc->erroriffailure, PetscObjectComm((PetscObject)pc), PETSC_ERR_NOT_CONVERGED,
             "Spry: %s", failure);
  return PETSC_SUCCESS;
}

static PetscErrorCode check(PC pc, spry_status status) {
  if (status == SPRY_ERR_ZERO_PIVOT)
    return fail(pc, PC_FACTOR_NUMERIC_ZEROPIVOT, spry_last_error());
  CALL_SPRY(pc, status);
  return PETSC_SUCCESS;
}

/* A method that iterates tests the residual itself, and may mean the solve to be cut short. */
static PetscErrorCode judge(PC pc, const spry_solver *solver, const spry_report *report) {
  const bool is_checked = pc->presolvedone > 0 && plugin_of(pc)->ksp.iterates;
  char outcome[MOST_TEXT];
  const int length =
      snprintf(outcome, sizeof outcome, "%s after %lld iterations, residual %.3g",
               spry_reason_name(report->reason), (long long)report->iterations, report->residual);
  if (report->converged ||
      (is_checked && (report->reason == SPRY_LIMIT || report->reason == SPRY_STAGNATION)))
    return PetscInfo(pc, "Spry has solved: %s\n", outcome);
  if (pc->erroriffailure)
    snprintf(outcome + length, sizeof outcome - (size_t)length, "\n%s", spry_solver_notes(solver));
  return fail(pc, PC_SUBPC_ERROR, outcome);
}

static PetscErrorCode make_solver(PC pc, linear_system *system) {
  char defaults[MOST_TEXT];
  PetscCall(solver_defaults(pc, defaults));
  if (system->solver && strcmp(defaults, system->solver_defaults) == 0) return PETSC_SUCCESS;
  drop_solver(system);
  memcpy(system->solver_defaults, defaults, sizeof defaults);
  spry_mat *P = system->P.matrix, *A = system->A.matrix ? system->A.matrix : P;
  return check(pc, A == P ? spry_solver_create(A, defaults, &system->solver)
                          : spry_solver_create_from(A, P, defaults, &system->solver));
}

static PetscErrorCode solve(PC pc, bool is_transposed, const spry_block *B, const spry_block *X) {
  plugin *self = plugin_of(pc);
  linear_system *system = &self->systems[is_transposed];
  PetscCall(follow_amat(pc, is_transposed, system));
  PetscCall(make_solver(pc, system));
  if (pc->failedreason) return PETSC_SUCCESS;
  PetscCall(give_null_space(pc->useAmat ? pc->mat : pc->pmat, is_transposed, system));
  PetscCall(PetscFree(self->latest.reports));
  PetscCall(PetscMalloc1(B->cols, &self->latest.reports));
  PetscCall(check(pc, spry_solve_block(system->solver, B, X, self->latest.reports)));
  if (pc->failedreason) return PETSC_SUCCESS;
  self->latest.count = B->cols;
  for (int64_t j = 0; j < B->cols; j++)
    PetscCall(judge(pc, system->solver, &self->latest.reports[j]));
  return PETSC_SUCCESS;
}

/* Drops M if its options are no longer the ones to take. */
static PetscErrorCode follow_defaults(PC pc, linear_system *system) {
  const char *method = plugin_of(pc)->ksp.method;
  PetscInt block_size;
  PetscCall(MatGetBlockSize(pc->pmat, &block_size));
  if (system->M && strcmp(method, system->M_method) == 0 && block_size == system->M_block_size)
    return PETSC_SUCCESS;
  drop_precond(system);
  system->M_method = method, system->M_block_size = block_size;
  return precond_defaults(pc, "amg", system->M_defaults);
}

/* The zero pivot that stops multigrid most often comes of a saddle point. */
static PetscErrorCode make_precond(PC pc, linear_system *system) {
  PetscCall(follow_defaults(pc, system));
  spry_status status = system->M
                           ? spry_precond_update(system->M)
                           : spry_precond_create(system->P.matrix, system->M_defaults, &system->M);
  if (status != SPRY_OK) drop_precond(system);
  if (status == SPRY_ERR_ZERO_PIVOT && !user_names(plugin_of(pc), "precond")) {
    char defaults[MOST_TEXT];
    PetscCall(precond_defaults(pc, "fieldsplit", defaults));
    status = spry_precond_create(system->P.matrix, defaults, &system->M);
  }
  return check(pc, status);
}

static PetscErrorCode precondition(PC pc, spry_op op, const spry_block *X, const spry_block *Y) {
  linear_system *system = plugin_of(pc)->systems;
  PetscCall(make_precond(pc, system));
  return pc->failedreason ? PETSC_SUCCESS : check(pc, spry_spmm(op, 1, system->M, X, 0, Y));
}

PetscErrorCode apply_block(PC pc, bool is_transposed, bool solves, const spry_block *X,
                           const spry_block *Y) {
  plugin *self = plugin_of(pc);
  linear_system *system = &self->systems[is_transposed && solves];
  self->latest.system = system;
  self->latest.has_solved = solves;
  self->latest.count = 0;
  *self->latest.failure = 0;
  PetscCall(PCSetFailedReason(pc, PC_NOERROR));
  PetscCall(follow_set_up(pc, is_transposed && solves));
  PetscCall(give_modes(pc, system));
  PetscCall(solves ? solve(pc, is_transposed, X, Y)
                   : precondition(pc, is_transposed ? SPRY_OP_T : SPRY_OP_N, X, Y));
  /* PETSc's methods look for a failure only once they meet an infinite norm. */
  for (int64_t j = 0; j < Y->cols && pc->failedreason; j++)
    for (int64_t i = 0; i < Y->rows; i++) ((PetscScalar *)Y->array)[i + j * Y->ld] = INFINITY;
  return PETSC_SUCCESS;
}
