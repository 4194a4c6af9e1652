/* libFuzzer's entry point, and the promises that hold for any input. */
#include "fuzz.h"

#include <sanitizer/asan_interface.h>

spry_context *ctx;

/* A few bytes can describe a huge matrix. Its memory is refused, as on a small machine. */
const char *__asan_default_options(void) { // NOLINT(bugprone-reserved-identifier)
  return "allocator_may_return_null=1:max_allocation_size_mb=32";
}

void broken(const char *file, int line, const char *promise) {
  fprintf(stderr, "%s:%d: broken: %s\nthe last error was: %s\n", file, line, promise,
          spry_last_error());
  abort();
}

bool accepted(spry_status status, const char *call) {
  if (status == SPRY_OK) return true;
  CHECK(status == SPRY_ERR_ARGUMENT || status == SPRY_ERR_LIMIT || status == SPRY_ERR_PARSE ||
        status == SPRY_ERR_FILE || status == SPRY_ERR_MEMORY);
  const char *message = spry_last_error();
  CHECK(strncmp(message, call, strlen(call)) == 0 && strlen(message) > strlen(call) + 10);
  return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!ctx) OK(spry_context_create("backend=host threads=1", &ctx));
  char *text = calloc(size + 1, 1);
  CHECK(text);
  fuzz(memcpy(text, data, size), size);
  free(text);
  spry_counters counters;
  OK(spry_context_counters(ctx, &counters));
  CHECK(counters.host.bytes == 0);
  return 0;
}
