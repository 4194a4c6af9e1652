/* Where the files and the report go. */
#include "cli/cli.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* 0, or the errno that writing would meet. */
static int obstacle_to_writing(const char *path) {
  struct stat file;
  char copy[PATH_MAX];
  if (stat(path, &file) == 0) {
    if (S_ISDIR(file.st_mode)) return EISDIR;
    return access(path, W_OK) == 0 ? 0 : errno;
  }
  if (errno != ENOENT || !*path || path[strlen(path) - 1] == '/') return errno;
  snprintf(copy, sizeof copy, "%s", path);
  return access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
}

void check_outputs(const arguments *args) {
  const char *const paths[] = {args->output, args->history, args->plot};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    if (!paths[i]) continue;
    const int obstacle = obstacle_to_writing(paths[i]);
    if (obstacle) fail(EXIT_BAD_INPUT, "cannot write %s: %s", paths[i], strerror(obstacle));
    for (size_t j = 0; j < i; j++)
      if (paths[j] && strcmp(paths[i], paths[j]) == 0)
        fail(EXIT_BAD_INPUT, "%s is named for two outputs", paths[i]);
  }
}

bool is_stdout(const char *path) { return path && strcmp(path, "/dev/stdout") == 0; }

/* Only the root's standard output leads anywhere. */
FILE *report_stream(const arguments *args) {
  const bool data_on_stdout =
      is_stdout(args->output) || is_stdout(args->history) || is_stdout(args->plot);
  return data_on_stdout && is_root() ? stderr : stdout;
}
