/* A distributed matrix is two stored ones: this rank's diagonal and off-diagonal blocks. The second
 * has a column for each row of the halo's receive buffer. */
#pragma once

#include "distributed/halo.h"

#include <spry/distributed.h>

typedef struct {
  spry_mat *diagonal, *off_diagonal;
  spry_vec *boundary; /* the rank's row for each row of the off-diagonal block */
  spry_halo *halo;
  spry_vec *spare; /* work vector for those rows of an operand */
  int64_t total_nnz;

  /* On a fixed pattern, the value maps read this rank's values and then those that arrive. */
  bool has_pattern;
  int64_t pairs;
  spry_exchanger exchanger;
  spry_vec *leaving, *joined;

  /* The user's rows, if the blocks follow them, and the versions that they were taken from. */
  spry_mat *local;
  uint64_t local_pattern, local_values;
} spry_distributed;

static inline spry_distributed *spry_distributed_of(const spry_mat *A) { return A->state; }

/* matrix.c */

/* Frees what it holds. */
void spry_distributed_clear(spry_distributed *d);
#define SPRY_LOCAL_DISTRIBUTED __attribute__((cleanup(spry_distributed_clear))) spry_distributed

/* A matrix with no blocks yet. The caller destroys it, even on failure. */
spry_status spry_distributed_new(spry_partition *rows, spry_partition *cols, spry_type type,
                                 spry_mat **A);

/* Checks that all ranks ask for the same matrix, within a scope. NULL columns become the rows. */
spry_status spry_check_partitions(spry_partition *rows, spry_partition **cols, spry_type type);

/* Gives A the blocks and all else of `made`, which gets the old ones. They are placed as A is. */
void spry_install_blocks(spry_mat *A, spry_distributed *made);

/* An operand with a row for each of the off-diagonal block's. It lasts until the next. */
spry_status spry_spare_rows(spry_mat *A, int32_t width, spry_operand *rows);

/* local.c. No other rank takes part. */

/* A matrix made of a rank's rows, whose further columns are the halo's ghosts, and its new values.
 * The caller destroys it, even on failure. */
spry_status spry_split_local_on(spry_partition *rows, spry_mat *local, spry_halo *halo,
                                spry_mat **A);
static inline spry_status spry_split_local(spry_mat *local, spry_halo *halo, spry_mat **A) {
  return spry_split_local_on(halo->partition, local, halo, A);
}
spry_status spry_take_local_values(spry_mat *A, spry_mat *local);

/* Updates the blocks from the user's rows, if A follows them. */
spry_status spry_follow_local(spry_mat *A);

/* algebra.c and assembly.c: the collectives of matrix/kind.h. */
spry_status spry_fetch_columns(spry_mat *A, spry_side side, spry_vec *x, spry_vec **ghosts);
spry_status spry_distributed_reduce_rows(spry_row_reduction *reduce, spry_op op, spry_mat *A,
                                         spry_vec *sums);
spry_status spry_distributed_row_sums(spry_op op, spry_mat *A, spry_vec *sums);
spry_status spry_distributed_norm(spry_mat *A, spry_norm_kind kind, double *norm);
spry_status spry_distributed_scale(spry_scalar alpha, spry_mat *A);
spry_status spry_distributed_scale_rows(spry_op op, spry_vec *by, spry_mat *A);
spry_status spry_list_entries(spry_mat *A, spry_arena *arena, spry_global_entries *entries);
spry_status spry_distributed_assemble(spry_mat *A, spry_repeats repeats);
spry_status spry_distributed_set_values(spry_mat *A, spry_side side, const void *values);
