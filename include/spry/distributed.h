/** @file
 * Distributed matrices. Each rank holds its rows; the columns' partition is that of x in A x.
 *
 * Such a matrix is a spry_mat, whose rows, columns and entries are counted on this rank alone. It
 * takes these calls, which are then collective:
 * - products, on vectors and blocks of this rank's rows, and spry_mat_prepare();
 * - solvers and preconditioners;
 * - spry_mat_assemble() and spry_mat_set_values();
 * - spry_mat_set_modes() and spry_mat_set_coordinates();
 * - scaling, the diagonal, row sums and norms;
 * - spry_mat_reformat(), spry_mat_place(), and explicit movement.
 *
 * spry_mat_insert() is local, and takes global indices of any rank's rows, which assembly checks.
 * Repeats count as given by the row's owner first, and then in the order of the ranks.
 *
 * spry_mat_clone() is local too, and the copy shares the partitions and the halo.
 *
 * Where a call takes two partitions, a NULL for `cols` means `rows`. */
#ifndef SPRY_DISTRIBUTED_H
#define SPRY_DISTRIBUTED_H

#include <spry/halo.h>
#include <spry/io.h>
#include <spry/operator.h>

/** @name Construction
 * All are collective, and otherwise as any namesakes without `_on`.
 * @{ */
/** Makes a matrix with no entries, to insert into. */
SPRY_API spry_status spry_mat_create_on(spry_partition *rows, spry_partition *cols, spry_type type,
                                        spry_format format, spry_mat **A);

/** Each rank gives its own pairs, in any rank's rows, and later the values for them. */
SPRY_API spry_status spry_mat_from_pattern_on(spry_partition *rows, spry_partition *cols,
                                              spry_type type, spry_format format, int64_t count,
                                              spry_type index_type, int base,
                                              const void *row_indices, const void *col_indices,
                                              spry_repeats repeats, spry_mat **A);

/** Each rank gives its own entries, with global indices. In COO they may lie in any rank's rows,
 * and in CSR the offsets are those of this rank's rows, in the partition's order. Only the entries
 * in another rank's row or column pass through the host. Ranks that consolidate their
 * solves build it on the host if their arrays are there. */
SPRY_API spry_status spry_mat_from_arrays_on(spry_partition *rows, spry_partition *cols,
                                             spry_type type, spry_format format,
                                             const spry_entry_arrays *arrays, spry_mat **A);

/** `apply` is called on all ranks at once, so it may make collective calls. */
SPRY_API spry_status spry_mat_from_callback_on(spry_partition *rows, spry_partition *cols,
                                               spry_type type, spry_apply *apply, void *data,
                                               spry_mat **A);

/** A matrix on the halo's partition, for a program that numbers its own ghosts. The columns of
 * `local` are this rank's rows and then the halo's ghosts, or the first few of them. A keeps both
 * alive, and copies the entries into a diagonal and an off-diagonal block. Those follow changes to
 * `local`, so calls that would change A's own entries are refused. */
SPRY_API spry_status spry_mat_from_local(spry_mat *local, spry_halo *halo, spry_mat **A);

/** Rank 0 reads a file, but of a generated matrix each rank makes only its own rows. With `rows`
 * NULL, or for the columns of a matrix that is not square, spry_partition_create() makes the
 * partition, in whole nodes if a generator has coordinates. Where `rows` splits or reorders the
 * unknowns of such a node, A gets no modes. */
SPRY_API spry_status spry_mat_read_on(spry_context *ctx, spry_partition *rows, const char *source,
                                      spry_type type, spry_format format, spry_mat **A);

/** The same, with a description of the file on rank 0. */
SPRY_API spry_status spry_mat_read_info_on(spry_context *ctx, spry_partition *rows,
                                           const char *source, spry_type type, spry_format format,
                                           spry_mat **A, spry_file_info *info);

/** Spreads a local matrix on rank `root`, where other ranks pass NULL. A gets its type, but not
 * its modes. */
SPRY_API spry_status spry_mat_distribute(int root, spry_mat *whole, spry_partition *rows,
                                         spry_partition *cols, spry_format format, spry_mat **A);
/** @} */

/** Collective. Makes a local copy of all of A on rank `root`; other ranks get NULL. */
SPRY_API spry_status spry_mat_collect(int root, spry_mat *A, spry_mat **whole);

/** The partition of the rows of op(A), which is that of y in y = op(A) x. NULL for a local matrix.
 * The handle is A's own. */
SPRY_API spry_partition *spry_mat_partition(spry_op op, const spry_mat *A);

/** The entries on all ranks. After spry_mat_from_local(), it stays what it was at that call. */
SPRY_API int64_t spry_mat_total_nnz(const spry_mat *A);

/** The halo of the other ranks' columns in which this rank has entries; NULL for any other kind of
 * matrix. The handle is A's own, and lasts until A is assembled again. */
SPRY_API spry_halo *spry_mat_halo(const spry_mat *A);

/** A local copy of this rank's entries in its own columns. Preconditioners other than chebyshev and
 * amg act on this block. */
SPRY_API spry_status spry_mat_own_block(spry_mat *A, spry_mat **block);

#endif
