/** @file
 * Spry on MPI, in libspry_mpi. A context from here has a rank in each process of a communicator,
 * and spry/partition.h, spry/halo.h and spry/distributed.h say what can be done with it. */
#ifndef SPRY_MPI_H
#define SPRY_MPI_H

#include <mpi.h>
#include <spry.h>
#include <stdio.h>

/** Collective. Makes a context on a duplicate of `comm`, so that Spry's messages never meet yours.
 * Ranks may differ in their options, the backend included.
 *
 * Unless the option `device` names one, the ranks of a node take its GPUs in turn, from `first_gpu`
 * to `last_gpu`. A rank's GPU becomes its thread's current one.
 *
 * The context and its objects may be destroyed after MPI_Finalize. */
SPRY_API spry_status spry_mpi_context_create(MPI_Comm comm, const char *options,
                                             spry_context **ctx);

/** Collective. The options `device` and `threads` that spry_mpi_context_create() would settle for
 * this rank, without opening a GPU. The device is -1 for a rank on the host backend.
 * Under `consolidate=1` it ignores `ranks_per_gpu`, so that every rank can reach a leader. */
SPRY_API spry_status spry_mpi_node_share(MPI_Comm comm, const char *options, int *device,
                                         int *threads);

/** The ranks that share this rank's GPU, and their count; MPI_COMM_NULL and 0 on the host backend.
 * The communicator is the context's, and is yours to send on but not to free. */
SPRY_API spry_status spry_mpi_gpu_comm(const spry_context *ctx, MPI_Comm *comm, int *count);

/** Collective. Divides the rows of a square local matrix on rank `root`, in proportion to the
 * ranks' weights, so that few entries lie in other ranks' columns. Other ranks pass NULL for it. It
 * needs a Spry that was built with METIS. */
SPRY_API spry_status spry_mpi_partition_by_metis(spry_context *ctx, int root, spry_mat *whole,
                                                 spry_partition **p);

/** The same division on its own, which is local: it gives each row an owner from 0 to `parts` - 1,
 * for spry_partition_from_owners(). `weights` has one for each part, or is NULL for equal parts. */
SPRY_API spry_status spry_mpi_owners_by_metis(spry_mat *whole, int parts, const double *weights,
                                              int32_t owners[]);

/** @name Reports
 * Both are collective. Rank 0 prints to its stream, and the others' streams are not used.
 * @{ */
/** The MPI library, the halos' route, and each rank's node, backend, device, threads and weight. */
SPRY_API spry_status spry_mpi_print_summary(spry_context *ctx, FILE *stream);

/** The least, mean and most over the ranks of each counter and, with profile=1, of each operation's
 * time. */
SPRY_API spry_status spry_mpi_print_profile(spry_context *ctx, FILE *stream);
/** @} */

#endif
