#include "core/status.h"
#include "config.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CALL_BYTES = 64 };

static _Thread_local char cause[SPRY_CAUSE_BYTES];
static _Thread_local char message[CALL_BYTES + SPRY_CAUSE_BYTES];

void spry_set_cause(const char *format, ...) {
  char text[SPRY_CAUSE_BYTES] = "";
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(cause, text, sizeof cause);
}

void spry_set_call(const char *call) { snprintf(message, sizeof message, "%s: %s", call, cause); }

const char *spry_cause(void) { return cause; }

const char *spry_last_error(void) { return message; }

const char *spry_version(void) { return PACKAGE_VERSION; }
