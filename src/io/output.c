#include "io/output.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  void (*print)(gzFile, const void *);
  const void *data;
  bool gzipped;
} content;

/* Such a stream may be redirected to a file, which is not ours to replace. */
static bool names_open_stream(const char *path) {
  return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
         strncmp(path, "/proc/", 6) == 0;
}

/* Both of these return false, with errno set, if they fail. */
static bool append(const char *path, const content *text) {
  const char *mode = text->gzipped ? "ab" : "abT";
  /* Opened anew, a redirected stream would keep its old place, and later output would land here. */
  gzFile file =
      strcmp(path, "/dev/stdout") == 0 ? gzdopen(dup(STDOUT_FILENO), mode) : gzopen(path, mode);
  if (!file) return false;
  const locale_t locale = spry_enter_c_locale();
  text->print(file, text->data);
  spry_leave_c_locale(locale);
  int error;
  gzerror(file, &error);
  return gzclose(file) == Z_OK && error == Z_OK;
}

static bool replace(const char *path, const struct stat *existing, const content *text) {
  char temporary[PATH_MAX + 64];
  /* The process and the stack address tell apart any two writers. */
  snprintf(temporary, sizeof temporary, "%s.%ld.%p.tmp", path, (long)getpid(), (void *)temporary);
  unlink(temporary);
  if (append(temporary, text) && (!existing || chmod(temporary, existing->st_mode) == 0) &&
      rename(temporary, path) == 0)
    return true;
  const int cause = errno;
  unlink(temporary);
  errno = cause;
  return false;
}

spry_status spry_write_file(const char *path, void (*print)(gzFile, const void *),
                            const void *data) {
  SPRY_NOT_NULL(path);
  const char *extension = strrchr(path, '.');
  const content text = {print, data, extension && strcmp(extension, ".gz") == 0};
  struct stat existing;
  char target[PATH_MAX];
  bool written;
  if (stat(path, &existing) != 0)
    written = replace(path, NULL, &text);
  else if (S_ISREG(existing.st_mode) && !names_open_stream(path) && realpath(path, target))
    written = access(target, W_OK) == 0 && replace(target, &existing, &text);
  else /* a pipe, a device, or a stream that the caller holds open */
    written = append(path, &text);
  return written ? SPRY_OK : SPRY_FAIL(SPRY_ERR_FILE, "cannot write %s: %s", path, strerror(errno));
}
