/* spry info */
#include "cli/cli.h"

#include <string.h>

static void put_gpu(record *r, const spry_gpu *gpu) {
  put_integer(r, "memory_bytes", gpu->memory_bytes);
  put_number(r, "bandwidth_gbs", 1e-9 * gpu->bandwidth);
  put_integer(r, "major", gpu->major);
  put_integer(r, "minor", gpu->minor);
  put_integer(r, "multiprocessors", gpu->multiprocessors);
  put_integer(r, "double_slowdown", gpu->double_slowdown);
}

static void print_gpu(const spry_gpu *gpu) {
  printf("%-18s %.1f GB at up to %.0f GB/s, %d multiprocessors, double precision at 1/%d speed\n",
         "", 1e-9 * (double)gpu->memory_bytes, 1e-9 * gpu->bandwidth, gpu->multiprocessors,
         gpu->double_slowdown);
}

static void print_backend(const arguments *args, const char *backend, int device) {
  char options[sizeof args->options + 64], name[32];
  snprintf(options, sizeof options, "%s backend=%s device=%d", args->options, backend, device);
  snprintf(name, sizeof name, strcmp(backend, "cuda") == 0 ? "%s %d" : "%s", backend, device);
  spry_context *ctx;
  spry_gpu gpu;
  const bool is_gpu = strcmp(backend, "cuda") == 0 && spry_gpu_describe(device, &gpu) == SPRY_OK;
  const bool available = spry_context_create(options, &ctx) == SPRY_OK;
  const char *details = available ? spry_context_details(ctx) : last_cause();
  if (args->json) {
    record r = begin_record(args);
    put_text(&r, "backend", backend);
    put_flag(&r, "available", available);
    if (available) put_text(&r, "device", spry_context_device(ctx));
    put_text(&r, "details", details);
    if (is_gpu) put_gpu(&r, &gpu);
    end_record(&r);
  } else {
    printf("%-18s %s (%s)\n", name, available ? spry_context_device(ctx) : "unavailable", details);
    if (is_gpu) print_gpu(&gpu);
  }
  spry_context_destroy(ctx);
}

static int run_info(const arguments *args) {
  spry_context *ctx;
  check(spry_context_create(args->options, &ctx));
  int64_t gpus;
  if (spry_gpu_count(&gpus) != SPRY_OK) gpus = 0; /* the line on cuda will say why */
  record r = begin_record(args);
  put_text(&r, "version", spry_version());
  put_backend(&r, ctx);
  put_integer(&r, "gpus", gpus);
  end_record(&r);

  if (!args->json) putchar('\n');
  for (int device = 0; device == 0 || device < gpus; device++) print_backend(args, "cuda", device);
  print_backend(args, "host", 0);
  print_backend(args, "checked", 0);
  print_profile(args, ctx);
  spry_context_destroy(ctx);
  return EXIT_DONE;
}

const command info_command = {"info", "", "backends, devices and versions", "", 0, 0, run_info};
