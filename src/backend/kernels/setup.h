/* Set-up kernels: the work on matrices other than SpMV, SpMM, SpGEMM and triangular solves. Each is
 * written once, in setup/, for every backend, format and value type. It does the same to each of
 * its items, which are rows, slots or the like, in any order. */
#pragma once

#include "backend/sparse.h"

/* X(name, shares). Where it shares, several lanes may work on each item, by the length of the rows
 * of its first matrix. */
#define SPRY_SETUP_KERNELS(X)       \
  X(seed_node, false)               \
  X(spread_key, false)              \
  X(decide_node, false)             \
  X(join_neighbour, false)          \
  X(count_root, false)              \
  X(number_node, false)             \
  X(scale_row, true)                \
  X(diagonal, false)                \
  X(sum_row, false)                 \
  X(row_norm1, false)               \
  X(row_norm2, true)                \
  X(add_rows, false)                \
  X(bound_spgemm, false)            \
  X(fill_index, false)              \
  X(copy_index, false)              \
  X(copy_strided, false)            \
  X(cast, false)                    \
  X(cast_and_add, false)            \
  X(pick_row, false)                \
  X(deposit_row, false)             \
  X(shift_diagonal, false)          \
  X(shift_in_place, false)          \
  X(pattern_of_blocks, false)       \
  X(invert_block, false)            \
  X(widen_row, false)               \
  X(invert_locally, false)          \
  X(widen_slice, false)             \
  X(count_beyond, false)            \
  X(mark_diagonals, true)           \
  X(list_marked, false)             \
  X(merge_diagonals, false)         \
  X(start_slice, false)             \
  X(place_row, true)                \
  X(fit_modes, true)                \
  X(coarsen_size, true)             \
  X(smooth_row, true)               \
  X(enter_order, false)             \
  X(leave_order, false)             \
  X(sum_terms, false)               \
  X(exact_residual, false)          \
  X(find_longest_row, false)        \
  X(find_zero_diagonal, false)      \
  X(find_missing_diagonal, false)   \
  X(find_unsymmetric_pattern, true) \
  X(find_non_hermitian, true)       \
  X(find_non_finite, true)          \
  X(find_non_positive, false)       \
  X(find_weak_diagonal, false)      \
  X(find_bad_row, true)             \
  X(count_window, false)            \
  X(list_window, true)              \
  X(follow_order, false)            \
  X(gather, false)                  \
  X(splice_row, false)              \
  X(weigh_row, false)               \
  X(rate_row, false)                \
  X(filter_row, false)              \
  X(lump_row, true)                 \
  X(locate_pair, false)             \
  X(update_bucket, false)

#define SPRY_SETUP_ID(name, shares) SPRY_SETUP_##name,
typedef enum { SPRY_SETUP_KERNELS(SPRY_SETUP_ID) } spry_setup_id;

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

typedef struct {
  spry_setup_id id;
  int64_t items;         /* never zero */
  const void *arguments; /* that kernel's spry_NAME_args */
} spry_setup_args;
