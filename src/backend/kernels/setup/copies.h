/* Copies of arrays, and of some rows of a dense block. */
#pragma once

#include "backend/kernels/setup/common.h"

SETUP_KERNEL(fill_index, NO_MATRICES, ARRAYS(to), FIELDS(int32_t value)) {
  indices(p->to)[w.i] = p->value;
}

SETUP_KERNEL(copy_index, NO_MATRICES, ARRAYS(from, to)) {
  indices(p->to)[w.i] = indices(p->from)[w.i];
}

SETUP_KERNEL(copy_strided, NO_MATRICES, ARRAYS(from, to),
             FIELDS(int64_t from_step, to_step, first)) {
  put(p->to, w.i * p->to_step, get(p->from, p->first + w.i * p->from_step));
}

/* Only cast_and_add takes `before`, in which it keeps what `to` was. */
SETUP_ARGUMENTS(cast, NO_MATRICES, ARRAYS(from, to, before), FIELDS(double factor));

ON_THIS_SIDE spry_scalar scaled_source(const spry_cast_args *p, int64_t i) {
  const spry_scalar x = get(p->from, i);
  return spry_complex(p->factor * x.re, p->factor * x.im);
}

SETUP_KERNEL_ON(cast, cast) { put(p->to, w.i, scaled_source(p, w.i)); }

SETUP_KERNEL_ON(cast_and_add, cast) {
  const spry_scalar before = get(p->to, w.i);
  put(p->before, w.i, before);
  put(p->to, w.i, spry_plus(before, scaled_source(p, w.i)));
}

/* The items are the elements of a row-major buffer, whose k-th row stands for row rows[k] of a
 * block with any steps. Only deposit_row takes alpha, and `next`, which may lead from a row of the
 * buffer to the next that stands for the same. */
SETUP_ARGUMENTS(buffer_rows, NO_MATRICES, ARRAYS(block, buffer, rows, next),
                FIELDS(int64_t row_step, column_step) FIELDS(int32_t columns)
                    FIELDS(spry_scalar alpha));

ON_THIS_SIDE int64_t place_in_block(const spry_buffer_rows_args *p, int32_t row, int64_t item) {
  return row * p->row_step + item % p->columns * p->column_step;
}

SETUP_KERNEL_ON(pick_row, buffer_rows) {
  const int32_t row = indices(p->rows)[w.i / p->columns];
  put(p->buffer, w.i, get(p->block, place_in_block(p, row, w.i)));
}

SETUP_KERNEL_ON(deposit_row, buffer_rows) {
  const spry_type type = p->buffer.type;
  const int64_t width = p->columns;
  const int32_t first = (int32_t)(w.i / width), row = indices(p->rows)[first],
                *next = indices(p->next);
  if (row < 0) return;
  spry_scalar sum = get(p->buffer, w.i);
  for (int32_t k = next ? next[first] : -1; k >= 0; k = next[k])
    sum = spry_add(type, sum, get(p->buffer, k * width + w.i % width));
  if (!spry_is_one(p->alpha)) sum = spry_multiply(type, p->alpha, sum);
  const int64_t place = place_in_block(p, row, w.i);
  put(p->block, place, spry_add(type, get(p->block, place), sum));
}
