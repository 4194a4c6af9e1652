/* Makes one entry of the values that share a row and a column. */
#include "matrix/assembly/unsorted.h"

/* Adds the slots after `begin` to its value. */
static spry_status add_up(const spry_sparse *D, int32_t begin, int32_t end, spry_scalar *sum) {
  bool has_finite_terms = spry_is_finite(*sum);
  for (int32_t k = begin + 1; k < end; k++) {
    const spry_scalar term = spry_load(D->type, D->values, k);
    has_finite_terms &= spry_is_finite(term);
    *sum = spry_plus(*sum, term);
  }
  SPRY_REQUIRE(spry_is_finite(*sum) || !has_finite_terms, "the sum does not fit type %s",
               spry_type_name(D->type));
  return spry_check_fits(D->type, *sum, "the sum");
}

/* The value that the repeats in slots `begin` up to `end` of row i come to. */
static spry_status combine(const spry_unsorted_csr *unsorted, spry_repeats repeats, int32_t i,
                           int32_t begin, int32_t end, spry_scalar *value) {
  const spry_sparse *D = &unsorted->arrays;
  const spry_labels *labels = unsorted->labels;
  const int base = labels ? labels->base : unsorted->base;
  const int64_t row = base + (labels ? labels->rows[i] : i);
  const int64_t column = base + (labels ? labels->columns[D->columns[begin]] : D->columns[begin]);
  *value = spry_load(D->type, D->values, repeats == SPRY_REPEATS_ADD ? begin : end - 1);
  if (end - begin == 1 || repeats == SPRY_REPEATS_OVERWRITE) return SPRY_OK;
  SPRY_REQUIRE(repeats == SPRY_REPEATS_ADD,
               "entry (%" PRId64 ", %" PRId64 "), counting from %d, is given %d times", row, column,
               base, end - begin);
  SPRY_REQUIRE(add_up(D, begin, end, value) == SPRY_OK,
               "entry (%" PRId64 ", %" PRId64 "), counting from %d, is repeated, and %s", row,
               column, base, spry_cause());
  return SPRY_OK;
}

static spry_status combine_all(const spry_unsorted_csr *unsorted, spry_repeats repeats,
                               const spry_sparse *A) {
  const spry_sparse *D = &unsorted->arrays;
  int32_t slot = A->offsets[0] = 0;
  for (int32_t i = 0; i < D->rows; A->offsets[++i] = slot)
    for (int32_t k = D->offsets[i], end; k < D->offsets[i + 1]; k = end) {
      spry_scalar value;
      end = spry_end_of_repeats(D, i, k);
      SPRY_TRY(combine(unsorted, repeats, i, k, end, &value));
      A->columns[slot] = D->columns[k];
      spry_store(A->type, A->values, slot++, value);
    }
  return SPRY_OK;
}

spry_status spry_unsorted_merge(spry_unsorted_csr *unsorted, spry_repeats repeats) {
  int64_t surplus;
  SPRY_TRY(spry_unsorted_sort(unsorted, &surplus));
  if (surplus == 0) return SPRY_OK;
  SPRY_UNSORTED_CSR(sorted);
  sorted = *unsorted;
  unsorted->matrix = NULL;
  const spry_sparse *D = &sorted.arrays;
  SPRY_TRY(spry_unsorted_create(spry_mat_context(sorted.matrix), D->type, D->rows, D->cols,
                                D->nnz - surplus, unsorted));
  return combine_all(&sorted, repeats, &unsorted->arrays);
}
