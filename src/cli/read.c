/* Reading a matrix, and passing on what the library has to say about its file. */
#include "cli/cli.h"

void print_note(const char *source, const spry_file_info *info) {
  if (*info->note) fprintf(stderr, "%s: %s: %s\n", this_program.name, source, info->note);
}

spry_mat *read_matrix(spry_context *ctx, const char *source, spry_type type, spry_format format) {
  spry_mat *A;
  spry_file_info info;
  check(spry_mat_read_info(ctx, source, type, format, &A, &info));
  print_note(source, &info);
  return A;
}
