/* A preconditioner that stands for one on each of some workers. Its calls are collective. */
#pragma once

#include "precond/precond.h"
#include "workers/workers.h"

typedef struct {
  spry_workers *workers;
  spry_copies source; /* none if a solver owns the workers' preconditioners */
  spry_mat *each[SPRY_MAX_DEVICES];
  spry_vec *r[SPRY_MAX_DEVICES], *z[SPRY_MAX_DEVICES];
  spry_levels levels;
  bool is_suspended;
} spry_delegated;

/* NULL unless M is such a one, and can be applied. */
spry_delegated *spry_delegated_of(const spry_mat *M);

/* Whether the options name a preconditioner of each rank's diagonal block. */
bool spry_acts_on_blocks(const spry_options *options);

/* spry_wants_workers and spry_workers_create, for A and a preconditioner that is built from P. */
spry_status spry_precond_wants_workers(spry_mat *A, spry_mat *P, const spry_options *options,
                                       bool *wants);
spry_status spry_precond_workers(spry_mat *A, const spry_mat *P, const spry_options *options,
                                 spry_workers **workers);

/* spry_precond_make on workers, where the options ask for that. Otherwise it leaves M NULL. */
spry_status spry_delegate_precond(spry_mat *A, const spry_options *options, spry_mat **M);

/* Has M, which is made if it is NULL, stand for these preconditioners of A's copies. */
spry_status spry_represent(spry_workers *workers, spry_mat *A, const spry_options *options,
                           spry_mat *const each[], spry_mat **M);

/* Has it let go of them. It can still be asked about, but not applied. */
void spry_suspend(spry_mat *M);

/* For a worker: a frozen jacobi with this inverse diagonal, or with NULL the identity. M is made if
 * it is NULL. */
spry_status spry_plain_precond(const spry_mat *A, spry_vec *diagonal, spry_mat **M);
