/* Entries become a matrix by way of an unsorted CSR on their own side, whose rows may be out of
 * order and hold repeats. Most need no changes, and then nothing is copied twice. */
#pragma once

#include "matrix/workspace.h"

/* Entries in any order, with either a row index for each or offsets for the rows. */
typedef struct {
  spry_type type, index_type;
  int base;
  int64_t rows, cols, count;
  bool compressed;
  const void *row_part, *columns, *values;
  spry_side side;
  bool is_pattern; /* if it has values, they are i32: where its own will lie, counting from 1 */
} spry_entries;

static inline spry_array spry_row_part_of(const spry_entries *e) {
  return (spry_array){(void *)e->row_part, e->compressed ? e->rows + 1 : e->count, e->index_type};
}

static inline spry_array spry_columns_of(const spry_entries *e) {
  return (spry_array){(void *)e->columns, e->count, e->index_type};
}

static inline spry_array spry_values_in(const spry_entries *e) {
  return (spry_array){(void *)e->values, e->values ? e->count : 0,
                      e->is_pattern ? SPRY_I32 : e->type};
}

/* check.c. The first checks all but the values, and the second only the offsets, if any. */
spry_status spry_entries_check(spry_context *ctx, const spry_entries *entries);
spry_status spry_offsets_check(spry_context *ctx, const spry_entries *entries);

/* Whether the user's array is in that side's kind of memory, and aligned for it. */
spry_status spry_check_side(spry_context *ctx, spry_side side, spry_array array);

/* The entries that the user's arrays hold, checked in all but their contents. */
spry_status spry_entries_of_arrays(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                   const spry_entry_arrays *arrays, spry_entries *entries);

/* Uploads a host array into the workspace, if that is on the device. The second takes entries from
 * either side. */
spry_status spry_bring_array(spry_workspace *w, spry_array *array);
spry_status spry_bring_entries(spry_workspace *w, spry_entries *entries);

/* The entries are valid and on the host, and the list has room for them. */
void spry_append_entries(const spry_entries *e, spry_inserted *list);

/* A list of numbers, or with none, those from `first` on. */
typedef struct {
  const int64_t *list;
  int64_t first;
} spry_numbers;

static inline int64_t spry_label_of(spry_numbers n, int64_t k) {
  return n.list ? n.list[k] : n.first + k;
}

/* The numbers by which the user knows the rows and the columns of a block. */
typedef struct {
  spry_numbers rows, columns;
  int base;
} spry_labels;

/* A matrix from valid entries, on their side. The labels may be NULL. */
spry_status spry_mat_of_entries(spry_context *ctx, const spry_entries *entries,
                                spry_repeats repeats, const spry_labels *labels, spry_format format,
                                spry_mat **A);

typedef struct {
  spry_mat *matrix;
  spry_sparse arrays;
  spry_side side;
  int base;                  /* that messages count from */
  const spry_labels *labels; /* or else these */
} spry_unsorted_csr;

/* Declares an unsorted CSR that lasts until its scope ends. */
#define SPRY_UNSORTED_CSR(name) \
  __attribute__((cleanup(spry_unsorted_leave))) spry_unsorted_csr name = {0}
static inline void spry_unsorted_leave(spry_unsorted_csr *unsorted) {
  spry_mat_destroy(unsorted->matrix);
}

/* Groups valid entries by row. Without values, each is 1, or in a pattern its position. */
spry_status spry_unsorted_scatter(spry_context *ctx, const spry_entries *entries,
                                  spry_unsorted_csr *unsorted);

/* Takes every element of an array, as spry_mat_from_dense describes it. */
spry_status spry_unsorted_dense(spry_context *ctx, spry_type type, int64_t rows, int64_t cols,
                                spry_order order, int64_t ld, const void *values,
                                spry_unsorted_csr *unsorted);

/* Orders each row. Repeats stay in the order given, so their sum is repeatable. `counts` gets the
 * number of distinct columns in each row, in the workspace. */
spry_status spry_unsorted_sort(spry_unsorted_csr *unsorted, spry_workspace *w, spry_array *counts);

/* Makes one entry of the values that share a row and a column. The first takes sorted rows and uses
 * up their counts, and the second sorts them itself. */
spry_status spry_unsorted_combine(spry_unsorted_csr *unsorted, spry_array counts,
                                  spry_repeats repeats);
spry_status spry_unsorted_merge(spry_unsorted_csr *unsorted, spry_repeats repeats);

/* Merges a pattern's positions into the value map of stored zeros. */
spry_status spry_unsorted_map(spry_unsorted_csr *unsorted, const spry_entries *pattern,
                              spry_repeats repeats);

/* Hands over the merged CSR as a matrix in this format. */
spry_status spry_unsorted_finish(spry_unsorted_csr *unsorted, spry_format format, spry_mat **A);

/* Merges or maps it, as its entries ask, and then hands it over. */
spry_status spry_unsorted_complete(spry_unsorted_csr *unsorted, const spry_entries *e,
                                   spry_repeats repeats, spry_format format, spry_mat **A);
