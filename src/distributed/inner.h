/* Most entries that a rank gives are inner ones, in its own rows and columns. They go into its
 * diagonal block on the device, and only the outer ones come to the host. */
#pragma once

#include "matrix/assembly/unsorted.h"

typedef struct {
  spry_workspace *w; /* which has the arrays */
  int64_t count;
  spry_array row_places, col_places, values; /* of all that were given */
  spry_array outer_before;
} spry_inner_entries;

/* Parts entries with global indices, which lie in the device's workspace. It does not check the
 * outer ones' indices. Their values, in a pattern, are their positions as i32, counting from 1. */
spry_status spry_part_entries(spry_workspace *w, const spry_mat *A, const spry_entries *e,
                              spry_inner_entries *inner, spry_arena *arena,
                              spry_global_entries *outer);

/* Turns a host CSR of more entries for the diagonal block into a list in the inner ones' workspace,
 * which has those first. */
spry_status spry_prepend_inner(const spry_mat *A, const spry_inner_entries *inner,
                               spry_entries *list);
