/* Matrices from the user's arrays, their layouts, and conversion. */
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

TEST(A4_padding_past_the_limit_is_refused) {
  enum { N = 50000 };
  entries list = no_entries(N, N, (int64_t)2 * N);
  for (int i = 0; i < N; i++) add_entry(&list, i, i, 1), add_entry(&list, 0, i, 1);
  spry_mat *A = mat(list), *B;
  FAILS(SPRY_ERR_LIMIT, "ell of width 50000 would take 2500800000 slots",
        spry_mat_convert(A, SPRY_ELL, &B));
  FAILS(SPRY_ERR_LIMIT, "slots", spry_mat_convert_hyb(A, INT32_MAX, &B));
  CHECK(counters().host.peak_bytes < 10000000);

  spry_pattern pattern;
  OK(spry_mat_convert(A, SPRY_HYB, &B));
  OK(spry_mat_pattern(own_mat(B), SPRY_ON_HOST, &pattern));
  CHECK(pattern.width == 1 && pattern.slots == pattern.pitch + N - 1);
  CHECK(*contents(product(B, constant(N, 1))) == N + 1);
}

TEST(A5_large_rows_times_32_does_not_wrap) {
  enum { N = (1 << 26) + 1 };
  int32_t *counting = scratch(N + 1, sizeof *counting);
  for (int32_t i = 0; i <= N; i++) counting[i] = i;
  spry_mat *A;
  spry_vec *x, *y;
  OK(spry_mat_from_csr(ctx, SPRY_I32, SPRY_CSR, N, N, N, SPRY_I32, 0, counting, counting, counting,
                       &A));
  OK(spry_vec_create(ctx, SPRY_I32, N, &x));
  OK(spry_vec_create(ctx, SPRY_I32, N, &y));
  OK(spry_vec_fill(own_vec(x), 1));
  OK(spry_spmv(SPRY_OP_N, 1, own_mat(A), x, 0, own_vec(y)));
  const int32_t *got;
  OK(spry_vec_view_i32(y, SPRY_ON_HOST, &got));
  CHECK(memcmp(got, counting, N * sizeof *got) == 0);
}

TEST(every_format_converts_to_every_other) {
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES)
    for (spry_format format = SPRY_CSR; spry_format_name(format); format++) {
      spry_mat *B;
      OK(spry_mat_convert(MAT(3, 1, 0, 2, 0, 0, 0, 3, 4, 5), format, &B));
      CHECK(spry_mat_format(B) == format);
      expect_sample(B);
    }
}

TEST(the_formats_are_real_layouts) {
  spry_pattern p;
  const double *values;
  variant.format = SPRY_ELL;
  OK(spry_mat_pattern(MAT(3, 1, 0, 2, 0, 0, 0, 3, 4, 5), SPRY_ON_HOST, &p));
  CHECK(p.width == 3 && p.slots == 3 * p.pitch && !p.offsets);
  CHECK(p.columns[1] == -1 && p.columns[p.pitch] == 2 && p.columns[2 * p.pitch] == -1);

  use_options("hyb_width=1");
  variant.format = SPRY_HYB;
  spry_mat *A = MAT(3, 1, 0, 2, 0, 0, 0, 3, 4, 5);
  OK(spry_mat_pattern(A, SPRY_ON_HOST, &p));
  OK(spry_mat_view_f64(A, SPRY_ON_HOST, &values));
  CHECK(p.width == 1 && p.slots == p.pitch + 3 &&
        memcmp(p.offsets, (int32_t[]){0, 1, 1, 3}, 16) == 0);
  CHECK(values[0] == 1 && values[2] == 3 && values[p.pitch] == 2 && values[p.pitch + 2] == 5);
}

TEST(hyb_is_as_wide_as_a_third_of_its_rows) {
  entries list = no_entries(96, 96, 1000);
  for (int i = 0; i < 96; i++)
    for (int j = 0; j < (i < 31 ? 9 : i < 32 ? 5 : 2); j++) add_entry(&list, i, j, 1);
  variant.format = SPRY_HYB;
  spry_pattern p;
  OK(spry_mat_pattern(mat(list), SPRY_ON_HOST, &p));
  CHECK(p.width == 5);
}
