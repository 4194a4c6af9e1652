/* The host's clock times an operation, between two waits for the device. */
#include "context/profile.h"

#include <inttypes.h>
#include <spry/profile.h>
#include <string.h>

enum { MAX_ROWS = 256 }; /* several times the number of operations that there are */

struct spry_profile {
  spry_profile_row rows[MAX_ROWS];
  int count, depth;

  /* The outermost operation's row, or NULL if it is not timed, and how things stood before it. */
  spry_profile_row *row;
  spry_counters before;
  double began, blocked;
};

spry_status spry_start_profile(spry_context *ctx) {
  SPRY_NEW(ctx->profile);
  return SPRY_OK;
}

static spry_profile_row *row_for(spry_profile *profile, const char *name) {
  for (int i = 0; i < profile->count; i++)
    if (strcmp(profile->rows[i].name, name) == 0) return &profile->rows[i];
  if (profile->count == MAX_ROWS) return NULL;
  profile->rows[profile->count].name = name;
  return &profile->rows[profile->count++];
}

static void start_clock(spry_context *ctx, spry_device *device) {
  spry_profile *profile = ctx->profile;
  spry_counters *counters = &ctx->counters;
  device->backend->wait(device); /* a device that has failed will tell the operation too */
  profile->before = *counters;
  counters->host.peak_bytes = counters->host.bytes;
  counters->device.peak_bytes = counters->device.bytes;
  profile->blocked = device->blocked_seconds;
  profile->began = spry_now();
}

static int64_t device_calls(const spry_counters *counters) {
  return counters->native_calls + counters->cusparse_calls + counters->cublas_calls +
         counters->replays;
}

/* `use` has the peak since the operation began, and gets back that of the context's whole life. */
static void settle_peak(const spry_memory_use *before, spry_memory_use *use, int64_t *peak) {
  if (use->peak_bytes > *peak) *peak = use->peak_bytes;
  if (before->peak_bytes > use->peak_bytes) use->peak_bytes = before->peak_bytes;
}

static void stop_clock(spry_context *ctx, spry_device *device) {
  const spry_profile *profile = ctx->profile;
  const spry_counters *before = &profile->before;
  spry_counters *now = &ctx->counters;
  spry_profile_row *row = profile->row;
  if (device_calls(now) > device_calls(before))
    row->launch_seconds +=
        spry_now() - profile->began - (device->blocked_seconds - profile->blocked);
  device->backend->wait(device);
  row->seconds += spry_now() - profile->began;
  row->uploads += now->uploads - before->uploads;
  row->upload_bytes += now->upload_bytes - before->upload_bytes;
  row->downloads += now->downloads - before->downloads;
  row->download_bytes += now->download_bytes - before->download_bytes;
  settle_peak(&before->host, &now->host, &row->peak_host_bytes);
  settle_peak(&before->device, &now->device, &row->peak_device_bytes);
}

spry_context *spry_enter_operation(spry_context *ctx, const char *name, int64_t bytes) {
  spry_profile *profile = ctx->profile;
  spry_device *device = &ctx->on[spry_main_side(ctx)];
  if (profile->depth++ == 0) {
    /* What a graph captures does not run now, and a wait would end the capture. */
    profile->row = spry_is_capturing(device) ? NULL : row_for(profile, name);
    if (profile->row) {
      profile->row->calls++;
      profile->row->bytes += bytes;
      start_clock(ctx, device);
    }
  }
  if (device->backend->mark) device->backend->mark(name);
  return spry_context_keep(ctx);
}

void spry_leave_operation(spry_context *ctx) {
  spry_device *device = &ctx->on[spry_main_side(ctx)];
  if (--ctx->profile->depth == 0 && ctx->profile->row) stop_clock(ctx, device);
  if (device->backend->mark) device->backend->mark(NULL);
  spry_context_destroy(ctx);
}

int64_t spry_profile_count(const spry_context *ctx) {
  return ctx->profile ? ctx->profile->count : 0;
}

spry_status spry_profile_describe(const spry_context *ctx, int64_t index, spry_profile_row *row) {
  SPRY_NOT_NULL(ctx);
  SPRY_NOT_NULL(row);
  SPRY_REQUIRE(ctx->profile, "the context was created without profile=1");
  SPRY_REQUIRE(index >= 0 && index < ctx->profile->count, "there is no row %" PRId64, index);
  *row = ctx->profile->rows[index];
  row->bandwidth = row->seconds > 0 ? (double)row->bytes / row->seconds : 0;
  return SPRY_OK;
}
