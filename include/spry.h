/** @file
 * Spry: sparse linear algebra on NVIDIA GPUs. This header brings in the whole API.
 *
 * Outputs come last. A call that can fail returns a spry_status, explains itself through
 * spry_last_error(), and leaves its operands valid. */
#ifndef SPRY_H
#define SPRY_H

#include <spry/algebra.h>
#include <spry/assembly.h>
#include <spry/block.h>
#include <spry/context.h>
#include <spry/distributed.h>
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
