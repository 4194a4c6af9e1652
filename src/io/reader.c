#include "io/reader.h"
#include "io/amgx.h"

#include <errno.h>
#include <string.h>

spry_status spry_refuse_rest(spry_reader *r) {
  const spry_word word = spry_next_word(&r->lines.cursor);
  return SPRY_LINE_FAIL(&r->lines, SPRY_ERR_PARSE, "unexpected '%.*s' at the end of the line",
                        SPRY_QUOTE(word));
}

/* Comments move to the top, where one that looks like AMGX's line would change the file. */
void spry_keep_comment(spry_reader *r) {
  if (!r->request.comments) return;
  const bool is_marked = spry_starts_comment(r->lines.cursor);
  const char *text = r->lines.cursor + is_marked;
  fputs(is_marked && !spry_is_amgx_mark(text) ? "%" : "% ", r->request.comments);
  for (const char *space; (space = strstr(text, SPRY_BLANKED_SPACE)); text = space + 2)
    fprintf(r->request.comments, "%.*s" SPRY_NO_BREAK_SPACE, (int)(space - text), text);
  fprintf(r->request.comments, "%s\n", text);
}

static const char *remark_on(spry_word word, double read_so_far) {
  const char *space = strstr(word.text, SPRY_NO_BREAK_SPACE);
  if (space && space < word.text + word.length)
    return "; its no-break space could group thousands, or separate two numbers";
  if (strcspn(word.text, ",;\"") < word.length)
    return "; separate numbers by blanks, without quotes, and write decimals with a point";
  return isinf(read_so_far) ? " in double's range" : "";
}

spry_status spry_refuse_number(spry_reader *r, const char *what, spry_word word, double number) {
  return SPRY_LINE_FAIL(&r->lines, SPRY_ERR_PARSE, "the %s '%.*s' is not a number%s", what,
                        SPRY_QUOTE(word), remark_on(word, number));
}

bool spry_parse_number(spry_reader *r, spry_word word, double *number) {
  if (!spry_word_number(word, number)) return false;
  r->has_underflow |= *number == 0 && errno == ERANGE; /* as strtod has left it */
  return true;
}

static spry_status read_number_slowly(spry_reader *r, const char *what, double *number) {
  SPRY_LINE_REQUIRE(&r->lines, !spry_at_line_end(r), "the %s is missing", what);
  const spry_word word = spry_next_word(&r->lines.cursor);
  return spry_parse_number(r, word, number) ? SPRY_OK : spry_refuse_number(r, what, word, *number);
}

spry_status spry_read_number(spry_reader *r, const char *what, double *number) {
  r->lines.numbers++;
  const char *end = spry_scan_decimal(spry_skip_blanks(r->lines.cursor), number);
  if (!end || !spry_ends_word(*end)) return read_number_slowly(r, what, number);
  r->lines.cursor = end;
  return SPRY_OK;
}

static spry_status read_integer(spry_reader *r, const char *what, int64_t *integer) {
  double number = 0;
  SPRY_TRY(spry_read_number(r, what, &number));
  SPRY_LINE_REQUIRE(&r->lines, fabs(number) < 0x1p63 && number == (double)(int64_t)number,
                    "the %s %g is not a 64-bit integer", what, number);
  *integer = (int64_t)number;
  r->has_underflow = false; /* only values are checked for underflow */
  return SPRY_OK;
}

spry_status spry_read_index(spry_reader *r, const char *what, int base, int64_t size,
                            int64_t *index) {
  SPRY_TRY(read_integer(r, what, index));
  SPRY_LINE_REQUIRE(&r->lines, *index >= base && *index - base < size,
                    "the %s %" PRId64 " is outside %d to %" PRId64, what, *index, base,
                    size - 1 + base);
  *index -= base;
  return SPRY_OK;
}

spry_status spry_read_count(spry_reader *r, const char *of, int64_t *count) {
  char what[64];
  snprintf(what, sizeof what, "number of %s", of);
  SPRY_TRY(read_integer(r, what, count));
  SPRY_LINE_TRY(&r->lines, spry_check_count(*count, of));
  return SPRY_OK;
}

/* What is not wanted is still read, since a number too few in one part would come from the next. */
spry_status spry_begin_part(spry_reader *r, int part) {
  spry_context *ctx = r->request.ctx;
  spry_triplets_free(&r->unwanted);
  spry_triplets_free(&r->underflows);
  r->unwanted = (spry_triplets){.ctx = ctx};
  r->underflows = (spry_triplets){.ctx = ctx, .type = SPRY_I32, .is_dense = true};
  r->list = r->request.parts[part] ? r->request.parts[part] : &r->unwanted;
  return spry_resolve_type(r);
}

spry_status spry_resolve_type(spry_reader *r) {
  spry_type *type = &r->list->type;
  const bool is_complex = spry_says(r, SPRY_FIELD, SPRY_COMPLEX);
  if (*type == SPRY_NATURAL_TYPE) *type = is_complex ? SPRY_C64 : SPRY_F64;
  SPRY_LINE_REQUIRE(&r->lines, !is_complex || spry_is_complex(*type),
                    "the file is complex, and type %s cannot hold it", spry_type_name(*type));
  return SPRY_OK;
}

spry_status spry_set_shape(spry_reader *r, int64_t rows, int64_t cols) {
  SPRY_LINE_REQUIRE(&r->lines, spry_says(r, SPRY_SYMMETRY, SPRY_GENERAL) || rows == cols,
                    "a %s matrix must be square", spry_banner_word(&r->banner, SPRY_SYMMETRY));
  if (r->list->is_block) SPRY_LINE_TRY(&r->lines, spry_check_count(rows * cols, "elements"));
  r->list->is_pattern = spry_says(r, SPRY_FIELD, SPRY_PATTERN);
  r->list->rows = rows;
  r->list->cols = cols;
  return SPRY_OK;
}

static spry_status check_skew(spry_reader *r, int64_t k, spry_scalar value) {
  SPRY_LINE_REQUIRE(&r->lines,
                    spry_rows_in(r->list)[k] != spry_cols_in(r->list)[k] || spry_is_zero(value),
                    "a skew-symmetric matrix must have zeros on its diagonal");
  SPRY_LINE_TRY(&r->lines, spry_check_fits(r->list->type, spry_banner_mirror(&r->banner, value),
                                           "the value's opposite"));
  return SPRY_OK;
}

spry_status spry_take_value_slowly(spry_reader *r, int64_t k, spry_scalar value) {
  if (spry_says(r, SPRY_SYMMETRY, SPRY_SKEW)) SPRY_TRY(check_skew(r, k, value));
  if ((r->has_underflow && spry_is_zero(value)) || spry_underflows(r->list->type, value))
    SPRY_LINE_TRY(&r->lines, spry_triplets_add(&r->underflows, 0, 0, spry_real((double)k)));
  r->has_underflow = false;
  SPRY_LINE_TRY(&r->lines, spry_triplets_set(r->list, k, value));
  return SPRY_OK;
}

spry_status spry_end_part(spry_reader *r) {
  spry_file_info *info = r->request.info;
  if (r->list == &r->unwanted) return SPRY_OK;
  r->list->is_read = true;
  if (!info->field) {
    info->field = spry_banner_word(&r->banner, SPRY_FIELD);
    info->symmetry = spry_banner_word(&r->banner, SPRY_SYMMETRY);
    info->entries = r->list->claimed;
  }
  spry_status status = spry_resolve_symmetry(r);
  if (status == SPRY_OK) status = spry_check_rounding(r);
  if (status == SPRY_OK) return status;
  return SPRY_FAIL(status == SPRY_ERR_ARGUMENT ? SPRY_ERR_PARSE : status, "%s: %s", r->lines.path,
                   spry_cause());
}
