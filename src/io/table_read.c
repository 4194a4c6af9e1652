/* Parses a table's rows. Where a comma has two meanings, any one row may settle it for all. */
#include "io/table.h"

#include <string.h>

typedef struct {
  int64_t line; /* of the first text that has two meanings; 0 if there is none */
  char text[64];
  bool is_settled;
} ambiguity;

typedef struct {
  spry_reader *r;
  char delimiter;    /* ',' or ';', or a tab, beside which blanks separate cells too */
  bool takes_commas; /* as decimal marks, even without quotes */
  bool has_row_names, is_natural;
  bool has_point, has_comma, has_complex, has_pairs; /* among the cells so far */
  bool has_spaces;       /* whether spaces alone have separated two of them */
  uint64_t gaps;         /* of the first row */
  int64_t line_with_gap; /* if it has an empty cell between values */
  ambiguity of_rows;     /* whether 1,5 is two numbers or one */
  ambiguity of_cells;    /* whether 1,500 is 1.5 or 1500 */
} table;

static void note_evidence(const table *t, ambiguity *d, spry_word word, bool has_two_meanings) {
  d->is_settled |= !has_two_meanings;
  if (d->line > 0 || !memchr(word.text, ',', word.length)) return;
  d->line = t->r->lines.number;
  snprintf(d->text, sizeof d->text, "%.*s", SPRY_QUOTE(word));
}

static spry_status require_settled(const table *t, const ambiguity *d, const char *meanings) {
  if (d->is_settled || d->line == 0) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_PARSE, "%s, line %" PRId64 ": in '%s' a comma could %s",
                   t->r->lines.path, d->line, d->text, meanings);
}

static spry_status require_known_delimiter(const table *t) {
  return require_settled(
      t, &t->of_rows,
      "separate two numbers, or be a decimal comma or a thousands separator. Write "
      "decimals with a point, and give columns a heading such as x,y");
}

static inline bool ends_cell(const table *t, char c) {
  return c == t->delimiter || spry_ends_word(c);
}

/* Moves to the next cell that is not empty, or to the row's end. */
static inline spry_status skip_separators(const table *t, int64_t *delimiters) {
  spry_lines *lines = &t->r->lines;
  for (*delimiters = 0;;) {
    const char *at = lines->cursor;
    for (;; at++) {
      if (at[0] == '"' && at[1] == '"' && (*delimiters > 0 || at[2] == t->delimiter)) at += 2;
      if (!*at || !ends_cell(t, *at)) break;
      *delimiters += *at == t->delimiter;
    }
    lines->cursor = at;
    if (*at || !lines->cut_at) return SPRY_OK;
    *delimiters += lines->cut_at == t->delimiter;
    SPRY_LINE_REQUIRE(lines, ends_cell(t, lines->cut_at), "unexpected '%c'", lines->cut_at);
    SPRY_TRY(spry_lines_next_piece(lines));
    lines->cursor = lines->line;
  }
}

/* Takes the text at the cursor, without its quotes. */
static spry_word take_cell(const table *t, bool *is_quoted) {
  const char *start = t->r->lines.cursor, *end = *start == '"' ? strchr(start + 1, '"') : NULL;
  *is_quoted = end && ends_cell(t, end[1]);
  if (!*is_quoted)
    for (end = start; !ends_cell(t, *end);) end++;
  t->r->lines.cursor = end + *is_quoted;
  if (*is_quoted) start = spry_skip_blanks(start + 1);
  while (end > start && spry_is_blank(end[-1])) end--;
  return (spry_word){start, (size_t)(end - start)};
}

static bool take_decimal_comma(table *t, spry_word word, double *number) {
  char respelled[128];
  const int length = snprintf(respelled, sizeof respelled, "%.*s", (int)word.length, word.text);
  char *comma = strchr(respelled, ',');
  if (!comma || length >= (int)sizeof respelled) return false;
  *comma = '.';
  t->has_comma = true;
  note_evidence(t, &t->of_cells, word, spry_has_decimal_mark(word, '.'));
  return spry_parse_number(t->r, (spry_word){respelled, word.length}, number);
}

static spry_status become_complex(table *t) {
  spry_reader *r = t->r;
  SPRY_LINE_REQUIRE(&r->lines, !t->has_pairs,
                    "a complex number follows pairs of real and imaginary parts");
  t->has_complex = true;
  if (t->is_natural) SPRY_LINE_TRY(&r->lines, spry_triplets_make_complex(r->list));
  r->banner.says[SPRY_FIELD] = SPRY_COMPLEX;
  return spry_resolve_type(r);
}

static spry_status read_cell_slowly(table *t, spry_scalar *value) {
  spry_reader *r = t->r;
  bool is_quoted;
  const spry_word word = take_cell(t, &is_quoted);
  SPRY_LINE_REQUIRE(&r->lines, word.length > 0, "a cell is empty, so a value is missing");
  if (spry_parse_complex(r, word, value)) {
    SPRY_TRY(become_complex(t));
  } else if (!spry_parse_number(r, word, &value->re) &&
             !((is_quoted || t->takes_commas) && take_decimal_comma(t, word, &value->re))) {
    SPRY_LINE_REQUIRE(
        &r->lines, !memchr(word.text, ',', word.length),
        "the value '%.*s' is not a number; a comma in it could be a decimal comma or "
        "a thousands separator, or separate two numbers. Write decimals with a point, "
        "and separate all cells alike",
        SPRY_QUOTE(word));
    return spry_refuse_number(r, "value", word, value->re);
  }
  return SPRY_OK;
}

static inline spry_status read_cell(table *t, spry_scalar *value) {
  spry_lines *lines = &t->r->lines;
  const char *start = lines->cursor, *end = spry_scan_decimal(start, &value->re);
  lines->numbers++;
  if (end && ends_cell(t, *end))
    lines->cursor = end;
  else
    SPRY_TRY(read_cell_slowly(t, value));
  for (; start < lines->cursor && !t->has_point; start++) t->has_point = *start == '.';
  SPRY_LINE_REQUIRE(lines, !(t->has_point && t->has_comma),
                    "the numbers have both points and commas, so either could be the decimal mark");
  return SPRY_OK;
}

/* For a complex type, numbers pair up unless the file has complex ones. */
static bool pairs_up(const table *t) {
  return spry_is_complex(t->r->list->type) && !t->has_complex;
}

static spry_status add_cell(table *t, int64_t place, spry_scalar value) {
  spry_triplets *list = t->r->list;
  if (place % 2 == 1 && pairs_up(t)) {
    t->has_pairs = true;
    value = spry_complex(spry_load(list->type, list->values.data, list->count - 1).re, value.re);
  } else {
    SPRY_LINE_TRY(&t->r->lines, spry_triplets_place(list, 0, 0));
  }
  return spry_take_value(t->r, list->count - 1, value);
}

/* `gaps` is a hash of where the row has empty cells. */
static spry_status read_cells(table *t, int64_t *count, uint64_t *gaps) {
  spry_reader *r = t->r;
  for (;; ++*count) {
    int64_t delimiters;
    SPRY_TRY(skip_separators(t, &delimiters));
    if (spry_at_line_end(r)) return SPRY_OK;
    t->has_spaces |= delimiters == 0 && *count > 0;
    if (delimiters > (*count > 0)) {
      *gaps = (*gaps * 1000003 + (uint64_t)*count) * 1000003 + (uint64_t)delimiters;
      if (*count > 0) t->line_with_gap = r->lines.number;
    }
    spry_scalar value = spry_real(0);
    SPRY_TRY(read_cell(t, &value));
    SPRY_LINE_REQUIRE(
        &r->lines, !t->has_spaces || (t->delimiter == '\t' && !t->has_comma),
        "a space could group thousands, or separate two numbers; separate all cells alike");
    SPRY_TRY(add_cell(t, *count, value));
  }
}

static void examine_row(table *t) {
  const char *rest = t->r->lines.cursor;
  const spry_word word = spry_next_word(&rest);
  rest = spry_skip_blanks(rest);
  if (strspn(word.text, ",") == word.length) return;
  note_evidence(t, &t->of_rows, word,
                (!*rest || spry_starts_comment(rest)) &&
                    (spry_has_decimal_mark(word, '.') || spry_has_decimal_mark(word, ',')));
}

static spry_status read_row(table *t) {
  spry_lines *lines = &t->r->lines;
  spry_triplets *list = t->r->list;
  if (!t->of_rows.is_settled) examine_row(t);
  lines->cursor = lines->line;
  const spry_word name = t->has_row_names ? take_cell(t, &(bool){false}) : (spry_word){0};
  const int64_t first = list->count;
  int64_t cells = 0;
  uint64_t gaps = 0;
  SPRY_TRY(read_cells(t, &cells, &gaps));
  SPRY_LINE_REQUIRE(lines, cells > 0 || name.length == 0, "the row has a name, but no values");
  if (cells == 0) return SPRY_OK;
  SPRY_LINE_REQUIRE(lines, cells == 1 || cells % 2 == 0 || !pairs_up(t),
                    "the imaginary part is missing");
  const int64_t length = list->count - first;
  if (list->rows++ == 0) list->cols = length, t->gaps = gaps;
  if (length != list->cols) SPRY_TRY(require_known_delimiter(t));
  SPRY_LINE_REQUIRE(lines, length == list->cols,
                    "this row has length %" PRId64 ", but the first has length %" PRId64, length,
                    list->cols);
  SPRY_LINE_REQUIRE(lines, gaps == t->gaps,
                    "this row and the first have empty cells in different columns, so a value is "
                    "missing");
  return SPRY_OK;
}

static spry_status end_table(const table *t, const spry_heading *heading) {
  spry_reader *r = t->r;
  SPRY_TRY(require_known_delimiter(t));
  SPRY_TRY(require_settled(t, &t->of_cells,
                           "be a decimal comma or a thousands separator. Write decimals with a "
                           "point, and no thousands separators"));
  SPRY_LINE_REQUIRE(&r->lines, r->list->rows > 0, "the file holds no data");
  if (r->list->rows == 1 && t->line_with_gap)
    return SPRY_FAIL(SPRY_ERR_PARSE, "%s, line %" PRId64 ": a cell is empty, so a value is missing",
                     r->lines.path, t->line_with_gap);
  spry_file_info *info = r->request.info;
  if (heading->lines > 1 || heading->has_number)
    spry_add_note(info, "the heading is taken to have %" PRId64 " line%s%s", heading->lines,
                  heading->lines > 1 ? "s" : "",
                  heading->has_number ? ", though a number is in it" : "");
  if (t->has_row_names)
    spry_add_note(info, "the first column has no heading, and is taken for the rows' names");
  if (t->has_pairs)
    spry_add_note(info, "each two columns are taken for the real and imaginary parts of one");
  info->kind = "plain text";
  r->list->claimed = r->list->count;
  return spry_end_part(r);
}

spry_status spry_read_table(spry_reader *r, const spry_heading *heading) {
  const char delimiter = spry_find_delimiter(r->lines.cursor);
  table t = {.r = r,
             .delimiter = delimiter,
             .takes_commas = delimiter == ';' || delimiter == '\t',
             .is_natural = r->request.parts[SPRY_RIGHT_HAND_SIDES]->type == SPRY_NATURAL_TYPE};
  if (delimiter == ' ') t.delimiter = '\t';
  t.has_row_names = spry_has_row_names(heading, r->lines.line, t.delimiter);
  t.of_rows.is_settled = delimiter != ',' || heading->has_commas || r->request.least_cols > 1;
  SPRY_TRY(spry_begin_part(r, SPRY_RIGHT_HAND_SIDES));
  r->list->is_dense = true;
  r->list->order = SPRY_ROW_MAJOR;
  while (r->lines.cursor) {
    SPRY_TRY(read_row(&t));
    SPRY_TRY(spry_next_data_line(r));
  }
  return end_table(&t, heading);
}
