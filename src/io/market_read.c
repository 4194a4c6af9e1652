/* Parses Matrix Market files. */
#include "io/amgx.h"

/* Reads the rest of the line as entry (i, j). */
static inline spry_status read_value(spry_reader *r, int64_t i, int64_t j) {
  SPRY_TRY(spry_read_entry(r, i, j));
  return spry_at_line_end(r) ? SPRY_OK : spry_refuse_rest(r);
}

static inline spry_status next_entry_line(spry_reader *r) {
  SPRY_TRY(spry_next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, r->lines.cursor,
                    "the file ends after %" PRId64 " of its %" PRId64 " entries", r->list->count,
                    r->list->claimed);
  return SPRY_OK;
}

static inline spry_status read_index(spry_reader *r, const char *what, int base, int64_t size,
                                     int64_t *index) {
  if (base == 1 && spry_take_index(r, SPRY_MAX_LINE, size, index)) return SPRY_OK;
  return spry_read_index(r, what, base, size, index);
}

/* To drop the values would lose data, and whoever needs only the pattern can ignore them. */
static void take_values_of_pattern(spry_reader *r) {
  r->banner.says[SPRY_FIELD] = SPRY_REAL;
  r->list->is_pattern = false;
  spry_add_note(r->request.info, "the file is marked pattern but has values, which are read");
}

static spry_status read_coordinates(spry_reader *r, int base, bool has_columns) {
  spry_triplets *list = r->list;
  for (int64_t tried_at = 0; list->count < list->claimed;) {
    int64_t i = 0, j = 0;
    SPRY_TRY(next_entry_line(r));
    SPRY_TRY(read_index(r, "row index", base, list->rows, &i));
    if (has_columns) SPRY_TRY(read_index(r, "column index", base, list->cols, &j));
    if (list->count == 0 && list->is_pattern && !spry_at_line_end(r)) take_values_of_pattern(r);
    SPRY_TRY(read_value(r, i, j));
    if (base == 1 && has_columns && tried_at < r->lines.bytes) spry_take_plain_lines(r);
    tried_at = r->lines.bytes; /* once for each filling of the buffer */
  }
  return SPRY_OK;
}

static spry_status read_array(spry_reader *r) {
  spry_triplets *list = r->list;
  list->is_dense = spry_says(r, SPRY_SYMMETRY, SPRY_GENERAL);
  for (int64_t j = 0; list->count < list->claimed; j++)
    for (int64_t i = spry_banner_first_row(&r->banner, j); i < list->rows; i++) {
      SPRY_TRY(next_entry_line(r));
      SPRY_TRY(read_value(r, i, j));
    }
  if (!spry_says(r, SPRY_SYMMETRY, SPRY_SKEW)) return SPRY_OK;
  for (int64_t j = 0; j < list->cols; j++) SPRY_TRY(spry_triplets_add(list, j, j, spry_real(0)));
  return SPRY_OK;
}

static int words_left(const char *text) {
  int count = 0;
  for (spry_word word; (word = spry_next_word(&text)).length && !spry_starts_comment(word.text);)
    count++;
  return count;
}

static spry_status read_sizes(spry_reader *r, bool has_columns) {
  int64_t rows = 0, cols = 1, *entries = &r->list->claimed;
  SPRY_TRY(spry_read_count(r, "rows", &rows));
  if (has_columns) SPRY_TRY(spry_read_count(r, "columns", &cols));
  SPRY_TRY(spry_set_shape(r, rows, cols));
  if (spry_says(r, SPRY_LAYOUT, SPRY_COORDINATE)) {
    SPRY_TRY(spry_read_count(r, "entries", entries));
  } else {
    const int64_t side = rows - spry_banner_first_row(&r->banner, 0);
    *entries = spry_says(r, SPRY_SYMMETRY, SPRY_GENERAL) ? rows * cols : side * (side + 1) / 2;
    SPRY_LINE_TRY(&r->lines, spry_check_count(*entries, "entries"));
  }
  return spry_at_line_end(r) ? SPRY_OK : spry_refuse_rest(r);
}

/* An incomplete banner is an error, since guessing the symmetry could lose half the matrix. */
static spry_status read_banner(spry_reader *r, bool *is_vector) {
  const char *words = r->lines.cursor, *rest = words;
  *is_vector = spry_word_is(spry_next_word(&rest), "vector");
  r->banner = (spry_banner){{-1, -1, *is_vector ? SPRY_GENERAL : -1}};
  SPRY_LINE_TRY(&r->lines, spry_banner_parse(*is_vector ? rest : words, &r->banner));
  for (int which = 0; which < SPRY_BANNER_WORDS; which++)
    SPRY_LINE_REQUIRE(
        &r->lines, r->banner.says[which] >= 0,
        "the banner needs a layout, a field and a symmetry, as in 'coordinate real general'");
  return SPRY_OK;
}

/* Ends on the line with the sizes. */
static spry_status read_comments(spry_reader *r, spry_amgx *amgx) {
  const bool suits_amgx =
      spry_says(r, SPRY_LAYOUT, SPRY_COORDINATE) && !spry_says(r, SPRY_FIELD, SPRY_PATTERN);
  for (;;) {
    SPRY_TRY(spry_lines_next(&r->lines));
    SPRY_LINE_REQUIRE(&r->lines, r->lines.cursor, "the file ends before the line with its sizes");
    if (!spry_starts_comment(r->lines.cursor)) return SPRY_OK;
    if (!(suits_amgx && spry_take_amgx_line(r, amgx))) spry_keep_comment(r);
  }
}

spry_status spry_read_market(spry_reader *r) {
  r->request.info->kind = "Matrix Market";
  r->lines.may_cut = false;
  bool is_vector;
  spry_amgx amgx = {0};
  SPRY_TRY(read_banner(r, &is_vector));
  SPRY_TRY(spry_begin_part(r, r->request.takes_any_block ? SPRY_RIGHT_HAND_SIDES : SPRY_MATRIX));
  SPRY_TRY(read_comments(r, &amgx));
  if (amgx.has_rhs) SPRY_TRY(spry_begin_part(r, SPRY_MATRIX));

  /* A vector has one index, but some programs write it as a matrix under that name. */
  const bool is_array = spry_says(r, SPRY_LAYOUT, SPRY_ARRAY);
  const bool has_columns = !is_vector || words_left(r->lines.cursor) > (is_array ? 1 : 2);
  SPRY_TRY(read_sizes(r, has_columns));
  const int64_t rows = r->list->rows, cols = r->list->cols, entries = r->list->claimed;
  SPRY_TRY(is_array ? read_array(r) : read_coordinates(r, !amgx.counts_from_0, has_columns));
  if (amgx.has_diagonal) SPRY_TRY(spry_read_amgx_diagonal(r, &amgx));
  SPRY_TRY(spry_end_part(r));
  SPRY_TRY(spry_read_amgx_vectors(r, &amgx, rows, cols));

  if (spry_at_line_end(r)) SPRY_TRY(spry_next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, !r->lines.cursor,
                    "the file has more than the %" PRId64 " entries%s that it declares", entries,
                    amgx.has_rhs || amgx.has_guess ? " and the vectors" : "");
  return SPRY_OK;
}
