/* A spry_mat is one of a few kinds: stored, distributed, or an operator with no entries, such as a
 * callback or a preconditioner. Each kind has a table of functions. */
#pragma once

#include "vector/vector.h"

#include <spry/algebra.h>

typedef struct spry_route spry_route; /* see matrix/matrix.h */
typedef struct spry_call spry_call;   /* see matrix/operand.h */

/* A rank's entries, as stored matrices. A stored matrix has only a diagonal block: itself. */
typedef struct {
  spry_mat *diagonal;     /* in the rank's own columns */
  spry_mat *off_diagonal; /* in the others, with only the rows that have some */
  spry_vec *boundary;     /* the rank's row for each of those */
} spry_blocks;

/* These two take a stored matrix: to find a number for each row of op(A), and to copy it. */
typedef spry_status spry_row_reduction(spry_op op, spry_mat *A, spry_vec *results);
typedef spry_status spry_block_copier(spry_mat *A, spry_mat **B);

/* Entries with global indices, which count from 0. A pattern's values are positions, as i32. */
typedef struct {
  int64_t count;
  int64_t *rows, *columns;
  char *values;
} spry_global_entries;

/* The operations that differ for a distributed matrix. Most are named after public calls. */
typedef struct {
  /* No other rank takes part in these three. */
  spry_status (*check)(spry_mat *, spry_intent); /* whether its entries may be read, or changed */
  spry_status (*copy)(spry_mat *, spry_block_copier *, spry_mat **);
  spry_status (*list_entries)(spry_mat *, spry_arena *, spry_global_entries *);

  /* Brings x's element for each column of the off-diagonal block, in a vector of A's own. */
  spry_status (*fetch_ghosts)(spry_mat *, spry_side, spry_vec *x, spry_vec **ghosts);
  /* Adds up a number over the blocks in which each row lies. */
  spry_status (*reduce_rows)(spry_row_reduction *, spry_op, spry_mat *, spry_vec *sums);
  spry_status (*row_sums)(spry_op, spry_mat *, spry_vec *sums);
  spry_status (*norm)(spry_mat *, spry_norm_kind, double *norm);
  spry_status (*scale)(spry_scalar alpha, spry_mat *);
  spry_status (*scale_rows)(spry_op, spry_vec *factors, spry_mat *);
  spry_status (*assemble)(spry_mat *, spry_repeats);
  spry_status (*set_values)(spry_mat *, spry_side, const void *values);
} spry_collectives;

/* Any function but `multiply` may be NULL. */
typedef struct {
  spry_status (*multiply)(const spry_call *); /* y = alpha op(A) x + beta y */
  /* y = op(A) x, for a kind whose `multiply` is spry_multiply_by_columns. */
  spry_status (*apply)(spry_mat *, spry_op, spry_vec *x, spry_vec *y);
  spry_status (*prepare)(spry_op, spry_mat *); /* builds the first SpMV's plan ahead of time */
  spry_status (*refresh)(spry_mat *);          /* picks up changes made without a call */
  spry_status (*diagonal)(spry_mat *, spry_vec *);
  spry_blocks (*blocks)(const spry_mat *);
  uint64_t (*version)(const spry_mat *); /* of what it is made from, beside its own */
  void (*destroy)(void *state);
  const spry_collectives *collectives;
  /* The arrays and the plan for an SpMV that is fused with other work. It may find no plan. */
  spry_status (*route)(spry_op, spry_mat *, spry_side, spry_route *);
} spry_mat_kind;

extern const spry_mat_kind spry_stored_kind;
