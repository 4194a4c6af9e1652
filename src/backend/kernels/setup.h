/* Passes: the work on matrices other than products and solves, written once for every backend,
 * format and value type. A pass does the same to each of its items, which are rows, slots or the
 * like, in any order. */
#ifndef SPRY_BACKEND_KERNELS_SETUP_H
#define SPRY_BACKEND_KERNELS_SETUP_H

#include "backend/sparse.h"

/* X(name, shares). Where it shares, several lanes may work on each item, by the length of A's rows
 * or with no A, of C's. */
#define SPRY_PASSES(X)         \
  X(fill_index, false)         \
  X(copy_index, false)         \
  X(copy_strided, false)       \
  X(cast, false)               \
  X(cast_and_add, false)       \
  X(pick_row, false)           \
  X(deposit_row, false)        \
  X(count_window, false)       \
  X(list_window, true)         \
  X(follow_order, false)       \
  X(gather, false)             \
  X(locate_pair, false)        \
  X(update_bucket, false)      \
  X(widen_slice, false)        \
  X(count_beyond, false)       \
  X(mark_diagonals, true)      \
  X(list_marked, false)        \
  X(merge_diagonals, false)    \
  X(start_slice, false)        \
  X(place_row, true)           \
  X(find_bad_row, true)        \
  X(scale_row, true)           \
  X(diagonal, false)           \
  X(find_zero_diagonal, false) \
  X(find_gap, true)            \
  X(find_non_hermitian, true)  \
  X(find_non_finite, true)     \
  X(find_non_positive, false)  \
  X(shift_in_place, false)     \
  X(sum_row, false)            \
  X(row_norm1, false)          \
  X(row_norm2, true)           \
  X(sum_terms, false)          \
  X(exact_residual, false)     \
  X(add_rows, false)           \
  X(bound_product, false)      \
  X(enter_order, false)        \
  X(leave_order, false)        \
  X(find_weak_diagonal, false) \
  X(shift_diagonal, false)     \
  X(outline_blocks, false)     \
  X(invert_block, false)       \
  X(widen_row, false)          \
  X(find_longest_row, false)   \
  X(invert_locally, false)     \
  X(splice_row, false)         \
  X(weigh_row, false)          \
  X(rate_row, false)           \
  X(filter_row, false)         \
  X(lump_row, true)            \
  X(seed_node, false)          \
  X(spread_key, false)         \
  X(elect_root, false)         \
  X(join_neighbour, false)     \
  X(count_root, false)         \
  X(number_node, false)        \
  X(fit_modes, true)           \
  X(coarsen_size, true)        \
  X(smooth_row, true)

/* The steps of C = A B in CSR. They have no common body, since each backend needs scratch memory of
 * its own kind. The items are A's rows, which come in bunches with the same columns; the first step
 * is the rows in each. A and C may be some rows of larger matrices, with all of their columns and
 * values, and an `nnz` that is a guess.
 *   count_product   puts the length of each row of C into the first array
 *   list_product    fills in C's columns
 *   sum_product     fills in C's values, adding terms in a fixed order */
#define SPRY_PRODUCT_PASSES(X) X(count_product, true) X(list_product, true) X(sum_product, true)

#define SPRY_PASS_ID(name, shares) SPRY_PASS_##name,
typedef enum { SPRY_PASSES(SPRY_PASS_ID) SPRY_PRODUCT_PASSES(SPRY_PASS_ID) } spry_pass_id;

static inline bool spry_is_product_pass(spry_pass_id id) { return id >= SPRY_PASS_count_product; }

/* The entries (i, j) of a rectangle whose j - i lies between two bounds, both included. */
typedef struct {
  int32_t first_row, rows, first_col, cols;
  int64_t lowest, highest;
} spry_window;

typedef struct {
  void *data;
  int64_t count;
  spry_type type;
} spry_array;

enum { SPRY_MAX_ARRAYS = 4 };

/* What weigh_row finds: the reach of the Gershgorin discs of the weighted matrix, in parts of the
 * unit, and the number of rows from the first of each faulty kind on. */
enum { SPRY_WIDEST_DISC, SPRY_ZERO_ROW, SPRY_NON_FINITE_ROW, SPRY_FINDINGS };
enum { SPRY_DISC_UNIT = 1024 };

/* One call of a pass. It reads A and B and writes C; its body says what the rest means to it. Any
 * pointer that it does not need is NULL. */
typedef struct {
  spry_pass_id id;
  int64_t items;
  spry_sparse A, B, C;
  spry_array arrays[SPRY_MAX_ARRAYS];
  spry_window window;
  int64_t steps[2];
  spry_scalar alpha;
  bool conjugates;
} spry_pass;

#endif
