/* The null space of a singular square matrix. Its vectors are taken out of x, and those of the
 * adjoint's out of residuals, which leaves a regular system whose solution is the shortest that
 * minimises the residual. All calls are collective. */
#pragma once

#include "krylov/iteration.h"
#include "matrix/operand.h"
#include "nullspace/projector.h"

/* It starts as zeros. */
typedef struct {
  spry_projector right;
  spry_projector left; /* the adjoint's, if it differs; empty until it is sought */
  bool is_given;       /* as vectors */
  bool is_declared;    /* by those or by the option, so that b may have a part in it */
  bool is_exact;       /* whether A annihilates it to within the rounding of its type */
  bool has_equal_sides;

  spry_arena arena;
  spry_components components;
  int count;
  spry_vec *vectors[SPRY_MAX_MODES];
  spry_mat *A, *M; /* the projected operators of a system */
} spry_nullspace;

static inline bool spry_is_singular(const spry_nullspace *null) { return null->right.Z; }

static inline const spry_projector *spry_left_of(const spry_nullspace *null) {
  return null->has_equal_sides ? &null->right : &null->left;
}

static inline bool spry_lacks_left(const spry_nullspace *null) {
  return spry_is_singular(null) && !spry_left_of(null)->Z;
}

void spry_free_nullspace(spry_nullspace *null);

/* Makes one from the user's vectors. Free it even after a failure. */
spry_status spry_give_nullspace(spry_mat *A, const spry_block *vectors, spry_nullspace *null);

/* Its checks of the block's shape. */
spry_status spry_null_vectors_operand(const spry_mat *A, const spry_block *vectors,
                                      spry_operand *X);

/* Brings it up to date with A: checks vectors that were given, or else follows the options. */
spry_status spry_update_nullspace(spry_mat *A, const spry_options *options, spry_nullspace *null);

/* Puts projections round the system's matrices where the method needs them. M is its
 * preconditioner, even if that is the identity. */
spry_status spry_project_system(spry_nullspace *null, const spry_method *method, spry_mat *M,
                                spry_system *system);

/* Solves for the adjoint's null space, with A's preconditioner M. It is still lacking if that solve
 * fails, and otherwise a system must be projected again. */
spry_status spry_seek_left(spry_mat *A, spry_mat *M, int64_t maxit, spry_nullspace *null);
