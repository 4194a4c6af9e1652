/* An iteration as an operator, z = A^-1 r roughly, for use within another solver. If it is short,
 * it issues all its iterations and never waits, so that the outer solver's graph holds it. Its
 * steps do nothing once they have met the tolerance. */
#include "operator/operator.h"
#include "krylov/iteration.h"

#include <stdlib.h>

typedef struct {
  spry_iteration iteration;
  int64_t maxit;
  spry_scalars first;
  spry_mirror firsts;        /* the same, to copy from */
  spry_krylov_state scaling; /* with only scalars, for the steps before and after the method's */
  spry_vec *residual, *step; /* for a restart */
} inner_solver;

static void destroy(void *state) {
  inner_solver *n = state;
  spry_free_iteration(&n->iteration);
  spry_mirror_free(&n->firsts);
  spry_mirror_free(&n->scaling.scalars);
  spry_vec_destroy(n->residual);
  spry_vec_destroy(n->step);
  spry_mat_destroy(n->iteration.system.A);
  spry_mat_destroy(n->iteration.system.M);
  free(n);
}

static spry_status run(inner_solver *n, spry_scalars first, spry_vec *r, spry_vec *z) {
  spry_iteration *it = &n->iteration;
  spry_krylov_state *s = it->block.states;
  spry_vec *d;
  SPRY_TRY(SPRY_STEP(&n->scaling, squares, SPRY_UPDATE_normalise, r));
  SPRY_TRY(SPRY_STEP(&n->scaling, scaled_copy, SPRY_NO_UPDATE, r, s->work[SPRY_R]));
  s->seen = first;
  if (s->results) SPRY_TRY(spry_copy_scalars(&n->firsts, 0, sizeof first, &s->scalars, 0));
  SPRY_TRY(spry_start_method(it, s, false));
  if (s->results && first.limit > 0) SPRY_TRY(spry_issue_iterations(it, (int)first.limit));
  while (!s->results && spry_iterations_left(it) > 0) SPRY_TRY(spry_run_batch(it, 0, false));
  SPRY_TRY(spry_find_correction(it, s, &d));
  return SPRY_STEP(&n->scaling, scaled_back, SPRY_NO_UPDATE, d, z);
}

static spry_status run_with_restarts(inner_solver *n, spry_vec *r, spry_vec *z) {
  const spry_iteration *it = &n->iteration;
  const spry_scalars *seen = &it->block.states->seen;
  spry_scalars next = n->first;
  SPRY_TRY(run(n, next, r, z));
  for (int64_t left = n->maxit; seen->stop == SPRY_LIMIT && (left -= seen->iterations) > 0;) {
    next.target /= seen->norm;
    if (next.limit > left) next.limit = left;
    SPRY_TRY(spry_residual(it->system.A, r, z, n->residual));
    SPRY_TRY(run(n, next, n->residual, n->step));
    SPRY_TRY(spry_vec_combine(spry_real(1), n->step, spry_real(1), z));
  }
  return SPRY_OK;
}

/* A Hermitian matrix is its own adjoint, and its transpose is its conjugate. */
static spry_status apply(spry_mat *inverse, spry_op op, spry_vec *r, spry_vec *z) {
  inner_solver *n = inverse->state;
  SPRY_REQUIRE(op == SPRY_OP_N || n->iteration.method->is_hermitian,
               "an inner solver has a transpose only if its method is cg, cg1, fcg or minres");
  if (z->size == 0 && !inverse->comm) return SPRY_OK;
  if (op != SPRY_OP_T || !spry_is_complex(z->type)) return run_with_restarts(n, r, z);
  SPRY_TRY(spry_vec_conjugate(r, n->residual)); /* which is free, as those methods never restart */
  SPRY_TRY(run_with_restarts(n, n->residual, z));
  return spry_vec_conjugate(z, z);
}

static const spry_mat_kind kind = {spry_multiply_by_columns, apply, .destroy = destroy};

static spry_status load(const spry_mat *A, const spry_scalars *values, spry_mirror *scalars) {
  scalars->bytes = sizeof *values;
  SPRY_TRY(spry_mirror_place(scalars, spry_mat_placement(A)));
  return spry_mirror_load(scalars, 0, sizeof *values, values, NULL);
}

static spry_status set_up(inner_solver *n, spry_options options, spry_mat *inverse) {
  spry_iteration *it = &n->iteration;
  const spry_mat *A = it->system.A;
  const double epsilon = spry_epsilon_of(A->shape.type);
  options.restart = spry_restart_for(A, &options);
  SPRY_TRY(spry_allocate_iteration(it, &options, 1));
  n->first = (spry_scalars){
      .norm = 1,
      .target = fmax(options.rtol, epsilon),
      .epsilon = epsilon,
      .limit = it->method->restarts ? (int64_t)fmin(it->system.period, (double)n->maxit) : n->maxit,
      .period = it->system.period};
  SPRY_TRY(load(A, &n->first, &n->firsts));
  SPRY_TRY(load(A, &n->first, &n->scaling.scalars));
  SPRY_TRY(spry_mat_work_vector(A, &n->residual));
  SPRY_TRY(spry_mat_work_vector(A, &n->step));
  it->needs_host = spry_needs_host(&it->system);
  /* GMRES solves its small problem on the host. */
  inverse->needs_host = !spry_runs_alone(it) || it->method->restarts || n->maxit > SPRY_MAX_BATCH;
  if (!inverse->needs_host) it->block.states->results = &n->scaling.scalars;
  spry_mat_lay_on(inverse, A->partitions[1], A->partitions[0]);
  return spry_mat_place(inverse, spry_mat_placement(A));
}

spry_status spry_iteration_operator(spry_system system, const spry_options *options,
                                    spry_mat **inverse) {
  spry_context *ctx = spry_mat_context(system.A);
  SPRY_LOCAL_MAT *made = NULL;
  inner_solver *n;
  SPRY_NEW(n);
  *n = (inner_solver){{spry_method_for(options), .system = system},
                      options->maxit,
                      .firsts = spry_mirror_make(ctx, 0),
                      .scaling = {&n->iteration.system, .scalars = spry_mirror_make(ctx, 0)}};
  spry_mat_keep(system.A);
  if (system.M) spry_mat_keep(system.M);
  SPRY_TRY(spry_mat_of_kind(&kind, n, ctx, system.A->shape.type, system.A->shape.rows,
                            system.A->shape.cols, &made));
  SPRY_TRY(set_up(n, *options, made));
  *inverse = spry_mat_take(&made);
  return SPRY_OK;
}
