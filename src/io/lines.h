/* Text files, plain or gzipped, a line at a time. */
#ifndef SPRY_IO_LINES_H
#define SPRY_IO_LINES_H

#include "base/status.h"
#include "base/text.h"

#include <inttypes.h>
#include <zlib.h>

enum { SPRY_MAX_LINE = 1 << 16 }; /* a comment may be longer, and so may a line that is cut */

/* A file's text may be as long as the first, and the second for each number that has been read. */
enum { SPRY_FILLER_MIB = 64, SPRY_TEXT_A_NUMBER = 128 };

typedef struct {
  const char *path;
  gzFile file;
  locale_t locale;
  int64_t number;
  char *line;         /* the current one, without its ending */
  const char *cursor; /* what is left of it; NULL at the end of the file */
  char *ahead, *end;  /* the text in the buffer that follows it, which ends in a zero */
  char *buffer;
  int64_t bytes, numbers; /* so far; whoever takes a number from the cursor counts it */
  bool drained;           /* whether the file has no more to give */
  bool may_cut;           /* whether a long line comes in pieces of whole words, or is an error */
  bool is_cut;            /* whether the current line has another piece */
} spry_lines;

/* The thread is in the C locale until the close, which must follow even a failure. */
spry_status spry_lines_open(const char *path, spry_lines *lines);
void spry_lines_close(spry_lines *lines);

/* Moves to the next line that is not blank. */
spry_status spry_lines_next(spry_lines *lines);

/* Moves to the rest of a line that is cut, or else to the next line. Either may be blank. */
spry_status spry_lines_next_piece(spry_lines *lines);

static inline bool spry_is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline bool spry_ends_word(char c) { return c == '\0' || spry_is_blank(c); }

/* Whether the text starts with what a spreadsheet writes for a failed cell: #N/A, #DIV/0!, #NAME?
 * and so on. Skipped as a comment, it would take its row with it. */
bool spry_is_error_cell(const char *text);

static inline bool spry_starts_comment(const char *text) {
  return *text == '%' || (*text == '#' && !spry_is_error_cell(text));
}

static inline const char *spry_skip_blanks(const char *text) {
  while (spry_is_blank(*text)) text++;
  return text;
}

#define SPRY_LINE_FAIL(lines, status, format, ...) \
  SPRY_FAIL(status, "%s, line %" PRId64 ": " format, (lines)->path, (lines)->number, ##__VA_ARGS__)

#define SPRY_LINE_REQUIRE(lines, condition, ...)                                 \
  do {                                                                           \
    if (!(condition)) return SPRY_LINE_FAIL(lines, SPRY_ERR_PARSE, __VA_ARGS__); \
  } while (0)

/* Like SPRY_TRY, but adds the file and the line to the cause. */
#define SPRY_LINE_TRY(lines, call)                                                                \
  do {                                                                                            \
    const spry_status status_ = (call);                                                           \
    if (status_ != SPRY_OK)                                                                       \
      return SPRY_LINE_FAIL(lines, status_ == SPRY_ERR_ARGUMENT ? SPRY_ERR_PARSE : status_, "%s", \
                            spry_cause());                                                        \
  } while (0)

#endif
