/* The formats' layouts, and conversion between formats and types. */
#include "support/fixture.h"

#define FOR_EACH_FORMAT(format) \
  for (spry_format format = SPRY_CSR; spry_format_name(format); format++)

static spry_pattern pattern_of(spry_mat *A) {
  spry_pattern pattern;
  OK(spry_mat_pattern(A, SPRY_ON_HOST, &pattern));
  return pattern;
}

static const double *values_of(spry_mat *A) {
  const double *values;
  OK(spry_mat_view_f64(A, SPRY_ON_HOST, &values));
  OK(spry_mat_release(A));
  return values;
}

static bool starts_with(const void *array, const void *wanted, size_t bytes) {
  return memcmp(array, wanted, bytes) == 0;
}
#define HOLDS(array, T, ...) starts_with(array, (T[]){__VA_ARGS__}, sizeof((T[]){__VA_ARGS__}))

static int64_t transfers(void) { return counters().uploads + counters().downloads; }

/* What is made from a matrix in the variant's state is on the side that was current. */
static void expect_made_in_place(const spry_mat *B, int64_t transfers_before) {
  CHECK(transfers() == transfers_before);
  if (!backend_is("host"))
    CHECK(spry_mat_state(B) == (variant.state == SPRY_HOST ? SPRY_HOST : SPRY_DEV));
}

TEST(the_compressed_formats_are_real_layouts) {
  variant.format = SPRY_COO;
  spry_pattern p = pattern_of(small_sample());
  CHECK(p.slots == 5 && HOLDS(p.rows, int32_t, 0, 0, 2, 2, 2) &&
        HOLDS(p.columns, int32_t, 0, 2, 0, 1, 2));

  variant.format = SPRY_CSC;
  spry_mat *A = small_sample();
  p = pattern_of(A);
  CHECK(HOLDS(p.offsets, int32_t, 0, 2, 3, 5) && HOLDS(p.columns, int32_t, 0, 2, 2, 0, 2));
  CHECK(HOLDS(values_of(A), double, 1, 3, 4, 2, 5) && !p.rows && !p.slices);
}

TEST(the_padded_formats_are_real_layouts) {
  variant.format = SPRY_ELL;
  spry_pattern p = pattern_of(small_sample());
  CHECK(p.width == 3 && p.slots == 3 * p.pitch && !p.offsets);
  CHECK(p.columns[1] == -1 && p.columns[p.pitch] == 2 && p.columns[2 * p.pitch] == -1);

  entries list = no_entries(70, 70, 9);
  for (int j = 0; j < 5; j++) add_entry(&list, 3, j, 1);
  add_entry(&list, 69, 68, 7);
  variant.format = SPRY_SELL;
  spry_mat *A = mat(list);
  p = pattern_of(A);
  CHECK(p.pitch == 32 && HOLDS(p.slices, int32_t, 0, 160, 160, 192));
  CHECK(p.columns[165] == 68 && values_of(A)[165] == 7);

  variant.format = SPRY_HDIA;
  A = mat(list);
  p = pattern_of(A);
  CHECK(HOLDS(p.slices, int32_t, 0, 160, 160, 192) && !p.columns);
  CHECK(HOLDS(p.diagonals, int32_t, -3, -2, -1, 0, 1, -1) && p.mask[5] == 1 << 5);

  variant.format = SPRY_DIA;
  A = mat(list);
  p = pattern_of(A);
  CHECK(p.width == 5 && p.pitch == 96 && HOLDS(p.diagonals, int32_t, -3, -2, -1, 0, 1));
  CHECK(values_of(A)[2 * 96 + 69] == 7);

  variant.format = SPRY_DENSE;
  A = small_sample();
  p = pattern_of(A);
  CHECK(p.width == 3 && !p.columns && !p.diagonals && HOLDS(p.mask, uint32_t, 5, 4, 5));
  CHECK(HOLDS(values_of(A), double, 1, 0, 3) && HOLDS(values_of(A) + p.pitch, double, 0, 0, 4));

  use_options("hyb_width=1");
  variant.format = SPRY_HYB;
  A = small_sample();
  p = pattern_of(A);
  CHECK(p.width == 1 && p.slots == p.pitch + 3 && HOLDS(p.offsets, int32_t, 0, 1, 1, 3));
  CHECK(HOLDS(values_of(A), double, 1, 0, 3) && HOLDS(values_of(A) + p.pitch, double, 2, 4, 5));
}

TEST(hyb_is_as_wide_as_a_third_of_its_rows) {
  entries list = no_entries(96, 96, 1000);
  for (int i = 0; i < 96; i++)
    for (int j = 0; j < (i < 31 ? 9 : i < 32 ? 5 : 2); j++) add_entry(&list, i, j, 1);
  variant.format = SPRY_HYB;
  CHECK(pattern_of(mat(list)).width == 5);
}

TEST(every_format_converts_to_every_other_where_it_is) {
  seed(21);
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    const entries list = random_entries(20 + random_below(60), 1 + random_below(70), 10);
    spry_mat *A = mat(list), *B;
    FOR_EACH_FORMAT(format) {
      const int64_t before = transfers();
      int64_t bytes;
      OK(spry_mat_bytes_in(A, format, &bytes));
      OK(spry_mat_convert(A, format, &B));
      expect_made_in_place(own_mat(B), before);
      CHECK(spry_mat_format(B) == format);
      expect_entries(B, 0, list);
      CHECK(spry_mat_bytes(B, SPRY_ON_HOST) == bytes);
    }
  }
}

TEST(a_matrix_moves_between_formats_and_frees_its_old_arrays) {
  seed(22);
  FOR_EACH_VARIANT (FORMATS | STATES) {
    const entries list = second_difference(70);
    spry_mat *A = mat(list);
    spry_vec *b = product(A, constant(70, 1));
    spry_solver *solver;
    spry_report report;
    OK(spry_solver_create(A, "rtol=1e-12", &solver));
    own_solver(solver);
    FOR_EACH_FORMAT(format) {
      OK(spry_mat_reformat(A, format));
      CHECK(spry_mat_format(A) == format);
      spry_vec *x = constant(70, 0);
      OK(spry_solve(solver, b, x, &report));
      EXPECT_NEAR(x, 1e-8, 70, contents(constant(70, 1)));
      expect_entries(A, 0, list);
    }
    const int64_t dense = spry_mat_bytes(A, SPRY_ON_HOST), held = counters().host.bytes;
    OK(spry_mat_reformat(A, SPRY_CSR));
    CHECK(counters().host.bytes == held - dense + spry_mat_bytes(A, SPRY_ON_HOST));

    const void *values;
    OK(spry_mat_view(A, SPRY_ON_HOST, &values));
    FAILS(SPRY_ERR_ACCESS, "open view", spry_mat_reformat(A, SPRY_ELL));
  }
}

TEST(clones_and_transposes_are_independent) {
  seed(23);
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    const entries list = random_entries(1 + random_below(70), 20 + random_below(60), 15);
    spry_mat *A = mat(list), *made[4];
    const int64_t before = transfers();
    OK(spry_mat_clone(A, &made[3]));
    for (spry_op op = SPRY_OP_N; op <= SPRY_OP_H; op++) OK(spry_mat_transpose(op, A, &made[op]));
    for (int k = 0; k < 4; k++) expect_made_in_place(own_mat(made[k]), before);
    OK(spry_mat_scale(0, A));
    for (int k = 0; k < 4; k++) {
      CHECK(spry_mat_format(made[k]) == variant.format);
      expect_entries(made[k], 0, entries_after((spry_op)(k % 3), list));
    }
    CHECK(pattern_of(made[3]).slots == pattern_of(A).slots);
  }
}

TEST(empty_matrices_convert_and_transpose) {
  FOR_EACH_VARIANT (EVERYTHING)
    for (int shape = 0; shape < 4; shape++) {
      const entries list = no_entries(shape / 2 * 3L, shape % 2 * 3L, 0);
      spry_mat *A = mat(list), *B;
      FOR_EACH_FORMAT(format) {
        OK(spry_mat_convert(A, format, &B));
        expect_entries(own_mat(B), 0, list);
      }
      OK(spry_mat_transpose(SPRY_OP_T, A, &B));
      expect_entries(own_mat(B), 0, entries_after(SPRY_OP_T, list));
    }
}

TEST(every_type_casts_to_every_other) {
  FOR_EACH_VARIANT (TYPES | FORMATS | STATES) {
    spry_mat *A = small_sample(), *B;
    for (variant.type = SPRY_F32; variant.type <= SPRY_I32; variant.type++) {
      OK(spry_mat_cast(A, variant.type, &B));
      CHECK(spry_mat_type(own_mat(B)) == variant.type && spry_mat_format(B) == variant.format);
      EXPECT(product(B, VEC(1, 2, 3)), 7, 0, 26);
    }
  }
}

TEST(a_cast_that_would_lose_a_value_is_refused) {
  FOR_EACH_VARIANT (FORMATS | STATES) {
    spry_mat *B;
    FAILS(SPRY_ERR_ARGUMENT, "2.5 does not fit type i32",
          spry_mat_cast(MAT(2, 1, 0, 2.5, 3), SPRY_I32, &B));
    FAILS(SPRY_ERR_ARGUMENT, "1e+300 does not fit type f32",
          spry_mat_cast(MAT(1, 1e300), SPRY_F32, &B));
    FAILS(SPRY_ERR_ARGUMENT, "not a value type", spry_mat_cast(MAT(1, 1), SPRY_I64, &B));
    variant.type = SPRY_C32;
    FAILS(SPRY_ERR_ARGUMENT, "1+2i does not fit type f64",
          spry_mat_cast(MAT(1, 1 + 2 * I), SPRY_F64, &B));
    CHECK(!B);
  }
}

static entries arrow(int64_t n) {
  entries list = no_entries(n, n, 2 * n);
  for (int i = 0; i < n; i++) add_entry(&list, i, i, 1), add_entry(&list, 0, i, 1);
  return list;
}

TEST(padding_past_the_limit_is_refused) {
  enum { N = 50000 };
  FOR_EACH_VARIANT (STATES) {
    spry_mat *A = mat(arrow(N)), *B;
    FAILS(SPRY_ERR_LIMIT, "ell would take 2500800000 slots (30.0 GB)",
          spry_mat_convert(A, SPRY_ELL, &B));
    FAILS(SPRY_ERR_LIMIT, "dia would take 2500800000 slots", spry_mat_convert(A, SPRY_DIA, &B));
    FAILS(SPRY_ERR_LIMIT, "use csr, or hyb", spry_mat_reformat(A, SPRY_DENSE));
    FAILS(SPRY_ERR_LIMIT, "slots", spry_mat_convert_hyb(A, INT32_MAX, &B));
    int64_t bytes;
    OK(spry_mat_bytes_in(A, SPRY_ELL, &bytes));
    CHECK(bytes == 2500800000 * 12 + 8);
    CHECK(counters().host.peak_bytes < 10000000 && counters().device.peak_bytes < 10000000);

    OK(spry_mat_convert(A, SPRY_HYB, &B));
    const spry_pattern pattern = pattern_of(own_mat(B));
    CHECK(pattern.width == 1 && pattern.slots == pattern.pitch + N - 1);
    CHECK(*contents(product(B, constant(N, 1))) == N + 1);
  }
}

TEST(padding_past_the_memory_is_refused) {
  if (backend_is("host")) skip("the limit is on device memory");
  use_options("memory_limit=1000000");
  variant.state = SPRY_DEV;
  spry_mat *A = mat(arrow(1024)), *B;
  const char *advice = "ell takes 1048576 slots (12582920 bytes) for 2047 entries; use csr, or hyb";
  FAILS(SPRY_ERR_MEMORY, advice, spry_mat_convert(A, SPRY_ELL, &B));
  FAILS(SPRY_ERR_MEMORY, "dia takes", spry_mat_reformat(A, SPRY_DIA));
  CHECK(*contents(product(A, constant(1024, 1))) == 1025);

  variant.state = SPRY_HOST;
  variant.format = SPRY_ELL;
  FAILS(SPRY_ERR_MEMORY, advice, spry_mat_to_gpu(mat(arrow(1024))));
}

TEST(a_matrix_reports_its_bytes_on_each_side) {
  spry_mat *A = small_sample();
  const int64_t bytes = 4 * 4 + 5 * 12;
  CHECK(spry_mat_bytes(A, SPRY_ON_HOST) == bytes && spry_mat_bytes(A, SPRY_ON_DEVICE) == 0);
  OK(spry_mat_prepare(SPRY_OP_N, A));
  CHECK(spry_mat_bytes(A, SPRY_ON_DEVICE) == (backend_is("host") ? 0 : bytes));
}

TEST(what_is_made_from_a_host_only_matrix_is_host_only) {
  spry_mat *A = small_sample(), *made[4];
  OK(spry_mat_place(A, SPRY_HOST_ONLY));
  OK(spry_mat_convert(A, SPRY_DIA, &made[0]));
  OK(spry_mat_transpose(SPRY_OP_T, A, &made[1]));
  OK(spry_spgemm(SPRY_OP_N, A, SPRY_OP_T, A, &made[2]));
  OK(spry_mat_triangle(A, SPRY_LOWER, 0, &made[3]));
  OK(spry_mat_reformat(A, SPRY_CSC));
  for (int k = 0; k < 4; k++) product(own_mat(made[k]), VEC(1, 2, 3));
  EXPECT(product(A, VEC(1, 2, 3)), 7, 0, 26);
  CHECK(counters().device.peak_bytes == 0);
}

/* Arrays of a side, borrowed from a matrix that holds them. */
static spry_status wrap(spry_mat *holder, spry_side side, int64_t cols, void **values,
                        spry_mat **A) {
  spry_pattern p;
  OK(spry_mat_pattern(holder, side, &p));
  OK(spry_mat_edit(holder, side, values));
  OK(spry_mat_release(holder));
  return spry_mat_wrap_csr(ctx, variant.type, 3, cols, 5, side, p.offsets, p.columns, *values, A);
}

TEST(a_wrapped_matrix_uses_the_callers_arrays) {
  FOR_EACH_VARIANT (TYPES)
    for (spry_side side = SPRY_ON_HOST; side <= SPRY_ON_DEVICE; side++) {
      spry_mat *A;
      void *values;
      FAILS(SPRY_ERR_ARGUMENT, "row 0 (counting from 0)",
            wrap(small_sample(), side, 2, &values, &A));
      OK(wrap(small_sample(), side, 3, &values, &A));
      EXPECT(product(own_mat(A), VEC(1, 2, 3)), 7, 0, 26);
      poke(side, NUMBERS(2), values);
      OK(side == SPRY_ON_HOST ? spry_mat_set_host(A) : spry_mat_set_dev(A));
      EXPECT(product(A, VEC(1, 2, 3)), 8, 0, 26);
      FAILS(SPRY_ERR_ARGUMENT, "wraps your arrays", spry_mat_reformat(A, SPRY_ELL));
      OK(spry_mat_insert(A, 1, SPRY_I32, 0, (int32_t[]){1}, (int32_t[]){1},
                         typed_array(NUMBERS(1))));
      FAILS(SPRY_ERR_ARGUMENT, "wraps your arrays", spry_mat_assemble(A, SPRY_REPEATS_ADD));
    }
}

/* The host backend has no copy that could lag, unless it is the transposed one. */
TEST(an_unannounced_write_to_a_wrapped_matrix_is_found_or_followed) {
  use_options("verify=1");
  for (spry_side side = SPRY_ON_HOST; side <= SPRY_ON_DEVICE; side++) {
    spry_mat *A;
    void *values;
    OK(wrap(small_sample(), side, 3, &values, &A));
    spry_vec *x = VEC(1, 2, 3), *y = product(own_mat(A), x);
    OK(spry_spmv(SPRY_OP_T, 1, A, x, 0, y));
    poke(side, NUMBERS(2), values);
    if (!backend_is("host")) {
      FAILS(SPRY_ERR_ACCESS, side == SPRY_ON_HOST ? "spry_mat_set_host" : "spry_mat_set_dev",
            spry_spmv(SPRY_OP_N, 1, A, x, 0, y));
      OK(side == SPRY_ON_HOST ? spry_mat_set_host(A) : spry_mat_set_dev(A));
    }
    EXPECT(product(A, x), 8, 0, 26);
    OK(spry_spmv(SPRY_OP_T, 1, A, x, 0, y));
    EXPECT(y, 11, 12, 17);
  }
}

static spry_status wrap_2x2(const int32_t *offsets, const int32_t *columns) {
  spry_mat *A;
  return spry_mat_wrap_csr(ctx, SPRY_F64, 2, 2, 2, SPRY_ON_HOST, offsets, columns, (double[]){1, 2},
                           &A);
}

TEST(wrapped_arrays_are_checked) {
  FAILS(SPRY_ERR_ARGUMENT, "run from 1 to 3", wrap_2x2((int32_t[]){1, 2, 3}, (int32_t[]){1, 2}));
  FAILS(SPRY_ERR_ARGUMENT, "row 0", wrap_2x2((int32_t[]){0, 9, 2}, (int32_t[]){0, 1}));
  FAILS(SPRY_ERR_ARGUMENT, "row 1", wrap_2x2((int32_t[]){0, 0, 2}, (int32_t[]){1, 0}));
  FAILS(SPRY_ERR_ARGUMENT, "row 1", wrap_2x2((int32_t[]){0, 0, 2}, (int32_t[]){1, 1}));
  FAILS(SPRY_ERR_ARGUMENT, "row 0", wrap_2x2((int32_t[]){0, 1, 2}, (int32_t[]){-1, 1}));
  FAILS(SPRY_ERR_ARGUMENT, "NULL", wrap_2x2((int32_t[]){0, 1, 2}, NULL));
}

TEST(large_rows_times_32_does_not_wrap) {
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
