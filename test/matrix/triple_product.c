/* R A P in one kernel. */
#include "matrix/algebra/spgemm.h"
#include "support/fixture.h"

/* Rows of so many entries on average. Some are empty. */
static entries scattered(int64_t rows, int64_t cols, int64_t length) {
  entries list = no_entries(rows, cols, rows * 2 * length);
  for (int64_t i = 0; i < rows; i++)
    for (int64_t k = random_below(2 * length + 1); k > 0; k--)
      add_entry(&list, i, random_below(cols),
                (random_below(5) - 2) * (is_complex() && k % 2 ? I : 1));
  return list;
}

static spry_status multiply(spry_mat *R, spry_mat *A, spry_mat *P, int64_t most, spry_mat **C) {
  SPRY_WORKSPACE(w, ctx, spry_mat_side(A));
  return spry_triple_product(&w, R, A, P, most, C);
}

/* Small integers add up exactly, in any order. */
static void expect_two_spgemms(spry_mat *R, spry_mat *A, spry_mat *P, spry_mat *C) {
  SPRY_LOCAL_MAT *RA = NULL;
  SPRY_LOCAL_MAT *RAP = NULL;
  OK(spry_spgemm(SPRY_OP_N, R, SPRY_OP_N, A, &RA));
  OK(spry_spgemm(SPRY_OP_N, RA, SPRY_OP_N, P, &RAP));
  const entries got = entries_of(C), wanted = entries_of(RAP);
  CHECK(got.count == wanted.count && got.count > 0);
  for (int64_t k = 0; k < got.count; k++)
    CHECK(got.row[k] == wanted.row[k] && got.col[k] == wanted.col[k] &&
          got.value[k] == wanted.value[k]);
}

/* The later cases fill the table of R A many times, and outgrow that of the result once and twice.
 */
TEST(a_triple_product_is_two_spgemms_for_rows_of_any_length) {
  static const struct {
    int64_t rows, inner, cols, lengths[3];
  } cases[] = {{1, 1, 1, {9, 9, 9}},
               {70, 300, 50, {4, 3, 2}},
               {9, 5000, 60, {300, 10, 1}},
               {20, 3000, 600, {30, 6, 3}},
               {4, 4000, 9000, {200, 8, 4}}};
  FOR_EACH_VARIANT (FLOATS)
    for (int k = 0; k < 5; k++) {
      const int64_t n = cases[k].inner, *lengths = cases[k].lengths;
      spry_mat *R = mat(scattered(cases[k].rows, n, lengths[0])),
               *A = mat(scattered(n, n, lengths[1]));
      spry_mat *P = mat(scattered(n, cases[k].cols, lengths[2]));
      if (spry_mat_nnz(R) * spry_mat_nnz(A) * spry_mat_nnz(P) == 0) continue;
      SPRY_LOCAL_MAT *C = NULL;
      FAILS(SPRY_ERR_LIMIT, "entries", multiply(R, A, P, 0, &C));
      OK(multiply(R, A, P, INT32_MAX, &C));
      expect_two_spgemms(R, A, P, C);
      OK(spry_mat_scale(-3, A));
      OK(multiply(R, A, P, INT32_MAX, &C));
      expect_two_spgemms(R, A, P, C);
    }
}
