#include "io/reader.h"

#include <stdio.h>
#include <string.h>

spry_status spry_refuse_rest(spry_reader *r) {
  const spry_word word = spry_next_word(&r->lines.cursor);
  return SPRY_LINE_FAIL(&r->lines, SPRY_ERR_PARSE, "unexpected '%.*s' at the end of the line",
                        SPRY_QUOTE(word));
}

static const char *remark_on(spry_word word, double read_so_far) {
  if (strcspn(word.text, ",;\"") < word.length)
    return "; separate numbers by blanks, without quotes, and write decimals with a point";
  return isinf(read_so_far) ? " in double's range" : "";
}

static spry_status read_rare_number(spry_reader *r, const char *what, double *number) {
  SPRY_LINE_REQUIRE(&r->lines, !spry_line_is_spent(r), "the %s is missing", what);
  const spry_word word = spry_next_word(&r->lines.cursor);
  SPRY_LINE_REQUIRE(&r->lines, spry_word_number(word, number), "the %s '%.*s' is not a number%s",
                    what, SPRY_QUOTE(word), remark_on(word, *number));
  return SPRY_OK;
}

spry_status spry_read_number(spry_reader *r, const char *what, double *number) {
  r->lines.numbers++;
  const char *end = spry_scan_decimal(spry_skip_blanks(r->lines.cursor), number);
  if (!end || !spry_ends_word(*end)) return read_rare_number(r, what, number);
  r->lines.cursor = end;
  return SPRY_OK;
}

static spry_status read_integer(spry_reader *r, const char *what, int64_t *integer) {
  double number = 0;
  SPRY_TRY(spry_read_number(r, what, &number));
  SPRY_LINE_REQUIRE(&r->lines, fabs(number) < 0x1p63 && number == (double)(int64_t)number,
                    "the %s %g is not a 64-bit integer", what, number);
  *integer = (int64_t)number;
  return SPRY_OK;
}

spry_status spry_read_index(spry_reader *r, const char *what, int64_t size, int64_t *index) {
  SPRY_TRY(read_integer(r, what, index));
  SPRY_LINE_REQUIRE(&r->lines, *index >= 1 && *index <= size,
                    "the %s %" PRId64 " is outside 1 to %" PRId64, what, *index, size);
  --*index;
  return SPRY_OK;
}

spry_status spry_read_count(spry_reader *r, const char *of, int64_t *count) {
  char what[64];
  snprintf(what, sizeof what, "number of %s", of);
  SPRY_TRY(read_integer(r, what, count));
  SPRY_LINE_TRY(&r->lines, spry_check_count(*count, of));
  return SPRY_OK;
}

spry_status spry_settle_type(spry_reader *r) {
  spry_type *type = &r->list->type;
  const bool is_complex = spry_says(r, SPRY_FIELD, SPRY_COMPLEX);
  if (*type == SPRY_NATURAL_TYPE) *type = is_complex ? SPRY_C64 : SPRY_F64;
  SPRY_LINE_REQUIRE(&r->lines, !is_complex || spry_is_complex(*type),
                    "the file is complex, and type %s cannot hold it", spry_type_name(*type));
  return SPRY_OK;
}

spry_status spry_settle_shape(spry_reader *r, int64_t rows, int64_t cols) {
  SPRY_LINE_REQUIRE(&r->lines, spry_says(r, SPRY_SYMMETRY, SPRY_GENERAL) || rows == cols,
                    "a %s matrix must be square", spry_banner_word(&r->banner, SPRY_SYMMETRY));
  if (r->wants_block) SPRY_LINE_TRY(&r->lines, spry_check_count(rows * cols, "elements"));
  r->list->is_pattern = spry_says(r, SPRY_FIELD, SPRY_PATTERN);
  r->list->rows = rows;
  r->list->cols = cols;
  return SPRY_OK;
}

spry_status spry_check_skew(spry_reader *r, int64_t k, spry_scalar value) {
  SPRY_LINE_REQUIRE(&r->lines,
                    spry_rows_in(r->list)[k] != spry_cols_in(r->list)[k] || spry_is_zero(value),
                    "a skew-symmetric matrix must have zeros on its diagonal");
  SPRY_LINE_TRY(&r->lines, spry_check_fits(r->list->type, spry_banner_mirror(&r->banner, value),
                                           "the value's opposite"));
  return SPRY_OK;
}

/* A file with a symmetry leaves out a triangle, or so it should. */
static void settle_symmetry(spry_reader *r) {
  spry_triplets *list = r->list;
  int64_t below = 0, above = 0;
  const int32_t *row = spry_rows_in(list), *col = spry_cols_in(list);
  for (int64_t k = 0; k < list->count; k++) below += row[k] > col[k], above += row[k] < col[k];
  if (below == 0 || above == 0)
    list->mirror = spry_banner_mirror(&r->banner, spry_complex(1, 1));
  else
    snprintf(r->info->note, sizeof r->info->note,
             "the file is marked %s but holds both triangles (%" PRId64
             " entries below the diagonal and %" PRId64
             " above), so its entries are taken as they stand",
             spry_banner_word(&r->banner, SPRY_SYMMETRY), below, above);
}

static spry_status read_by_content(spry_reader *r) {
  spry_lines *lines = &r->lines;
  if (spry_is_boeing(lines->ahead)) return spry_read_boeing(r);
  if (r->part) return SPRY_FAIL(SPRY_ERR_PARSE, "%s is not a Harwell-Boeing file", lines->path);
  lines->may_cut = r->wants_block; /* plain text may hold a whole vector on one line */
  for (;;) {
    SPRY_TRY(spry_lines_next(lines));
    if (!lines->cursor || !spry_starts_comment(lines->cursor)) break;
    lines->cursor += strspn(lines->cursor, "%");
    if (spry_word_is(spry_next_word(&lines->cursor), "MatrixMarket")) return spry_read_market(r);
  }
  SPRY_LINE_REQUIRE(lines, lines->cursor, "the file holds no data");
  SPRY_LINE_REQUIRE(lines, r->wants_block,
                    "no Matrix Market banner, such as '%%%%MatrixMarket matrix coordinate real "
                    "general', and no Harwell-Boeing header");
  return spry_read_plain(r);
}

static spry_status read_whole(spry_reader *r) {
  SPRY_TRY(read_by_content(r));
  r->info->field = spry_banner_word(&r->banner, SPRY_FIELD);
  r->info->symmetry = spry_banner_word(&r->banner, SPRY_SYMMETRY);
  if (!spry_says(r, SPRY_SYMMETRY, SPRY_GENERAL)) settle_symmetry(r);
  return SPRY_OK;
}

spry_status spry_read_file(const char *path, bool wants_block, const spry_boeing_part *part,
                           spry_triplets *list, spry_file_info *info) {
  spry_reader r = {.list = list, .info = info, .wants_block = wants_block, .part = part};
  spry_status status = spry_lines_open(path, &r.lines);
  if (status == SPRY_OK) status = read_whole(&r);
  spry_lines_close(&r.lines);
  return status;
}
