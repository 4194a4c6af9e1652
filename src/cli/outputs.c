/* Where the files and the report go. No output may replace an input, or another output. */
#include "cli/cli.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  const char *path;
  struct stat file;
  bool is_new;           /* and made here for a moment, since only a file has an identity */
  char target[PATH_MAX]; /* with links followed; empty unless a write replaces the file */
} output;

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static bool is_stream(const char *path) {
  return starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") ||
         starts_with(path, "/proc/");
}

/* 0, or the errno that writing would meet. */
static int identify(output *o) {
  if (stat(o->path, &o->file) != 0) {
    const int descriptor = open(o->path, O_WRONLY | O_CREAT, 0600);
    if (descriptor < 0) return errno;
    o->is_new = fstat(descriptor, &o->file) == 0;
    close(descriptor);
  }
  if (S_ISDIR(o->file.st_mode)) return EISDIR;
  if (access(o->path, W_OK) != 0) return errno;
  if (!S_ISREG(o->file.st_mode) || is_stream(o->path) || !realpath(o->path, o->target)) return 0;
  char copy[PATH_MAX];
  const char *folder = dirname(memcpy(copy, o->target, sizeof copy));
  expect_temporary_in(folder);
  return access(folder, W_OK | X_OK) == 0 ? 0 : errno;
}

/* A terminal or /dev/null loses nothing by being shared. */
static bool is_same(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino && !S_ISCHR(a->st_mode);
}

/* A benchmark's chart may lie among its matrices, and is drawn again. */
static bool is_in_folder(const output *o, const char *path) {
  const char *extension = strrchr(o->target, '.');
  DIR *folder = extension && strcmp(extension, ".svg") == 0 ? NULL : opendir(path);
  if (!folder) return false;
  bool found = false;
  struct stat file;
  for (const struct dirent *entry; !found && (entry = readdir(folder));)
    found = fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 && is_same(&file, &o->file);
  closedir(folder);
  return found;
}

/* The file that a source names; NULL if it names none. */
static const char *file_of(const char *source) {
  if (!source || !starts_with(source, "gen:")) return source;
  const char *colon = strncasecmp(source, "gen:tile:", 9) == 0 ? strchr(source + 9, ':') : NULL;
  return colon ? colon + 1 : NULL;
}

static bool is_stdin(const char *source) {
  return file_of(source) && strcmp(file_of(source), "-") == 0;
}

static void refuse_overwriting(const output *o, const char *source) {
  const char *path = file_of(source);
  struct stat file;
  if (!path || o->is_new || !S_ISREG(o->file.st_mode)) return;
  if ((is_stdin(path) ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0) return;
  if (S_ISDIR(file.st_mode) ? is_in_folder(o, path) : is_same(&file, &o->file))
    fail(EXIT_BAD_INPUT, "writing %s would overwrite the input %s; name another file", o->path,
         path);
}

static void check_inputs(const arguments *args, const output *outputs, int count) {
  const char *const named[] = {
      args->x,         args->rhs,          args->coordinates,    args->modes,
      args->fields,    args->schur_matrix, args->precond_matrix, args->null_vectors,
      args->partition, args->matrices};
  const int flags = sizeof named / sizeof *named;
  for (int k = 0, on_stdin = 0; k < flags + args->operand_count; k++) {
    const char *source = k < flags ? named[k] : args->operands[k - flags];
    on_stdin += is_stdin(source);
    if (on_stdin > 1) fail(EXIT_BAD_INPUT, "only one file can come from standard input");
    for (int i = 0; i < count; i++) /* a result may replace the x that it came from */
      if (k > 0 || outputs[i].path != args->output) refuse_overwriting(&outputs[i], source);
  }
}

void check_outputs(const arguments *args) {
  const char *const paths[MOST_OUTPUTS] = {args->output, args->history, args->plot};
  output outputs[MOST_OUTPUTS] = {0};
  int count = 0, obstacle = 0;
  for (int i = 0; i < MOST_OUTPUTS && !obstacle; i++) {
    outputs[count].path = paths[i];
    if (paths[i]) obstacle = identify(&outputs[count++]);
  }
  for (int i = 0; i < count; i++)
    if (outputs[i].is_new) unlink(outputs[i].target);
  if (obstacle)
    fail(EXIT_BAD_INPUT, "cannot write %s: %s", outputs[count - 1].path, strerror(obstacle));

  struct stat report = {0};
  fstat(fileno(report_stream(args)), &report);
  for (const output *o = outputs; o < outputs + count; o++) {
    if (*o->target && is_same(&o->file, &report))
      fail(EXIT_BAD_INPUT, "%s is named for an output, and the report goes there too", o->path);
    for (const output *other = outputs; other < o; other++)
      if (is_same(&o->file, &other->file))
        fail(EXIT_BAD_INPUT, "%s is named for two outputs", o->path);
  }
  check_inputs(args, outputs, count);
}

bool is_stdout(const char *path) { return path && strcmp(path, "/dev/stdout") == 0; }

/* Only the root's standard output leads anywhere. */
FILE *report_stream(const arguments *args) {
  const bool data_on_stdout =
      is_stdout(args->output) || is_stdout(args->history) || is_stdout(args->plot);
  return data_on_stdout && is_root() ? stderr : stdout;
}
