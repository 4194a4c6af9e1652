/* PETSc's binary files. Their sizes are multiples of 4, which still picks each of the types. */
#include "fuzz.h"

void fuzz(const char *text, size_t size) {
  if (size > 0 && !*text) check_file(text, size); /* every class id starts with a zero */
}
