/* SpGEMM of distributed matrices. A rank multiplies its rows of X by B once it has fetched the
 * rows of B that X's ghosts name. Only those rows' patterns pass through the host. */
#pragma once

#include "distributed/halo.h"
#include "matrix/workspace.h"

/* A rank's rows in CSR. The columns are its own, and then the halo's ghosts in the order given. */
typedef struct {
  spry_mat *local;
  spry_halo *halo; /* NULL in a matrix that is not distributed */
} spry_rows;

spry_rows spry_keep_rows(spry_rows rows);
void spry_drop_rows(spry_rows *rows);

/* Copies the blocks of A, which is stored or distributed, into rows. If those exist, they get only
 * A's new values; otherwise it is collective. */
spry_status spry_join_blocks(spry_mat *A, spry_side side, spry_rows *rows);

static inline int64_t spry_ghosts_of(const spry_halo *halo) {
  return halo ? halo->exchanger.exchange.count[SPRY_OURS] : 0;
}

typedef struct {
  spry_rows rows;
  spry_exchanger exchanger;
  spry_vec *leaving;  /* the slots whose values this rank sends */
  spry_vec *arrivals; /* each fetched slot's position in the receive buffer */
} spry_fetched;

/* Makes the pattern of B's rows followed by those that `wanted` names; if that is NULL, it is B
 * itself. With `moved`, a new partition for the columns, only the wanted rows are kept. Both calls
 * are collective. */
spry_status spry_fetch_pattern(const spry_workspace *w, spry_rows B, spry_halo *wanted,
                               spry_partition *moved, spry_fetched *f);
spry_status spry_fetch_values(const spry_workspace *w, spry_mat *B, spry_fetched *f);

/* Frees the values, if they are a copy. */
void spry_shed_fetched(spry_fetched *f);
void spry_drop_fetched(spry_fetched *f);

/* Fills the end of x, which has an element for each of the halo's ghosts, from their owners. */
spry_status spry_fetch_ghosts(spry_halo *halo, spry_vec *x);

/* Replaces a row-major block by the rows that the halo names. */
spry_status spry_move_block(spry_halo *halo, int32_t width, spry_vec **x);
