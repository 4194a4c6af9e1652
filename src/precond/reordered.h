/* A preconditioner of B = P A Q, where P and Q permute and may scale, as one of A: M = Q M_B P. */
#pragma once

#include "precond/precond.h"

/* For A's rows, or its columns. */
typedef struct {
  spry_vec *places; /* in B */
  spry_vec *scales; /* in B's order; NULL without a matching */
} spry_renumbering;

typedef struct {
  spry_renumbering rows, columns;
  spry_vec *user_rows, *between;
  spry_mat *B; /* with a value map that refers to A's values */
  spry_precond *inner;
  int32_t colours;
  bool is_guess, has_dense_row;
} spry_reordered;

/* Wraps a kind that factorises, where the options ask for an ordering or a matching, or where a
 * dense row must come last. */
extern const spry_precond_kind spry_reordered_precond;
spry_status spry_needs_reordering(const spry_precond *M, bool *needs);

/* NULL unless M is such a wrapper, and is set up. */
static inline spry_reordered *spry_reordered_of(const spry_precond *M) {
  return M && M->kind == &spry_reordered_precond && M->computed ? M->state : NULL;
}

/* Takes a vector into B's numbering, or out of it. */
spry_status spry_enter_order(const spry_renumbering *r, spry_vec *from, spry_vec *to);
spry_status spry_leave_order(const spry_renumbering *r, spry_vec *from, spry_vec *to);
