/* Entries in any order become a matrix in two steps: their indices are ordered, and then their
 * values are merged. The indices are not needed for the second. */
#ifndef SPRY_ASSEMBLY_ORDERING_H
#define SPRY_ASSEMBLY_ORDERING_H

#include "matrix/matrix.h"

/* The number as given, so with the base. */
static inline int64_t spry_index_at(const spry_entries *e, const void *array, int64_t k) {
  return e->index_type == SPRY_I32 ? ((const int32_t *)array)[k] : ((const int64_t *)array)[k];
}

/* Checks all but the values. */
spry_status spry_entries_check(const spry_entries *entries);

/* An entry's column above its place in the input. Sorting keys orders a row, and leaves repeats in
 * the order given, so their sum is repeatable. */
typedef uint64_t spry_key;

static inline int32_t spry_key_column(spry_key key) { return (int32_t)(key >> 32); }
static inline int32_t spry_key_place(spry_key key) { return (int32_t)(uint32_t)key; }

typedef struct {
  spry_context *ctx;
  int64_t rows, cols;
  int base;        /* for messages */
  int32_t *starts; /* of each row's keys */
  spry_key *keys;
  spry_buffer memory;
} spry_ordering;

/* The entries must be sound. */
spry_status spry_ordering_make(spry_context *ctx, const spry_entries *entries,
                               spry_ordering *order);
void spry_ordering_free(spry_ordering *order);

/* Makes a CSR matrix on the host. */
spry_status spry_ordering_merge(const spry_ordering *order, spry_type type, const void *values,
                                spry_repeats repeats, spry_mat **A);

/* Moves a new CSR matrix into its format, if making it succeeded. On failure, destroys it. */
spry_status spry_mat_finish(spry_status status, spry_format format, spry_mat **A);

#endif
