#include "matrix/format.h"

#include <ctype.h>

#define TRAITS(name) static const spry_format_traits spry_##name##_format
TRAITS(csr) = {SPRY_UNSLICED, .has_tail = true};
TRAITS(coo) = {SPRY_UNSLICED, .has_tail = true, .lists_rows = true};
TRAITS(csc) = {SPRY_UNSLICED, .has_tail = true, .is_by_columns = true};
TRAITS(ell) = {SPRY_LISTED, .has_many_slices = false};
TRAITS(sell) = {SPRY_LISTED, .has_many_slices = true};
TRAITS(hyb) = {SPRY_LISTED, .has_tail = true};
TRAITS(dia) = {SPRY_ON_DIAGONALS, .has_many_slices = false};
TRAITS(hdia) = {SPRY_ON_DIAGONALS, .has_many_slices = true};
TRAITS(dense) = {SPRY_IN_COLUMNS, .has_many_slices = false};

#define ROW(name) {#name, &spry_##name##_format},
static const struct {
  const char *name;
  const spry_format_traits *traits;
} formats[] = {SPRY_FORMATS(ROW)};

const char *spry_format_name(spry_format format) {
  return (size_t)format < sizeof formats / sizeof *formats ? formats[format].name : NULL;
}

const spry_format_traits *spry_traits_of(spry_format format) { return formats[format].traits; }

spry_status spry_choose_format(const spry_context *ctx, spry_format *format) {
  if (*format == SPRY_DEFAULT_FORMAT) *format = (spry_format)ctx->options.format;
  SPRY_REQUIRE(spry_format_name(*format), "%d is not a format", (int)*format);
  return SPRY_OK;
}

spry_status spry_check_op(spry_op op) {
  SPRY_REQUIRE((unsigned)op <= SPRY_OP_H, "op %d is none of SPRY_OP_N, SPRY_OP_T and SPRY_OP_H",
               (int)op);
  return SPRY_OK;
}

spry_status spry_op_from_letter(char letter, spry_op *op) {
  SPRY_NOT_NULL(op);
  switch (toupper((unsigned char)letter)) {
  case 'N': *op = SPRY_OP_N; return SPRY_OK;
  case 'T': *op = SPRY_OP_T; return SPRY_OK;
  case 'C':
  case 'H': *op = SPRY_OP_H; return SPRY_OK;
  default: return SPRY_FAIL(SPRY_ERR_ARGUMENT, "op '%.1s' is none of N, T, C and H", &letter);
  }
}

spry_status spry_check_half(spry_half half) {
  SPRY_REQUIRE(half == SPRY_LOWER || half == SPRY_UPPER,
               "half %d is neither SPRY_LOWER nor SPRY_UPPER", (int)half);
  return SPRY_OK;
}
