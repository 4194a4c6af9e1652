/* Text, a line at a time. */
#pragma once

#include "core/text.h"
#include "io/input.h"

#include <inttypes.h>

enum { SPRY_MAX_LINE = 1 << 16 }; /* a comment may be longer, and so may a line that is cut */

/* Beyond SPRY_FILLER_MIB, a file may have this many bytes for each number that has been read. */
enum { SPRY_BYTES_PER_NUMBER = 128 };

/* A no-break space becomes blanks that no text has, so that a kept comment can restore it. */
#define SPRY_NO_BREAK_SPACE "\xc2\xa0"
#define SPRY_BLANKED_SPACE "\v\v"

typedef struct {
  const char *path;
  spry_input *input;
  locale_t locale;
  int64_t number;
  char *line;         /* the current one, without its ending */
  const char *cursor; /* what is left of it; NULL at the end of the file */
  char *ahead, *end;  /* the text in the buffer that follows it, which ends in a zero */
  char *buffer;
  int64_t bytes, numbers; /* so far; whoever takes a number from the cursor counts it */
  bool drained;           /* whether the file has been read to its end */
  bool may_cut;           /* whether a long line comes in pieces of whole words, or is an error */
  char cut_at;            /* the separator after the current piece, if the line has another */
  bool keeps_comments;    /* whether comments stay whole, so that a long one is an error too */
  bool ends_in_word;      /* whether the text has ended within a word that is no comment */
} spry_lines;

/* The thread is in the C locale until the close, which must follow even a failure. */
spry_status spry_lines_open(spry_input *input, const char *path, bool keeps_comments,
                            spry_lines *lines);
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

/* A binary file stays at line 0, of which a precision of 0 prints nothing. */
#define SPRY_LINE_FAIL(lines, status, format, ...)                                                 \
  SPRY_FAIL(status, "%s%s%.0" PRId64 ": " format, (lines)->path, (lines)->number ? ", line " : "", \
            (lines)->number, ##__VA_ARGS__)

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
