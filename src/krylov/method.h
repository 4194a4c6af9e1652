/* What a Krylov method is, and the steps that it is written in.
 *
 * A method solves A d = r from d = 0, where r has a norm near 1. It issues steps and never looks at
 * their results: its scalars stay with the vectors, and once a scalar update has set `stop`, later
 * fused kernels do nothing. SpMVs may still run then, so what `correction` reads must not be their
 * output, unless they write the same again. */
#pragma once

#include "matrix/matrix.h"

/* Every method's first work vectors are d and r. Where A is not square, r and the vector after it
 * have an element for each row, and the others one for each column. */
enum { SPRY_D, SPRY_R, SPRY_FIRST_OWN_VECTOR };

/* What a method works on. */
typedef struct {
  spry_mat *A;
  spry_mat *M;        /* NULL if there is no preconditioner */
  spry_vec *diagonal; /* set if that is all of M, which a fused kernel can then apply */
  spry_vec *weights;  /* if set, they scale a Hermitian method's |r|, or lsqr's |A^H r| */
  int32_t period;     /* the iterations after which the method's steps repeat */
} spry_system;

/* Whether M is diagonal or absent, and so costs next to nothing. */
static inline bool spry_is_plain(const spry_system *system) {
  return !system->M || system->diagonal;
}

static inline bool spry_needs_host(const spry_system *system) {
  return system->A->needs_host || (system->M && system->M->needs_host);
}

/* The work on one right-hand side. */
typedef struct {
  const spry_system *system;
  spry_vec **work;     /* one that is never used takes no memory */
  spry_mirror scalars; /* a spry_scalars, and the method's table */
  spry_scalars seen;   /* as they were at the latest convergence check */
  spry_buffer spare;   /* on the host, as large as the table */
  /* Set if the host never checks: more scalars, which never stop, for the steps after the last. */
  spry_mirror *results;
} spry_krylov_state;

/* Right-hand sides that are solved side by side. If there are several, each one's first two own
 * vectors are columns of the two blocks. */
enum { SPRY_MAX_BLOCK = 8 };
typedef struct {
  spry_krylov_state states[SPRY_MAX_BLOCK];
  int count;
  spry_vec *blocks[2];
} spry_krylov_block;

typedef struct {
  int32_t period;
  int64_t vectors, table;
} spry_needs;

/* Each method provides one of these, as spry_NAME_method. */
typedef struct {
  int vectors; /* of one whose needs are only that, or else: */
  spry_needs (*needs)(const spry_options *);
  bool restarts;           /* whether it restarts after each period */
  bool survives_breakdown; /* whether a restart may get past one */
  bool is_hermitian;       /* whether A and M must be */
  bool is_definite;        /* whether M must be positive definite, though A need not */
  bool is_flexible;        /* whether M may differ from one iteration to the next */
  bool uses_adjoint;
  const char *options; /* the names of those that only some methods take; may be NULL */
  spry_status (*start)(spry_krylov_state *); /* may be NULL; d is zero by then */
  /* May be NULL. Takes the place of `start` where r has been recomputed after a whole iteration,
   * and the direction is to be kept. The scalars are as they were, but nothing is owed. */
  spry_status (*resume)(spry_krylov_state *);
  spry_status (*iterate)(spry_krylov_state *, int step); /* the step counts from 0 to the period */
  spry_status (*iterate_block)(spry_krylov_block *);     /* may be NULL */
  /* May be NULL. Runs so many iterations as one kernel, if the matrix allows. */
  spry_status (*iterate_at_once)(spry_krylov_state *, int count, bool *has_run);
  /* Finds d for the scalars that were seen, and spoils nothing that a later step needs. NULL if the
   * work vector is always up to date. */
  spry_status (*correction)(spry_krylov_state *, spry_vec **d);
} spry_method;

#define SPRY_DECLARE_METHOD(name) extern const spry_method spry_##name##_method;
SPRY_METHODS(SPRY_DECLARE_METHOD)

/* A step with a scalar update reduces its sums over all ranks, and then runs the update. */

spry_status spry_step(spry_krylov_state *s, spry_fused_call fused, spry_scalar_update update);
#define SPRY_STEP(s, name, update, ...) \
  spry_step(s, (spry_fused_call){.id = SPRY_FUSED_##name, .vectors = {__VA_ARGS__}}, update)

/* y = A x, with the dot products (onto, y) and (y, y). */
spry_status spry_spmv_step(spry_krylov_state *s, spry_scalar_update update, spry_vec *x,
                           spry_vec *y, spry_vec *onto);

/* MULTI_DOT puts the second vector's coefficients straight after the first's. */
spry_status spry_basis_step(spry_krylov_state *s, spry_scalar_update update, spry_basis_call work);
#define SPRY_BASIS_STEP(s, name, update, ...) \
  spry_basis_step(s, update, (spry_basis_call){.task = SPRY_##name, .columns = __VA_ARGS__})

/* Where M x is: in the spare vector, or with no preconditioner in x itself. */
static inline spry_vec *spry_image(const spry_krylov_state *s, spry_vec *x, spry_vec *spare) {
  return s->system->M ? spare : x;
}

/* y = op(M) x, where y may be x if there is no preconditioner. */
spry_status spry_precondition(spry_krylov_state *s, spry_op op, spry_vec *x, spry_vec *y);

/* Zeroes vectors that the first iteration multiplies by 0, in case an earlier solve left NaN. */
spry_status spry_clear_vectors(spry_vec *const *vectors);
#define SPRY_CLEAR(...) spry_clear_vectors((spry_vec *[]){__VA_ARGS__, NULL})

/* Copies some bytes of scalars on their side, with no wait. */
spry_status spry_copy_scalars(spry_mirror *from, size_t from_at, size_t bytes, spry_mirror *to,
                              size_t to_at);

/* Corrections: d plus its deferred (`owed`) step along a direction, or M d. */
spry_status spry_owed_correction(spry_krylov_state *s, spry_vec *direction, spry_vec *spare,
                                 spry_vec **d);
spry_status spry_preconditioned_correction(spry_krylov_state *s, spry_vec *spare, spry_vec **d);
