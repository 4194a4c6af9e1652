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

/* The next byte, with CR and CRLF turned into LF; -1 at the end of the file or on an error. */
static int next_byte(spry_lines *lines) {
  int byte = gzgetc(lines->file);
  if (byte == '\n' && lines->after_cr) byte = gzgetc(lines->file);
  lines->after_cr = byte == '\r';
  return lines->after_cr ? '\n' : byte;
}

/* Editors and web pages leave these in text, where they look like nothing at all. */
static void blank_invisibles(char *line) {
  static const char *const invisibles[] = {"\xef\xbb\xbf" /* byte order mark */,
                                           "\xc2\xa0" /* no-break space */};
  for (size_t k = 0; k < sizeof invisibles / sizeof *invisibles; k++)
    for (char *at = line; (at = strstr(at, invisibles[k]));) memset(at, ' ', strlen(invisibles[k]));
}

static spry_status read_line(spry_lines *lines) {
  size_t length = 0;
  int byte;
  lines->number++;
  while ((byte = next_byte(lines)) > 0 && byte != '\n' && length < SPRY_MAX_LINE)
    lines->line[length++] = (char)byte;
  lines->line[length] = '\0';
  blank_invisibles(lines->line);
  lines->cursor = lines->line + strspn(lines->line, " \t\f");
  for (; byte > 0 && byte != '\n'; byte = next_byte(lines))
    SPRY_LINE_REQUIRE(lines, spry_starts_comment(*lines->cursor),
                      "the line has more than %d characters", SPRY_MAX_LINE);
  SPRY_LINE_REQUIRE(lines, byte != 0, "a zero byte; this is not ASCII or UTF-8 text");
  if (byte == '\n') return SPRY_OK;

  int error;
  const char *cause = gzerror(lines->file, &error);
  if (error != Z_OK) return SPRY_FAIL(SPRY_ERR_FILE, "cannot read %s", cause);
  if (length == 0) {
    lines->number -= lines->number > 1;
    lines->cursor = NULL;
  }
  return SPRY_OK;
}

spry_status spry_lines_next(spry_lines *lines) {
  do SPRY_TRY(read_line(lines));
  while (lines->cursor && !*lines->cursor);
  return SPRY_OK;
}
