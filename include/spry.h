/** @file
 * This header brings in the whole API, but for that of libspry_mpi. */

/** @mainpage
 * Spry is sparse linear algebra on NVIDIA GPUs. Include spry.h, or on several processes spry_mpi.h.
 *
 * Outputs come last. A call that can fail returns a #spry_status, explains itself through
 * spry_last_error(), and leaves its operands valid.
 *
 * | Topic | Headers |
 * |---|---|
 * | Contexts | spry/types.h, spry/context.h, spry/gpu.h, spry/profile.h |
 * | Vectors | spry/vector.h, spry/block.h, spry/transfer.h |
 * | Matrices | spry/matrix.h, spry/assembly.h, spry/io.h |
 * | Arithmetic | spry/operations.h, spry/algebra.h |
 * | Solving | spry/solver.h, spry/operator.h, spry/modes.h, spry/fields.h |
 * | Ranks | spry_mpi.h, spry/partition.h, spry/distributed.h, spry/halo.h, spry/numbering.h |
 */
#ifndef SPRY_H
#define SPRY_H

#include <spry/algebra.h>
#include <spry/assembly.h>
#include <spry/block.h>
#include <spry/context.h>
#include <spry/distributed.h>
#include <spry/fields.h>
#include <spry/gpu.h>
#include <spry/halo.h>
#include <spry/io.h>
#include <spry/matrix.h>
#include <spry/modes.h>
#include <spry/numbering.h>
#include <spry/operations.h>
#include <spry/operator.h>
#include <spry/partition.h>
#include <spry/profile.h>
#include <spry/solver.h>
#include <spry/transfer.h>
#include <spry/types.h>
#include <spry/vector.h>

#endif
