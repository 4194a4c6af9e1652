/* Parses Matrix Market files, and vectors in plain text. */
#include "io/banner.h"
#include "io/lines.h"
#include "io/triplets.h"

#include <string.h>

typedef struct {
  spry_lines lines;
  spry_banner banner;
  spry_triplets *list;
  int64_t declared, seen; /* entries in the file */
  int triangle;           /* the sign of i - j in the entries off the diagonal so far */
} reader;

static bool says(const reader *r, int which, int word) { return r->banner.says[which] == word; }

static spry_status next_data_line(reader *r) {
  do SPRY_TRY(spry_lines_next(&r->lines));
  while (r->lines.cursor && spry_starts_comment(*r->lines.cursor));
  return SPRY_OK;
}

/* The line's next word, without moving past it. A comment ends the line. */
static spry_word peek(const reader *r) {
  const char *cursor = r->lines.cursor;
  spry_word word = spry_next_word(&cursor);
  if (spry_starts_comment(*word.text)) word.length = 0;
  return word;
}

static spry_status end_of_line(const reader *r) {
  const spry_word word = peek(r);
  SPRY_LINE_REQUIRE(&r->lines, word.length == 0, "unexpected '%.*s' at the end of the line",
                    SPRY_QUOTE(word));
  return SPRY_OK;
}

static spry_status read_number(reader *r, const char *what, double *number) {
  const spry_word word = peek(r);
  r->lines.cursor = word.text + word.length;
  SPRY_LINE_REQUIRE(&r->lines, word.length > 0, "the %s is missing", what);
  SPRY_LINE_REQUIRE(&r->lines, spry_word_number(word, number), "the %s '%.*s' is not a number%s",
                    what, SPRY_QUOTE(word),
                    memchr(word.text, ',', word.length)
                        ? "; separate numbers by blanks, and write decimals with a point"
                        : " in double's range");
  return SPRY_OK;
}

static spry_status read_integer(reader *r, const char *what, int64_t *integer) {
  double number = 0;
  SPRY_TRY(read_number(r, what, &number));
  SPRY_LINE_REQUIRE(&r->lines, number == floor(number) && fabs(number) < 0x1p63,
                    "the %s %g is not a 64-bit integer", what, number);
  *integer = (int64_t)number;
  return SPRY_OK;
}

static spry_status read_index(reader *r, const char *what, int64_t size, int64_t *index) {
  SPRY_TRY(read_integer(r, what, index));
  SPRY_LINE_REQUIRE(&r->lines, *index >= 1 && *index <= size,
                    "the %s %" PRId64 " is outside 1 to %" PRId64, what, *index, size);
  --*index;
  return SPRY_OK;
}

/* Reads the rest of the line as entry (i, j), and adds it and its mirror image. */
static spry_status read_value(reader *r, int64_t i, int64_t j) {
  spry_scalar value = spry_real(1);
  if (!says(r, SPRY_FIELD, SPRY_PATTERN)) SPRY_TRY(read_number(r, "value", &value.re));
  if (says(r, SPRY_FIELD, SPRY_COMPLEX)) SPRY_TRY(read_number(r, "imaginary part", &value.im));
  SPRY_TRY(end_of_line(r));
  SPRY_LINE_TRY(&r->lines, spry_triplets_add(r->list, i, j, value));
  if (says(r, SPRY_SYMMETRY, SPRY_GENERAL)) return SPRY_OK;
  if (i == j) {
    SPRY_LINE_REQUIRE(&r->lines, !says(r, SPRY_SYMMETRY, SPRY_SKEW) || spry_is_zero(value),
                      "a skew-symmetric matrix must have zeros on its diagonal");
    return SPRY_OK;
  }

  const int triangle = i > j ? 1 : -1;
  SPRY_LINE_REQUIRE(
      &r->lines, r->triangle != -triangle,
      "the file is marked %s but has entries in both triangles; if it holds the whole "
      "matrix, mark it general",
      spry_banner_word(&r->banner, SPRY_SYMMETRY));
  r->triangle = triangle;
  SPRY_LINE_TRY(&r->lines, spry_triplets_add(r->list, j, i, spry_banner_mirror(&r->banner, value)));
  return SPRY_OK;
}

static spry_status next_entry_line(reader *r) {
  SPRY_TRY(next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, r->lines.cursor,
                    "the file ends after %" PRId64 " of its %" PRId64 " entries", r->seen,
                    r->declared);
  r->seen++;
  return SPRY_OK;
}

static spry_status read_coordinates(reader *r) {
  while (r->seen < r->declared) {
    int64_t i = 0, j = 0;
    SPRY_TRY(next_entry_line(r));
    SPRY_TRY(read_index(r, "row index", r->list->rows, &i));
    SPRY_TRY(read_index(r, "column index", r->list->cols, &j));
    SPRY_TRY(read_value(r, i, j));
  }
  return SPRY_OK;
}

static spry_status read_array(reader *r) {
  for (int64_t j = 0; j < r->list->cols && r->list->rows > 0; j++) {
    if (says(r, SPRY_SYMMETRY, SPRY_SKEW)) SPRY_TRY(spry_triplets_add(r->list, j, j, spry_real(0)));
    for (int64_t i = spry_banner_first_row(&r->banner, j); i < r->list->rows; i++) {
      SPRY_TRY(next_entry_line(r));
      SPRY_TRY(read_value(r, i, j));
    }
  }
  return SPRY_OK;
}

static spry_status read_sizes(reader *r) {
  int64_t rows = 0, cols = 0;
  SPRY_TRY(next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, r->lines.cursor, "the file ends before the line with its sizes");
  SPRY_TRY(read_integer(r, "number of rows", &rows));
  SPRY_TRY(read_integer(r, "number of columns", &cols));
  SPRY_LINE_TRY(&r->lines, spry_check_count(rows, "rows"));
  SPRY_LINE_TRY(&r->lines, spry_check_count(cols, "columns"));
  const bool general = says(r, SPRY_SYMMETRY, SPRY_GENERAL);
  SPRY_LINE_REQUIRE(&r->lines, general || rows == cols, "a %s matrix must be square",
                    spry_banner_word(&r->banner, SPRY_SYMMETRY));

  const int64_t side = rows - spry_banner_first_row(&r->banner, 0);
  r->declared = general ? rows * cols : side * (side + 1) / 2;
  if (says(r, SPRY_LAYOUT, SPRY_COORDINATE))
    SPRY_TRY(read_integer(r, "number of entries", &r->declared));
  SPRY_LINE_TRY(&r->lines, spry_check_count(r->declared, "entries"));
  r->list->rows = rows;
  r->list->cols = cols;
  return end_of_line(r);
}

static spry_status settle_type(reader *r) {
  spry_type *type = &r->list->type;
  const bool is_complex = says(r, SPRY_FIELD, SPRY_COMPLEX);
  if (*type == SPRY_NATURAL_TYPE) *type = is_complex ? SPRY_C64 : SPRY_F64;
  SPRY_LINE_REQUIRE(&r->lines, !is_complex || spry_is_complex(*type),
                    "the file is complex, and type %s cannot hold it", spry_type_name(*type));
  return SPRY_OK;
}

static spry_status read_market(reader *r) {
  /* A word that the banner lacks is an error: a guess at the symmetry could halve the matrix. */
  r->banner = (spry_banner){{-1, -1, -1}};
  SPRY_LINE_TRY(&r->lines, spry_banner_parse(r->lines.cursor, &r->banner));
  for (int which = 0; which < SPRY_BANNER_WORDS; which++)
    SPRY_LINE_REQUIRE(
        &r->lines, r->banner.says[which] >= 0,
        "the banner needs a layout, a field and a symmetry, as in 'coordinate real general'");
  SPRY_TRY(settle_type(r));
  SPRY_TRY(read_sizes(r));
  SPRY_TRY(says(r, SPRY_LAYOUT, SPRY_ARRAY) ? read_array(r) : read_coordinates(r));
  SPRY_TRY(next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, !r->lines.cursor,
                    "the file has more than the %" PRId64 " entries that it declares", r->declared);
  return SPRY_OK;
}

/* A value a line. A second number is the imaginary part only if a complex type was asked for. */
static spry_status read_plain(reader *r) {
  SPRY_TRY(settle_type(r));
  r->list->cols = 1;
  while (r->lines.cursor) {
    const char *cursor = r->lines.cursor;
    spry_next_word(&cursor);
    const char second = *spry_next_word(&cursor).text;
    const bool has_two = second && !spry_starts_comment(second);
    r->banner.says[SPRY_FIELD] =
        has_two && spry_is_complex(r->list->type) ? SPRY_COMPLEX : SPRY_REAL;
    SPRY_TRY(read_value(r, r->list->rows++, 0));
    SPRY_TRY(next_data_line(r));
  }
  return SPRY_OK;
}

static spry_status read_any(reader *r, bool is_vector) {
  spry_lines *lines = &r->lines;
  for (;;) {
    SPRY_TRY(spry_lines_next(lines));
    if (!lines->cursor || !spry_starts_comment(*lines->cursor)) break;
    lines->cursor += strspn(lines->cursor, "%");
    if (spry_word_is(spry_next_word(&lines->cursor), "MatrixMarket")) return read_market(r);
  }
  SPRY_LINE_REQUIRE(lines, lines->cursor, "the file holds no data");
  SPRY_LINE_REQUIRE(
      lines, is_vector,
      "no Matrix Market banner, such as '%%%%MatrixMarket matrix coordinate real general'");
  return read_plain(r);
}

spry_status spry_read_market(const char *path, bool is_vector, spry_triplets *list) {
  reader r = {.list = list};
  SPRY_TRY(spry_lines_open(path, &r.lines));
  const spry_status status = read_any(&r, is_vector);
  spry_lines_close(&r.lines);
  return status;
}
