/* Matrices from the user's entries. */
#include "fixture.h"

static void expect_sample(spry_mat *A) {
  const entries got = entries_of(own_mat(A));
  const entries wanted = dense_entries(3, NUMBERS(1, 0, 2, 0, 0, 0, 3, 4, 5));
  CHECK(got.count == wanted.count);
  for (int64_t k = 0; k < got.count; k++)
    CHECK(got.row[k] == wanted.row[k] && got.col[k] == wanted.col[k] &&
          got.value[k] == wanted.value[k]);
  EXPECT(product(A, VEC(1, 2, 3)), 7, 0, 26);
}

static void *indices(spry_type type, int base, int count, const int *from_zero) {
  void *array = scratch(count, sizeof(int64_t));
  for (int k = 0; k < count; k++)
    if (type == SPRY_I32)
      ((int32_t *)array)[k] = from_zero[k] + base;
    else
      ((int64_t *)array)[k] = from_zero[k] + base;
  return array;
}

TEST(A1_unsorted_input_of_any_base_and_width) {
  FOR_EACH_VARIANT (TYPES | FORMATS)
    for (spry_type index = SPRY_I32; index <= SPRY_I64; index++)
      for (int base = 0; base <= 1; base++) {
        spry_mat *A;
        OK(spry_mat_from_coo(ctx, variant.type, variant.format, 3, 3, 6, index, base,
                             indices(index, base, 6, (int[]){2, 2, 0, 2, 0, 2}),
                             indices(index, base, 6, (int[]){2, 1, 2, 0, 0, 2}),
                             typed_array(NUMBERS(6, 4, 2, 3, 1, -1)), &A));
        expect_sample(A);
        OK(spry_mat_from_csr(ctx, variant.type, variant.format, 3, 3, 6, index, base,
                             indices(index, base, 4, (int[]){0, 2, 2, 6}),
                             indices(index, base, 6, (int[]){2, 0, 2, 1, 0, 1}),
                             typed_array(NUMBERS(2, 1, 5, 1, 3, 3)), &A));
        expect_sample(A);
      }
}

TEST(A2_repeats_are_added) {
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    entries list = no_entries(1, 1, 2);
    add_entry(&list, 0, 0, 2);
    add_entry(&list, 0, 0, 3);
    spry_mat *A = mat(list);
    CHECK(spry_mat_nnz(A) == 1);
    EXPECT(product(A, VEC(1)), 5);
  }
  spry_mat *A;
  const int32_t zeros[] = {0, 0}, values[] = {INT32_MAX, 1};
  FAILS(SPRY_ERR_ARGUMENT, "2147483648 does not fit",
        spry_mat_from_coo(ctx, SPRY_I32, SPRY_CSR, 1, 1, 2, SPRY_I32, 0, zeros, zeros, values, &A));
  FAILS(SPRY_ERR_ARGUMENT, "does not fit type f32",
        spry_mat_from_coo(ctx, SPRY_F32, SPRY_CSR, 1, 1, 2, SPRY_I32, 0, zeros, zeros,
                          (float[]){3e38F, 3e38F}, &A));
}

static spry_status csr_2x2(const int64_t *offsets, int64_t last_column) {
  spry_mat *A;
  const spry_status status =
      spry_mat_from_csr(ctx, SPRY_F64, SPRY_CSR, 2, 2, 2, SPRY_I64, 1, offsets,
                        (int64_t[]){1, last_column}, (double[]){1, 1}, &A);
  own_mat(A);
  return status;
}

TEST(A3_bad_structure_is_refused) {
  const int64_t good[] = {1, 2, 3};
  OK(csr_2x2(good, 2));
  FAILS(SPRY_ERR_ARGUMENT, "entry 2 has column index 0, outside 1 to 2", csr_2x2(good, 0));
  FAILS(SPRY_ERR_ARGUMENT, "column index 3", csr_2x2(good, 3));
  FAILS(SPRY_ERR_ARGUMENT, "column index 4294967297", csr_2x2(good, (INT64_C(1) << 32) + 1));
  FAILS(SPRY_ERR_ARGUMENT, "fall from 4 to 3 in row 2", csr_2x2((int64_t[]){1, 4, 3}, 2));
  FAILS(SPRY_ERR_ARGUMENT, "last row offset is 2", csr_2x2((int64_t[]){1, 2, 2}, 2));
  FAILS(SPRY_ERR_ARGUMENT, "first row offset is 0", csr_2x2((int64_t[]){0, 1, 2}, 2));
  FAILS(SPRY_ERR_ARGUMENT, "row array is NULL", csr_2x2(NULL, 2));

  spry_mat *A;
  const int32_t one = 1;
  const double value = 1;
  FAILS(SPRY_ERR_ARGUMENT, "row index 1, outside 0 to 0",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 1, 2, 1, SPRY_I32, 0, &one, &one, &value, &A));
  FAILS(SPRY_ERR_ARGUMENT, "base is 2",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 2, 2, 1, SPRY_I32, 2, &one, &one, &value, &A));
  FAILS(SPRY_ERR_ARGUMENT, "index type is f64",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 2, 2, 1, SPRY_F64, 0, &one, &one, &value, &A));
  FAILS(SPRY_ERR_ARGUMENT, "99 is not a format",
        spry_mat_from_coo(ctx, SPRY_F64, (spry_format)99, 2, 2, 1, SPRY_I32, 0, &one, &one, &value,
                          &A));
  FAILS(SPRY_ERR_LIMIT, "2147483648 entries",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 2, 2, INT64_C(1) << 31, SPRY_I32, 0, &one, &one,
                          &value, &A));
  FAILS(SPRY_ERR_LIMIT, "3000000000 rows",
        spry_mat_from_coo(ctx, SPRY_F64, SPRY_CSR, 3000000000, 2, 0, SPRY_I32, 0, NULL, NULL, NULL,
                          &A));
  CHECK(A == NULL && counters().uploads == 0);
}
