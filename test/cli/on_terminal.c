/* on_terminal CUE COMMAND...
 *
 * Runs the command on a pseudo-terminal, copies what it shows, and types Ctrl-C once the cue has
 * appeared. Exits as the command does, or with 77 if there are no pseudo-terminals. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SKIPPED = 77, BROKEN = 99, PATIENCE_SECONDS = 120 };

static _Noreturn void give_up(const char *what, int status) {
  perror(what);
  _exit(status);
}

/* The first terminal that a session's leader opens is the one whose Ctrl-C reaches it. */
static _Noreturn void run_on(int keyboard, char **command) {
  const int terminal = setsid() < 0 ? -1 : open(ptsname(keyboard), O_RDWR);
  if (terminal < 0) give_up("opening the terminal", BROKEN);
  close(keyboard);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) dup2(terminal, stream);
  execvp(command[0], command);
  give_up(command[0], BROKEN);
}

int main(int argc, char **argv) {
  if (argc < 3) return BROKEN;
  const int keyboard = posix_openpt(O_RDWR | O_NOCTTY);
  if (keyboard < 0 || grantpt(keyboard) != 0 || unlockpt(keyboard) != 0)
    give_up("no pseudo-terminal", SKIPPED);
  const pid_t child = fork();
  if (child < 0) give_up("fork", BROKEN);
  if (child == 0) run_on(keyboard, argv + 2);
  alarm(PATIENCE_SECONDS); /* which ends this program, and so hangs up on the command */

  static char shown[1 << 16];
  size_t length = 0;
  bool has_typed = false;
  for (ssize_t count; (count = read(keyboard, shown + length, sizeof shown - 1 - length)) > 0;) {
    length += (size_t)count;
    if (!has_typed && strstr(shown, argv[1])) has_typed = write(keyboard, "\3", 1) == 1;
  }
  fputs(shown, stdout);
  int status;
  if (waitpid(child, &status, 0) < 0) give_up("waitpid", BROKEN);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
