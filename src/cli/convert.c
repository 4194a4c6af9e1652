/* spry convert */
#include "cli/cli.h"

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

static int run_convert(const arguments *args) {
  const char *source = args->operands[0], *path = args->output;
  check_name(path);
  guard_temporaries();
  spry_context *ctx;
  spry_mat *A;
  spry_file_info info;
  check(spry_context_create(args->options, &ctx));
  check(spry_mat_convert_file(ctx, source, args->type, path, &A, &info));

  record r = begin_record(args);
  put_shape(&r, source, A);
  put_text(&r, "output", path);
  if (*info.note) put_text(&r, "note", info.note);
  end_record(&r);
  print_profile(args, ctx);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
  return EXIT_DONE;
}

const command convert_command = {"convert",
                                 "MATRIX OUT.mtx[.gz]",
                                 "write the matrix, with its comments, as a Matrix Market file",
                                 "",
                                 2,
                                 2,
                                 run_convert};
