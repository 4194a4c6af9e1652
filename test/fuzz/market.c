/* Matrix Market files, plain text and CSV. */
#include "fuzz.h"
#include "io/reader.h"

void fuzz(const char *text, size_t size) {
  if (!spry_is_boeing(text)) check_file(text, size);
}
