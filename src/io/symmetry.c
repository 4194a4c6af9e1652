/* A file with a symmetry should hold one triangle, but many hold entries in both. */
#include "io/reader.h"

/* Entries off the diagonal that have a partner across it, and the first of each fault, from 1. */
typedef struct {
  int64_t paired;
  int32_t alone[2], differing[2];
} pairs;

static void find_largest(const spry_sparse *A, double *of_rows) {
  for (int32_t i = 0; i < A->rows; i++) {
    of_rows[i] = 0;
    for (int32_t k = A->offsets[i]; k < A->offsets[i + 1]; k++)
      of_rows[i] = fmax(of_rows[i], spry_abs(spry_load(A->type, A->values, k)));
  }
}

static void keep_first(int32_t place[2], int32_t i, int32_t j) {
  if (place[0] == 0) place[0] = i + 1, place[1] = j + 1;
}

/* A code that sums the two triangles in different orders leaves them a few rounding errors apart.
 * Where terms cancel, those errors are relative to the row's largest entry. */
static pairs compare_triangles(const spry_banner *banner, const spry_sparse *A,
                               const double *largest) {
  const double tolerance = A->type == SPRY_I32 ? 0 : 100 * spry_epsilon_of(A->type);
  pairs found = {0};
  for (int32_t i = 0; i < A->rows; i++)
    for (int32_t k = A->offsets[i]; k < A->offsets[i + 1]; k++) {
      const int32_t j = A->columns[k], across = spry_find_slot(A, j, i);
      const spry_scalar value = spry_banner_mirror(banner, spry_load(A->type, A->values, k));
      if (across < 0 && !spry_is_zero(value)) keep_first(found.alone, i, j);
      if (across < 0 || i == j) continue;
      found.paired++;
      const double apart = spry_abs(spry_minus(value, spry_load(A->type, A->values, across)));
      if (apart > tolerance * fmin(largest[i], largest[j])) keep_first(found.differing, i, j);
    }
  return found;
}

static spry_status find_pairs(const spry_reader *r, pairs *found) {
  SPRY_ARENA(scratch, r->request.ctx);
  SPRY_UNSORTED_CSR(unsorted);
  double *largest;
  SPRY_TRY(spry_triplets_to_csr(r->list, &unsorted));
  SPRY_TRY(spry_unsorted_merge(&unsorted, SPRY_REPEATS_ADD));
  SPRY_TAKE(&scratch, r->list->rows, largest);
  find_largest(&unsorted.arrays, largest);
  *found = compare_triangles(&r->banner, &unsorted.arrays, largest);
  return SPRY_OK;
}

static bool has_both_triangles(const spry_triplets *list) {
  const int32_t *row = spry_rows_in(list), *col = spry_cols_in(list);
  bool below = false, above = false;
  for (int64_t k = 0; k < list->count; k++) below |= row[k] > col[k], above |= row[k] < col[k];
  return below && above;
}

spry_status spry_resolve_symmetry(spry_reader *r) {
  if (spry_says(r, SPRY_SYMMETRY, SPRY_GENERAL)) return SPRY_OK;
  const char *symmetry = spry_banner_word(&r->banner, SPRY_SYMMETRY);
  pairs found = {0};
  if (has_both_triangles(r->list)) SPRY_TRY(find_pairs(r, &found));
  if (found.paired == 0) {
    r->list->mirror = spry_banner_mirror(&r->banner, spry_complex(1, 1));
    return SPRY_OK;
  }
  const int32_t *at =
      found.differing[0] && !r->triangles_may_differ ? found.differing : found.alone;
  SPRY_REQUIRE(at[0] == 0,
               "the file is marked %s and holds both triangles, but entry (%d, %d) %s (%d, %d). If "
               "it holds the whole matrix, mark it general, or U in Harwell-Boeing",
               symmetry, at[0], at[1], at == found.alone ? "has no partner at" : "disagrees with",
               at[1], at[0]);
  spry_add_note(r->request.info,
                "the file is marked %s but holds both triangles%s, so none is mirrored", symmetry,
                found.differing[0] ? ", which differ" : "");
  return SPRY_OK;
}
