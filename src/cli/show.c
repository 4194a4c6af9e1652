/* spry show */
#include "cli/cli.h"
#include "cli/value.h"

#include <complex.h>

typedef struct {
  int64_t rows, cols;
  spry_type type;
  spry_pattern pattern;
  const void *values;
} csr;

static spry_c64 entry(const csr *A, int32_t slot) { return value_at(A->type, A->values, slot); }

/* -1 if the entry is not stored. */
static int32_t slot_of(const csr *A, int32_t i, int32_t j) {
  for (int32_t low = A->pattern.offsets[i], high = A->pattern.offsets[i + 1]; low < high;) {
    const int32_t middle = low + (high - low) / 2, column = A->pattern.columns[middle];
    if (column == j) return middle;
    if (column < j)
      low = middle + 1;
    else
      high = middle;
  }
  return -1;
}

/* What the entries have, whatever the file says. */
static const char *symmetry_of(const csr *A) {
  if (A->rows != A->cols) return "none";
  bool symmetric = true, hermitian = true, skew = true, in_pattern = true;
  for (int32_t i = 0; i < A->rows && (symmetric || hermitian || skew || in_pattern); i++)
    for (int32_t k = A->pattern.offsets[i]; k < A->pattern.offsets[i + 1]; k++) {
      const int32_t across = slot_of(A, A->pattern.columns[k], i);
      const spry_c64 value = entry(A, k), opposite = across < 0 ? 0 : entry(A, across);
      symmetric &= opposite == value;
      hermitian &= opposite == conj(value);
      skew &= opposite == -value;
      in_pattern &= across >= 0;
    }
  if (symmetric) return "symmetric";
  if (hermitian) return "hermitian";
  if (skew) return "skew-symmetric";
  return in_pattern ? "pattern only" : "none";
}

static void put_rows(record *r, const csr *A) {
  int64_t shortest = A->rows ? A->cols : 0, longest = 0, empty = 0, bandwidth = 0, zeros = 0;
  int64_t no_diagonal = A->rows < A->cols ? A->rows : A->cols;
  for (int32_t i = 0; i < A->rows; i++) {
    const int32_t begin = A->pattern.offsets[i], end = A->pattern.offsets[i + 1];
    if (end - begin < shortest) shortest = end - begin;
    if (end - begin > longest) longest = end - begin;
    empty += end == begin;
    for (int32_t k = begin; k < end; k++) {
      const int32_t j = A->pattern.columns[k], distance = j > i ? j - i : i - j;
      const bool is_zero = entry(A, k) == 0;
      if (distance > bandwidth) bandwidth = distance;
      zeros += is_zero;
      no_diagonal -= distance == 0 && !is_zero;
    }
  }
  put_integer(r, "shortest_row", shortest);
  put_number(r, "mean_row", A->rows ? (double)A->pattern.slots / (double)A->rows : 0);
  put_integer(r, "longest_row", longest);
  put_integer(r, "empty_rows", empty);
  put_integer(r, "bandwidth", bandwidth);
  put_integer(r, "stored_zeros", zeros);
  put_integer(r, "diagonal_zeros", no_diagonal);
}

static void put_entries(record *r, spry_mat *A) {
  csr arrays = {.rows = spry_mat_rows(A), .cols = spry_mat_cols(A), .type = spry_mat_type(A)};
  check(spry_mat_pattern(A, SPRY_ON_HOST, &arrays.pattern));
  check(spry_mat_view(A, SPRY_ON_HOST, &arrays.values));
  put_text(r, "symmetry", symmetry_of(&arrays));
  put_rows(r, &arrays);
  check(spry_mat_release(A));
}

/* Finding these takes memory, and a failure must not leave half a record. */
typedef struct {
  int64_t *bytes; /* in each format */
  const char *plan;
} storage;

static storage storage_of(spry_mat *A) {
  spry_format end = SPRY_CSR;
  while (spry_format_name(end)) end++;
  storage s = {.bytes = zeroed(end, sizeof *s.bytes)};
  for (spry_format format = SPRY_CSR; spry_format_name(format); format++)
    check(spry_mat_bytes_in(A, format, &s.bytes[format]));
  const spry_status status = spry_mat_prepare(SPRY_OP_N, A);
  if (status != SPRY_ERR_MEMORY) check(status);
  s.plan = status == SPRY_OK ? spry_mat_plan(A) : "none; the device has no room for it";
  return s;
}

static void put_storage(record *r, const storage *s) {
  for (spry_format format = SPRY_CSR; spry_format_name(format); format++) {
    char name[32];
    snprintf(name, sizeof name, "%s_bytes", spry_format_name(format));
    put_integer(r, name, s->bytes[format]);
  }
  put_text(r, "plan", s->plan);
}

static void put_file(record *r, const spry_file_info *info) {
  if (*info->title) put_text(r, "title", info->title);
  if (info->kind) {
    put_text(r, "file_kind", info->kind);
    put_text(r, "file_field", info->field);
    put_text(r, "file_symmetry", info->symmetry);
    put_integer(r, "file_entries", info->entries);
  }
  if (info->right_hand_sides) put_integer(r, "right_hand_sides", info->right_hand_sides);
  if (*info->note) put_text(r, "note", info->note);
}

static int run_show(const arguments *args) {
  const char *source = args->operands[0];
  spry_context *ctx;
  spry_mat *A;
  spry_file_info info;
  check(spry_context_create(args->options, &ctx));
  check(spry_mat_read_info(ctx, source, args->type, SPRY_CSR, &A, &info));
  guard_temporaries();
  if (args->plot) check(spry_mat_plot(A, source, args->plot));
  const storage stored = storage_of(A);

  record r = begin_record(args);
  put_shape(&r, source, A);
  put_text(&r, "type", spry_type_name(spry_mat_type(A)));
  put_entries(&r, A);
  put_storage(&r, &stored);
  put_file(&r, &info);
  end_record(&r);
  print_profile(args, ctx);
  free(stored.bytes);
  spry_mat_destroy(A);
  spry_context_destroy(ctx);
  return EXIT_DONE;
}

const command show_command = {"show",
                              "MATRIX [--plot FILE.svg]",
                              "shape, row lengths, symmetry and bytes in each format; a spy plot",
                              " plot ",
                              1,
                              1,
                              run_show};
