/* Reads the SuiteSparse collection's archives, which hold NAME/NAME.mtx or NAME/NAME.rb, perhaps
 * NAME/NAME_b.mtx, and other files, in any order. */
#include "io/request.h"
#include "io/tar.h"

#include <ctype.h>
#include <string.h>

/* What follows NAME/NAME in a member's name, or else nothing. */
static const char *suffix_of(const char *name) {
  const char *slash = strrchr(name, '/'), *folder = slash;
  if (!slash) return "";
  while (folder > name && folder[-1] != '/') folder--;
  const size_t length = (size_t)(slash - folder);
  return strncmp(folder, slash + 1, length) == 0 ? slash + 1 + length : "";
}

static spry_status read_member(spry_tar *tar, const spry_request *request) {
  char name[2 * SPRY_MEMBER_NAME_BYTES];
  for (char *c = tar->name; *c; c++) *c = iscntrl((unsigned char)*c) ? '?' : *c;
  snprintf(name, sizeof name, "%.1000s (%s)", tar->input->name, tar->name);
  return spry_read_text(tar->input, name, request);
}

static spry_status read_matrix(spry_tar *tar, spry_request request) {
  if (!request.parts[SPRY_MATRIX]) return SPRY_OK;
  request.parts[SPRY_RIGHT_HAND_SIDES] = NULL;
  return read_member(tar, &request);
}

/* Unwanted right-hand sides are still read, to count them. */
static spry_status read_rhs(spry_tar *tar, const spry_request *whole, spry_file_info *info) {
  SPRY_LOCAL_TRIPLETS unwanted = {.ctx = whole->ctx};
  spry_triplets *list = whole->parts[SPRY_RIGHT_HAND_SIDES];
  if (!list) list = &unwanted;
  const spry_request request = {
      .ctx = whole->ctx, .parts = {list}, .takes_any_block = true, .info = info};
  const spry_status status = read_member(tar, &request);
  info->right_hand_sides = list->cols;
  return status;
}

static spry_status read_members(spry_input *input, const spry_request *request,
                                spry_file_info *rhs_info) {
  spry_tar tar = {.input = input};
  char stem[SPRY_MEMBER_NAME_BYTES] = "";
  bool has_matrix = false;
  for (;;) {
    SPRY_TRY(spry_tar_next(&tar));
    if (!*tar.name) break;
    const char *suffix = suffix_of(tar.name);
    const bool is_matrix = strcmp(suffix, ".mtx") == 0 || strcmp(suffix, ".rb") == 0;
    if (!is_matrix && strcmp(suffix, "_b.mtx") != 0) continue;
    const int length = (int)(suffix - tar.name);
    if (!*stem) memcpy(stem, tar.name, (size_t)length);
    if (strncmp(tar.name, stem, (size_t)length) != 0 || stem[length] ||
        (is_matrix ? has_matrix : rhs_info->kind != NULL))
      return SPRY_FAIL(SPRY_ERR_PARSE, "%s holds several systems; unpack the one that you want",
                       input->name);
    has_matrix |= is_matrix;
    SPRY_TRY(is_matrix ? read_matrix(&tar, *request) : read_rhs(&tar, request, rhs_info));
  }
  if (has_matrix) return SPRY_OK;
  return SPRY_FAIL(SPRY_ERR_PARSE,
                   "%s holds no NAME/NAME.mtx or NAME/NAME.rb, as an archive of the SuiteSparse "
                   "collection does. Unpack the file into a pipe, and name it -, as in "
                   "'tar -xOf ARCHIVE FILE | spry show -'",
                   input->name);
}

spry_status spry_read_archive(spry_input *input, const spry_request *request) {
  spry_file_info *info = request->info, rhs_info = {0};
  SPRY_TRY(read_members(input, request, &rhs_info));
  if (!request->parts[SPRY_MATRIX]) return *info = rhs_info, SPRY_OK;
  info->right_hand_sides = rhs_info.right_hand_sides;
  info->guesses = info->solutions = 0;
  if (*rhs_info.note && request->parts[SPRY_RIGHT_HAND_SIDES])
    spry_add_note(info, "in the right-hand sides, %s", rhs_info.note);
  return SPRY_OK;
}
