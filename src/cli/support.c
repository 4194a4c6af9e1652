/* Failing, allocating and telling the time, for every command. */
#include "cli/cli.h"

#include <stdarg.h>
#include <string.h>
#include <time.h>

void fail(int exit_status, const char *format, ...) {
  char complaint[COMPLAINT_BYTES];
  va_list values;
  va_start(values, format);
  vsnprintf(complaint, sizeof complaint, format, values);
  va_end(values);
  end_program(exit_status, complaint);
}

const char *last_cause(void) { return strchr(spry_last_error(), ' ') + 1; }

void check(spry_status status) {
  if (status == SPRY_OK) return;
  const bool fault = status >= SPRY_ERR_MEMORY;
  fail(fault ? EXIT_FAULT : EXIT_BAD_INPUT, "%s", last_cause());
}

void *zeroed(int64_t count, size_t size) {
  void *array = calloc(count > 0 ? (size_t)count : 1, size);
  if (!array) fail(EXIT_FAULT, "out of host memory");
  return array;
}

double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
