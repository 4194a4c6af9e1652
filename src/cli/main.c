/* Finds the command and runs it, or prints the help. */
#include "cli/cli.h"

#include <locale.h>
#include <string.h>

static void print_help(FILE *stream) {
  if (!is_root()) return;
  fprintf(stream, "%s\n\n", this_program.purpose);
  for (const command *const *cmd = this_program.commands; *cmd; cmd++)
    fprintf(stream, "  %s %s %s\n      %s\n", this_program.name, (*cmd)->name, (*cmd)->usage,
            (*cmd)->summary);
  fprintf(
      stream,
      "\nMATRIX is a Matrix Market, Harwell-Boeing, Rutherford-Boeing or PETSc binary file, or a\n"
      "tar archive of the SuiteSparse collection, each plain or gzipped. It may also be\n"
      "gen:NAME:SIZE (such as gen:poisson3d:64) or gen:tile:COPIES:FILE. The names are poisson3d,\n"
      "poisson2d, aniso3d, jump3d, convdiff3d, elasticity3d, star7, box27, star7u, box27u, "
      "block3,\n"
      "ragged, chain and rmat. A FILE of vectors may also be plain text or CSV. The name - is\n"
      "standard input or output. No output may replace an input, except that -o may name the file\n"
      "of --x.\n"
      "\nEvery command takes:\n"
      "  --type           f32, f64, c32, c64 or i32; by default f64, or c64 for a complex file\n"
      "  --json           print one JSON object a line\n"
      "%sand the library's options, of which --profile and --verify alone mean 1:\n",
      this_program.help_on_flags);
  for (int64_t i = 0; i < spry_option_count(); i++) {
    spry_option option;
    check(spry_option_describe(i, &option));
    fprintf(stream, "  --%-14s %s\n%19s%s; by default %s\n", option.name, option.help, "",
            option.accepts, option.default_value);
  }
  fputs("\nThe options of amg's coarse solver start with coarse., as in --coarse.method cg, and "
        "those\n"
        "of fieldsplit's solvers with field0., field1. and so on.\n"
        "\nExit status: 0 done, 1 no answer (not converged, inconsistent, stopped by Ctrl-C, or\n"
        "overflowed), 2 bad usage or input, 3 out of memory or device failure.\n",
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
    printf("%s %s\n", this_program.name, spry_version());
    return EXIT_DONE;
  }
  for (const command *const *cmd = this_program.commands; *cmd; cmd++) {
    if (strcmp(argv[1], (*cmd)->name) != 0) continue;
    arguments args;
    parse_arguments(*cmd, argc - 2, argv + 2, &args);
    if (is_root()) check_outputs(&args);
    return (*cmd)->run(&args);
  }
  fail(EXIT_BAD_INPUT, "unknown command '%s'; see %s --help", argv[1], this_program.name);
}

int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "C.UTF-8"); /* for escape.c */
  begin_program();
  const int exit_status = run(argc, argv);
  if (fflush(stdout) != 0 || ferror(stdout)) fail(EXIT_BAD_INPUT, "cannot write the output");
  end_program(exit_status, NULL);
}
