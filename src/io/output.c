#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for O_TMPFILE */
#include "io/output.h"
#include "core/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The functions that return a bool or a descriptor set errno if they fail. */

typedef struct {
  void (*print)(gzFile, const void *);
  const void *data;
  bool gzipped;
} content;

static bool print_to(int descriptor, const content *text) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0); /* for zlib to close */
  if (copy < 0) return false;
  gzFile file = gzdopen(copy, text->gzipped ? "ab" : "abT");
  if (!file) return close(copy), false;
  gzbuffer(file, 1 << 17); /* the default would cost a system call for each 8 KiB */
  const locale_t locale = spry_enter_c_locale();
  text->print(file, text->data);
  spry_leave_c_locale(locale);
  int error;
  gzerror(file, &error);
  return gzclose(file) == Z_OK && error == Z_OK;
}

static bool append(const char *path, const content *text) {
  /* If reopened, a redirected stdout would keep its old offset, and later overwrite this text. */
  if (strcmp(path, "/dev/stdout") == 0) return print_to(STDOUT_FILENO, text);
  const int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool written = print_to(descriptor, text);
  return close(descriptor) == 0 && written;
}

/* Such a stream may be redirected to a file, which is not ours to replace. */
static bool names_open_stream(const char *path) {
  return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
         strncmp(path, "/proc/", 6) == 0;
}

static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

/* Unlike realpath, this also follows a link to a file that is yet to be made. */
static bool follow_links(const char *path, char target[PATH_MAX]) {
  enum { MOST_LINKS = 40 };
  char link[PATH_MAX];
  int length = snprintf(target, PATH_MAX, "%s", path);
  for (int links = 0; length < PATH_MAX && links <= MOST_LINKS; links++) {
    const int size = names_open_stream(target) ? -1 : (int)readlink(target, link, sizeof link);
    if (size < 0) return true;
    const int kept = *link == '/' ? 0 : folder_length(target);
    length = kept + snprintf(target + kept, (size_t)(PATH_MAX - kept), "%.*s", size, link);
  }
  errno = length < PATH_MAX ? ELOOP : ENAMETOOLONG;
  return false;
}

typedef struct {
  char folder[PATH_MAX + 1];
  char name[PATH_MAX + 64]; /* empty while the file has none */
  int descriptor;
  mode_t mode;
} temporary;

/* An unnamed file vanishes with its process, however that ends. Some file systems have none. */
static int open_unnamed(const temporary *t) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0)
    return open(t->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, t->mode);
#endif
  (void)t;
  return -1;
}

/* Links the open file to a name that is free, or else makes one there. doc/files.md gives the name,
 * and the programs remove it on a signal. */
static bool take_name(temporary *t) {
  char unnamed[64];
  snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", t->descriptor);
  for (int n = 0; n == 0 || errno == EEXIST; n++) {
    snprintf(t->name, sizeof t->name, "%s/.spry-%ld-%d.tmp", t->folder, (long)getpid(), n);
    if (t->descriptor >= 0) {
      if (linkat(AT_FDCWD, unnamed, AT_FDCWD, t->name, AT_SYMLINK_FOLLOW) == 0) return true;
    } else {
      t->descriptor = open(t->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, t->mode);
      if (t->descriptor >= 0) return true;
    }
  }
  *t->name = '\0';
  return false;
}

/* Only root may keep the owner. If the group changes, the new one gets no more than anyone has. */
static bool inherit_access(int descriptor, const struct stat *old) {
  const bool has_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                         fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
  const mode_t barred = has_group ? 0 : S_IRWXG & ~(old->st_mode << 3);
  return fchmod(descriptor, old->st_mode & ~barred) == 0;
}

/* Makes the new name last through a crash. Without it, the old file would be there, and whole. */
static void sync_folder(const char *folder) {
  const int descriptor = open(folder, O_RDONLY | O_CLOEXEC);
  if (descriptor >= 0) fsync(descriptor), close(descriptor);
}

static bool replace(const char *path, const struct stat *old, const content *text) {
  temporary t = {.mode = old ? 0600 : 0666};
  snprintf(t.folder, sizeof t.folder, "%.*s.", folder_length(path), path);
  t.descriptor = open_unnamed(&t);
  if (t.descriptor < 0 && !take_name(&t)) return false;
  const bool done = print_to(t.descriptor, text) && (!old || inherit_access(t.descriptor, old)) &&
                    (fsync(t.descriptor) == 0 || errno == EINVAL) && (*t.name || take_name(&t)) &&
                    rename(t.name, path) == 0;
  const int cause = errno;
  close(t.descriptor);
  if (done) sync_folder(t.folder);
  if (!done && *t.name) unlink(t.name);
  errno = cause;
  return done;
}

static bool write_to(const char *path, const content *text) {
  struct stat old;
  char target[PATH_MAX];
  if (!follow_links(path, target)) return false;
  if (stat(path, &old) != 0) return errno == ENOENT && replace(target, NULL, text);
  if (!S_ISREG(old.st_mode) || names_open_stream(target)) return append(target, text);
  return access(target, W_OK) == 0 && replace(target, &old, text);
}

spry_status spry_write_file(const char *path, void (*print)(gzFile, const void *),
                            const void *data) {
  SPRY_NOT_NULL(path);
  const char *extension = strrchr(path, '.');
  const content text = {print, data, extension && strcmp(extension, ".gz") == 0};
  if (write_to(path, &text)) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_FILE, "cannot write %s: %s", path, strerror(errno));
}
