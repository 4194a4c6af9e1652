/* A growing list of entries. It grows with what a file holds, not with what its header claims. */
#pragma once

#include "matrix/assembly/unsorted.h"

#include <spry/io.h>

typedef struct {
  spry_context *ctx;
  spry_type type;
  int64_t rows, cols, count, capacity;
  int64_t claimed; /* the count that the header gives, or 0 */
  bool is_dense;   /* whether every element comes, in `order`, so that no indices are kept */
  spry_order order;
  bool is_pattern;              /* whether every value is 1, so that none are kept */
  bool is_block;                /* whether it is to become a dense block, and not a matrix */
  bool is_read;                 /* whether the file had it */
  spry_scalar mirror;           /* 0, or the factors for a mirror image's two parts */
  spry_buffer row, col, values; /* the indices are int32_t, from 0 */
} spry_triplets;

static inline int32_t *spry_rows_in(const spry_triplets *list) { return list->row.data; }
static inline int32_t *spry_cols_in(const spry_triplets *list) { return list->col.data; }

spry_status spry_triplets_reserve(spry_triplets *list, int64_t capacity);
spry_status spry_triplets_grow(spry_triplets *list);
void spry_triplets_free(spry_triplets *list);
#define SPRY_LOCAL_TRIPLETS __attribute__((cleanup(spry_triplets_free))) spry_triplets

static inline spry_status spry_triplets_set(spry_triplets *list, int64_t k, spry_scalar value) {
  if (list->is_pattern) return SPRY_OK;
  if (!spry_fits(list->type, value)) return spry_check_fits(list->type, value, "the value");
  spry_store(list->type, list->values.data, k, value);
  return SPRY_OK;
}

/* Adds an entry whose value is yet to be set. */
static inline spry_status spry_triplets_place(spry_triplets *list, int64_t i, int64_t j) {
  if (list->count == list->capacity) SPRY_TRY(spry_triplets_grow(list));
  const int64_t k = list->count++;
  if (!list->is_dense) spry_rows_in(list)[k] = (int32_t)i, spry_cols_in(list)[k] = (int32_t)j;
  return SPRY_OK;
}

static inline spry_status spry_triplets_add(spry_triplets *list, int64_t i, int64_t j,
                                            spry_scalar value) {
  SPRY_TRY(spry_triplets_place(list, i, j));
  return spry_triplets_set(list, list->count - 1, value);
}

/* Converts a list of f64 to one of c64. */
spry_status spry_triplets_make_complex(spry_triplets *list);

/* The entries as an unsorted CSR, with repeats yet to be merged, and no mirror images. */
spry_status spry_triplets_to_csr(const spry_triplets *list, spry_unsorted_csr *unsorted);

/* Frees the list as soon as it can, even on failure. */
spry_status spry_triplets_assemble(spry_triplets *list, spry_format format, spry_mat **A);
