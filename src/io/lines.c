#include "io/lines.h"
#include "backend/backend.h"
#include "io/decimal.h"

#include <stdlib.h>
#include <string.h>

enum { ROOM = SPRY_MAX_LINE + 2 }; /* with a CRLF */

/* Whether a space between these two could group thousands. Where the buffer ends, it is too soon
 * to say that it cannot. */
static bool may_group(const spry_lines *lines, const char *space, const char *after) {
  const size_t digits = strspn(after, "0123456789");
  return space > lines->buffer && spry_is_digit(space[-1]) &&
         (digits == 3 || (after + digits == lines->end && !lines->drained));
}

/* Editors and web pages leave these in text, where they look like nothing at all. */
static void blank_invisibles(const spry_lines *lines) {
  for (char *at = lines->buffer; (at = strstr(at, "\xef\xbb\xbf"));) /* a byte order mark */
    memset(at, ' ', 3);
  for (char *at = lines->buffer; (at = strstr(at, SPRY_NO_BREAK_SPACE)); at += 2)
    if (!may_group(lines, at, at + 2)) memset(at, *SPRY_BLANKED_SPACE, 2);
}

bool spry_is_error_cell(const char *text) {
  const spry_word word = {text, strcspn(text, " \t\n\v\f\r,;")};
  const size_t name = strspn(word.text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
  return spry_word_is(word, "#N/A") ||
         (name > 0 && word.length == name + 2 && strchr("!?", word.text[name + 1]));
}

/* Skipped text takes no memory, so nothing else would end a gzip bomb or an endless comment. */
static spry_status check_filler(const spry_lines *lines) {
  SPRY_LINE_REQUIRE(
      lines,
      lines->bytes <= ((int64_t)SPRY_FILLER_MIB << 20) + SPRY_BYTES_PER_NUMBER * lines->numbers,
      "blanks, empty lines and comments pass the limit of %d MiB, and %d bytes for each number",
      SPRY_FILLER_MIB, SPRY_BYTES_PER_NUMBER);
  return SPRY_OK;
}

/* Moves what is ahead to the front of the buffer, and fills the rest. */
static spry_status refill(spry_lines *lines) {
  const int kept = (int)(lines->end - lines->ahead);
  lines->ahead = memmove(lines->buffer, lines->ahead, (size_t)kept);
  int got;
  SPRY_TRY(spry_input_read(lines->input, lines->buffer + kept, ROOM - kept, &got));
  lines->drained = kept + got < ROOM;
  lines->end = lines->buffer + kept + got;
  *lines->end = '\0';
  blank_invisibles(lines);
  lines->bytes += got;
  return check_filler(lines);
}

spry_status spry_lines_open(spry_input *input, const char *path, bool keeps_comments,
                            spry_lines *lines) {
  *lines = (spry_lines){.path = path,
                        .input = input,
                        .keeps_comments = keeps_comments,
                        .locale = spry_enter_c_locale()};
  lines->ahead = lines->end = lines->buffer = spry_new(ROOM + 1);
  return lines->buffer ? refill(lines) : SPRY_PASS(SPRY_ERR_MEMORY);
}

void spry_lines_close(spry_lines *lines) {
  free(lines->buffer);
  spry_leave_c_locale(lines->locale);
}

/* Ends a piece at the last separator before the buffer's end, or before a comment. Beside any other
 * separator, a comma may be a decimal mark. */
static spry_status cut(spry_lines *lines, char **ending) {
  char *const end = lines->ahead + strcspn(lines->ahead, "%#\r\n"), *at = end;
  while (at > lines->ahead && !spry_is_blank(at[-1]) && at[-1] != ';') at--;
  if (at == lines->ahead)
    for (at = end; at > lines->ahead && at[-1] != ',';) at--;
  SPRY_LINE_REQUIRE(lines, lines->may_cut && at > lines->ahead,
                    "the line has more than %d characters", SPRY_MAX_LINE);
  *ending = at - 1;
  lines->cut_at = **ending;
  return SPRY_OK;
}

/* Finds the end of the line ahead, with the byte after it in the buffer too. */
static spry_status find_ending(spry_lines *lines, char **ending) {
  for (;;) {
    *ending = lines->ahead + strcspn(lines->ahead, "\r\n");
    if (*ending + 1 < lines->end || lines->drained) return SPRY_OK;
    if (lines->end - lines->ahead == ROOM) {
      if (lines->keeps_comments || !spry_starts_comment(spry_skip_blanks(lines->ahead)))
        return cut(lines, ending);
      lines->ahead = *ending - 1; /* a comment needs no more than its mark */
      *lines->ahead = '%';
    }
    SPRY_TRY(refill(lines));
  }
}

spry_status spry_lines_next_piece(spry_lines *lines) {
  char *ending;
  lines->number += !lines->cut_at;
  lines->cut_at = '\0';
  SPRY_TRY(find_ending(lines, &ending));
  SPRY_LINE_REQUIRE(lines, *ending || ending == lines->end,
                    "a zero byte; this is not ASCII or UTF-8 text");
  lines->line = lines->ahead;
  if (!*ending && ending > lines->line)
    lines->ends_in_word = !spry_is_blank(ending[-1]) && !strpbrk(lines->line, "%#");
  lines->ahead = ending + (*ending != '\0') + (ending[0] == '\r' && ending[1] == '\n');
  *ending = '\0';
  lines->cursor = spry_skip_blanks(lines->line);
  return SPRY_OK;
}

spry_status spry_lines_next(spry_lines *lines) {
  do SPRY_TRY(spry_lines_next_piece(lines));
  while (!*lines->cursor && lines->line != lines->end);
  if (*lines->cursor) return SPRY_OK;
  lines->number -= lines->number > 1;
  lines->cursor = NULL;
  return SPRY_OK;
}
