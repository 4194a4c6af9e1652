#pragma once

#include "distributed/exchanger.h"

#include <spry/halo.h>

/* SPRY_OURS lists the ghosts, grouped by owner; SPRY_THEIRS, the elements that others need. */
struct spry_halo {
  spry_exchanger exchanger;
  spry_partition *partition;
  int64_t *indices;                     /* of the ghosts, in the order given */
  spry_vec *ghost_at, *row_of;          /* the ghost in each row of our buffer, and the reverse */
  spry_vec *served;                     /* the element in each row of their buffer */
  spry_vec *first_served, *next_served; /* the same for spry_deposit_rows, at its first use */
  int64_t references;
};

static inline spry_halo *spry_halo_keep(spry_halo *halo) {
  if (halo) halo->references++;
  return halo;
}

/* spry_halo_create for valid indices from 0, within a collective scope. The caller destroys the
 * halo, even on failure. */
spry_status spry_halo_make(spry_partition *p, int64_t count, const int64_t *indices,
                           const char *what, int base, spry_halo **halo);

/* Its two steps, between which the caller lists the indices in the exchanger's arena. */
spry_status spry_halo_new(spry_partition *p, spry_halo **halo);
spry_status spry_halo_plan(spry_halo *halo, int64_t count, const char *what, int base);

/* Fills our buffer with the ghosts of X, or adds alpha times that buffer to their owners' rows of
 * Y. Call spry_exchanger_fit first. */
spry_status spry_halo_fetch(spry_halo *halo, const spry_operand *X,
                            spry_status (*work)(const spry_call *), const spry_call *call);
spry_status spry_halo_return(spry_halo *halo, spry_scalar alpha, const spry_operand *Y,
                             spry_status (*work)(const spry_call *), const spry_call *call);

/* spry_halo_exchange within a collective scope, with no all-reduce. */
spry_status spry_halo_trade(spry_op op, spry_halo *halo, spry_vec *x, spry_vec *ghosts);
