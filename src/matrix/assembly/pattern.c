/* New values on a fixed pattern. The index pairs are assembled with their positions as values,
 * which yields the COO permutation: the matrix's value map. */
#include "context/profile.h"
#include "matrix/assembly/unsorted.h"
#include "matrix/workspace.h"

#include <string.h>

static spry_status scatter_numbers(spry_context *ctx, spry_entries pairs,
                                   spry_unsorted_csr *unsorted) {
  SPRY_WORKSPACE(w, ctx, SPRY_ON_HOST);
  int32_t *numbers;
  SPRY_TRY(spry_scratch_indices(&w, pairs.count, &numbers));
#pragma omp parallel for num_threads(spry_threads(ctx, pairs.count / 64))
  for (int32_t k = 0; k < pairs.count; k++) numbers[k] = k + 1;
  pairs.type = SPRY_I32;
  pairs.values = numbers;
  return spry_unsorted_scatter(ctx, &pairs, spry_real(0), unsorted);
}

/* Lists the sources of each entry that has several, and has the last of them refer to the list.
 * Returns the length of all the lists, and does no more if there is nowhere to put them. */
static int64_t list_repeats(const spry_sparse *D, int32_t *lists) {
  int32_t *permutation = D->values;
  int64_t length = 0;
  for (int32_t i = 0; i < D->rows; i++)
    for (int32_t k = D->offsets[i], end; k < D->offsets[i + 1]; k = end) {
      end = spry_end_of_repeats(D, i, k);
      if (end - k == 1) continue;
      if (lists) {
        memcpy(lists + length, permutation + k, (size_t)(end - k) * sizeof *lists);
        lists[length + end - k] = 0;
        permutation[end - 1] = (int32_t) - (length + 1);
      }
      length += end - k + 1;
    }
  return length;
}

static spry_status blank_indices(int64_t count, spry_mirror *mirror, int32_t **indices) {
  SPRY_TRY(spry_check_count(count, "places in the lists of repeats"));
  mirror->bytes = count * (int64_t)sizeof(int32_t);
  return spry_mirror_access(mirror, SPRY_ON_HOST, SPRY_OVERWRITE, (void **)indices);
}

static void copy_indices(const int32_t *source, int64_t count, int32_t *target) {
  if (count > 0) memcpy(target, source, (size_t)count * sizeof *target);
}

/* Makes stored zeros in the pattern of `permutation`, whose values become their value map. */
static spry_status unsorted_zeros(const spry_unsorted_csr *permutation, spry_type type,
                                  spry_unsorted_csr *zeros) {
  const spry_sparse *D = &permutation->arrays, *Z = &zeros->arrays;
  int32_t *target;
  SPRY_TRY(spry_unsorted_create(spry_mat_context(permutation->matrix), type, D->rows, D->cols,
                                D->nnz, zeros));
  SPRY_TRY(blank_indices(D->nnz, &zeros->matrix->value_map.permutation, &target));
  copy_indices(D->values, D->nnz, target);
  copy_indices(D->offsets, D->rows + INT64_C(1), Z->offsets);
  copy_indices(D->columns, D->nnz, Z->columns);
  if (Z->nnz > 0) memset(Z->values, 0, (size_t)(Z->nnz * spry_type_size(type)));
  return SPRY_OK;
}

static spry_status make_value_map(spry_context *ctx, const spry_entries *pairs,
                                  spry_repeats repeats, const spry_labels *labels,
                                  spry_mirror *lists, spry_unsorted_csr *zeros) {
  SPRY_UNSORTED_CSR(permutation);
  SPRY_TRY(scatter_numbers(ctx, *pairs, &permutation));
  permutation.labels = labels;
  if (repeats == SPRY_REPEATS_ADD) {
    int64_t surplus;
    int32_t *listed;
    SPRY_TRY(spry_unsorted_sort(&permutation, &surplus));
    if (surplus == 0) return unsorted_zeros(&permutation, pairs->type, zeros);
    SPRY_TRY(blank_indices(list_repeats(&permutation.arrays, NULL), lists, &listed));
    list_repeats(&permutation.arrays, listed);
    repeats = SPRY_REPEATS_OVERWRITE;
  }
  SPRY_TRY(spry_unsorted_merge(&permutation, repeats));
  return unsorted_zeros(&permutation, pairs->type, zeros);
}

spry_status spry_mat_of_pairs(spry_context *ctx, const spry_entries *pairs, spry_repeats repeats,
                              const spry_labels *labels, spry_format format, spry_mat **A) {
  SPRY_UNSORTED_CSR(zeros);
  spry_mirror lists = spry_mirror_make(ctx, 0);
  const spry_status status = make_value_map(ctx, pairs, repeats, labels, &lists, &zeros);
  if (status != SPRY_OK) spry_mirror_free(&lists);
  SPRY_TRY(status);
  zeros.matrix->value_map.sources = pairs->count;
  zeros.matrix->value_map.repeats = lists;
  return spry_unsorted_finish(&zeros, format, A);
}

spry_status spry_mat_from_pattern(spry_context *ctx, spry_type type, spry_format format,
                                  int64_t rows, int64_t cols, int64_t count, spry_type index_type,
                                  int base, const void *row_indices, const void *col_indices,
                                  spry_repeats repeats, spry_mat **A) {
  SPRY_NOT_NULL(A);
  *A = NULL;
  SPRY_NOT_NULL(ctx);
  const spry_entries pairs = {type,  index_type, base,        rows,        cols,
                              count, false,      row_indices, col_indices, NULL};
  SPRY_TRY(spry_entries_check(&pairs));
  SPRY_TRY(spry_repeats_check(repeats));
  return SPRY_PASS(spry_mat_of_pairs(ctx, &pairs, repeats, NULL, format, A));
}

static spry_status check_source(const spry_mat *A, spry_side side, const void *values) {
  spry_mirror source =
      spry_mirror_make(spry_mat_context(A), A->value_map.sources * spry_type_size(A->shape.type));
  SPRY_TRY(spry_mirror_wrap(&source, side, (void *)values)); /* which checks the side */
  SPRY_TRY(spry_check_aligned(A->shape.type, side, values));
  const uintptr_t start = (uintptr_t)values;
  for (const spry_buffer *own = A->values.on; own < A->values.on + 2; own++)
    SPRY_REQUIRE(start >= (uintptr_t)own->data + (uintptr_t)own->bytes ||
                     start + (uintptr_t)source.bytes <= (uintptr_t)own->data,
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
