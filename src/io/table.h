/* Tables of numbers, with a row on each line: plain text, and CSV. */
#pragma once

#include "io/reader.h"

/* heading.c */

/* What the titles above a table tell. The last of them may name its columns. */
typedef struct {
  int64_t lines;
  bool has_number; /* among a title's words */
  bool has_commas; /* whether commas separate the names */
  int names;       /* after an empty cell, which pandas and R write over the names of the rows */
} spry_heading;

/* Takes the current line, if it starts with a word and no cell is a number, or all are empty. */
bool spry_take_heading(const spry_lines *lines, spry_heading *heading);

/* Whether a table that starts with this row has the names of its rows in its first column. */
bool spry_has_row_names(const spry_heading *heading, const char *row, char delimiter);

/* cell.c */

/* Whether the word is a complex number as NumPy or MATLAB writes it: (1+2j), 1+2i or 2j. */
bool spry_parse_complex(spry_reader *r, spry_word word, spry_scalar *value);

/* Whether the word is a number with this decimal mark, whose thousands the other may group. */
bool spry_has_decimal_mark(spry_word word, char mark);

/* What separates the cells of a table that starts with this row: ',', ';', a tab or a space. */
char spry_find_delimiter(const char *row);

/* table_read.c */

/* Starts on the first row. */
spry_status spry_read_table(spry_reader *r, const spry_heading *heading);
