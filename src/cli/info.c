/* spry info */
#include "cli/cli.h"

#include <string.h>

static bool print_backend(const arguments *args, const char *backend, int device) {
  char options[sizeof args->options + 64], name[32];
  snprintf(options, sizeof options, "%s backend=%s device=%d", args->options, backend, device);
  snprintf(name, sizeof name, strcmp(backend, "cuda") == 0 ? "%s %d" : "%s", backend, device);
  spry_context *ctx;
  const spry_status status = spry_context_create(options, &ctx);
  if (status == SPRY_ERR_ARGUMENT) return false; /* past the last GPU */

  const bool available = status == SPRY_OK;
  const char *details = available ? spry_context_details(ctx) : strchr(spry_last_error(), ' ') + 1;
  if (args->json) {
    record r = begin_record(args);
    put_text(&r, "backend", backend);
    put_flag(&r, "available", available);
    if (available) put_text(&r, "device", spry_context_device(ctx));
    put_text(&r, "details", details);
    end_record(&r);
  } else {
    printf("%-18s %s (%s)\n", name, available ? spry_context_device(ctx) : "unavailable", details);
  }
  spry_context_destroy(ctx);
  return available;
}

int run_info(const arguments *args) {
  spry_context *ctx;
  check(spry_context_create(args->options, &ctx));
  record r = begin_record(args);
  put_text(&r, "version", spry_version());
  put_backend(&r, ctx);
  end_record(&r);

  if (!args->json) putchar('\n');
  for (int device = 0; print_backend(args, "cuda", device);) device++;
  print_backend(args, "host", 0);
  print_backend(args, "checked", 0);
  print_profile(args, ctx);
  spry_context_destroy(ctx);
  return EXIT_DONE;
}
