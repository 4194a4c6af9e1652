/* Results, for people or as JSON. */
#include "cli/cli.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 18 };

record begin_record(const arguments *args) { return (record){report_stream(args), args->json, 0}; }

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
  print_json_text(r->stream, text, length);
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

int64_t total_rows(spry_op op, const spry_mat *A) {
  const spry_partition *rows = spry_mat_partition(op, A);
  return rows ? spry_partition_size(rows) : op == SPRY_OP_N ? spry_mat_rows(A) : spry_mat_cols(A);
}

void put_shape(record *r, const char *source, const spry_mat *A) {
  put_text(r, "matrix", source);
  put_integer(r, "rows", total_rows(SPRY_OP_N, A));
  put_integer(r, "cols", total_rows(SPRY_OP_T, A));
  put_integer(r, "nnz", spry_mat_total_nnz(A));
}

void put_matrix(record *r, const char *source, const spry_mat *A) {
  put_shape(r, source, A);
  put_text(r, "type", spry_type_name(spry_mat_type(A)));
  put_text(r, "format", spry_format_name(spry_mat_format(A)));
  put_text(r, "plan", spry_mat_plan(A));
}

void put_backend(record *r, const spry_context *ctx) {
  put_text(r, "backend", spry_context_backend(ctx));
  put_text(r, "device", spry_context_device(ctx));
}
