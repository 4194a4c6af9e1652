#include "io/lines.h"

#include <errno.h>
#include <string.h>

spry_status spry_lines_open(const char *path, spry_lines *lines) {
  SPRY_NOT_NULL(path);
  *lines = (spry_lines){.path = path, .file = gzopen(path, "rb")};
  if (!lines->file) return SPRY_FAIL(SPRY_ERR_FILE, "cannot open %s: %s", path, strerror(errno));
  gzbuffer(lines->file, 1 << 17);
  lines->locale = spry_enter_c_locale();
  return SPRY_OK;
}

void spry_lines_close(spry_lines *lines) {
  gzclose(lines->file);
  spry_leave_c_locale(lines->locale);
}

/* Reads up to the end of a line, or as much as fits. The length is 0 at the end of the file. */
static spry_status read_part(spry_lines *lines, char *part, bool *ends_line, size_t *length) {
  const z_off_t start = gztell(lines->file);
  if (!gzgets(lines->file, part, SPRY_MAX_LINE)) part[0] = '\0';
  int error;
  const char *cause = gzerror(lines->file, &error);
  if (error != Z_OK) return SPRY_FAIL(SPRY_ERR_FILE, "cannot read %s", cause);

  *length = strlen(part);
  *ends_line = *length < SPRY_MAX_LINE - 1 || part[*length - 1] == '\n';
  SPRY_LINE_REQUIRE(lines, (z_off_t)*length == gztell(lines->file) - start,
                    "a zero byte; this is not ASCII or UTF-8 text");
  return SPRY_OK;
}

static spry_status read_line(spry_lines *lines) {
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  bool ends_line = true;
  size_t length = 0;
  lines->number++;
  SPRY_TRY(read_part(lines, lines->line, &ends_line, &length));
  if (length == 0) {
    lines->number -= lines->number > 1;
    lines->cursor = NULL;
    return SPRY_OK;
  }

  lines->cursor = lines->line;
  if (lines->number == 1 && strncmp(lines->line, byte_order_mark, 3) == 0) lines->cursor += 3;
  lines->cursor += strspn(lines->cursor, " \t\r\n\f");
  SPRY_LINE_REQUIRE(lines, ends_line || spry_starts_comment(*lines->cursor),
                    "the line has more than %d characters", SPRY_MAX_LINE - 2);
  for (char rest[SPRY_MAX_LINE]; !ends_line;) SPRY_TRY(read_part(lines, rest, &ends_line, &length));
  return SPRY_OK;
}

spry_status spry_lines_next(spry_lines *lines) {
  do SPRY_TRY(read_line(lines));
  while (lines->cursor && !*lines->cursor);
  return SPRY_OK;
}
