/* A solver's life and its set-up. */
#include "krylov/solver.h"
#include "base/profile.h"

#include <stdlib.h>

#define ROW(name) [SPRY_METHOD_##name] = {#name, &spry_##name##_method},
static const struct {
  const char *name;
  const spry_method *method;
} table[] = {ROW(cg) ROW(bicgstab)};

static void tear_down(spry_solver *solver) {
  spry_device *device = &spry_mat_context(solver->A)->on[SPRY_ON_DEVICE];
  if (solver->recording) device->backend->drop_recording(device, solver->recording);
  solver->recording = NULL;
  for (int j = 0; j < SPRY_MAX_WORK_VECTORS; j++) {
    spry_vec_destroy(solver->work[j]);
    solver->work[j] = NULL;
  }
  spry_mat_destroy(spry_mat_take(&solver->M));
}

static spry_status provide_work_vectors(spry_solver *solver, int count) {
  for (int j = 0; j < count; j++)
    if (!solver->work[j]) SPRY_TRY(spry_mat_work_vector(solver->A, &solver->work[j]));
  return SPRY_OK;
}

static spry_status choose_method(spry_solver *solver) {
  int64_t choice = solver->options.method;
  if (choice == SPRY_AUTO) {
    bool hermitian = false;
    SPRY_TRY(provide_work_vectors(solver, 3));
    SPRY_TRY(spry_looks_hermitian(solver->A, solver->work, &hermitian));
    choice = hermitian ? SPRY_METHOD_cg : SPRY_METHOD_bicgstab;
  }
  solver->method_name = table[choice].name;
  solver->method = table[choice].method;
  return provide_work_vectors(solver, solver->method->work_vectors);
}

spry_status spry_solver_set_up(spry_solver *solver) {
  spry_mat *A = solver->A;
  if (solver->set_up_for == A->values.version) return SPRY_OK;
  SPRY_OPERATION(spry_mat_context(A), "solver_setup", 0);
  const double start = spry_now();
  tear_down(solver);
  SPRY_TRY(spry_mat_prepare(A));
  SPRY_TRY(spry_precond_make(A, &solver->options, &solver->M));
  SPRY_TRY(choose_method(solver));
  solver->set_up_for = A->values.version;
  solver->setup_seconds = spry_now() - start;
  return SPRY_OK;
}

spry_status spry_solver_create(spry_mat *A, const char *options, spry_solver **solver) {
  SPRY_NOT_NULL(solver);
  *solver = NULL;
  SPRY_NOT_NULL(A);
  SPRY_REQUIRE(A->shape.rows == A->shape.cols, "the matrix is %d x %d, and must be square",
               A->shape.rows, A->shape.cols);
  SPRY_REQUIRE(A->shape.type != SPRY_I32, "solvers need a floating-point matrix, not i32");
  spry_context *ctx = spry_mat_context(A);
  spry_options chosen = ctx->options;
  SPRY_TRY(spry_options_parse(&chosen, SPRY_FOR_SOLVER, options));

  spry_solver *created;
  SPRY_NEW(created);
  *created = (spry_solver){.A = spry_mat_keep(A),
                           .options = chosen,
                           .scalars = spry_mirror_make(ctx, sizeof(spry_scalars))};
  spry_status status = spry_solver_set_up(created);
  if (spry_mat_makes_room(A, status)) status = spry_mat_retried(A, spry_solver_set_up(created));
  if (status == SPRY_OK)
    *solver = created;
  else
    spry_solver_destroy(created);
  return SPRY_PASS(status);
}

void spry_solver_destroy(spry_solver *solver) {
  if (!solver) return;
  tear_down(solver);
  spry_mirror_free(&solver->scalars);
  spry_mat_destroy(solver->A);
  free(solver);
}

const char *spry_solver_method(const spry_solver *solver) { return solver->method_name; }
const char *spry_solver_precond(const spry_solver *solver) {
  return spry_precond_of(solver->M)->name;
}
