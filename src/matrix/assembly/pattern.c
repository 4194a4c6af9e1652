/* New values on a fixed pattern. The index pairs are assembled with their positions as values,
 * which yields the COO permutation: the matrix's value map. */
#include "backend/kernels/setup/assembly.h"
#include "context/profile.h"
#include "matrix/assembly/unsorted.h"

static spry_status list_repeats(spry_workspace *w, const spry_sparse *D, spry_mirror *lists) {
  spry_list_repeats_args call = {.A = *D, .lists.type = SPRY_I32};
  int64_t length;
  SPRY_TRY(spry_scratch(w, SPRY_I32, D->rows + INT64_C(1), &call.starts));
  SPRY_TRY(SPRY_RUN_ON(w, list_repeats, D->rows, &call));
  SPRY_TRY(spry_scan(w, call.starts, &length));
  SPRY_TRY(spry_check_count(length, "places in the lists of repeats"));
  if (length == 0) return SPRY_OK;
  call.lists.count = length;
  lists->bytes = length * (int64_t)sizeof(int32_t);
  SPRY_TRY(spry_mirror_access(lists, w->side, SPRY_OVERWRITE, &call.lists.data));
  return SPRY_RUN_ON(w, list_repeats, D->rows, &call);
}

spry_status spry_unsorted_map(spry_unsorted_csr *unsorted, const spry_entries *pattern,
                              spry_repeats repeats) {
  SPRY_WORKSPACE(w, spry_mat_context(unsorted->matrix), unsorted->side);
  __attribute__((cleanup(spry_mirror_free))) spry_mirror lists = spry_mirror_make(w.ctx, 0);
  const bool adds = repeats == SPRY_REPEATS_ADD;
  spry_array counts;
  SPRY_TRY(spry_unsorted_sort(unsorted, &w, &counts));
  if (adds) SPRY_TRY(list_repeats(&w, &unsorted->arrays, &lists));
  SPRY_TRY(spry_unsorted_combine(unsorted, counts, adds ? SPRY_REPEATS_OVERWRITE : repeats));

  spry_mat *A = unsorted->matrix;
  A->value_map = (spry_value_map){pattern->count, A->values, lists};
  lists = spry_mirror_make(w.ctx, 0);
  A->shape.type = pattern->type;
  A->values = spry_mirror_make(w.ctx, A->shape.nnz * spry_type_size(pattern->type));
  return spry_mirror_access(&A->values, w.side, SPRY_UPDATE, &(void *){NULL}); /* as zeros */
}

static spry_status check_source(const spry_mat *A, spry_side side, const void *values) {
  const spry_array source = {(void *)values, A->value_map.sources, A->shape.type};
  SPRY_TRY(spry_check_side(spry_mat_context(A), side, source));
  const uintptr_t start = (uintptr_t)values;
  for (const spry_buffer *own = A->values.on; own < A->values.on + 2; own++)
    SPRY_REQUIRE(start >= (uintptr_t)own->data + (uintptr_t)own->bytes ||
                     start + (uintptr_t)(source.count * spry_type_size(source.type)) <=
                         (uintptr_t)own->data,
                 "the new values lie in A's own array");
  return SPRY_OK;
}

spry_status spry_mat_set_values(spry_mat *A, spry_side side, const void *values) {
  if (spry_is_distributed(A)) return SPRY_PASS(SPRY_COLLECTIVE(A, set_values, A, side, values));
  SPRY_TRY(spry_mat_check(A, "A"));
  const spry_value_map *value_map = &A->value_map;
  const int64_t size = spry_type_size(A->shape.type);
  SPRY_REQUIRE(value_map->sources > 0 || spry_mat_nnz(A) == 0,
               "A has no order for its values; make it with spry_mat_from_pattern");
  SPRY_REQUIRE(values || spry_mat_nnz(A) == 0, "the value array is NULL");
  if (value_map->sources > 0) SPRY_TRY(check_source(A, side, values));
  SPRY_OPERATION(spry_mat_context(A), "set_values",
                 (value_map->sources + spry_slots(&A->shape)) * size +
                     value_map->permutation.bytes + value_map->repeats.bytes);
  return SPRY_PASS(spry_mat_gather(A, side, values, false));
}
