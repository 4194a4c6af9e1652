#include "io/fields.h"
#include "io/decimal.h"

#include <ctype.h>
#include <stdio.h>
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

static bool is_exponent_letter(char c) { return c == 'D' || c == 'E' || c == 'd' || c == 'e'; }

/* Some old compilers wrote a blank for an exponent's plus sign, which this puts back. */
static char *end_of_word(char *at) {
  for (;; at++) {
    while ((unsigned char)*at > ' ') at++;
    if (*at != ' ' || !is_exponent_letter(at[-1]) || !spry_is_digit(at[1])) return at;
    *at = '+';
  }
}

/* Blanks part the numbers, so a file that was typed, or written with the wrong width, reads too.
 * Only a word that is too long for a field, and ends where one does, is cut by columns. */
spry_status spry_next_field(spry_fields *f) {
  spry_lines *lines = &f->r->lines;
  const int width = f->format->width;
  if (f->field_end) *f->field_end = f->covered, lines->cursor = f->field_end;
  if (f->field_end == f->word_end) {
    if (!f->field_end || spry_line_is_spent(f->r)) SPRY_TRY(spry_next_data_line(f->r));
    SPRY_LINE_REQUIRE(lines, lines->cursor, "the file ends after %" PRId64 " of its %" PRId64 " %s",
                      f->taken, f->count, f->what);
    f->word_end = end_of_word(lines->line + (lines->cursor - lines->line) + 1);
    f->is_run =
        f->word_end - lines->cursor > width && (int)(f->word_end - lines->line) % width == 0;
  }
  f->field_end = f->word_end;
  if (f->is_run) f->field_end -= (int)(f->word_end - lines->cursor - 1) / width * width;
  f->covered = *f->field_end;
  *f->field_end = '\0';
  f->taken++;
  return SPRY_OK;
}

/* Fortran moves the point of a number that lacks a point, or under a scale an exponent. That undoes
 * what an F format wrote; anything else was typed, by someone who may not have known. */
spry_status spry_read_field(spry_fields *f, double *number) {
  const spry_field_format *format = f->format;
  spry_lines *lines = &f->r->lines;
  SPRY_TRY(spry_next_field(f));
  const char *text = lines->cursor;
  SPRY_TRY(spry_read_number(f->r, "value", number));
  const bool implied = format->decimals > 0 && !strchr(text, '.');
  const bool scaled = format->scale != 0 && format->letter != 'I' && !strpbrk(text + 1, "DEde+-");
  if (!(implied || scaled) || *number == 0 || !isfinite(*number)) return SPRY_OK;
  SPRY_LINE_REQUIRE(lines, format->letter == 'F' && !implied,
                    "the value '%.60s' is ambiguous, since its Fortran format would scale it by a "
                    "power of ten; write it with a decimal point and an exponent",
                    text);
  char respelled[128];
  snprintf(respelled, sizeof respelled, "%.100se%d", text, -format->scale);
  *number = strtod(respelled, NULL);
  return SPRY_OK;
}

/* Past an empty field, old files have leftovers of earlier lines. */
spry_status spry_end_fields(spry_fields *f) {
  if (!f->field_end) return SPRY_OK;
  spry_lines *lines = &f->r->lines;
  *f->field_end = f->covered;
  lines->cursor = f->field_end;
  SPRY_LINE_REQUIRE(
      lines, spry_line_is_spent(f->r) || lines->cursor - f->field_end >= f->format->width,
      "the file has more than the %" PRId64 " %s that it declares", f->count, f->what);
  return SPRY_OK;
}
