/* spry convert */
#include "cli/cli.h"
#include "cli/value.h"

#include <string.h>
#include <strings.h>

/* A name such as x.rua would promise a kind of file that is not written. */
static void check_name(const char *path) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  size_t length = strlen(name);
  if (length >= 3 && strcmp(name + length - 3, ".gz") == 0) length -= 3;
  if (memchr(name, '.', length) && (length < 4 || strncasecmp(name + length - 4, ".mtx", 4) != 0))
    fail(EXIT_BAD_INPUT, "the output is Matrix Market, so %s should end in .mtx or .mtx.gz", path);
}

/* A pattern file would lose the values that repeats have added up to. */
static bool keeps_field(const spry_file_info *info, spry_mat *A) {
  if (strcmp(info->field, "pattern") != 0) return true;
  const int64_t count = spry_mat_nnz(A);
  const void *values;
  bool all_ones = true;
  check(spry_mat_view(A, SPRY_ON_HOST, &values));
  for (int64_t k = 0; k < count; k++) all_ones &= value_at(spry_mat_type(A), values, k) == 1;
  check(spry_mat_release(A));
  return all_ones;
}

/* Keeps the source's field and symmetry, unless the library finds that the entries lack them. */
static void write_like(const spry_file_info *info, spry_mat *A, const char *path) {
  char banner[64] = "";
  if (info->kind)
    snprintf(banner, sizeof banner, "%s %s", keeps_field(info, A) ? info->field : "",
             *info->note ? "general" : info->symmetry);
  const spry_status status = spry_mat_write(A, banner, NULL, path);
  check(status == SPRY_ERR_ARGUMENT ? spry_mat_write(A, NULL, NULL, path) : status);
}

static int run_convert(const arguments *args) {
  arguments with_output = *args;
  const char *source = args->operands[0], *path = with_output.output = args->operands[1];
  check_name(path);
  spry_context *ctx;
  spry_mat *A;
  spry_file_info info;
  check(spry_context_create(args->options, &ctx));
  check(spry_mat_read_info(ctx, source, args->type, SPRY_CSR, &A, &info));
  write_like(&info, A, path);

  record r = begin_record(&with_output);
  put_shape(&r, source, A);
  put_text(&r, "output", path);
  if (*info.note) put_text(&r, "note", info.note);
  end_record(&r);
  print_profile(&with_output, ctx);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
  return EXIT_DONE;
}

const command convert_command = {
    "convert",  "MATRIX OUT.mtx[.gz]", "write the matrix as a Matrix Market file", "", 2, 2,
    run_convert};
