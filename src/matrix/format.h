/* What tells the formats apart: how much of each row goes into the ELL part. */
#ifndef SPRY_MATRIX_FORMAT_H
#define SPRY_MATRIX_FORMAT_H

#include "base/options.h"

#include <spry/matrix.h>
#include <stdbool.h>

typedef struct {
  int32_t rows, longest;
  int64_t pitch, total;
  const int32_t *of_row;
} spry_row_lengths;

typedef struct {
  bool has_tail;
  /* `wanted` is the user's choice, or negative. */
  int32_t (*width)(const spry_row_lengths *lengths, int64_t wanted);
} spry_format_rules;

/* NULL if there is no such format. */
const spry_format_rules *spry_format_rules_of(spry_format format);

/* The entries that an ELL part of this width leaves to the tail. */
int64_t spry_entries_beyond(const spry_row_lengths *lengths, int32_t width);

#endif
