/** @file
 * Numberings, which give global indices a local **place**. A rank's own rows have the first places,
 * and its ghosts follow in the order in which they were added. Every call here is local. */
#ifndef SPRY_NUMBERING_H
#define SPRY_NUMBERING_H

#include <spry/partition.h>

/** A map between global indices and one rank's places. */
typedef struct spry_numbering spry_numbering;

/** Makes a numbering of this rank's rows, with no ghosts. */
SPRY_API spry_status spry_numbering_create(spry_partition *p, spry_numbering **n);

/** Makes a copy whose later ghosts are its own. */
SPRY_API spry_status spry_numbering_clone(const spry_numbering *n, spry_numbering **clone);

/** Frees the numbering. */
SPRY_API void spry_numbering_destroy(spry_numbering *n);

/** The places in use: own rows and ghosts. */
SPRY_API int64_t spry_numbering_count(const spry_numbering *n);

/** Which indices have a place. */
typedef enum {
  SPRY_OWN_INDICES = 1,
  SPRY_KNOWN_INDICES, /**< Ghosts too. */
  /** Any other becomes a ghost, unless it is outside the partition's range. If the partition has
   * gaps, the range has no end. */
  SPRY_ALL_INDICES
} spry_index_scope;

/** @name Translation
 * Places and indices both count from `base`, which is 0 or 1. One that has no counterpart gives -1.
 * @{ */
/** Finds the place of each of `count` global indices. */
SPRY_API spry_status spry_numbering_places(spry_numbering *n, spry_index_scope scope, int64_t count,
                                           int base, const int64_t indices[], int32_t places[]);

/** Finds the global index of each of `count` places. */
SPRY_API spry_status spry_numbering_indices(const spry_numbering *n, int64_t count, int base,
                                            const int32_t places[], int64_t indices[]);
/** @} */

#endif
