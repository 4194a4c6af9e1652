/** @file
 * A matrix's modes: vectors that it nearly annihilates, such as an elastic body's rigid motions.
 * Multigrid builds its coarse levels to represent them.
 *
 * Only a floating-point matrix takes modes, and they must be finite. On a distributed matrix or
 * operator both calls are collective, and concern this rank's rows. After either, solvers and
 * preconditioners set up afresh at their next solve or update; after an error, nothing has changed.
 *
 * Modes outlast new values, assembly, reformatting and placement, but not a change in the number of
 * rows. Clones, conversions and casts to floating-point types have them too. Other matrices that
 * are made from A do not, nor do those from spry_mat_distribute() and spry_mat_collect(). */
#ifndef SPRY_MODES_H
#define SPRY_MODES_H

#include <spry/block.h>
#include <spry/matrix.h>

/** Copies 1 to 32 columns of A's type, with a row for each of A's; NULL removes the modes.
 * `block_size`, from 1 to 32, is the number of consecutive unknowns at each node, and must divide
 * the rows. All ranks give the same block size and number of columns, even those with no rows. */
SPRY_API spry_status spry_mat_set_modes(spry_mat *A, int64_t block_size, const spry_block *modes);

/** Sets the 3 or 6 rigid-body modes of nodes in 2 or 3 dimensions, each of which has an unknown
 * for each axis. `coordinates` is a host array that goes node by node: x0 y0 z0 x1 ... Multigrid
 * also takes unknowns that go by component, and leaves out coordinates that do not fit the matrix.
 *
 * The translations come first. The rotations are about the centroid of all ranks' nodes, and scaled
 * so that their largest element is 1. */
SPRY_API spry_status spry_mat_set_coordinates(spry_mat *A, int64_t nodes, int64_t dimensions,
                                              const double *coordinates);

#endif
