/* Distinguishes the headings above a table from its rows. */
#include "io/table.h"

#include <ctype.h>
#include <string.h>

static const char delimiters[] = ",;\t", separators[] = ",;\t \v\f\"";

static spry_word next_word(const char **cursor) {
  const char *start = *cursor + strspn(*cursor, separators);
  *cursor = start + strcspn(start, separators);
  return (spry_word){start, (size_t)(*cursor - start)};
}

static bool is_number(spry_word word) {
  spry_scalar value;
  return spry_word_number(word, &value.re) || spry_parse_complex(&(spry_reader){0}, word, &value);
}

/* Words for missing values are not names, or their row would be dropped as a heading. Nor is a
 * number with a typographic minus, or in full-width digits. */
static bool is_name(spry_word word) {
  static const char *const values[] = {"NA",      "N/A",  "null",  "None",
                                       "missing", "true", "false", NULL};
  if ((unsigned char)*word.text < 0x80)
    return isalpha((unsigned char)*word.text) && !is_number(word) &&
           spry_word_find(word, values) < 0;
  return strcspn(word.text, "0123456789") >= word.length && strncmp(word.text, "\xef\xbc", 2) != 0;
}

/* A title may have a number among its words, but a cell that is one makes the line a row. */
static bool has_only_text(const char *rest, bool *has_number) {
  for (;;) {
    const char *before = rest + strspn(rest, " \"");
    const spry_word word = next_word(&rest);
    if (word.length == 0) return true;
    if (!is_number(word)) continue;
    if (before != word.text && strchr(delimiters, rest[strspn(rest, " \"")])) return false;
    *has_number = true;
  }
}

/* Whether the line is ",0,1" over a row that starts with "0,", as pandas writes unnamed columns. */
static bool numbers_the_columns(const spry_lines *lines) {
  const char *at = lines->line, delimiter = *at;
  if (!strchr(delimiters, delimiter) || lines->ahead[0] != '0' || lines->ahead[1] != delimiter)
    return false;
  for (int64_t column = 0, number; *at; column++) {
    if (*at != delimiter || !spry_is_digit(at[1])) return false;
    at = spry_scan_digits(at + 1, &number);
    if (number != column) return false;
  }
  return true;
}

/* The first of a delimiter that is not within quotes, or NULL. */
static const char *find_unquoted(const char *text, char delimiter) {
  for (bool is_quoted = false; *text; is_quoted ^= *text++ == '"')
    if (*text == delimiter && !is_quoted) return text;
  return NULL;
}

static int count_unquoted(const char *text, char delimiter) {
  int count = 0;
  for (; (text = find_unquoted(text, delimiter)); text++) count++;
  return count;
}

bool spry_take_heading(const spry_lines *lines, spry_heading *heading) {
  const char *line = lines->line, *rest = line;
  const spry_word first = next_word(&rest);
  if (lines->cut_at) return false;
  if (first.length == 0) return strpbrk(line, ",;") != NULL;
  if (!(is_name(first) && has_only_text(rest, &heading->has_number)) && !numbers_the_columns(lines))
    return false;
  const char *comma = find_unquoted(line, ','), leading = line[strspn(line, " \"")];
  heading->lines++;
  /* In a title, a blank follows a comma. */
  heading->has_commas = comma && comma[1] != ',' && !spry_ends_word(comma[1]);
  heading->names = strchr(delimiters, leading) ? count_unquoted(line, leading) : 0;
  return true;
}

bool spry_has_row_names(const spry_heading *heading, const char *row, char delimiter) {
  return heading->names > 0 && *row != delimiter &&
         count_unquoted(row, delimiter) == heading->names;
}
