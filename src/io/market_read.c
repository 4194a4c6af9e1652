/* Parses Matrix Market files. */
#include "io/reader.h"

/* Reads the rest of the line as entry (i, j). */
static inline spry_status read_value(spry_reader *r, int64_t i, int64_t j) {
  spry_scalar value = spry_real(1);
  if (!spry_says(r, SPRY_FIELD, SPRY_PATTERN)) SPRY_TRY(spry_read_number(r, "value", &value.re));
  if (spry_says(r, SPRY_FIELD, SPRY_COMPLEX))
    SPRY_TRY(spry_read_number(r, "imaginary part", &value.im));
  if (!spry_line_is_spent(r)) return spry_refuse_rest(r);
  SPRY_LINE_TRY(&r->lines, spry_triplets_place(r->list, i, j));
  return spry_take_value(r, r->list->count - 1, value);
}

static inline spry_status next_entry_line(spry_reader *r) {
  SPRY_TRY(spry_next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, r->lines.cursor,
                    "the file ends after %" PRId64 " of its %" PRId64 " entries", r->list->count,
                    r->list->claimed);
  return SPRY_OK;
}

static inline spry_status read_index(spry_reader *r, const char *what, int64_t size,
                                     int64_t *index) {
  if (spry_take_index(r, SPRY_MAX_LINE, size, index)) return SPRY_OK;
  return spry_read_index(r, what, size, index);
}

static spry_status read_coordinates(spry_reader *r) {
  while (r->list->count < r->list->claimed) {
    int64_t i = 0, j = 0;
    SPRY_TRY(next_entry_line(r));
    SPRY_TRY(read_index(r, "row index", r->list->rows, &i));
    SPRY_TRY(read_index(r, "column index", r->list->cols, &j));
    SPRY_TRY(read_value(r, i, j));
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

static spry_status read_sizes(spry_reader *r) {
  int64_t rows = 0, cols = 0, *entries = &r->list->claimed;
  SPRY_TRY(spry_next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, r->lines.cursor, "the file ends before the line with its sizes");
  SPRY_TRY(spry_read_count(r, "rows", &rows));
  SPRY_TRY(spry_read_count(r, "columns", &cols));
  SPRY_TRY(spry_settle_shape(r, rows, cols));
  if (spry_says(r, SPRY_LAYOUT, SPRY_COORDINATE)) {
    SPRY_TRY(spry_read_count(r, "entries", entries));
  } else {
    const int64_t side = rows - spry_banner_first_row(&r->banner, 0);
    *entries = spry_says(r, SPRY_SYMMETRY, SPRY_GENERAL) ? rows * cols : side * (side + 1) / 2;
    SPRY_LINE_TRY(&r->lines, spry_check_count(*entries, "entries"));
  }
  r->info->entries = *entries;
  return spry_line_is_spent(r) ? SPRY_OK : spry_refuse_rest(r);
}

spry_status spry_read_market(spry_reader *r) {
  r->info->kind = "Matrix Market";
  r->lines.may_cut = false;
  /* A word that the banner lacks is an error: a guess at the symmetry could halve the matrix. */
  r->banner = (spry_banner){{-1, -1, -1}};
  SPRY_LINE_TRY(&r->lines, spry_banner_parse(r->lines.cursor, &r->banner));
  for (int which = 0; which < SPRY_BANNER_WORDS; which++)
    SPRY_LINE_REQUIRE(
        &r->lines, r->banner.says[which] >= 0,
        "the banner needs a layout, a field and a symmetry, as in 'coordinate real general'");
  SPRY_TRY(spry_settle_type(r));
  SPRY_TRY(read_sizes(r));
  SPRY_TRY(spry_says(r, SPRY_LAYOUT, SPRY_ARRAY) ? read_array(r) : read_coordinates(r));
  SPRY_TRY(spry_next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, !r->lines.cursor,
                    "the file has more than the %" PRId64 " entries that it declares",
                    r->info->entries);
  return SPRY_OK;
}
