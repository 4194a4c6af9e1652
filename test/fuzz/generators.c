/* The names of generated matrices. */
#include "fuzz.h"

#include <strings.h>

/* A tile of a file would have the fuzzer open whatever path it makes up. */
static bool names_a_file(const char *source) {
  for (; strncasecmp(source, "gen:tile:", 9) == 0; source++) {
    source = strchr(source + 9, ':');
    if (!source) return false;
    if (strncmp(source + 1, "gen:", 4) != 0) return true;
  }
  return false;
}

void fuzz(const char *text, size_t size) {
  spry_mat *A;
  if (strncmp(text, "gen:", 4) != 0 || names_a_file(text)) return;
  if (!accepted(spry_mat_read(ctx, text, type_for(size), SPRY_CSR, &A), "spry_mat_read")) return;
  CHECK(spry_mat_rows(A) > 0 && spry_mat_rows(A) == spry_mat_cols(A));
  check_matrix(A);
  spry_mat_destroy(A);
}
