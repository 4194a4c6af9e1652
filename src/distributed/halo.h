#pragma once

#include "distributed/exchanger.h"

#include <spry/halo.h>

/* The courier's own list is the ghosts, grouped by owner, and the other is what this rank serves.
 */
struct spry_halo {
  spry_exchanger exchanger;
  spry_partition *partition;
  int64_t *indices;                     /* of the ghosts, in the order given */
  spry_vec *ghost_at, *row_of;          /* the ghost in each row of our box, and the reverse */
  spry_vec *served;                     /* the element in each row of their box */
  spry_vec *first_served, *next_served; /* the same, as a deposit takes it */
  int64_t references;
};

static inline spry_halo *spry_halo_keep(spry_halo *halo) {
  if (halo) halo->references++;
  return halo;
}

/* spry_halo_create for sound indices from 0, within a scope. The caller destroys it, even on
 * failure. */
spry_status spry_halo_make(spry_partition *p, int64_t count, const int64_t *indices,
                           const char *what, int base, spry_halo **halo);

/* Fills our box with the ghosts of X, or adds alpha times that box to their owners' rows of Y. The
 * courier must fit. */
spry_status spry_halo_fetch(spry_halo *halo, const spry_operand *X,
                            spry_status (*work)(const spry_call *), const spry_call *call);
spry_status spry_halo_return(spry_halo *halo, spry_scalar alpha, const spry_operand *Y,
                             spry_status (*work)(const spry_call *), const spry_call *call);

/* spry_halo_exchange within a scope, with no meeting. */
spry_status spry_halo_trade(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts);
