/* Hands a file to the reader of its kind. */
#include "io/petsc.h"
#include "io/table.h"
#include "io/tar.h"

#include <stdarg.h>
#include <string.h>

void spry_add_note(spry_file_info *info, const char *format, ...) {
  char text[sizeof info->note];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  const size_t used = strlen(info->note), room = sizeof info->note - used;
  if ((size_t)snprintf(info->note + used, room, "%s%s", used ? "; " : "", text) >= room)
    memcpy(info->note + sizeof info->note - sizeof "...", "...", sizeof "...");
}

static bool takes_banner(spry_lines *lines) {
  const char *rest = lines->cursor + strspn(lines->cursor, "%");
  if (!spry_word_is(spry_next_word(&rest), "MatrixMarket")) return false;
  lines->cursor = rest;
  return true;
}

static spry_status read_by_content(spry_reader *r) {
  spry_lines *lines = &r->lines;
  if (spry_is_boeing(lines->ahead)) return spry_read_boeing(r);
  lines->may_cut = r->request.takes_any_block; /* a table may hold a whole vector on one line */
  spry_heading heading = {0};
  for (;;) {
    SPRY_TRY(spry_lines_next(lines));
    if (!lines->cursor) break;
    if (takes_banner(lines)) return spry_read_market(r);
    if (!spry_starts_comment(lines->cursor) && !spry_take_heading(lines, &heading)) break;
    spry_keep_comment(r);
  }
  SPRY_LINE_REQUIRE(lines, lines->cursor, "the file holds no data%s",
                    heading.lines ? "; a line that starts with a word is taken for a heading" : "");
  SPRY_LINE_REQUIRE(lines, !r->request.parts[SPRY_MATRIX],
                    "no Matrix Market banner, such as '%%%%MatrixMarket matrix coordinate real "
                    "general', and no Harwell-Boeing header");
  return r->request.takes_any_block ? spry_read_table(r, &heading) : SPRY_OK;
}

spry_status spry_read_text(spry_input *input, const char *name, const spry_request *request) {
  spry_reader r = {
      .request = *request, .unwanted = {.ctx = request->ctx}, .underflows = {.ctx = request->ctx}};
  spry_status status = spry_lines_open(input, name, request->comments != NULL, &r.lines);
  if (status == SPRY_OK) status = read_by_content(&r);
  if (status == SPRY_OK && r.lines.ends_in_word)
    spry_add_note(request->info, "the last line has no end, so its last number may be cut short");
  spry_triplets_free(&r.unwanted);
  spry_triplets_free(&r.underflows);
  spry_lines_close(&r.lines);
  return status;
}

static spry_status read_input(spry_input *input, const spry_request *request) {
  const bool is_archive = spry_is_tar(input);
  const spry_status status = spry_petsc_index_bytes(input) ? spry_read_petsc(input, request)
                             : is_archive                  ? spry_read_archive(input, request)
                                          : spry_read_text(input, input->name, request);
  if (status != SPRY_OK && status != SPRY_ERR_PARSE) return status;
  SPRY_TRY(spry_input_verify(input)); /* damage may be why the text is broken */
  if (status == SPRY_OK || is_archive || request->info->kind || !spry_input_is_binary(input))
    return status;
  return SPRY_FAIL(SPRY_ERR_PARSE,
                   "%s is not ASCII or UTF-8 text. Spry reads Matrix Market, Harwell-Boeing and "
                   "Rutherford-Boeing files, PETSc's binary files, vectors as plain text or CSV, "
                   "and the SuiteSparse "
                   "collection's tar archives, each plain or gzipped. Unpack any other archive "
                   "into a pipe, and name the file -, as in 'xz -dc A.mtx.xz | spry show -'",
                   input->name);
}

spry_status spry_read_file(const char *path, const spry_request *request) {
  spry_input input;
  spry_status status = spry_input_open(path, &input);
  if (status == SPRY_OK) status = read_input(&input, request);
  spry_input_close(&input);
  return status;
}
