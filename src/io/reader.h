/* What the readers of all kinds of file share: numbers, types and symmetry. */
#ifndef SPRY_IO_READER_H
#define SPRY_IO_READER_H

#include "io/banner.h"
#include "io/decimal.h"
#include "io/lines.h"
#include "io/triplets.h"

typedef struct {
  spry_lines lines;
  spry_banner banner; /* every kind of file is described in Matrix Market's words */
  spry_triplets *list;
  spry_file_info *info;
  bool wants_block;             /* which may be plain text, or a matrix's right-hand sides */
  const spry_boeing_part *part; /* if only that part of a Harwell-Boeing file will do */
} spry_reader;

static inline bool spry_says(const spry_reader *r, int which, int word) {
  return r->banner.says[which] == word;
}

/* Fills the list, whose type may be natural, from a file of any kind. */
spry_status spry_read_file(const char *path, bool wants_block, const spry_boeing_part *part,
                           spry_triplets *list, spry_file_info *info);

/* The kinds of file. Matrix Market starts within its banner, and plain text on its first values. */
spry_status spry_read_market(spry_reader *r);
spry_status spry_read_plain(spry_reader *r);
spry_status spry_read_boeing(spry_reader *r);

/* Whether a file that starts with this text is Harwell-Boeing or Rutherford-Boeing. */
bool spry_is_boeing(const char *text);

/* Moves to the next line that is neither blank nor a comment. */
static inline spry_status spry_next_data_line(spry_reader *r) {
  do SPRY_TRY(spry_lines_next(&r->lines));
  while (r->lines.cursor && spry_starts_comment(r->lines.cursor));
  return SPRY_OK;
}

/* Whether the line holds no more than blanks and a comment. */
static inline bool spry_line_is_spent(spry_reader *r) {
  r->lines.cursor = spry_skip_blanks(r->lines.cursor);
  return !*r->lines.cursor || spry_starts_comment(r->lines.cursor);
}

/* The error for a line that is not spent. */
spry_status spry_refuse_rest(spry_reader *r);

/* These take the line's next word. An index is checked against `size`, and then counts from 0. */
spry_status spry_read_number(spry_reader *r, const char *what, double *number);
spry_status spry_read_index(spry_reader *r, const char *what, int64_t size, int64_t *index);
/* The number of rows, columns or entries. */
spry_status spry_read_count(spry_reader *r, const char *of, int64_t *count);

/* A shortcut past spry_read_index, for a sound index of up to `width` plain digits. */
static inline bool spry_take_index(spry_reader *r, int width, int64_t size, int64_t *index) {
  const char *start = spry_skip_blanks(r->lines.cursor), *end = spry_scan_digits(start, index);
  if (end - start > width || !spry_ends_word(*end) || *index < 1 || *index > size) return false;
  r->lines.cursor = end;
  r->lines.numbers++;
  --*index;
  return true;
}

/* Once the banner is known: gives the list its type, and checks its shape. */
spry_status spry_settle_type(spry_reader *r);
spry_status spry_settle_shape(spry_reader *r, int64_t rows, int64_t cols);

spry_status spry_check_skew(spry_reader *r, int64_t k, spry_scalar value);

/* Gives the list's k-th entry its value. */
static inline spry_status spry_take_value(spry_reader *r, int64_t k, spry_scalar value) {
  if (spry_says(r, SPRY_SYMMETRY, SPRY_SKEW)) SPRY_TRY(spry_check_skew(r, k, value));
  SPRY_LINE_TRY(&r->lines, spry_triplets_set(r->list, k, value));
  return SPRY_OK;
}

#endif
