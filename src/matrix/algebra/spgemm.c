#include "matrix/algebra/spgemm.h"
#include "backend/kernels/setup/algebra.h"

spry_status spry_spgemm_symbolic(const spry_workspace *w, const spry_sparse *A, int supernode,
                                 const spry_sparse *B, int64_t most, spry_mat **C) {
  SPRY_WORKSPACE(own, w->ctx, w->side);
  spry_array counts;
  spry_sparse pattern;
  int64_t least;
  SPRY_TRY(spry_scratch(&own, SPRY_I32, A->rows + INT64_C(1), &counts));
  /* A product that is plainly too large is refused before the long work of counting it. */
  SPRY_TRY(SPRY_RUN(w, bound_spgemm, A->rows, .A = *A, .B = *B, .counts = counts));
  SPRY_TRY(spry_scan(w, counts, &least));
  SPRY_TRY(spry_check_room(least, most, "or more entries"));
  SPRY_TRY(SPRY_SPGEMM(w, SPRY_COUNT_COLUMNS, .A = *A, .B = *B, .supernode = supernode,
                       .counts = counts));
  SPRY_TRY(spry_pattern_of_counts(w, A->type, counts, B->cols, most, &pattern, C));
  return SPRY_SPGEMM(w, SPRY_LIST_COLUMNS, .A = *A, .B = *B, .C = pattern, .supernode = supernode);
}

spry_status spry_spgemm_numeric(const spry_workspace *w, const spry_sparse *A, int supernode,
                                const spry_sparse *B, spry_mat *C, spry_sparse *arrays) {
  SPRY_TRY(spry_mat_access(C, w->side, SPRY_OVERWRITE, arrays));
  return SPRY_SPGEMM(w, SPRY_NUMERIC, .A = *A, .B = *B, .C = *arrays, .supernode = supernode);
}
