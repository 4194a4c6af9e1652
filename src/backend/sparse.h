/* A sparse matrix as plain arrays on one side: a sliced part and a compressed tail, as spry_pattern
 * describes them. Code that walks rows through these functions serves every format. */
#pragma once

#include "core/scalar.h"

enum { SPRY_PADDING = -1, SPRY_SLICE = 32 };

/* How a slot of the sliced part gets its column. The last two have a mask. */
typedef enum { SPRY_UNSLICED, SPRY_LISTED, SPRY_ON_DIAGONALS, SPRY_IN_COLUMNS } spry_placing;

typedef struct {
  spry_type type;
  int32_t rows, cols, nnz;
  spry_placing placing;
  bool has_tail, lists_rows;
  int32_t width; /* of a sliced part that is one slice */
  int32_t sliced_slots, tail_nnz;
  int64_t pitch; /* SPRY_SLICE, or enough for all rows */
  int32_t *offsets, *columns, *row_of, *slices, *diagonals;
  uint32_t *mask;
  void *values;
} spry_sparse;

SPRY_SHARED int64_t spry_slots(const spry_sparse *A) {
  return (int64_t)A->sliced_slots + A->tail_nnz;
}

SPRY_SHARED bool spry_has_mask(const spry_sparse *A) { return A->placing > SPRY_LISTED; }

SPRY_SHARED int32_t spry_slice_count(const spry_sparse *A) {
  return A->pitch == SPRY_SLICE ? (int32_t)((A->rows + A->pitch - 1) / SPRY_SLICE) : 1;
}

SPRY_SHARED int32_t spry_slice_of(const spry_sparse *A, int32_t i) {
  return A->pitch == SPRY_SLICE ? i / SPRY_SLICE : 0;
}

/* The arrays of a pattern, all of 32-bit elements. */
enum {
  SPRY_OFFSETS,
  SPRY_COLUMNS,
  SPRY_ROW_OF,
  SPRY_SLICES,
  SPRY_DIAGONALS,
  SPRY_MASK,
  SPRY_PATTERN_ARRAYS
};

static inline void **spry_array_in(spry_sparse *A, int which) {
  void *const fields[] = {&A->offsets, &A->columns,   &A->row_of,
                          &A->slices,  &A->diagonals, &A->mask};
  return (void **)fields[which];
}

static inline int64_t spry_array_length(const spry_sparse *A, int which) {
  switch (which) {
  case SPRY_OFFSETS: return A->has_tail ? A->rows + INT64_C(1) : 0;
  case SPRY_COLUMNS: return spry_has_mask(A) ? 0 : spry_slots(A);
  case SPRY_ROW_OF: return A->lists_rows ? A->nnz : 0;
  case SPRY_SLICES: return A->placing != SPRY_UNSLICED ? spry_slice_count(A) + 1 : 0;
  case SPRY_DIAGONALS:
    return A->placing == SPRY_ON_DIAGONALS && A->pitch > 0 ? A->sliced_slots / A->pitch : 0;
  default: return spry_has_mask(A) ? A->sliced_slots / 32 : 0;
  }
}

/* A row is a run of places in ascending columns. Under a mask, a place may be a hole. */
typedef struct {
  int32_t index, length;
  int32_t sliced_length, first_slot, first_diagonal, tail_slot;
} spry_row;

/* The row with all of its slice's places, whether they hold padding or not. */
SPRY_SHARED spry_row spry_padded_row(const spry_sparse *A, int32_t i) {
  spry_row row = {i, 0, 0, 0, 0, A->sliced_slots};
  if (A->placing != SPRY_UNSLICED) {
    const int32_t slice = spry_slice_of(A, i), start = A->slices[slice];
    row.sliced_length =
        A->pitch == SPRY_SLICE ? (A->slices[slice + 1] - start) / SPRY_SLICE : A->width;
    row.first_slot = start + (i - slice * SPRY_SLICE);
    row.first_diagonal = start / SPRY_SLICE;
  }
  row.length = row.sliced_length;
  if (A->has_tail) {
    row.tail_slot += A->offsets[i];
    row.length += A->offsets[i + 1] - A->offsets[i];
  }
  return row;
}

SPRY_SHARED int32_t spry_slot(const spry_sparse *A, spry_row row, int32_t k) {
  return k < row.sliced_length ? row.first_slot + k * (int32_t)A->pitch
                               : row.tail_slot + (k - row.sliced_length);
}

SPRY_SHARED spry_row spry_row_at(const spry_sparse *A, int32_t i) {
  spry_row row = spry_padded_row(A, i);
  if (A->placing != SPRY_LISTED || row.length > row.sliced_length) return row;
  int32_t filled = 0; /* padding comes last, and most rows have none */
  for (int32_t k = row.length - 1; filled < row.length; k = filled + (row.length - filled) / 2)
    if (A->columns[spry_slot(A, row, k)] == SPRY_PADDING)
      row.length = k;
    else
      filled = k + 1;
  return row;
}

/* The column of the row's k-th place. A hole's may lie outside the matrix. */
SPRY_SHARED int64_t spry_place_column(const spry_sparse *A, spry_row row, int32_t k) {
  if (!spry_has_mask(A)) return A->columns[spry_slot(A, row, k)];
  if (A->placing == SPRY_IN_COLUMNS) return k;
  return (int64_t)row.index + A->diagonals[row.first_diagonal + k];
}

SPRY_SHARED bool spry_is_hole(const spry_sparse *A, int32_t slot) {
  return spry_has_mask(A) && !(A->mask[slot / 32] >> slot % 32 & 1);
}

/* The column of the entry in the row's k-th place, or SPRY_PADDING for a hole. */
SPRY_SHARED int32_t spry_column(const spry_sparse *A, spry_row row, int32_t k) {
  if (spry_is_hole(A, spry_slot(A, row, k))) return SPRY_PADDING;
  return (int32_t)spry_place_column(A, row, k);
}

/* The entries in places `begin` up to `end`. */
SPRY_SHARED int32_t spry_entries_in(const spry_sparse *A, spry_row row, int32_t begin,
                                    int32_t end) {
  int32_t entries = end - begin;
  if (spry_has_mask(A))
    for (int32_t k = begin; k < end; k++) entries -= spry_is_hole(A, spry_slot(A, row, k));
  return entries;
}

/* The first place in column j or beyond; the row's length if there is none. */
SPRY_SHARED int32_t spry_first_place(const spry_sparse *A, spry_row row, int64_t j) {
  int32_t low = 0;
  for (int32_t high = row.length; low < high;) {
    const int32_t middle = low + (high - low) / 2;
    if (spry_place_column(A, row, middle) < j)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* The slot of entry (i, j), or -1 if it is not stored. */
SPRY_SHARED int32_t spry_find_slot(const spry_sparse *A, int32_t i, int32_t j) {
  const spry_row row = spry_row_at(A, i);
  const int32_t k = spry_first_place(A, row, j);
  return k < row.length && spry_column(A, row, k) == j ? spry_slot(A, row, k) : -1;
}

/* A row's places strictly within a triangle, and its diagonal entry's slot or -1. */
typedef struct {
  int32_t begin, end, diagonal_slot;
} spry_half_row;

SPRY_SHARED spry_half_row spry_half_of(const spry_sparse *A, spry_row row, bool upper) {
  const int32_t k = spry_first_place(A, row, row.index);
  const bool has_diagonal = k < row.length && spry_column(A, row, k) == row.index;
  const spry_half_row half = {upper ? k + has_diagonal : 0, upper ? row.length : k,
                              has_diagonal ? spry_slot(A, row, k) : -1};
  return half;
}
