/** @file
 * Partitions, which say what rank owns each row, and the vectors that lie on them.
 *
 * A context from spry_mpi.h has a rank in each of its processes. Any other context has one rank,
 * and everything here works on it too. doc/mpi.md has the whole picture.
 *
 * Every rank must make a **collective** call, in the same order and with valid handles. If it fails
 * on one rank, it fails on all with the same status and message. Other calls are local. */
#ifndef SPRY_PARTITION_H
#define SPRY_PARTITION_H

#include <spry/assembly.h>

/** A division of rows among the ranks. */
typedef struct spry_partition spry_partition;

/** This process's rank, from 0. */
SPRY_API int spry_context_rank(const spry_context *ctx);

/** The number of ranks. */
SPRY_API int spry_context_ranks(const spry_context *ctx);

/** Collective. Returns SPRY_OK if every rank passes that. Otherwise all get the status and the
 * latest error of the first rank that failed, so that they can leave together after a local call.
 */
SPRY_API spry_status spry_context_agree(spry_context *ctx, spry_status status);

/** @name Making a partition
 * All are collective. A rank may own no rows, and fewer than 2^31.
 * @{ */
/** Blocks in the order of the ranks, in proportion to their `weight` options. By default they are
 * equal to within a row. */
SPRY_API spry_status spry_partition_create(spry_context *ctx, int64_t size, spry_partition **p);

/** Blocks in the order of the ranks, of which this one has `count` rows. */
SPRY_API spry_status spry_partition_from_count(spry_context *ctx, int64_t count,
                                               spry_partition **p);

/** Row i goes to rank owners[i], and each rank's rows ascend. All ranks pass the same array. */
SPRY_API spry_status spry_partition_from_owners(spry_context *ctx, int64_t size,
                                                const int32_t *owners, spry_partition **p);

/** This rank owns the listed rows, in this order. No index may come twice, on any rank. There may
 * be gaps between them, but then nothing can be read, distributed or collected on the partition. */
SPRY_API spry_status spry_partition_from_list(spry_context *ctx, int64_t count,
                                              spry_type index_type, int base, const void *indices,
                                              spry_partition **p);
/** @} */

/** Makes a partition with the rows and the ranks of p, for the objects of another context of this
 * process. So one context's vectors can serve several communicators. Its halos go straight from
 * device memory only if that context is from spry_mpi.h too, be it on MPI_COMM_SELF. */
SPRY_API spry_status spry_partition_lend(spry_partition *p, spry_context *ctx,
                                         spry_partition **lent);

/** Gives up the handle. What lies on a partition keeps it alive. */
SPRY_API void spry_partition_destroy(spry_partition *p);

/** The rows of all ranks. */
SPRY_API int64_t spry_partition_size(const spry_partition *p);

/** The rows of this rank. */
SPRY_API int64_t spry_partition_count(const spry_partition *p);

/** The global index of this rank's row number `place`; -1 if the rank has no such row. Both count
 * from 0. */
SPRY_API int64_t spry_partition_index(const spry_partition *p, int64_t place);

/** The reverse: the place of a global index among this rank's rows, or -1. */
SPRY_API int64_t spry_partition_place(const spry_partition *p, int64_t index);

/** Collective. Finds the rank that owns each of this rank's `count` indices. */
SPRY_API spry_status spry_partition_owners(spry_partition *p, int64_t count, spry_type index_type,
                                           int base, const void *indices, int32_t owners[]);

/** @name Distributed vectors
 * Such a vector holds this rank's elements, and its size, views and slices are local. Its dots,
 * norms and reductions are collective, and cover all ranks.
 * @{ */
/** Makes a vector of zeros. */
SPRY_API spry_status spry_vec_create_on(spry_partition *p, spry_type type, spry_vec **x);

/** Puts a vector of the right size, such as a wrap or a column of a block, on a partition. NULL
 * makes it local again. */
SPRY_API spry_status spry_vec_set_partition(spry_vec *x, spry_partition *p);

/** NULL for a local vector. The handle is x's own. */
SPRY_API spry_partition *spry_vec_partition(const spry_vec *x);

/** Collective. Each rank gives `count` values on the host, for any global indices. They are added
 * to x or replace its elements, in the order of the ranks and then as given. */
SPRY_API spry_status spry_vec_insert(spry_vec *x, int64_t count, spry_type index_type, int base,
                                     const void *indices, const void *values, spry_repeats repeats);

/** Collective. Copies from a local vector of the partition's whole size on rank `root`.
 * Other ranks pass NULL for it. */
SPRY_API spry_status spry_vec_distribute(int root, spry_vec *whole, spry_vec *x);

/** Collective. The reverse: copies x into `whole` on rank `root`. */
SPRY_API spry_status spry_vec_collect(int root, spry_vec *x, spry_vec *whole);
/** @} */

#endif
