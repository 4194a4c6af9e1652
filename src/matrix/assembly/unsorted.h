/* Entries become a matrix by way of an unsorted CSR on the host, whose rows may be out of order and
 * hold repeats. Most need no changes, and then nothing is copied twice. */
#pragma once

#include "matrix/matrix.h"

/* Entries in any order, with either a row index for each or offsets for the rows. */
typedef struct {
  spry_type type, index_type;
  int base;
  int64_t rows, cols, count;
  bool compressed;
  const void *row_part, *columns, *values;
} spry_entries;

/* The number as given, so with the base. */
static inline int64_t spry_index_at(const spry_entries *e, const void *array, int64_t k) {
  return e->index_type == SPRY_I32 ? ((const int32_t *)array)[k] : ((const int64_t *)array)[k];
}

/* These two subtract the base. The entries have been checked. */
static inline int32_t spry_row_part_at(const spry_entries *e, int64_t k) {
  return (int32_t)(spry_index_at(e, e->row_part, k) - e->base);
}

static inline int32_t spry_column_at(const spry_entries *e, int64_t k) {
  return (int32_t)(spry_index_at(e, e->columns, k) - e->base);
}

/* Checks all but the values. */
spry_status spry_entries_check(const spry_entries *entries);

/* The entries are valid, and the list has room for them. */
void spry_append_entries(const spry_entries *e, spry_inserted *list);

/* The numbers by which the user knows the rows and the columns of a block. */
typedef struct {
  const int64_t *rows, *columns;
  int base;
} spry_labels;

/* Matrices from valid entries, and from valid pairs. The labels may be NULL. */
spry_status spry_mat_of_entries(spry_context *ctx, const spry_entries *entries,
                                spry_repeats repeats, const spry_labels *labels, spry_format format,
                                spry_mat **A);
spry_status spry_mat_of_pairs(spry_context *ctx, const spry_entries *pairs, spry_repeats repeats,
                              const spry_labels *labels, spry_format format, spry_mat **A);

typedef struct {
  spry_mat *matrix;
  spry_sparse arrays;
  int base;                  /* that messages count from */
  const spry_labels *labels; /* or else these */
} spry_unsorted_csr;

/* Declares an unsorted CSR that lasts until its scope ends. */
#define SPRY_UNSORTED_CSR(name) \
  __attribute__((cleanup(spry_unsorted_leave))) spry_unsorted_csr name = {0}
static inline void spry_unsorted_leave(spry_unsorted_csr *unsorted) {
  spry_mat_destroy(unsorted->matrix);
}

/* Its arrays are all yet to be written. */
spry_status spry_unsorted_create(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                 int64_t count, spry_unsorted_csr *unsorted);

/* Groups valid entries by row. Without values, each is 1. Unless `mirror` is zero, each entry off
 * the diagonal also stands for one across it, whose real and imaginary parts are its own times
 * those of `mirror`. */
spry_status spry_unsorted_scatter(spry_context *ctx, const spry_entries *entries,
                                  spry_scalar mirror, spry_unsorted_csr *unsorted);

/* Takes every element of an array, as spry_mat_from_dense describes it. */
spry_status spry_unsorted_dense(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                spry_order order, int64_t ld, const void *values,
                                spry_unsorted_csr *unsorted);

/* Orders each row, and counts the repeats. They stay in the order given, so their sum is
 * repeatable. */
spry_status spry_unsorted_sort(spry_unsorted_csr *unsorted, int64_t *repeats);

/* Sorts the rows, and makes one entry of the values that share a row and a column. */
spry_status spry_unsorted_merge(spry_unsorted_csr *unsorted, spry_repeats repeats);

/* Hands over the merged CSR as a matrix in this format. */
spry_status spry_unsorted_finish(spry_unsorted_csr *unsorted, spry_format format, spry_mat **A);

/* Where the repeats of the entry in slot k, which is in row i of a sorted CSR, end. */
static inline int32_t spry_end_of_repeats(const spry_sparse *D, int32_t i, int32_t k) {
  int32_t end = k + 1;
  while (end < D->offsets[i + 1] && D->columns[end] == D->columns[k]) end++;
  return end;
}
