/* Where a file system has no unnamed files, the library writes under a temporary name. It catches
 * no signals, so the program removes that file before a signal ends it. */
#include "cli/cli.h"

#include <limits.h>
#include <signal.h>
#include <unistd.h>

static char names[MOST_OUTPUTS][PATH_MAX + 64];
static int count;

void expect_temporary_in(const char *folder) {
  snprintf(names[count++], sizeof *names, "%s/.spry-%ld-0.tmp", folder, (long)getpid());
}

void end_by_signal(int number) {
  for (int i = 0; i < count; i++) unlink(names[i]);
  signal(number, SIG_DFL);
  raise(number);
}

void guard_temporaries(void) {
  for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGXFSZ, 0}; *number; number++) {
    struct sigaction action;
    if (sigaction(*number, NULL, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = end_by_signal;
    sigaction(*number, &action, NULL);
  }
}
