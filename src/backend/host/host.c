/* The host backend: one copy of everything, in ordinary memory. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise */
#include "backend/host/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static spry_status open_host(spry_device *device) {
  /* The system grants more memory than it has, and then kills the process that uses it. */
  device->memory_limit = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  snprintf(device->name, sizeof device->name, "CPU");
  snprintf(device->details, sizeof device->details, "%d threads, %.0f GiB",
           (int)device->options->threads, (double)device->memory_limit / (1 << 30));
  return SPRY_OK;
}

static void close_host(spry_device *device) { (void)device; }

static spry_status wait_host(spry_device *device) {
  (void)device;
  return SPRY_OK;
}

/* Large pages save most faults on a fresh array, and most misses of the TLB on a scattered one. */
static void ask_for_large_pages(char *data, size_t bytes) {
#ifdef MADV_HUGEPAGE
  const size_t page = 2 << 20, skipped = -(uintptr_t)data % page;
  if (bytes >= 2 * page) madvise(data + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
#else
  (void)data, (void)bytes;
#endif
}

spry_status spry_host_allocate(spry_device *device, size_t bytes, void **data) {
  *data = malloc(bytes);
  if (!*data)
    return SPRY_FAIL(SPRY_ERR_MEMORY, "out of memory on %s: %zu bytes are needed", device->name,
                     bytes);
  ask_for_large_pages(*data, bytes);
  return SPRY_OK;
}

void spry_host_release(spry_device *device, void *data, size_t bytes) {
  (void)device, (void)bytes;
  free(data);
}

static spry_status zero(spry_device *device, void *data, size_t bytes) {
  (void)device;
  memset(data, 0, bytes);
  return SPRY_OK;
}

static spry_status duplicate(spry_device *device, const void *source, size_t bytes, void *target) {
  (void)device;
  memcpy(target, source, bytes);
  return SPRY_OK;
}

#define SLOT(job) .job = spry_host_##job,
const spry_backend spry_host_backend = {
    .name = "host",
    .open = open_host,
    .close = close_host,
    .wait = wait_host,
    .kernels = {SPRY_JOBS(SLOT)},
    .memory = {spry_host_allocate, spry_host_release, .zero = zero, .duplicate = duplicate},
};
