/* A solve is a series of cycles. Each recomputes the residual r = b - A x, scales it to a norm near
 * 1, lets the method solve A d = r from d = 0, and adds d to x. So a method never sees the user's
 * vectors or the scale of b, and only a recomputed residual can end a solve as converged. */
#ifndef SPRY_KRYLOV_SOLVER_H
#define SPRY_KRYLOV_SOLVER_H

#include "precond/precond.h"

#include <spry/solver.h>

/* Every method's first work vectors are r and d. */
enum { SPRY_R, SPRY_D, SPRY_FIRST_OWN_VECTOR, SPRY_MAX_WORK_VECTORS = 8 };

/* Each method provides one of these, as spry_NAME_method. */
typedef struct {
  int work_vectors; /* one that is never used takes no memory */
  bool can_restart; /* whether a new cycle may get past a breakdown */
  spry_status (*start)(spry_solver *);
  spry_status (*iterate)(spry_solver *);
  spry_vec *(*direction)(const spry_solver *); /* along which d is owed a step */
} spry_method;

#define SPRY_DECLARE_METHOD(name) extern const spry_method spry_##name##_method;
SPRY_METHODS(SPRY_DECLARE_METHOD)

struct spry_solver {
  spry_mat *A;
  spry_options options;
  const char *method_name;
  const spry_method *method;
  spry_mat *M;
  spry_vec *work[SPRY_MAX_WORK_VECTORS];
  spry_mirror scalars; /* holds a spry_scalars */
  void *recording;     /* of a batch of iterations */
  uint64_t set_up_for; /* the version of A's values */
  double setup_seconds;
};

/* Sets up again if A has changed. */
spry_status spry_solver_set_up(spry_solver *solver);

/* Whether a test with random vectors finds A Hermitian. It uses three work vectors. */
spry_status spry_looks_hermitian(spry_mat *A, spry_vec *const *work, bool *hermitian);

/* The steps of a method. Each ends with its sums added up over all processes, and then its rule. */
spry_status spry_step(spry_solver *solver, spry_vec_sweep sweep, spry_rule rule);
#define SPRY_STEP(solver, name, rule, ...) \
  spry_step(solver, (spry_vec_sweep){.id = SPRY_SWEEP_##name, .vectors = {__VA_ARGS__}}, rule)

/* y = A x, with the sums (onto, y) and (y, y). */
spry_status spry_product_step(spry_solver *solver, spry_rule rule, spry_vec *x, spry_vec *y,
                              spry_vec *onto);

/* Starts the method from these scalars, iterates until they say stop, and returns them. */
spry_status spry_iterate(spry_solver *solver, spry_scalars *scalars);

#endif
