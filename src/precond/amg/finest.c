/* The finest level's rows, which are the user's matrix where they can be, and else a copy. */
#include "precond/amg/hierarchy.h"

spry_status spry_take_rows(const spry_hierarchy *h, spry_mat *A, spry_rows *rows) {
  if (!spry_is_stored(A) || A->format != SPRY_CSR) return spry_join_blocks(A, h->side, rows);
  if (!rows->local) rows->local = spry_mat_keep(A);
  return SPRY_OK;
}
