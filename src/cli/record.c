/* Results, for people or as JSON. */
#include "cli/cli.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 18 };

static bool is_stdout(const char *path) { return path && strcmp(path, "/dev/stdout") == 0; }

record begin_record(const arguments *args) {
  const bool data_on_stdout =
      is_stdout(args->output) || is_stdout(args->history) || is_stdout(args->plot);
  return (record){data_on_stdout ? stderr : stdout, args->json, 0};
}

static void put_name(record *r, const char *name) {
  if (r->json)
    fprintf(r->stream, "%s\"%s\": ", r->fields ? ", " : "{", name);
  else
    fprintf(r->stream, "%s%-*s ", r->fields ? "\n" : "", NAME_WIDTH, name);
  r->fields++;
}

static void put_string(const record *r, const char *text, size_t length) {
  if (!r->json) {
    fwrite(text, 1, length, r->stream);
    return;
  }
  fputc('"', r->stream);
  for (const unsigned char *c = (const unsigned char *)text; length > 0; c++, length--)
    fprintf(r->stream, *c < ' ' ? "\\u%04x" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
  fputc('"', r->stream);
}

void put_text(record *r, const char *name, const char *value) {
  put_name(r, name);
  put_string(r, value, strlen(value));
}

void put_lines(record *r, const char *name, const char *lines) {
  if (!r->json && !*lines) return;
  put_name(r, name);
  if (r->json) fputc('[', r->stream);
  while (*lines) {
    const size_t length = strcspn(lines, "\n");
    put_string(r, lines, length);
    lines += length + strspn(lines + length, "\n");
    if (*lines) r->json ? fputs(", ", r->stream) : fprintf(r->stream, "\n%*s ", NAME_WIDTH, "");
  }
  if (r->json) fputc(']', r->stream);
}

void put_integer(record *r, const char *name, int64_t value) {
  put_name(r, name);
  fprintf(r->stream, "%" PRId64, value);
}

void put_number(record *r, const char *name, double value) {
  put_name(r, name);
  if (r->json && !isfinite(value))
    fputs("null", r->stream);
  else
    fprintf(r->stream, "%.*g", r->json ? 17 : 6, value);
}

void put_flag(record *r, const char *name, bool value) {
  put_name(r, name);
  fputs(r->json ? (value ? "true" : "false") : (value ? "yes" : "no"), r->stream);
}

void end_record(record *r) {
  fputs(r->json ? "}\n" : "\n", r->stream);
  fflush(r->stream);
}

void put_matrix(record *r, const char *source, const spry_mat *A) {
  put_text(r, "matrix", source);
  put_integer(r, "rows", spry_mat_rows(A));
  put_integer(r, "cols", spry_mat_cols(A));
  put_integer(r, "nnz", spry_mat_nnz(A));
  put_text(r, "type", spry_type_name(spry_mat_type(A)));
  put_text(r, "format", spry_format_name(spry_mat_format(A)));
  put_text(r, "plan", spry_mat_plan(A));
}

void put_backend(record *r, const spry_context *ctx) {
  put_text(r, "backend", spry_context_backend(ctx));
  put_text(r, "device", spry_context_device(ctx));
}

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

void print_profile(const arguments *args, const spry_context *ctx) {
  if (!args->profile) return;
  print_counters(args, ctx);
  for (int64_t i = 0; i < spry_profile_count(ctx); i++) {
    spry_profile_row row;
    check(spry_profile_describe(ctx, i, &row));
    const record r = begin_record(args);
    r.json ? put_operation(r, &row) : print_operation(r.stream, i == 0, &row);
  }
}
