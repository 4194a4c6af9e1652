/* Options, as name=value words. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for strcasestr */
#include "core/options.h"
#include "core/text.h"
#include "fuzz.h"

#include <ctype.h>

static spry_options defaults(void) {
  static spry_options options;
  if (options.maxit == 0) spry_options_reset(&options);
  return options;
}

static bool parses(spry_options *options, spry_option_scope scope, const char *text) {
  const spry_status status = spry_options_parse(options, scope, text);
  CHECK(status == SPRY_OK || status == SPRY_ERR_ARGUMENT);
  return accepted(status, "spry_options_parse");
}

static const char *accepts_of(spry_word name) {
  static spry_option options[128];
  for (int64_t i = 0; i < spry_option_count(); i++) {
    if (!options[i].name) OK(spry_option_describe(i, &options[i]));
    if (spry_word_is(name, options[i].name)) return options[i].accepts;
  }
  return NULL;
}

static void check_devices(const char *value) {
  if (!strcasecmp(value, "none") || !strcasecmp(value, "all")) return;
  for (int count = 1;; count++, value++) {
    const spry_word item = {value, strcspn(value, ",")};
    double number;
    CHECK(count <= SPRY_MAX_DEVICES && spry_word_number(item, &number));
    CHECK(number >= 0 && number == (double)(int16_t)number);
    if (!*(value += item.length)) return;
  }
}

/* A word that was taken must be one that the help allows. */
static void check_is_described(const char *word) {
  const char *value = strchr(word, '=');
  CHECK(value);
  for (const char *c = word; c < value; c++)
    if (*c == '.') word = c + 1;
  const char *accepts = accepts_of((spry_word){word, (size_t)(value++ - word)});
  CHECK(accepts && *value);
  if (strstr(accepts, "such as 0,1")) {
    check_devices(value);
    return;
  }
  const char *range = strstr(accepts, " from ");
  if (!range) {
    CHECK(strcasestr(accepts, value));
    return;
  }
  char *to;
  double number;
  const double least = strtod(range + strlen(" from "), &to), most = strtod(to + strlen(" to "), 0);
  CHECK(spry_word_number((spry_word){value, strlen(value)}, &number));
  CHECK(number >= least && number <= most);
  CHECK(!strstr(accepts, "integer") || number == (double)(int64_t)number);
}

/* Neither letter case nor the company of other words may change a word's meaning. */
static bool parses_by_words(spry_options *options, const char *text) {
  bool is_good = true;
  for (spry_word word; is_good && (word = spry_next_word(&text)).length;) {
    char *alone = strndup(word.text, word.length);
    CHECK(alone);
    for (char *c = alone; *c; c++) *c = (char)toupper((unsigned char)*c);
    is_good = parses(options, SPRY_FOR_CONTEXT, alone);
    if (is_good) check_is_described(alone);
    free(alone);
  }
  return is_good;
}

void fuzz(const char *text, size_t size) {
  (void)size;
  spry_options whole = defaults(), by_words = whole, for_solver = whole;
  const bool is_good = parses(&whole, SPRY_FOR_CONTEXT, text);
  CHECK(parses_by_words(&by_words, text) == is_good && spry_options_agree(&whole, &by_words));
  if (parses(&for_solver, SPRY_FOR_SOLVER, text))
    CHECK(is_good && spry_options_agree(&whole, &for_solver));
}
