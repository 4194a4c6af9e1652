/** @file
 * Halos: copies of elements that other ranks own. */
#ifndef SPRY_HALO_H
#define SPRY_HALO_H

#include <spry/partition.h>

/** The ghosts of each rank, and the plan to exchange them with their owners. */
typedef struct spry_halo spry_halo;

/** Collective. This rank's **ghosts** are the listed elements, in this order. */
SPRY_API spry_status spry_halo_create(spry_partition *p, int64_t count, spry_type index_type,
                                      int base, const void *indices, spry_halo **halo);

/** Gives up the handle. An operator made from a halo keeps it alive. */
SPRY_API void spry_halo_destroy(spry_halo *halo);

/** A halo's traffic, as one rank sees it. */
typedef struct {
  int64_t ghosts;         /**< The elements that this rank receives with SPRY_OP_N. */
  int64_t served;         /**< Those that it sends. */
  int64_t neighbours;     /**< The ranks that it sends to or receives from. */
  const int64_t *indices; /**< The ghosts' global indices, from 0. They last as long as the halo. */
  int32_t is_direct;      /**< Nonzero if messages go straight from device memory. */
  int64_t reserved[11];
} spry_halo_info;

/** Gives the halo's size and route on this rank. */
SPRY_API spry_status spry_halo_describe(const spry_halo *halo, spry_halo_info *info);

/** @name Exchange
 * All are collective. With SPRY_OP_N, `ghosts` gets the owners' elements of x. With SPRY_OP_T, each
 * ghost is added to its owner's element of x.
 *
 * `begin` takes what is to be sent, so either vector may be used before `end`, which writes the
 * result. It takes the same arguments. A halo has one exchange under way at a time.
 * @{ */
/** A whole exchange. */
SPRY_API spry_status spry_halo_exchange(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts);

/** Starts an exchange. */
SPRY_API spry_status spry_halo_begin(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts);

/** Finishes the exchange that is under way. */
SPRY_API spry_status spry_halo_end(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts);
/** @} */

#endif
