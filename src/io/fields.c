#include "io/fields.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static int take_count(const char **text) {
  char *end;
  const long count = strtol(*text, &end, 10);
  *text = end;
  return count >= -SPRY_MAX_LINE && count <= SPRY_MAX_LINE ? (int)count : 0;
}

spry_status spry_read_format(spry_lines *lines, spry_field_format *format) {
  const char *start = spry_skip_blanks(lines->cursor), *at = start;
  *format = (spry_field_format){0};
  int depth = 0;
  do {
    const int count = take_count(&at);
    const char letter = (char)toupper((unsigned char)*at);
    at += letter != '\0';
    depth += (letter == '(') - (letter == ')');
    if (letter == 'P') format->scale = count;
    if (format->letter || !strchr("IFEDG", letter)) continue;
    at += strspn(at, "SsNn");
    format->letter = letter;
    format->width = take_count(&at);
    if (*at == '.' && letter != 'I') at++, format->decimals = take_count(&at);
  } while (depth > 0 && *at);
  lines->cursor = at;
  SPRY_LINE_REQUIRE(lines, depth == 0 && format->width > 0,
                    "expected a Fortran format such as (16I5) or (4E20.12), but found '%.40s'",
                    start);
  return SPRY_OK;
}

/* Some old compilers wrote a blank for an exponent's plus sign, which this puts back. */
static char *end_of_word(char *at) {
  for (;; at++) {
    while ((unsigned char)*at > ' ') at++;
    if (*at != ' ' || !spry_is_exponent_letter(at[-1]) || !spry_is_digit(at[1])) return at;
    *at = '+';
  }
}

static inline spry_status start_field(spry_fields *f) {
  spry_lines *lines = &f->r->lines;
  if (f->taken == 0 || spry_at_line_end(f->r)) SPRY_TRY(spry_next_data_line(f->r));
  SPRY_LINE_REQUIRE(lines, lines->cursor, "the file ends after %" PRId64 " of its %" PRId64 " %s",
                    f->taken, f->count, f->what);
  f->taken++;
  return SPRY_OK;
}

/* Blanks separate the numbers, so a file that was typed, or written with the wrong width, reads
 * too. Only a word that is too long for a field, and ends where one does, is cut by columns. */
static char *end_of_field(spry_fields *f) {
  const spry_lines *lines = &f->r->lines;
  const int width = f->format->width;
  char *start = lines->line + (lines->cursor - lines->line);
  if (f->run_end) {
    if (start + width == f->run_end) f->run_end = NULL;
    return start + width;
  }
  char *end = end_of_word(start + 1);
  const int length = (int)(end - start);
  if (length <= width || (int)(end - lines->line) % width != 0) return end;
  f->run_end = end;
  return start + (length - 1) % width + 1;
}

/* These two temporarily end the line at the end of the field. */
spry_status spry_cut_index(spry_fields *f, const char *what, int64_t size, int64_t *index) {
  SPRY_TRY(start_field(f));
  char *end = end_of_field(f), covered = *end;
  *end = '\0';
  if (!spry_take_index(f->r, f->format->width, size, index))
    SPRY_TRY(spry_read_index(f->r, what, 1, size, index));
  *end = covered;
  return SPRY_OK;
}

static spry_status cut_number(spry_fields *f, double *number) {
  char *end = end_of_field(f), covered = *end;
  *end = '\0';
  SPRY_TRY(spry_read_number(f->r, "value", number));
  *end = covered;
  return SPRY_OK;
}

static bool has_exponent(spry_word word) {
  const char *at = word.text + word.length - 1;
  while (at > word.text && spry_is_digit(*at)) at--;
  return at > word.text && *at != '.';
}

/* Fortran rescales a number that has no decimal point, or that has no exponent under a scale
 * factor. That is right for what an F format wrote. Any other such number was typed by hand,
 * perhaps without knowing this, and is refused. */
static spry_status apply_format(const spry_fields *f, spry_word word, double *number) {
  const spry_field_format *format = f->format;
  const bool implied = format->decimals > 0 && !memchr(word.text, '.', word.length);
  const bool scaled = format->scale != 0 && format->letter != 'I' && !has_exponent(word);
  if (!(implied || scaled) || *number == 0 || !isfinite(*number)) return SPRY_OK;
  SPRY_LINE_REQUIRE(&f->r->lines, format->letter == 'F' && !implied,
                    "the value '%.*s' is ambiguous, since its Fortran format would scale it by a "
                    "power of ten; write it with a decimal point and an exponent",
                    SPRY_QUOTE(word));
  char respelled[128];
  const int length =
      snprintf(respelled, sizeof respelled, "%.*se%d", SPRY_QUOTE(word), -format->scale);
  const spry_word whole = {respelled, (size_t)length};
  if (spry_parse_number(f->r, whole, number)) return SPRY_OK;
  return spry_refuse_number(f->r, "value", whole, *number);
}

spry_status spry_read_field(spry_fields *f, double *number) {
  spry_lines *lines = &f->r->lines;
  SPRY_TRY(start_field(f));
  const char *start = lines->cursor, *end = f->run_end ? NULL : spry_scan_decimal(start, number);
  if (end && end - start <= f->format->width && spry_ends_word(*end))
    lines->cursor = end, lines->numbers++;
  else
    SPRY_TRY(cut_number(f, number));
  return apply_format(f, (spry_word){start, (size_t)(lines->cursor - start)}, number);
}

/* Past an empty field, old files have leftovers of earlier lines. */
spry_status spry_end_fields(spry_fields *f) {
  spry_lines *lines = &f->r->lines;
  const char *end = lines->cursor;
  SPRY_LINE_REQUIRE(
      lines, f->taken == 0 || spry_at_line_end(f->r) || lines->cursor - end >= f->format->width,
      "the file has more than the %" PRId64 " %s that it declares", f->count, f->what);
  return SPRY_OK;
}
