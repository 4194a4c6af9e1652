/* File names and titles may hold any bytes, and must stay text in JSON and in SVG. */
#include "cli/cli.h"
#include "core/xml.h"

#include <string.h>
#include <wchar.h>

/* Moves past a character, or past a byte that starts none, for which it returns WEOF. */
static wint_t take_character(const char **text, const char *end) {
  const size_t length = (size_t)(end - *text);
  wchar_t c;
  const size_t bytes = mbrtowc(&c, *text, length, &(mbstate_t){0});
  const bool is_valid = bytes > 0 && bytes <= length && c <= 0x10ffff;
  *text += is_valid ? bytes : 1;
  return is_valid ? (wint_t)c : WEOF;
}

void print_json_text(FILE *stream, const char *text, size_t length) {
  for (const char *end = text + length; text < end;) {
    const wint_t c = take_character(&text, end);
    if (c == WEOF || c < ' ')
      fprintf(stream, "\\u%04x", c == WEOF ? 0xfffd : c);
    else
      fprintf(stream, c == '"' || c == '\\' ? "\\%lc" : "%lc", c);
  }
}

void print_xml_text(FILE *stream, const char *text, size_t length) {
  for (const char *end = text + length; text < end;) fputs(spry_take_xml(&text).text, stream);
}
