#include "rival.h"
#include "support/harness.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { LONGEST_LIFE_SECONDS = 120, GPU_IS_EXCLUSIVE = 77 };

/* The SpMVs fill every multiprocessor, and the solve polls as those under test do. */
static spry_status do_round(spry_mat *A, spry_vec *x, spry_vec *y) {
  spry_status status = spry_trsv(SPRY_OP_N, 1, A, &(spry_triangle){.half = SPRY_LOWER}, x, 0, y);
  for (int i = 0; i < 200 && status == SPRY_OK; i++) status = spry_spmv(SPRY_OP_N, 1, A, x, 0, y);
  return status == SPRY_OK ? spry_context_wait(ctx) : status;
}

int be_rival(void) {
  alarm(LONGEST_LIFE_SECONDS);
  spry_mat *A = NULL;
  spry_vec *x = NULL, *y = NULL;
  spry_status status = spry_context_create("engine=native", &ctx);
  if (status == SPRY_ERR_BUSY) return GPU_IS_EXCLUSIVE;
  if (status == SPRY_OK) status = spry_mat_read(ctx, "gen:poisson3d:160", SPRY_F64, SPRY_CSR, &A);
  if (status == SPRY_OK) status = spry_vec_create(ctx, SPRY_F64, spry_mat_rows(A), &x);
  if (status == SPRY_OK) status = spry_vec_fill(x, 1);
  if (status == SPRY_OK) status = spry_vec_clone(x, &y);
  while (status == SPRY_OK && (status = do_round(A, x, y)) == SPRY_OK)
    if (write(STDOUT_FILENO, ".", 1) != 1) return EXIT_SUCCESS;
  fprintf(stderr, "the rival failed: %s\n", spry_last_error());
  return EXIT_FAILURE;
}

static pid_t rival;
static int progress;

static void stop_rival(void *unused) {
  (void)unused;
  close(progress);
  kill(rival, SIGKILL);
  waitpid(rival, NULL, 0);
}

void start_rival(void) {
  int ends[2], status;
  posix_spawn_file_actions_t actions;
  CHECK(pipe(ends) == 0 && posix_spawn_file_actions_init(&actions) == 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addclose(&actions, ends[0]);
  char *arguments[] = {"rival", RIVAL_FLAG, NULL};
  const int error = posix_spawn(&rival, "/proc/self/exe", &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  progress = ends[0];
  CHECK_THAT(error == 0, "the rival did not start: %s", strerror(error));

  if (read(progress, &(char){0}, 1) != 1) {
    close(progress);
    CHECK(waitpid(rival, &status, 0) == rival && WIFEXITED(status));
    CHECK_THAT(WEXITSTATUS(status) == GPU_IS_EXCLUSIVE, "the rival ended before its first round");
    skip("the GPU takes only one process");
  }
  own(NULL, stop_rival);
  CHECK(fcntl(progress, F_SETFL, O_NONBLOCK) == 0);
}

int64_t rival_rounds(void) {
  char bytes[256];
  int64_t rounds = 0;
  ssize_t count;
  while ((count = read(progress, bytes, sizeof bytes)) > 0) rounds += count;
  CHECK_THAT(count != 0, "the rival has ended");
  return rounds;
}
