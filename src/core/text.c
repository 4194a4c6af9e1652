#include "core/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

spry_word spry_next_word(const char **cursor) {
  const char *start = *cursor;
  while (is_blank(*start)) start++;
  const char *end = start;
  while (*end && !is_blank(*end)) end++;
  *cursor = end;
  return (spry_word){start, (size_t)(end - start)};
}

bool spry_word_is(spry_word word, const char *name) {
  return strlen(name) == word.length && strncasecmp(word.text, name, word.length) == 0;
}

int spry_word_find(spry_word word, const char *const *names) {
  for (int i = 0; names[i]; i++)
    if (spry_word_is(word, names[i])) return i;
  return -1;
}

/* Returns how many characters form a number, or 0 if that number overflows. */
static size_t scan_number(const char *text, double *number) {
  char *end;
  errno = 0;
  *number = strtod(text, &end);
  return errno == ERANGE && isinf(*number) ? 0 : (size_t)(end - text);
}

bool spry_word_number(spry_word word, double *number) {
  const size_t mantissa = scan_number(word.text, number);
  if (mantissa == 0 || mantissa >= word.length) return mantissa > 0 && mantissa == word.length;

  /* Fortran writes D for E, and drops the letter to make room for a three-digit exponent. */
  const char *exponent = word.text + mantissa;
  const size_t rest = word.length - mantissa;
  const bool lettered = toupper((unsigned char)*exponent) == 'D';
  if (!lettered && !(rest == 4 && (*exponent == '+' || *exponent == '-'))) return false;
  char respelled[128];
  const int length = snprintf(respelled, sizeof respelled, "%.*se%.*s", (int)mantissa, word.text,
                              (int)rest - lettered, exponent + lettered);
  return scan_number(respelled, number) == (size_t)length;
}

void spry_list_append(char *list, size_t capacity, const char *name) {
  const size_t used = strlen(list);
  snprintf(list + used, capacity - used, "%s%s", used ? ", " : "", name);
}

locale_t spry_enter_c_locale(void) {
  const locale_t c = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  return c ? uselocale(c) : c;
}

void spry_leave_c_locale(locale_t previous) {
  if (previous) freelocale(uselocale(previous));
}
