/* Lists of numbers as Fortran writes them: in fields of one width, which may run together. */
#pragma once

#include "io/reader.h"

/* What matters of a format such as (1P,5D16.9). */
typedef struct {
  char letter;
  int width, decimals, scale;
} spry_field_format;

/* Takes the next format on the line. */
spry_status spry_read_format(spry_lines *lines, spry_field_format *format);

/* A list starts on a new line. Set the first four members, and leave the rest zero. */
typedef struct {
  spry_reader *r;
  const spry_field_format *format;
  const char *what; /* in the plural */
  int64_t count;

  int64_t taken;
  const char *run_end; /* of fields that run together, while the cursor is among them */
} spry_fields;

/* The slow path of spry_read_field_index. */
spry_status spry_cut_index(spry_fields *fields, const char *what, int64_t size, int64_t *index);

/* Takes the next field, as spry_read_index takes a word. */
static inline spry_status spry_read_field_index(spry_fields *f, const char *what, int64_t size,
                                                int64_t *index) {
  if (f->taken == 0 || f->run_end || !spry_take_index(f->r, f->format->width, size, index))
    return spry_cut_index(f, what, size, index);
  f->taken++;
  return SPRY_OK;
}

/* Takes the next field as a value, or a part of one. */
spry_status spry_read_field(spry_fields *fields, double *number);

/* After the last field, checks that the list goes no further. */
spry_status spry_end_fields(spry_fields *fields);
