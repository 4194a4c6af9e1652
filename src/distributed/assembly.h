/* Assembling a distributed matrix from entries with global indices. */
#pragma once

#include "distributed/inner.h"
#include "distributed/matrix.h"
#include "distributed/runs.h"

/* Collective. Merges entries for any rank's rows into A. A failure leaves A unchanged. */
spry_status spry_assemble_global(spry_mat *A, const spry_global_entries *entries,
                                 spry_repeats repeats);

/* split.c: collective. Makes the blocks, the boundary and the halo from the lists' entries in this
 * rank's rows. Any inner entries come before them, and the blocks are then made on the device. */
spry_status spry_split_entries(const spry_mat *A, const spry_inner_entries *inner,
                               const spry_runs *lists, int list_count, spry_format format,
                               spry_repeats repeats, spry_distributed *made);

/* Collective. Finds `total_nnz`. */
spry_status spry_count_entries(spry_comm *comm, spry_distributed *d);

/* root.c: checks that the partitions suit a whole matrix of this size. */
spry_status spry_check_partition_sizes(int64_t rows, int64_t cols, const spry_partition *of_rows,
                                       const spry_partition *of_cols);

/* root.c: spry_mat_distribute, for a caller that is already within a collective scope. */
spry_status spry_distribute_matrix(int root, spry_mat *whole, spry_partition *rows,
                                   spry_partition *cols, spry_format format, spry_mat **A);
