/* Set-up kernels: the work on matrices other than SpMV, SpMM, SpGEMM and triangular solves. Each is
 * written once, in setup/, for every backend, format and value type. It does the same to each of
 * its items, which are rows, slots or the like, in any order. */
#pragma once

#include "backend/sparse.h"

/* X(name, share). Unless the share is 0, several lanes may work on each item, and each then takes
 * about so many entries of the first matrix. */
#define SPRY_SETUP_KERNELS(X)    \
  X(seed_node, 0)                \
  X(spread_key, 8)               \
  X(decide_node, 8)              \
  X(join_neighbour, 0)           \
  X(count_root, 0)               \
  X(number_node, 0)              \
  X(scale_row, 1)                \
  X(find_bad_offset, 0)          \
  X(narrow_index, 0)             \
  X(take_entry, 0)               \
  X(count_distinct, 0)           \
  X(merge_repeats, 0)            \
  X(list_repeats, 0)             \
  X(expand_offsets, 0)           \
  X(place_index, 0)              \
  X(mark_outer, 0)               \
  X(pick_entry, 0)               \
  X(diagonal, 0)                 \
  X(sum_row, 0)                  \
  X(row_norm1, 0)                \
  X(row_norm2, 1)                \
  X(add_rows, 0)                 \
  X(bound_spgemm, 0)             \
  X(fill_index, 0)               \
  X(copy_index, 0)               \
  X(copy_strided, 0)             \
  X(cast, 0)                     \
  X(cast_and_add, 0)             \
  X(cast_in_order, 0)            \
  X(find_exponent, 0)            \
  X(invert_order, 0)             \
  X(mark_dense, 0)               \
  X(put_dense_last, 0)           \
  X(renumber_row, 2)             \
  X(pick_row, 0)                 \
  X(deposit_row, 0)              \
  X(shift_diagonal, 0)           \
  X(shift_in_place, 0)           \
  X(pattern_of_blocks, 0)        \
  X(invert_block, 0)             \
  X(widen_row, 0)                \
  X(invert_locally, 0)           \
  X(widen_slice, 0)              \
  X(count_beyond, 0)             \
  X(mark_diagonals, 1)           \
  X(list_marked, 0)              \
  X(merge_diagonals, 0)          \
  X(start_slice, 0)              \
  X(place_row, 1)                \
  X(fit_modes, 1)                \
  X(fill_tentative, 0)           \
  X(coarsen_size, 1)             \
  X(list_aggregate, 0)           \
  X(smooth_and_truncate, 0)      \
  X(smooth_row, 1)               \
  X(enter_order, 0)              \
  X(leave_order, 0)              \
  X(sum_terms, 0)                \
  X(exact_residual, 0)           \
  X(find_longest_row, 0)         \
  X(find_zero_diagonal, 0)       \
  X(find_missing_diagonal, 0)    \
  X(find_unsymmetric_pattern, 1) \
  X(find_non_hermitian, 1)       \
  X(find_non_finite, 1)          \
  X(find_non_positive, 0)        \
  X(find_weak_diagonal, 0)       \
  X(find_broken_block, 4)        \
  X(find_bad_row, 1)             \
  X(count_window, 0)             \
  X(list_window, 1)              \
  X(follow_order, 0)             \
  X(gather, 0)                   \
  X(splice_row, 0)               \
  X(weigh_row, 0)                \
  X(rate_row, 4)                 \
  X(filter_row, 4)               \
  X(lump_row, 3)                 \
  X(survey_row, 0)               \
  X(class_links, 0)              \
  X(regroup_row, 2)              \
  X(pick_like_components, 4)     \
  X(mark_node, 0)                \
  X(free_laplacian, 0)           \
  X(pull_node, 0)                \
  X(move_rigidly, 0)             \
  X(hook_row, 8)                 \
  X(jump_label, 0)               \
  X(anchor_row, 0)               \
  X(find_floating, 0)            \
  X(classify_row, 0)             \
  X(mark_label, 0)               \
  X(list_member, 0)              \
  X(select_block, 0)             \
  X(sign_row, 0)                 \
  X(locate_pair, 0)              \
  X(update_bucket, 0)

#define SPRY_SETUP_ID(name, share) SPRY_SETUP_##name,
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
