/* A matrix and a preconditioner as the system of a Krylov method, and inner solvers. */
#include "precond/precond.h"

spry_status spry_describe_system(spry_mat *A, spry_mat *M, const spry_method *method,
                                 spry_system *system) {
  const spry_precond *inner = spry_precond_of(M);
  spry_vec *diagonal = inner && inner->computed ? inner->inverse_diagonal : NULL;
  const spry_side side = spry_mat_side(A);
  const bool is_near = diagonal && spry_mat_side(M) == side && spry_vec_side(diagonal) == side;
  system->A = A = spry_mat_alone(A);
  system->M = inner && inner->kind == &spry_none_precond ? NULL : M;
  system->diagonal = is_near ? diagonal : NULL;
  /* Methods make other reductions where M is plain, so it must be that on all ranks or on none. */
  bool is_costly = !spry_is_plain(system);
  SPRY_TRY(spry_allreduce_or(A->comm, &is_costly));
  if (is_costly) system->M = M, system->diagonal = NULL;
  SPRY_TRY(spry_prepare(SPRY_OP_N, M));
  SPRY_TRY(spry_prepare(SPRY_OP_N, A));
  if (!method->uses_adjoint) return SPRY_OK;
  SPRY_TRY(spry_prepare(SPRY_OP_H, A));
  return spry_prepare(SPRY_OP_H, M);
}

spry_status spry_update_inner_solver(spry_mat *A, const spry_options *options,
                                     spry_inner_solver *inner) {
  spry_mat_destroy(spry_mat_take(&inner->inverse));
  SPRY_TRY(inner->precond ? spry_precond_update(inner->precond)
                          : spry_precond_make(A, options, &inner->precond));
  if (options->method == SPRY_AUTO) {
    inner->inverse = spry_mat_keep(inner->precond);
    return SPRY_OK;
  }
  spry_system system = {0};
  SPRY_TRY(spry_describe_system(A, inner->precond, spry_method_for(options), &system));
  return spry_iteration_operator(system, options, &inner->inverse);
}
