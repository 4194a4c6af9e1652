/* Lists of numbers as Fortran writes them: in fields of one width, which may run together. */
#ifndef SPRY_IO_FIELDS_H
#define SPRY_IO_FIELDS_H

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
  char *field_end, *word_end;
  char covered; /* by the zero that ends the field */
  bool is_run;  /* whether the word is several fields */
} spry_fields;

/* Puts the cursor on the next field, and ends the line after it. */
spry_status spry_next_field(spry_fields *fields);

/* Takes the next field as a value, or a part of one. */
spry_status spry_read_field(spry_fields *fields, double *number);

/* After the last field, checks that the list goes no further. */
spry_status spry_end_fields(spry_fields *fields);

#endif
