/* spry --profile */
#include "cli/cli.h"

#include <inttypes.h>

static void print_counters(const arguments *args, const spry_context *ctx) {
  spry_counters c;
  check(spry_context_counters(ctx, &c));
  record r = begin_record(args);
  if (!r.json) fputc('\n', r.stream);
#define PUT(counter) put_integer(&r, #counter, c.counter)
  PUT(uploads), PUT(upload_bytes), PUT(downloads), PUT(download_bytes);
  PUT(host_calls), PUT(native_calls), PUT(cusparse_calls), PUT(cublas_calls), PUT(replays);
  PUT(plans_built), PUT(plans_refreshed);
  put_number(&r, "transfer_s", c.transfer_seconds);
  put_number(&r, "plan_s", c.plan_seconds);
  put_number(&r, "solve_s", c.solve_seconds);
  put_integer(&r, "host_peak_bytes", c.host.peak_bytes);
  put_integer(&r, "device_peak_bytes", c.device.peak_bytes);
  end_record(&r);
}

static void put_operation(record r, const spry_profile_row *c) {
  put_text(&r, "operation", c->name);
  put_integer(&r, "calls", c->calls);
  put_number(&r, "time_s", c->seconds);
  put_number(&r, "launch_s", c->launch_seconds);
  put_integer(&r, "bytes", c->bytes);
  put_number(&r, "gbs", 1e-9 * c->bandwidth);
  put_integer(&r, "uploads", c->uploads);
  put_integer(&r, "upload_bytes", c->upload_bytes);
  put_integer(&r, "downloads", c->downloads);
  put_integer(&r, "download_bytes", c->download_bytes);
  put_integer(&r, "host_peak_bytes", c->peak_host_bytes);
  put_integer(&r, "device_peak_bytes", c->peak_device_bytes);
  end_record(&r);
}

static void print_operation(FILE *stream, bool is_first, const spry_profile_row *c) {
  if (is_first)
    fprintf(stream, "\n%-18s %7s %10s %10s %7s %7s %9s %9s %9s %9s\n", "operation", "calls", "ms",
            "launch_ms", "GB/s", "uploads", "downloads", "moved_MB", "host_MB", "device_MB");
  fprintf(stream,
          "%-18s %7" PRId64 " %10.3f %10.3f %7.1f %7" PRId64 " %9" PRId64 " %9.1f %9.1f %9.1f\n",
          c->name, c->calls, 1e3 * c->seconds, 1e3 * c->launch_seconds, 1e-9 * c->bandwidth,
          c->uploads, c->downloads, 1e-6 * (double)(c->upload_bytes + c->download_bytes),
          1e-6 * (double)c->peak_host_bytes, 1e-6 * (double)c->peak_device_bytes);
}

void print_profile(const arguments *args, spry_context *ctx) {
  if (!args->profile) return;
  print_counters(args, ctx);
  for (int64_t i = 0; i < spry_profile_count(ctx); i++) {
    spry_profile_row row;
    check(spry_profile_describe(ctx, i, &row));
    const record r = begin_record(args);
    r.json ? put_operation(r, &row) : print_operation(r.stream, i == 0, &row);
  }
}
