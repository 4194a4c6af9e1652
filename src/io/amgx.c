#include "io/amgx.h"

bool spry_is_amgx_mark(const char *text) {
  static const char *const marks[] = {"%AMGX", "%NVAMG", NULL};
  return *text == '%' && spry_word_find(spry_next_word(&text), marks) >= 0;
}

bool spry_take_amgx_line(spry_reader *r, spry_amgx *amgx) {
  const char *rest = r->lines.cursor;
  if (*rest != '%' || !spry_is_amgx_mark(rest + 1)) return false;
  for (spry_word word; (word = spry_next_word(&rest)).length;) {
    amgx->counts_from_0 |= spry_word_is(word, "base0");
    amgx->has_diagonal |= spry_word_is(word, "diagonal");
    amgx->has_rhs |= spry_word_is(word, "rhs");
    amgx->has_guess |= spry_word_is(word, "solution");
    if (spry_is_digit(*word.text)) spry_scan_digits(word.text, &amgx->block_size);
  }
  r->lines.cursor = rest;
  return true;
}

/* A line may have any number of values. */
static spry_status find_number(spry_reader *r, const char *of, const char *remark) {
  if (spry_at_line_end(r)) SPRY_TRY(spry_next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, r->lines.cursor, "the file ends within its %s%s", of, remark);
  return SPRY_OK;
}

spry_status spry_read_amgx_diagonal(spry_reader *r, const spry_amgx *amgx) {
  const int64_t size = amgx->block_size > 0 ? amgx->block_size : 1, rows = r->list->rows;
  SPRY_LINE_REQUIRE(&r->lines, rows == r->list->cols && rows % size == 0,
                    "a separate diagonal needs a square matrix of whole blocks");
  for (int64_t i = 0; i < rows; i++)
    for (int64_t first = i - i % size, j = first; j < first + size; j++) {
      SPRY_TRY(find_number(r, "diagonal", ""));
      SPRY_TRY(spry_read_entry(r, i, j));
    }
  return SPRY_OK;
}

/* AMGX writes a vector's length on a line before it, and people leave that out. */
static bool take_length(spry_reader *r, int64_t length) {
  const char *start = r->lines.cursor;
  int64_t number;
  r->lines.cursor = spry_scan_digits(start, &number);
  if (r->lines.cursor > start && number == length && spry_at_line_end(r)) return true;
  r->lines.cursor = start;
  return false;
}

/* If the first vector has no length, then neither has the second. */
static spry_status read_vector(spry_reader *r, int part, int64_t length, bool *has_length) {
  const char *name = part == SPRY_GUESSES ? "solution" : "right-hand side";
  SPRY_TRY(spry_begin_part(r, part));
  SPRY_TRY(spry_set_shape(r, length, 1));
  r->list->is_dense = true;
  r->list->claimed = length;
  if (length > 0) SPRY_TRY(find_number(r, name, ""));
  *has_length = *has_length && length > 0 && take_length(r, length);
  const char *remark = *has_length ? ", whose first number is taken for its length; if that is a "
                                     "value, give it a decimal point"
                                   : "";
  for (int64_t i = 0; i < length; i++) {
    SPRY_TRY(find_number(r, name, remark));
    SPRY_TRY(spry_read_entry(r, i, 0));
  }
  return spry_end_part(r);
}

spry_status spry_read_amgx_vectors(spry_reader *r, const spry_amgx *amgx, int64_t rows,
                                   int64_t cols) {
  bool has_length = true;
  r->banner.says[SPRY_SYMMETRY] = SPRY_GENERAL;
  if (amgx->has_rhs) SPRY_TRY(read_vector(r, SPRY_RIGHT_HAND_SIDES, rows, &has_length));
  if (amgx->has_guess) SPRY_TRY(read_vector(r, SPRY_GUESSES, cols, &has_length));
  r->request.info->right_hand_sides = amgx->has_rhs;
  r->request.info->guesses = amgx->has_rhs && amgx->has_guess;
  return SPRY_OK;
}
