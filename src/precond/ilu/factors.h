/* Incomplete factors: what ilu, ic and ilut share. */
#pragma once

#include "precond/precond.h"

/* The factors as (I + lower) D (I + upper), for Jacobi sweeps. */
typedef struct {
  spry_mat *lower, *upper;
  spry_vec *inverse_pivots, *work[2];
} spry_split_factors;

/* The state of all three kinds. */
typedef struct {
  /* In CSR: U, and below it L, whose diagonal is ones. In ic, U is D L^H; solves go by rows, so
   * they would need that copy of L in any case. */
  spry_mat *LU;
  bool is_hermitian;
  bool is_negated;  /* in ic: whether they are the factors of -A */
  bool is_in_use;   /* whether a graph may have captured LU's plans */
  spry_mirror work; /* for the backend's factorisation */
  spry_mat *given;  /* in ilut: A in CSR on the host, with a whole diagonal */
  spry_split_factors split;
  spry_vec *middle, *spare; /* for solves with an LU that is spread */
} spry_factors;

/* factors.c */

/* A CSR copy of A, placed as A is, with a value map that refers to A's values. */
spry_status spry_copy_to_factorise(spry_mat *A, spry_side side, spry_mat **copy);

/* Applies the option `shift` to such a copy, which has a whole diagonal. */
spry_status spry_shift_diagonal(const spry_precond *M, spry_side side, spry_mat *copy);

/* Ends a `compute` that has left its result in LU: checks the pivots and writes the summary. */
spry_status spry_factors_finish(spry_precond *M);

spry_status spry_factors_prepare(spry_precond *M, spry_op op);
spry_status spry_factors_apply(spry_precond *M, spry_op op, spry_vec *r, spry_vec *z);
spry_status spry_factors_spread(spry_precond *M, spry_partition *rows);
void spry_factors_destroy(spry_precond *M);

#define SPRY_FACTORS_KIND(own_options, analyser, computer)                                      \
  {                                                                                             \
    .state_bytes = sizeof(spry_factors),                                                        \
    .options = own_options " shift sweeps ordering matching overlap", .factorises = true,       \
    .analyse = analyser, .compute = computer, .prepare = spry_factors_prepare,                  \
    .apply = spry_factors_apply, .spread = spry_factors_spread, .destroy = spry_factors_destroy \
  }

/* fill.c */

/* Replaces such a copy by one that has the diagonal and `levels` levels of fill too, and a
 * symmetric pattern if that is asked for. Its values are yet to be gathered. */
spry_status spry_add_fill(spry_side side, int64_t levels, bool symmetric, spry_mat **copy);

/* sweeps.c */

/* Fills in the split, or brings its values up to date. */
spry_status spry_split_update(spry_mat *LU, spry_split_factors *split);
spry_status spry_split_prepare(spry_op op, spry_split_factors *split);
spry_status spry_split_apply(spry_op op, spry_split_factors *split, int64_t sweeps, spry_vec *r,
                             spry_vec *z);
spry_status spry_split_spread(spry_partition *rows, spry_split_factors *split);
void spry_split_free(spry_split_factors *split);
