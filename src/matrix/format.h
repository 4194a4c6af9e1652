/* What tells the formats apart. */
#pragma once

#include "matrix/matrix.h"

typedef struct {
  spry_placing placing;
  bool has_many_slices, has_tail, lists_rows, is_by_columns;
} spry_format_traits;

/* The format must exist. */
const spry_format_traits *spry_traits_of(spry_format format);

static inline bool spry_is_by_columns(const spry_mat *A) {
  return spry_traits_of(A->format)->is_by_columns;
}

/* Replaces the default by the context's choice, and refuses what is no format. */
spry_status spry_choose_format(const spry_context *ctx, spry_format *format);

spry_status spry_check_op(spry_op op);
spry_status spry_check_half(spry_half half);

static inline int64_t spry_rows_of(spry_op op, const spry_mat *A) {
  return op == SPRY_OP_N ? spry_mat_rows(A) : spry_mat_cols(A);
}

static inline int64_t spry_cols_of(spry_op op, const spry_mat *A) {
  return op == SPRY_OP_N ? spry_mat_cols(A) : spry_mat_rows(A);
}

/* layout.c. The arrays of `csr` are in CSR, and become those of the format as they stand. */
spry_status spry_lay_out(spry_mat *csr, spry_side side, spry_format format, int64_t hyb_width,
                         spry_mat **B);
spry_status spry_measure_layout(spry_mat *csr, spry_side side, spry_format format, int64_t *bytes);

/* Returns the status. If memory ran out for a padded matrix, it adds the size to the message. */
spry_status spry_explain_padding(const spry_mat *A, spry_status status);
