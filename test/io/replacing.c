/* How a writer replaces a file. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for O_TMPFILE */
#include "io/output.h"

#include "support/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void remove_folder(void *path) { rmdir(path); }
static void remove_file(void *path) { unlink(path); }

static const char *new_folder(void) {
  const char *path = temporary_file("", NULL);
  CHECK(mkdir(path, 0700) == 0);
  return own((void *)path, remove_folder);
}

static const char *path_in(const char *folder, const char *name) {
  char *path = scratch(PATH_MAX, 1);
  snprintf(path, PATH_MAX, "%s/%s", folder, name);
  return own(path, remove_file);
}

static int files_in(const char *folder) {
  DIR *listing = opendir(folder);
  CHECK(listing);
  int count = -2;
  while (readdir(listing)) count++;
  closedir(listing);
  return count;
}

static mode_t mode_of(const char *path) {
  struct stat file;
  CHECK(lstat(path, &file) == 0);
  return file.st_mode;
}

/* The text goes to the lowest descriptor that was free. */
static void print_own_mode(gzFile file, const void *descriptor) {
  struct stat temporary;
  if (fstat(*(const int *)descriptor, &temporary) == 0)
    gzprintf(file, "%o", temporary.st_mode & 0777);
}

TEST(a_private_file_is_private_while_it_is_replaced) {
  const char *path = temporary_file(".mtx", "secret");
  const int descriptor = dup(STDERR_FILENO);
  CHECK(close(descriptor) == 0 && chmod(path, 0600) == 0);
  OK(spry_write_file(path, print_own_mode, &descriptor));
  CHECK(strcmp(text_of(path), "600") == 0 && (mode_of(path) & 0777) == 0600);
  CHECK(chmod(path, 0664) == 0);
  OK(spry_vec_write(VEC(1), NULL, path));
  CHECK((mode_of(path) & 0777) == 0664);
}

TEST(a_write_goes_through_links_even_to_a_new_file) {
  const char *folder = new_folder(), *target = path_in(folder, "target");
  const char *near = path_in(folder, "near"), *far = temporary_file(".mtx", NULL);
  CHECK(symlink("target", near) == 0 && symlink(near, far) == 0);
  for (int value = 1; value <= 2; value++) {
    OK(spry_vec_write(VEC(value), NULL, far));
    EXPECT(read_vec(target), value);
    CHECK(S_ISLNK(mode_of(near)) && S_ISLNK(mode_of(far)) && files_in(folder) == 2);
  }
  CHECK(unlink(target) == 0 && symlink("near", target) == 0);
  FAILS(SPRY_ERR_FILE, "symbolic links", spry_vec_write(VEC(1), NULL, far));
}

TEST(a_file_may_have_the_longest_name) {
  char name[NAME_MAX + 1] = "";
  const char *path = path_in(new_folder(), memset(name, 'x', NAME_MAX));
  for (int value = 1; value <= 2; value++) {
    OK(spry_vec_write(VEC(value), NULL, path));
    EXPECT(read_vec(path), value);
  }
}

TEST(a_temporary_name_that_is_taken_is_left_alone) {
  char name[64];
  snprintf(name, sizeof name, ".spry-%ld-0.tmp", (long)getpid());
  const char *folder = new_folder(), *taken = path_in(folder, name), *path = path_in(folder, "x");
  OK(spry_vec_write(VEC(1), NULL, path));
  CHECK(rename(path, taken) == 0);
  OK(spry_vec_write(VEC(2), NULL, path));
  EXPECT(read_vec(taken), 1);
  EXPECT(read_vec(path), 2);
}

TEST(a_conversion_does_not_replace_its_source) {
  const char *source = temporary_file(".txt", GENERAL "1 1 0\n"), *link = temporary_file("", NULL);
  spry_mat *A;
  CHECK(symlink(source, link) == 0);
  FAILS(SPRY_ERR_ARGUMENT, "would overwrite the source",
        spry_mat_convert_file(ctx, source, SPRY_F64, link, &A, &(spry_file_info){0}));
}

static void print_and_die(gzFile file, const void *unused) {
  (void)unused;
  gzputs(file, "half a file");
  gzflush(file, Z_FULL_FLUSH);
  raise(SIGKILL);
}

TEST(a_program_that_is_killed_as_it_writes_leaves_only_the_old_file) {
  const char *folder = new_folder(), *path = path_in(folder, "x.mtx");
  const int unnamed = open(folder, O_TMPFILE | O_WRONLY, 0600);
  if (unnamed < 0) skip("the file system has no files without a name");
  close(unnamed);
  OK(spry_vec_write(VEC(7), NULL, path));
  const pid_t child = fork();
  if (child == 0) _exit(spry_write_file(path, print_and_die, NULL));
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
  CHECK(files_in(folder) == 1);
  EXPECT(read_vec(path), 7);
}
