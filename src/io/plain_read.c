/* Parses plain text, with a row of values on each line. */
#include "io/reader.h"

/* Numbers pair up only if a complex type was asked for, and one alone on its line is real. */
static spry_status read_row(spry_reader *r) {
  spry_triplets *list = r->list;
  int64_t length = 0;
  for (; !spry_line_is_spent(r); length++) {
    spry_scalar value = spry_real(0);
    SPRY_TRY(spry_read_number(r, "value", &value.re));
    if (spry_is_complex(list->type) && (length > 0 || !spry_line_is_spent(r)))
      SPRY_TRY(spry_read_number(r, "imaginary part", &value.im));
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
