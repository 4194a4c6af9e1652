/* How the cells of a table are spelled and separated. */
#include "io/table.h"

#include <stdlib.h>
#include <string.h>

static const char digits[] = "0123456789";

bool spry_parse_complex(spry_reader *r, spry_word word, spry_scalar *value) {
  if (word.length >= 2 && *word.text == '(' && word.text[word.length - 1] == ')')
    word.text++, word.length -= 2;
  if (word.length < 2 || !strchr("ijIJ", word.text[word.length - 1])) return false;
  const char *unit = word.text + word.length - 1;
  char *end;
  (void)strtod(word.text, &end);
  *value = spry_real(0);
  if (end >= unit) return spry_parse_number(r, (spry_word){word.text, word.length - 1}, &value->im);
  const char *imaginary = end + (end[0] == '+' && end[1] == '-'); /* as old NumPy wrote it */
  return (*end == '+' || *end == '-') &&
         spry_parse_number(r, (spry_word){word.text, (size_t)(end - word.text)}, &value->re) &&
         spry_parse_number(r, (spry_word){imaginary, (size_t)(unit - imaginary)}, &value->im);
}

bool spry_has_decimal_mark(spry_word word, char mark) {
  const char *at = spry_skip_sign(word.text), other = mark == '.' ? ',' : '.';
  const size_t leading = strspn(at, digits);
  const bool may_group = leading >= 1 && leading <= 3 && *at != '0';
  at += leading;
  while (may_group && *at == other && strspn(at + 1, digits) == 3) at += 4;
  if (*at == mark && spry_is_digit(at[1])) at += 1 + strspn(at + 1, digits);
  if (spry_is_exponent_letter(*at)) at = spry_skip_sign(at + 1), at += strspn(at, digits);
  return at == word.text + word.length;
}

/* A comma separates cells only if nothing else does, since it may also mark decimals. */
char spry_find_delimiter(const char *row) {
  bool has_comma = false, has_tab = false, has_blank = false;
  for (const char *at = spry_skip_blanks(row); *at && !spry_starts_comment(at);) {
    const char *next = spry_skip_blanks(at), *quote = *at == '"' ? strchr(at + 1, '"') : NULL;
    if (*at == ';') return ';';
    has_comma |= *at == ',';
    if (next > at && *next && !spry_starts_comment(next) && *next != ',' && at[-1] != ',') {
      has_blank = true;
      has_tab |= memchr(at, '\t', (size_t)(next - at)) != NULL;
    }
    at = quote ? quote + 1 : next > at ? next : at + 1;
  }
  if (has_tab) return '\t';
  return has_comma && !has_blank ? ',' : ' ';
}
