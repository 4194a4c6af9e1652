#include "cli/cli.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const command commands[] = {
    {"info", "", "backends, devices and versions", "", 0, 0, run_info},
    {"show", "MATRIX [--plot FILE.svg]",
     "shape, row lengths, symmetry and bytes in each format; a spy plot", " plot ", 1, 1, run_show},
    {"convert", "MATRIX OUT.mtx[.gz]", "write the matrix as a Matrix Market file", "", 2, 2,
     run_convert},
    {"spmv", "MATRIX [--x FILE] [--op n|t|h] [-o FILE]",
     "y = op(A) x, for each column of the file; without --x, x is ones", " x op output ", 1, 1,
     run_spmv},
    {"trsv", "MATRIX --lower|--upper [--unit] [--op n|t|h] [--rhs FILE|ones] [-o FILE]",
     "solve op(T) x = b, for each column of the file; without --rhs, b = op(T) * ones",
     " lower upper unit op rhs output ", 1, 1, run_trsv},
    {"solve",
     "MATRIX [--rhs FILE|ones] [--x GUESS] [--method M] [--precond P] [--rtol R]\n"
     "             [--maxit N] [-o FILE] [--history FILE.csv] [--plot FILE.svg]",
     "solve A x = b for each column of the file, by least squares if A is not square;\n"
     "      without --rhs, b = A * ones. Ctrl-C stops the solve, and still writes the files",
     " rhs x output history plot ", 1, 1, run_solve},
    {"bench",
     "[spmv|spmm|trsv|cg|bicgstab|gmres|ilu] [MATRIX...] [--matrices FOLDER]\n"
     "             [--all-formats] [--columns LIST] [--order column|row]",
     "time Spry beside cuSPARSE; with no matrix, on the suite, whose real matrices are in FOLDER",
     " matrices all_formats columns order ", 0, INT_MAX, run_bench},
};

enum { COMMAND_COUNT = sizeof commands / sizeof *commands };

void fail(int exit_status, const char *format, ...) {
  va_list values;
  va_start(values, format);
  fputs("spry: ", stderr);
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
  va_end(values);
  exit(exit_status);
}

void check(spry_status status) {
  if (status == SPRY_OK) return;
  const bool fault = status >= SPRY_ERR_MEMORY;
  /* The name of the library's call means nothing on the command line. */
  fail(fault ? EXIT_FAULT : EXIT_BAD_INPUT, "%s", strchr(spry_last_error(), ' ') + 1);
}

void *zeroed(int64_t count, size_t size) {
  void *array = calloc(count > 0 ? (size_t)count : 1, size);
  if (!array) fail(EXIT_FAULT, "out of host memory");
  return array;
}

double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void print_help(FILE *stream) {
  fputs("Sparse linear algebra on the GPU.\n\n", stream);
  for (const command *cmd = commands; cmd < commands + COMMAND_COUNT; cmd++)
    fprintf(stream, "  spry %s %s\n      %s\n", cmd->name, cmd->usage, cmd->summary);
  fputs(
      "\nMATRIX is a Matrix Market, Harwell-Boeing or Rutherford-Boeing file, plain or gzipped,\n"
      "gen:NAME:SIZE (such as gen:poisson3d:64) or gen:tile:COPIES:FILE.\n\nEvery command takes:\n"
      "  --type           f32, f64, c32, c64 or i32; by default f64, or c64 for a complex file\n"
      "  --json           print one JSON object a line\n"
      "and the library's options, of which --profile and --verify alone mean 1:\n",
      stream);
  for (int64_t i = 0; i < spry_option_count(); i++) {
    spry_option option;
    check(spry_option_describe(i, &option));
    fprintf(stream, "  --%-14s %s\n%19s%s; by default %s\n", option.name, option.help, "",
            option.accepts, option.default_value);
  }
  fputs("\nExit status: 0 done, 1 not converged (or stopped by Ctrl-C), 2 bad usage or input,\n"
        "3 out of memory or device failure.\n",
        stream);
}

static int run(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
      print_help(stdout);
      return EXIT_DONE;
    }
  if (argc < 2) {
    print_help(stderr);
    return EXIT_BAD_INPUT;
  }
  if (strcmp(argv[1], "--version") == 0) {
    printf("spry %s\n", spry_version());
    return EXIT_DONE;
  }
  for (const command *cmd = commands; cmd < commands + COMMAND_COUNT; cmd++) {
    if (strcmp(argv[1], cmd->name) != 0) continue;
    arguments args;
    parse_arguments(cmd, argc - 2, argv + 2, &args);
    return cmd->run(&args);
  }
  fail(EXIT_BAD_INPUT, "unknown command '%s'; see spry --help", argv[1]);
}

int main(int argc, char **argv) {
  const int exit_status = run(argc, argv);
  if (fflush(stdout) != 0 || ferror(stdout)) fail(EXIT_BAD_INPUT, "cannot write the output");
  return exit_status;
}
