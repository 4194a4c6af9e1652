/* Parses plain text, with a row of values on each line. */
#include "io/reader.h"

/* Reads the row's next number, if it has one more. */
static spry_status next_number(spry_reader *r, const char *what, double *number, bool *found) {
  while (spry_line_is_spent(r) && r->lines.is_cut) SPRY_TRY(spry_lines_next_piece(&r->lines));
  *found = !spry_line_is_spent(r);
  return *found ? spry_read_number(r, what, number) : SPRY_OK;
}

/* Numbers pair up only if a complex type was asked for, and one alone on its line is real. */
static spry_status read_row(spry_reader *r) {
  spry_triplets *list = r->list;
  int64_t length = 0;
  for (;; length++) {
    spry_scalar value = spry_real(0);
    bool found;
    SPRY_TRY(next_number(r, "value", &value.re, &found));
    if (!found) break;
    if (spry_is_complex(list->type)) SPRY_TRY(next_number(r, "imaginary part", &value.im, &found));
    SPRY_LINE_REQUIRE(&r->lines, found || length == 0, "the imaginary part is missing");
    SPRY_LINE_TRY(&r->lines, spry_triplets_add(list, list->rows, length, value));
  }
  if (list->rows++ == 0) list->cols = length;
  SPRY_LINE_REQUIRE(&r->lines, length == list->cols,
                    "this row has length %" PRId64 ", but the first has length %" PRId64, length,
                    list->cols);
  return SPRY_OK;
}

spry_status spry_read_plain(spry_reader *r) {
  SPRY_TRY(spry_settle_type(r));
  r->list->is_dense = true;
  r->list->order = SPRY_ROW_MAJOR;
  while (r->lines.cursor) {
    SPRY_TRY(read_row(r));
    SPRY_TRY(spry_next_data_line(r));
  }
  return SPRY_OK;
}
