#include "cli/watch.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum { LINE_WIDTH = 79 }; /* a line that wrapped could not be written over */

static const double quiet_seconds = 0.5, seconds_between_lines = 0.2;

static volatile sig_atomic_t is_interrupted, may_end_at_once;

/* One request can come as two signals in a row, as it does from timeout(1). */
static void on_signal(int number) {
  if (number == SIGALRM) {
    may_end_at_once = true;
  } else if (may_end_at_once) {
    end_by_signal(number);
  } else if (!is_interrupted) {
    is_interrupted = true;
    alarm(1);
  }
}

static void catch_signals(void) {
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigemptyset(&action.sa_mask);
  sigaction(SIGALRM, &action, NULL);
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

typedef struct {
  const spry_solver *solver;
  int64_t columns;
  double start, next_line;
  bool on_terminal, has_shown;
} watch;

static void show(watch *w, int64_t column, int64_t iteration, double residual) {
  const double now = wall_seconds();
  if (now < w->next_line) return;
  w->next_line = now + seconds_between_lines;
  w->has_shown = true;
  char which[32] = "", line[2 * LINE_WIDTH];
  if (w->columns > 1) snprintf(which, sizeof which, "column %" PRId64 ", ", column + 1);
  snprintf(line, sizeof line, "%s with %s: %siteration %" PRId64 ", residual %.2e, %.0f s",
           spry_solver_method_name(w->solver), spry_solver_precond_name(w->solver), which,
           iteration, residual, now - w->start);
  fprintf(stderr, "%-*.*s\r", LINE_WIDTH, LINE_WIDTH, line);
}

static int monitor(void *data, int64_t column, int64_t iteration, double residual) {
  watch *w = data;
  if (w->on_terminal) show(w, column, iteration, residual);
  return is_interrupted;
}

spry_status solve_and_watch(spry_solver *solver, const spry_block *B, const spry_block *X,
                            spry_report *reports) {
  const double start = wall_seconds();
  watch w = {solver, B->cols, start, start + quiet_seconds,
             .on_terminal = is_root() && isatty(STDERR_FILENO)};
  catch_signals();
  check(spry_solver_set_monitor(solver, monitor, &w));
  check_other_ranks();
  const spry_status status = spry_solve_block(solver, B, X, reports);
  if (w.has_shown || (w.on_terminal && is_interrupted)) /* the terminal has echoed "^C" */
    fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
  check(spry_solver_set_monitor(solver, NULL, NULL));
  return status;
}
