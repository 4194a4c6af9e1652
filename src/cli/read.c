/* Reading files, and passing on what the library has to say about them. */
#include "cli/cli.h"

void print_note(const char *source, const spry_file_info *info) {
  if (*info->note) fprintf(stderr, "%s: %s: %s\n", this_program.name, source, info->note);
}

spry_mat *read_system(spry_context *ctx, const char *source, spry_type type, spry_format format,
                      spry_block *B) {
  spry_mat *A;
  spry_file_info info;
  check(spry_mat_read_system(ctx, source, type, format, &A, B, &info));
  print_note(source, &info);
  return A;
}

spry_mat *read_matrix(spry_context *ctx, const char *source, spry_type type, spry_format format) {
  return read_system(ctx, source, type, format, NULL);
}

spry_status read_block(spry_context *ctx, const char *path, spry_type type, int64_t least_cols,
                       spry_block *X) {
  spry_file_info info;
  const spry_status status = spry_block_read_info(ctx, path, type, least_cols, X, &info);
  if (status == SPRY_OK) print_note(path, &info);
  return status;
}
