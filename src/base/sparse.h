/* A sparse matrix as plain arrays on one side: an ELL part and a compressed tail, as spry_pattern
 * describes them. Code that walks rows through these functions serves CSR, ELL and HYB alike. */
#ifndef SPRY_BASE_SPARSE_H
#define SPRY_BASE_SPARSE_H

#include "base/scalar.h"

enum { SPRY_PADDING = -1 };

typedef struct {
  spry_type type;
  int32_t rows, cols, nnz;
  int32_t width, tail_nnz;
  int64_t pitch;
  int32_t *offsets; /* NULL if there is no tail */
  int32_t *columns;
  void *values;
} spry_sparse;

typedef struct {
  int32_t index, length;
  int32_t tail_slot; /* where entry number `width` is, or would be */
} spry_row;

SPRY_SHARED int64_t spry_ell_slots(const spry_sparse *A) { return A->width * A->pitch; }
SPRY_SHARED int64_t spry_slots(const spry_sparse *A) { return spry_ell_slots(A) + A->tail_nnz; }

/* A row of known length, whose columns need not be in place yet. */
SPRY_SHARED spry_row spry_row_of_length(const spry_sparse *A, int32_t i, int32_t length) {
  const spry_row row = {i, length, (int32_t)spry_ell_slots(A) + (A->offsets ? A->offsets[i] : 0)};
  return row;
}

SPRY_SHARED spry_row spry_row_at(const spry_sparse *A, int32_t i) {
  int32_t length = A->width;
  while (length > 0 && A->columns[(length - 1) * A->pitch + i] == SPRY_PADDING) length--;
  if (A->offsets) length += A->offsets[i + 1] - A->offsets[i];
  return spry_row_of_length(A, i, length);
}

/* Where the row's k-th entry is. */
SPRY_SHARED int32_t spry_slot(const spry_sparse *A, spry_row row, int32_t k) {
  return k < A->width ? (int32_t)(k * A->pitch) + row.index : row.tail_slot + (k - A->width);
}

/* The slot of entry (i, j), or -1 if it is not stored. */
SPRY_SHARED int32_t spry_find_slot(const spry_sparse *A, int32_t i, int32_t j) {
  const spry_row row = spry_row_at(A, i);
  for (int32_t low = 0, high = row.length; low < high;) {
    const int32_t middle = low + (high - low) / 2, slot = spry_slot(A, row, middle);
    if (A->columns[slot] == j) return slot;
    if (A->columns[slot] < j)
      low = middle + 1;
    else
      high = middle;
  }
  return -1;
}

#endif
