/* Words and numbers in text, read the same way in every locale. */
#pragma once

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>

/* A stretch of text with no blanks. Print it with "%.*s" and SPRY_QUOTE. */
typedef struct {
  const char *text;
  size_t length;
} spry_word;

#define SPRY_QUOTE(word) (int)((word).length < 60 ? (word).length : 60), (word).text

/* Returns the word at the cursor and moves past it. At the end of the text the length is 0. */
spry_word spry_next_word(const char **cursor);

/* Ignores letter case. */
bool spry_word_is(spry_word word, const char *name);

/* The word's place among the names, which end with NULL; -1 if it is not there. */
int spry_word_find(spry_word word, const char *const *names);

/* Whether the whole word is a number in double's range. Fortran's exponents (1.5D+2, 1.5-300) are
 * accepted. Call it inside the C locale. */
bool spry_word_number(spry_word word, double *number);

/* Adds a name to a comma-separated list. */
void spry_list_append(char *list, size_t capacity, const char *name);

/* Puts this thread in the C locale, and returns what to give to spry_leave_c_locale. */
locale_t spry_enter_c_locale(void);
void spry_leave_c_locale(locale_t previous);
