/* The first line of a Matrix Market file. */
#pragma once

#include "core/element.h"

enum { SPRY_LAYOUT, SPRY_FIELD, SPRY_SYMMETRY, SPRY_BANNER_WORDS };
enum { SPRY_COORDINATE, SPRY_ARRAY };
enum { SPRY_REAL, SPRY_COMPLEX, SPRY_INTEGER, SPRY_PATTERN };
enum { SPRY_GENERAL, SPRY_SYMMETRIC, SPRY_SKEW, SPRY_HERMITIAN };

typedef struct {
  int says[SPRY_BANNER_WORDS];
} spry_banner;

/* The type's own field, and no symmetry. */
spry_banner spry_banner_for(spry_type type, int layout);

/* Takes the words that the text has, and leaves the rest of the banner as it is. */
spry_status spry_banner_parse(const char *text, spry_banner *banner);
const char *spry_banner_word(const spry_banner *banner, int which);

/* The format keeps "hermitian" for complex values, and uses "symmetric" for the others. */
void spry_banner_normalise(spry_banner *banner);

/* Entry (j, i) of a matrix with this symmetry, given entry (i, j). */
spry_scalar spry_banner_mirror(const spry_banner *banner, spry_scalar value);

/* The first row of column j that the file holds. */
int64_t spry_banner_first_row(const spry_banner *banner, int64_t j);
