#include "io/banner.h"
#include "core/text.h"

static const char *const words[SPRY_BANNER_WORDS][5] = {
    [SPRY_LAYOUT] = {"coordinate", "array"},
    [SPRY_FIELD] = {"real", "complex", "integer", "pattern"},
    [SPRY_SYMMETRY] = {"general", "symmetric", "skew-symmetric", "hermitian"},
};

spry_banner spry_banner_for(spry_type type, int layout) {
  const int field = spry_is_complex(type) ? SPRY_COMPLEX
                    : type == SPRY_I32    ? SPRY_INTEGER
                                          : SPRY_REAL;
  return (spry_banner){{layout, field, SPRY_GENERAL}};
}

/* Other programs write fields that the standard lacks. */
static spry_word standard_word(spry_word word) {
  if (spry_word_is(word, "double") || spry_word_is(word, "float")) return (spry_word){"real", 4};
  return spry_word_is(word, "unsigned-integer") ? (spry_word){"integer", 7} : word;
}

static spry_status take_word(spry_word word, spry_banner *banner) {
  char known[256] = "";
  for (int which = 0; which < SPRY_BANNER_WORDS; which++) {
    const int found = spry_word_find(word, words[which]);
    if (found >= 0) {
      banner->says[which] = found;
      return SPRY_OK;
    }
    for (const char *const *name = words[which]; *name; name++)
      spry_list_append(known, sizeof known, *name);
  }
  return SPRY_FAIL(SPRY_ERR_ARGUMENT, "unknown banner word '%.*s'; the words are %s",
                   SPRY_QUOTE(word), known);
}

spry_status spry_banner_parse(const char *text, spry_banner *banner) {
  for (spry_word word; (word = spry_next_word(&text)).length;)
    if (!spry_word_is(word, "matrix")) SPRY_TRY(take_word(standard_word(word), banner));
  SPRY_REQUIRE(banner->says[SPRY_LAYOUT] != SPRY_ARRAY || banner->says[SPRY_FIELD] != SPRY_PATTERN,
               "an array cannot have the field pattern");
  return SPRY_OK;
}

const char *spry_banner_word(const spry_banner *banner, int which) {
  return words[which][banner->says[which]];
}

void spry_banner_normalise(spry_banner *banner) {
  if (banner->says[SPRY_SYMMETRY] == SPRY_HERMITIAN && banner->says[SPRY_FIELD] != SPRY_COMPLEX)
    banner->says[SPRY_SYMMETRY] = SPRY_SYMMETRIC;
}

spry_scalar spry_banner_mirror(const spry_banner *banner, spry_scalar value) {
  switch (banner->says[SPRY_SYMMETRY]) {
  case SPRY_SKEW: return spry_complex(-value.re, -value.im);
  case SPRY_HERMITIAN: return spry_conj(value);
  default: return value;
  }
}

int64_t spry_banner_first_row(const spry_banner *banner, int64_t j) {
  const int symmetry = banner->says[SPRY_SYMMETRY];
  return symmetry == SPRY_GENERAL ? 0 : j + (symmetry == SPRY_SKEW);
}
