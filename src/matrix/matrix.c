/* A matrix's life, and the user's access to it. */
#include "matrix/matrix.h"
#include "base/access.h"

#include <stdlib.h>

spry_mat *spry_mat_keep(spry_mat *A) {
  A->references++;
  return A;
}

void spry_mat_destroy(spry_mat *A) {
  if (!A || --A->references > 0) return;
  spry_mat_drop_plan(A);
  spry_mirror_free(&A->offsets);
  spry_mirror_free(&A->columns);
  spry_mirror_free(&A->values);
  spry_context_destroy(spry_mat_context(A));
  free(A);
}

int64_t spry_mat_rows(const spry_mat *A) { return A->shape.rows; }
int64_t spry_mat_cols(const spry_mat *A) { return A->shape.cols; }
int64_t spry_mat_nnz(const spry_mat *A) { return A->shape.nnz; }
spry_type spry_mat_type(const spry_mat *A) { return A->shape.type; }
spry_format spry_mat_format(const spry_mat *A) { return A->format; }

static spry_status pattern_arrays(spry_mat *A, spry_side side, spry_sparse *arrays) {
  *arrays = A->shape;
  SPRY_TRY(spry_mirror_access(&A->offsets, side, SPRY_READ, (void **)&arrays->offsets));
  return spry_mirror_access(&A->columns, side, SPRY_READ, (void **)&arrays->columns);
}

spry_status spry_mat_arrays(spry_mat *A, spry_side side, spry_sparse *arrays) {
  SPRY_TRY(pattern_arrays(A, side, arrays));
  return spry_mirror_access(&A->values, side, SPRY_READ, &arrays->values);
}

spry_status spry_mat_pattern(spry_mat *A, spry_side side, spry_pattern *pattern) {
  SPRY_NOT_NULL(A);
  SPRY_NOT_NULL(pattern);
  spry_sparse arrays;
  SPRY_TRY(pattern_arrays(A, side, &arrays));
  *pattern = (spry_pattern){.width = arrays.width,
                            .pitch = arrays.pitch,
                            .slots = spry_slots(&arrays),
                            .offsets = arrays.offsets,
                            .columns = arrays.columns};
  return SPRY_OK;
}

spry_status spry_mat_place(spry_mat *A, spry_placement placement) {
  SPRY_NOT_NULL(A);
  SPRY_TRY(spry_mirror_place(&A->values, placement));
  if (A->values.host_only) spry_mat_drop_plan(A);
  SPRY_TRY(spry_mirror_place(&A->offsets, placement));
  return SPRY_PASS(spry_mirror_place(&A->columns, placement));
}

/* The pattern goes wherever the values go, so the values' state is the whole matrix's. */
static spry_status reach(spry_mat *A, spry_side side) {
  spry_sparse arrays;
  return pattern_arrays(A, side, &arrays);
}

SPRY_DEFINE_ACCESS(mat)
#define TYPED_OPENERS(suffix, T, tag) SPRY_DEFINE_OPENERS(mat, _##suffix, T, tag)
SPRY_VALUE_TYPES(TYPED_OPENERS)
