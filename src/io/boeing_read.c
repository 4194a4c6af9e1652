/* Parses Harwell-Boeing and Rutherford-Boeing files: a header, and then compressed columns. */
#include "io/fields.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* A matrix, or a set of right-hand sides. A dense one has only values. */
typedef struct {
  int64_t rows, cols, count;
  bool is_dense;
  spry_field_format pointers, indices, values;
} array;

/* These files are recognised by a line of Fortran formats under one that starts with a type.
 * Returns how many lines with text precede the formats, or 0 if there are none. */
static int lines_before_formats(const char *text) {
  enum { MOST = 8 };
  bool under_type = false;
  for (int before = 0; before <= MOST; before++) {
    text = spry_skip_blanks(text);
    if (*text == '(' && before >= 2 && under_type) return before;
    under_type = isalpha((unsigned char)*text);
    text += strcspn(text, "\r\n");
  }
  return 0;
}

bool spry_is_boeing(const char *text) {
  return lines_before_formats(text) > 0 && strncasecmp(spry_skip_blanks(text), "%%Matrix", 8) != 0;
}

static spry_status next_header_line(spry_reader *r) {
  SPRY_TRY(spry_lines_next(&r->lines));
  SPRY_LINE_REQUIRE(&r->lines, r->lines.cursor, "the file ends within its header");
  return SPRY_OK;
}

/* Keeps the line's words. No encoding is promised, so what is not ASCII becomes '?'. */
static void keep_words(const char *text, char *title, size_t room) {
  size_t length = 0;
  for (const char *c = spry_skip_blanks(text); *c && length + 1 < room; c++)
    if (!spry_is_blank(*c))
      title[length++] = isprint((unsigned char)*c) ? *c : '?';
    else if (c[1] && !spry_is_blank(c[1]))
      title[length++] = ' ';
  title[length] = '\0';
}

static void keep_title(spry_reader *r) {
  enum { KEY_COLUMN = 72 };
  const char *line = r->lines.line;
  spry_keep_comment(r);
  keep_words(line, r->request.info->title, sizeof r->request.info->title);
  keep_words(line + strnlen(line, KEY_COLUMN), r->request.info->key, sizeof r->request.info->key);
}

static spry_status read_pointers(spry_reader *r, const array *a, spry_triplets *pointers) {
  spry_fields fields = {.r = r, &a->pointers, "column pointers", a->cols + 1};
  int64_t pointer = 0;
  for (int64_t j = 0; j <= a->cols; j++) {
    const int64_t previous = pointer;
    SPRY_TRY(spry_read_field_index(&fields, "column pointer", j ? a->count + 1 : 1, &pointer));
    SPRY_LINE_REQUIRE(&r->lines, pointer >= previous,
                      "the column pointers fall from %" PRId64 " to %" PRId64, previous + 1,
                      pointer + 1);
    SPRY_LINE_TRY(&r->lines, spry_triplets_add(pointers, j, 0, spry_real((double)pointer)));
  }
  SPRY_LINE_REQUIRE(&r->lines, pointer == a->count,
                    "the column pointers end after %" PRId64 " of the %" PRId64 " entries", pointer,
                    a->count);
  return spry_end_fields(&fields);
}

static spry_status read_indices(spry_reader *r, const array *a, const spry_triplets *pointers) {
  spry_fields fields = {.r = r, &a->indices, "row indices", a->count};
  const int32_t *starts = pointers->values.data;
  for (int64_t j = 0; j + 1 < pointers->count; j++)
    for (int64_t k = starts[j], i = 0; k < starts[j + 1]; k++) {
      SPRY_TRY(spry_read_field_index(&fields, "row index", a->rows, &i));
      SPRY_LINE_TRY(&r->lines, spry_triplets_place(r->list, i, j));
      if (r->list->is_pattern) SPRY_TRY(spry_take_value(r, k, spry_real(1)));
    }
  return spry_end_fields(&fields);
}

static spry_status read_pattern(spry_reader *r, const array *a) {
  SPRY_LOCAL_TRIPLETS pointers = {
      .ctx = r->list->ctx, .type = SPRY_I32, .claimed = a->cols + 1, .is_dense = true};
  SPRY_TRY(read_pointers(r, a, &pointers));
  return read_indices(r, a, &pointers);
}

static spry_status read_values(spry_reader *r, const array *a) {
  const int parts = spry_says(r, SPRY_FIELD, SPRY_COMPLEX) ? 2 : 1;
  spry_fields fields = {.r = r, &a->values, "values", parts * a->count};
  for (int64_t k = 0; k < a->count; k++) {
    spry_scalar value = spry_real(0);
    SPRY_TRY(spry_read_field(&fields, &value.re));
    if (parts == 2) SPRY_TRY(spry_read_field(&fields, &value.im));
    if (a->is_dense) SPRY_LINE_TRY(&r->lines, spry_triplets_place(r->list, 0, 0));
    SPRY_TRY(spry_take_value(r, k, value));
  }
  return spry_end_fields(&fields);
}

/* Reads the part that has begun, and ends it. */
static spry_status read_array(spry_reader *r, const array *a) {
  SPRY_TRY(spry_set_shape(r, a->rows, a->cols));
  r->list->is_dense = a->is_dense;
  r->list->claimed = a->count;
  if (!a->is_dense) SPRY_TRY(read_pattern(r, a));
  if (!spry_says(r, SPRY_FIELD, SPRY_PATTERN)) SPRY_TRY(read_values(r, a));
  return spry_end_part(r);
}

static spry_status end_file(spry_reader *r) {
  SPRY_TRY(spry_next_data_line(r));
  SPRY_LINE_REQUIRE(&r->lines, !r->lines.cursor, "the file has more than its header declares");
  return SPRY_OK;
}

/* Takes a letter that is the k-th of `letters` to mean the k-th of the banner's words. */
static bool take_letter(spry_reader *r, int which, char letter, const char *letters) {
  const char *found = letter ? strchr(letters, tolower((unsigned char)letter)) : NULL;
  r->banner.says[which] = found ? (int)(found - letters) : 0;
  return found;
}

static spry_status read_type(spry_reader *r) {
  const spry_word type = spry_next_word(&r->lines.cursor);
  char letters[4] = "";
  for (int k = 0; k < 3 && type.length == 3; k++)
    letters[k] = (char)tolower((unsigned char)type.text[k]);
  if (letters[0] == 'q') letters[0] = 'p'; /* the values are in another file */
  if (letters[1] == 'r') letters[1] = 'u'; /* rectangular */
  SPRY_LINE_REQUIRE(&r->lines,
                    take_letter(r, SPRY_FIELD, letters[0], "rcip") &&
                        take_letter(r, SPRY_SYMMETRY, letters[1], "uszh") &&
                        strchr("ae", letters[2]),
                    "unknown matrix type '%.*s'; its letters are one of RCIPQ, one of USZHR, and A",
                    SPRY_QUOTE(type));
  SPRY_LINE_REQUIRE(&r->lines, letters[2] == 'a',
                    "type %.*s is a list of element matrices; only assembled matrices can be read",
                    SPRY_QUOTE(type));
  return spry_begin_part(r, SPRY_MATRIX);
}

static spry_status read_sizes(spry_reader *r, array *a) {
  SPRY_TRY(spry_read_count(r, "rows", &a->rows));
  SPRY_TRY(spry_read_count(r, "columns", &a->cols));
  return spry_read_count(r, "entries", &a->count);
}

static spry_status read_formats(spry_reader *r, array *a) {
  SPRY_TRY(next_header_line(r));
  if (!a->is_dense) SPRY_TRY(spry_read_format(&r->lines, &a->pointers));
  if (!a->is_dense) SPRY_TRY(spry_read_format(&r->lines, &a->indices));
  if (spry_says(r, SPRY_FIELD, SPRY_PATTERN)) return SPRY_OK;
  return spry_read_format(&r->lines, &a->values);
}

static spry_status count_elements(spry_reader *r, array *a) {
  if (a->is_dense) a->count = a->rows * a->cols;
  SPRY_LINE_TRY(&r->lines, spry_check_count(a->count, "entries"));
  return SPRY_OK;
}

/* Harwell-Boeing's fifth line. A starting guess and a solution may follow the right-hand sides. */
static spry_status read_rhs_header(spry_reader *r, array *rhs) {
  while (!spry_at_line_end(r)) SPRY_TRY(spry_read_format(&r->lines, &rhs->values));
  SPRY_LINE_REQUIRE(&r->lines, rhs->values.width > 0, "the right-hand sides have no format");
  SPRY_TRY(next_header_line(r));
  const char *type = r->lines.cursor;
  SPRY_LINE_REQUIRE(&r->lines, strchr("FfMm", *type),
                    "the header counts lines of right-hand sides, so their type (F or M) belongs "
                    "here");
  r->lines.cursor += strcspn(type, "+-0123456789");
  rhs->is_dense = tolower((unsigned char)*type) == 'f';
  SPRY_TRY(spry_read_count(r, "right-hand sides", &rhs->cols));
  if (!rhs->is_dense) SPRY_TRY(spry_read_count(r, "entries", &rhs->count));
  r->request.info->right_hand_sides = rhs->cols;
  r->request.info->guesses = strpbrk(type, "Gg") ? rhs->cols : 0;
  r->request.info->solutions = strpbrk(type, "Xx") ? rhs->cols : 0;
  return count_elements(r, rhs);
}

/* Guesses and solutions are always full. */
static spry_status read_rhs(spry_reader *r, array rhs) {
  const spry_file_info *info = r->request.info;
  const bool has[] = {true, info->guesses > 0, info->solutions > 0};
  r->banner.says[SPRY_SYMMETRY] = SPRY_GENERAL;
  if (spry_says(r, SPRY_FIELD, SPRY_PATTERN)) r->banner.says[SPRY_FIELD] = SPRY_REAL;
  for (int part = 0; part <= SPRY_SOLUTIONS; part++, rhs.is_dense = true) {
    if (!has[part]) continue;
    SPRY_TRY(count_elements(r, &rhs));
    SPRY_TRY(spry_begin_part(r, part));
    SPRY_TRY(read_array(r, &rhs));
  }
  return SPRY_OK;
}

/* Starts on the counts of lines. Many files have them wrong, so only the fifth is used. */
static spry_status read_matrix_file(spry_reader *r) {
  int64_t counts[5] = {0}, given = 0;
  for (; given < 5 && !spry_at_line_end(r); given++)
    SPRY_TRY(spry_read_count(r, "lines", &counts[given]));
  r->request.info->kind = given == 5 ? "Harwell-Boeing" : "Rutherford-Boeing";
  const bool has_rhs = counts[4] > 0;
  r->triangles_may_differ = true; /* as in the collection's own young1c.csa */

  array matrix = {0};
  SPRY_TRY(next_header_line(r));
  SPRY_TRY(read_type(r));
  SPRY_TRY(read_sizes(r, &matrix));
  SPRY_TRY(spry_set_shape(r, matrix.rows, matrix.cols));
  SPRY_TRY(read_formats(r, &matrix));
  array rhs = matrix;
  if (has_rhs) SPRY_TRY(read_rhs_header(r, &rhs));

  SPRY_TRY(read_array(r, &matrix));
  if (has_rhs) SPRY_TRY(read_rhs(r, rhs));
  return end_file(r);
}

/* Rutherford-Boeing keeps vectors in files of their own. The second line has three letters for what
 * they are, one for their side, one for their layout, a name of 8 characters, a field and sizes. */
static spry_status read_supplement(spry_reader *r) {
  static const char *const vectors[] = {"rhs", "sln", "est", NULL};
  const char *line = r->lines.cursor;
  r->request.info->kind = "Rutherford-Boeing";
  SPRY_LINE_REQUIRE(&r->lines, r->request.takes_any_block,
                    "the file supplements a matrix, and holds none itself");
  SPRY_LINE_REQUIRE(&r->lines,
                    strlen(line) > 5 && spry_word_find((spry_word){line, 3}, vectors) >= 0 &&
                        strchr("DdSs", line[4]),
                    "only dense or sparse data of type rhs, sln or est can be read, not '%.5s'",
                    line);
  array a = {.is_dense = tolower((unsigned char)line[4]) == 'd'};
  const char *cursor = line + 5, *field = NULL;
  for (spry_word word; (word = spry_next_word(&cursor)).length;)
    if (word.length == 1 && isalpha((unsigned char)*word.text)) field = word.text;
  SPRY_LINE_REQUIRE(&r->lines, field && take_letter(r, SPRY_FIELD, *field, "rci"),
                    "the letter for the field (r, c or i) is missing");
  r->lines.cursor = field + 1;
  SPRY_TRY(spry_begin_part(r, SPRY_RIGHT_HAND_SIDES));
  SPRY_TRY(read_sizes(r, &a));
  SPRY_TRY(count_elements(r, &a));
  SPRY_TRY(read_formats(r, &a));
  SPRY_TRY(read_array(r, &a));
  return end_file(r);
}

spry_status spry_read_boeing(spry_reader *r) {
  for (int left = lines_before_formats(r->lines.ahead); left > 1; left--) {
    SPRY_TRY(next_header_line(r));
    if (left > 2) keep_title(r);
  }
  const char *next = r->lines.ahead;
  const size_t type_length = spry_next_word(&next).length;
  /* A matrix's type is three letters, and then come its sizes. */
  if (type_length <= 3 && !isalpha((unsigned char)*spry_skip_blanks(next)))
    return read_matrix_file(r);
  SPRY_TRY(next_header_line(r));
  return read_supplement(r);
}
