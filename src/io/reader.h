/* What the readers of all kinds of file share: numbers, types and symmetry. */
#pragma once

#include "io/banner.h"
#include "io/decimal.h"
#include "io/lines.h"
#include "io/request.h"

typedef struct {
  spry_request request;
  spry_lines lines;
  spry_banner banner;        /* every kind of file is described in Matrix Market's words */
  spry_triplets *list;       /* of the current part */
  spry_triplets unwanted;    /* stands in for it if the request has none */
  spry_triplets underflows;  /* the positions in it of values that underflowed to zero */
  bool has_underflow;        /* whether part of the value being read underflowed */
  bool triangles_may_differ; /* whether a file with both triangles may break its symmetry */
} spry_reader;

static inline bool spry_says(const spry_reader *r, int which, int word) {
  return r->banner.says[which] == word;
}

/* The kinds of file, beside io/table.h. Matrix Market starts within its banner. */
spry_status spry_read_market(spry_reader *r);
spry_status spry_read_boeing(spry_reader *r);

/* Takes the entries of a coordinate file that counts from 1, for as long as the text ahead has
 * whole lines that need no closer look. */
void spry_take_plain_lines(spry_reader *r);

/* Whether a file that starts with this text is Harwell-Boeing or Rutherford-Boeing. */
bool spry_is_boeing(const char *text);

/* Passes the rest of the line on as a comment, if the request takes comments. */
void spry_keep_comment(spry_reader *r);

/* Moves to the next line that is neither blank nor a comment. */
static inline spry_status spry_next_data_line(spry_reader *r) {
  do {
    if (r->request.comments && spry_starts_comment(r->lines.cursor)) spry_keep_comment(r);
    SPRY_TRY(spry_lines_next(&r->lines));
  } while (r->lines.cursor && spry_starts_comment(r->lines.cursor));
  return SPRY_OK;
}

/* Whether the line holds no more than blanks and a comment. */
static inline bool spry_at_line_end(spry_reader *r) {
  r->lines.cursor = spry_skip_blanks(r->lines.cursor);
  return !*r->lines.cursor || spry_starts_comment(r->lines.cursor);
}

/* The errors for a line that has more on it, and for a word that spry_word_number has refused. */
spry_status spry_refuse_rest(spry_reader *r);
spry_status spry_refuse_number(spry_reader *r, const char *what, spry_word word, double number);

/* spry_word_number, which also sees whether the number underflows. */
bool spry_parse_number(spry_reader *r, spry_word word, double *number);

/* These take the line's next word. An index is checked against `size`, and then counts from 0. */
spry_status spry_read_number(spry_reader *r, const char *what, double *number);
spry_status spry_read_index(spry_reader *r, const char *what, int base, int64_t size,
                            int64_t *index);
/* The number of rows, columns or entries. */
spry_status spry_read_count(spry_reader *r, const char *of, int64_t *count);

/* The fast path of spry_read_index, for a valid index from 1, of up to `width` plain digits. */
static inline bool spry_take_index(spry_reader *r, int width, int64_t size, int64_t *index) {
  const char *start = spry_skip_blanks(r->lines.cursor), *end = spry_scan_digits(start, index);
  if (end - start > width || !spry_ends_word(*end) || *index < 1 || *index > size) return false;
  r->lines.cursor = end;
  r->lines.numbers++;
  --*index;
  return true;
}

/* Once the banner is known: makes the part's list the current one, and gives it its type. */
spry_status spry_begin_part(spry_reader *r, int part);
spry_status spry_resolve_type(spry_reader *r);
spry_status spry_set_shape(spry_reader *r, int64_t rows, int64_t cols);

/* Ends a part, and runs the next two checks on its list. */
spry_status spry_end_part(spry_reader *r);
spry_status spry_resolve_symmetry(spry_reader *r);
spry_status spry_check_rounding(const spry_reader *r);

/* The slow path of spry_take_value. */
spry_status spry_take_value_slowly(spry_reader *r, int64_t k, spry_scalar value);

/* Gives the list's k-th entry its value. */
static inline spry_status spry_take_value(spry_reader *r, int64_t k, spry_scalar value) {
  const spry_triplets *list = r->list;
  if (r->has_underflow || spry_says(r, SPRY_SYMMETRY, SPRY_SKEW) || !spry_fits(list->type, value) ||
      spry_underflows(list->type, value))
    return spry_take_value_slowly(r, k, value);
  if (!list->is_pattern) spry_store(list->type, list->values.data, k, value);
  return SPRY_OK;
}

/* Takes as many of the line's words as the field has, as entry (i, j). */
static inline spry_status spry_read_entry(spry_reader *r, int64_t i, int64_t j) {
  spry_scalar value = spry_real(1);
  if (!spry_says(r, SPRY_FIELD, SPRY_PATTERN)) SPRY_TRY(spry_read_number(r, "value", &value.re));
  if (spry_says(r, SPRY_FIELD, SPRY_COMPLEX))
    SPRY_TRY(spry_read_number(r, "imaginary part", &value.im));
  SPRY_LINE_TRY(&r->lines, spry_triplets_place(r->list, i, j));
  return spry_take_value(r, r->list->count - 1, value);
}
