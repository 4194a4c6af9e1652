/* Converts a file of any kind to an equivalent Matrix Market file. */
#include "io/market_write.h"
#include "io/request.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool has_only_ones(const spry_sparse *A) {
  for (int32_t k = 0; k < A->nnz; k++)
    if (!spry_is_one(spry_load(A->type, A->values, k))) return false;
  return true;
}

/* Keeps each of the source's words that the format allows and the entries fit. */
static spry_status choose_banner(const spry_sparse *A, spry_file_info *info, spry_banner *banner) {
  spry_banner source = *banner = spry_banner_for(A->type, SPRY_COORDINATE);
  if (!info->kind) return SPRY_OK;
  SPRY_TRY(spry_banner_parse(info->field, &source));
  SPRY_TRY(spry_banner_parse(info->symmetry, &source));
  for (int which = SPRY_FIELD; which <= SPRY_SYMMETRY; which++) {
    spry_banner trial = *banner;
    trial.says[which] = source.says[which];
    spry_banner_normalise(&trial);
    if (spry_check_banner(&trial, A) == SPRY_OK &&
        (trial.says[SPRY_FIELD] != SPRY_PATTERN || has_only_ones(A)))
      *banner = trial;
    if (banner->says[which] != source.says[which])
      spry_add_note(info, "the matrix is written as %s, not as %s", spry_banner_word(banner, which),
                    spry_banner_word(&source, which));
  }
  return SPRY_OK;
}

static spry_status write_like_source(spry_mat *A, const char *comments, const char *path,
                                     spry_file_info *info) {
  spry_sparse arrays;
  spry_banner banner;
  SPRY_TRY(spry_mat_arrays(A, SPRY_ON_HOST, &arrays));
  SPRY_TRY(choose_banner(&arrays, info, &banner));
  if (info->right_hand_sides)
    spry_add_note(info, "the right-hand sides%s%s are left out",
                  info->guesses ? " and guesses" : "", info->solutions ? " and solutions" : "");
  return spry_write_market(spry_mat_context(A), &arrays, &banner, "", comments, path);
}

static bool is_same_file(const char *source, const char *path) {
  struct stat a, b;
  return stat(source, &a) == 0 && stat(path, &b) == 0 && S_ISREG(a.st_mode) &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

spry_status spry_mat_convert_file(spry_context *ctx, const char *source, spry_type type,
                                  const char *path, spry_mat **A, spry_file_info *info) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(source);
  SPRY_NOT_NULL(path);
  SPRY_REQUIRE(!is_same_file(source, path), "writing %s would overwrite the source", path);
  char *comments = NULL;
  size_t size;
  FILE *stream = open_memstream(&comments, &size);
  if (!stream) return SPRY_FAIL(SPRY_ERR_MEMORY, "out of memory for the comments");
  const spry_request request = {
      .ctx = ctx, .is_exact = type == SPRY_NATURAL_TYPE, .comments = stream, .info = info};
  SPRY_LOCAL_MAT *made = NULL;
  spry_status status = spry_read_system(request, source, type, SPRY_CSR, &made, NULL);
  const bool has_failed = ferror(stream);
  if ((fclose(stream) != 0 || has_failed) && status == SPRY_OK)
    status = SPRY_FAIL(SPRY_ERR_MEMORY, "out of memory for the comments");
  if (status == SPRY_OK) status = write_like_source(made, comments, path, info);
  free(comments);
  if (status == SPRY_OK) *A = spry_mat_take(&made);
  return SPRY_PASS(status);
}
