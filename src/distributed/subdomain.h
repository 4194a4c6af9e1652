/* A rank's rows of a square distributed matrix and some of the others', as one stored matrix. */
#pragma once

#include "distributed/fetch.h"

/* In place of a number of layers: the first rank takes all rows, on the host, and the others none.
 */
enum { SPRY_GATHERED = -1 };

typedef struct {
  spry_mat *matrix; /* on the rank's own rows and then the halo's; NULL if it takes none */
  spry_halo *halo;

  spry_rows own;
  spry_fetched fetched;
  bool has_aliases;         /* whether some rank's ghosts repeat, or are its own rows */
  uint64_t pattern_version; /* of A's diagonal block; 0 unless all of this is complete */
} spry_subdomain;

/* Collective. Makes the subdomain that reaches `layers` steps along A's entries, or gives it A's
 * new values. `is_new` says which. The caller drops it, even on failure. */
spry_status spry_update_subdomain(spry_mat *A, int64_t layers, spry_subdomain *s, bool *is_new);
void spry_drop_subdomain(spry_subdomain *s);
