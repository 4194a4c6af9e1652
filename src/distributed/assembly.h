/* Assembling a distributed matrix from entries with global indices. */
#ifndef SPRY_DISTRIBUTED_ASSEMBLY_H
#define SPRY_DISTRIBUTED_ASSEMBLY_H

#include "distributed/matrix.h"
#include "matrix/assembly/unsorted.h"

/* Their indices count from 0. A pattern has no values. */
typedef struct {
  int64_t count;
  int64_t *rows, *columns;
  char *values;
} spry_global_entries;

/* This rank's entries, in no special order. */
spry_status spry_list_entries(spry_mat *A, spry_arena *arena, spry_global_entries *entries);

/* Collective. Merges entries for any rank's rows with those that A has. On failure A is as it was.
 */
spry_status spry_assemble_global(spry_mat *A, const spry_global_entries *entries,
                                 spry_repeats repeats);

/* split.c: collective. Makes the matrices, the boundary and the halo of new parts from those
 * entries of the lists that are in this rank's rows. A pattern's recipes count through all the
 * lists. */
spry_status spry_split_entries(const spry_mat *A, const spry_global_entries *lists, int list_count,
                               spry_format format, spry_repeats repeats, spry_parts *parts);

/* spry_mat_set_values, within a scope. */
spry_status spry_set_global_values(spry_mat *A, spry_side side, const void *values);

#endif
